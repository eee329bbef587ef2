"""Finding git and starting it, in such a way that it runs nothing that a project configures."""

from __future__ import annotations

import copy
import os
import subprocess
import threading
from functools import cached_property

from ckpt_tui.store.base.errors import Problem, cause_of
from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.base.system import PROGRAM_ENDINGS, is_stand_in
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.git.worktrees import is_home_or_above

# The only commands that may be run, each with the options that keep it from starting a program.
_COMMANDS = {
    "cat-file": (),
    "check-attr": (),
    "check-ignore": (),
    "symbolic-ref": (),
    "check-ref-format": (),
    # Git would look into a submodule with that one's own filters.
    "diff-index": ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"),
    "diff-tree": ("--no-ext-diff", "--no-textconv", "--ignore-submodules=none"),
    "hash-object": (),
    "log": ("--no-ext-diff", "--no-textconv", "--no-show-signature", "--encoding=UTF-8"),
    "ls-files": (),
    "ls-tree": (),
    "merge-file": (),
    "rev-list": (),
    "rev-parse": (),
    "status": ("--ignore-submodules=dirty",),
    "var": (),
    "version": (),
}
# Only `commits` writes: new objects, and one new branch.
_WRITING = ("fast-import", "hash-object")
_OPTIONS = ("--no-pager", "--literal-pathspecs", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_EMPTY_VARIABLE = "CKPT_TUI_EMPTY"
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_LAZY_FETCH": "1",
    # For a git that predates the line above. Unlike `protocol.allow`, no setting outranks it.
    "GIT_ALLOW_PROTOCOL": "no protocol",
    _EMPTY_VARIABLE: "",
}
# These say who the user is, and where their settings are. Any other GIT_ variable could point at another repository.
_INHERITED = ("GIT_CONFIG_", "GIT_ATTR_NOSYSTEM", "GIT_AUTHOR_", "GIT_COMMITTER_")
_NAME = "git" + PROGRAM_ENDINGS[0]  # a batch file would read its arguments again
_PROBE = "ckpt-tui.probe"
_SETTINGS = (
    "filter.",
    "core.autocrlf",
    "core.filemode",
    "core.sparsecheckout",
    "core.ignorecase",
    "core.symlinks",
    "status.relativepaths",
    "status.showuntrackedfiles",
)

Process = subprocess.Popen[bytes]
PIPE = subprocess.PIPE
# Held while the process's own environment is read, or differs from the user's.
ENVIRONMENT = threading.RLock()


class NoGit(Problem):
    """Git can't say anything about this folder."""


class Git:
    """Runs in `folder`, and never a `git` from inside `project`. Its settings are read once."""

    def __init__(self, folder: str, project: str) -> None:
        self._folder = self._cwd = folder
        extent = _extent_of(project)
        places = [place for place in os.get_exec_path() if _is_trusted(place, extent)]
        programs = (os.path.join(place, _NAME) for place in places)
        program = next(filter(_is_program, programs), None)
        if program is None:
            raise NoGit("Git is not installed.")
        self.program = program
        with ENVIRONMENT:
            self.environment = {
                name: value
                for name, value in os.environ.items()
                if not name.startswith("GIT_") or name.startswith(_INHERITED)
            }
        self.environment |= _VARIABLES
        self.environment["PATH"] = os.pathsep.join(places)
        self.environment["GIT_CEILING_DIRECTORIES"] = os.path.dirname(os.path.realpath(folder))
        self.settings = self._read_settings()

    def run(self, command: str, *arguments: str, stdin: bytes = b"", worst_status: int = 0) -> tuple[int, bytes]:
        """The exit status and the output."""
        return self._start(self._options(self._folder), command, [*_COMMANDS[command], *arguments], stdin, worst_status)

    def write(self, command: str, *arguments: str, stdin: bytes) -> bytes:
        assert command in _WRITING
        return self._start(self._options(self._folder), command, list(arguments), stdin)[1]

    def open(self, command: str, *arguments: str, work_tree: str | None = None) -> Process:
        """Starts a command that goes on answering what it is sent."""
        options = self._options(work_tree or self._folder)
        if command == "check-ignore":
            options.append("--no-literal-pathspecs")  # it refuses them, and takes its names literally as it is
        words = [self.program, *_OPTIONS, *options, command, *_COMMANDS[command], *arguments]
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        try:
            return subprocess.Popen(words, cwd=self._cwd, env=self.environment, stdin=pipe, stdout=pipe, stderr=quiet)
        except OSError as error:
            raise NoGit(f"{self.program} can't be started: {cause_of(error)}.") from error

    def within(self, subfolder: str) -> Git:
        """The same git, with paths relative to a folder of its working tree."""
        other = copy.copy(self)
        other._cwd = subfolder
        return other

    def with_objects_of(self, store: str) -> Git:
        """The same git, which also finds another repository's objects. It reads none of that one's settings."""
        other = copy.copy(self)
        folder = os.path.join(store, "objects").replace("\\", "\\\\").replace('"', '\\"')
        other.environment = self.environment | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{folder}"'}
        return other

    def is_on(self, setting: str, *, default: bool) -> bool:
        value = self.settings.get(setting)
        return default if value is None else value.lower() not in ("false", "no", "off", "0", "")

    @property
    def tracks_modes(self) -> bool:
        return self.is_on("core.filemode", default=True)

    @cached_property
    def filters(self) -> set[str]:
        """The names of the drivers that git would have run."""
        keys = [key.removeprefix("filter.") for key in self.settings if key.startswith("filter.")]
        return {key.rpartition(".")[0] for key in keys}

    def _options(self, work_tree: str) -> list[str]:
        """Git has no switch that turns all filters off, so each of their settings is emptied."""
        options = [f"--work-tree={work_tree}"]
        for key in self.settings:
            if key.startswith("filter."):
                # -c would cut a name at its "=". A git too old for the other form refuses to start.
                options += [f"--config-env={key}={_EMPTY_VARIABLE}"] if "=" in key else ["-c", f"{key}="]
        return options

    def _read_settings(self) -> dict[str, str]:
        """From every file that git includes. Only a working git also hands back the probe, and nothing else."""
        starts = (*_SETTINGS, _PROBE)
        pattern = "|".join(f"^{start}".replace(".", r"\.") for start in starts)
        try:
            _, output = self._start(["-c", f"{_PROBE}=1"], "config", ["-z", "--get-regexp", pattern])
        except NoGit as problem:
            raise NoGit(f"Git does not work here. {problem}") from problem
        records = os.fsdecode(output).split("\0")
        if records[-2:] != [f"{_PROBE}\n1", ""] or not all(record.startswith(starts) for record in records[:-1]):
            raise NoGit(f"Git does not work here. {self.program} does not answer as git would.")
        settings = {}
        for record in records[:-2]:
            key, has_value, value = record.partition("\n")
            settings[key] = value if has_value else "true"
        return settings

    def _start(
        self, options: list[str], command: str, arguments: list[str], stdin: bytes = b"", worst_status: int = 0
    ) -> tuple[int, bytes]:
        words = [self.program, *_OPTIONS, *options, command, *arguments]
        try:
            # To a pipe, git would write each record by itself.
            status, output, errors = self._execute(words, self.environment | {"GIT_FLUSH": "0"}, stdin)
        except OSError as error:
            raise NoGit(f"{self.program} can't be started: {cause_of(error)}.") from error
        if not 0 <= status <= worst_status:
            said = errors.decode(errors="replace").strip().partition("\n")[0]
            cause = one_line(said).rstrip(".") or f"exit status {status}"
            raise NoGit(f"git {command} failed: {cause}.")
        return status, output

    def _execute(self, words: list[str], environment: dict[str, str], stdin: bytes) -> tuple[int, bytes, bytes]:
        done = subprocess.run(words, cwd=self._cwd, env=environment, input=stdin, capture_output=True)
        return done.returncode, done.stdout, done.stderr


def _extent_of(project: str) -> str | None:
    """The outermost repository around the project, or else the project. A home folder is the user's own."""
    folders = [folder for folder in lineage(os.path.realpath(project)) if not is_home_or_above(folder)]
    repositories = [folder for folder in folders if os.path.lexists(os.path.join(folder, ".git"))]
    if repositories:
        return repositories[-1]
    return folders[0] if folders else None


def _is_trusted(place: str, extent: str | None) -> bool:
    """Whether an entry of PATH lies outside the project. A relative one depends on where git is started."""
    if not os.path.isabs(place):
        return False
    paths = (place, os.path.join(place, _NAME))
    return extent is None or not any(inside(os.path.realpath(path), extent) for path in paths)


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK) and not is_stand_in(path)
