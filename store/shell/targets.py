"""What a command that is about to run names for removal or overwriting, as paths on this disk."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable, Iterator
from itertools import islice

from ckpt_tui.store.base.paths import has_drive, inside, normal
from ckpt_tui.store.base.system import is_a_link
from ckpt_tui.store.content import companions
from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.git.worktrees import is_home_or_above, project_of, worktree_of
from ckpt_tui.store.shell.actions import Action, Alter, Carry, Git, Remove, Unnamed, Write
from ckpt_tui.store.shell.archives import Unpacking, members_of, unpacking_of
from ckpt_tui.store.shell.environment import plainer, steps_to_come
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.model import each_operation, operations_in
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.placing import placed
from ckpt_tui.store.shell.reading import is_a_data_task
from ckpt_tui.store.shell.target_guesses import REMOVERS, Clues, Harm, clues_in
from ckpt_tui.store.shell.utilities import rm
from ckpt_tui.store.shell.words import HOME, STAR, is_pattern, matcher, place, spelled

_MOST_TARGETS = 20_000
_LONGEST_LIST = 1_000_000
_POWERSHELL_WRITES = re.compile(
    r"(?:^|[\s;|({])(?:(?:Remove|Move|Rename|Copy)-Item|(?:Set|Clear)-Content|Out-File|rm|ri|del|erase|rd|rmdir|mv|move)"
    r"\s([^;|\n})]*)|>\s*([^;|\n})]*)",
    re.IGNORECASE,
)
_POWERSHELL_REMOVES = re.compile(r"\W*(?:Remove-Item|rm|ri|del|erase|rd|rmdir)\s", re.IGNORECASE)
_POWERSHELL_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"]+)""")
# Git matches a quoted pattern itself.
_NO_PLAIN_PATH = re.compile(rf"^:|[*?\[{UNKNOWN}]")
_DISCARDING = frozenset({"--hard", "--", ".", "-f", "--force"})
_SYSTEM = ("/dev/", "/proc/", "/sys/")
_RSYNC_VALUED = ("-e", "-f", "--exclude", "--include", "--filter", "--exclude-from", "--include-from", "--files-from")
_OF_A_DATABASE = (*companions.EXTENSIONS, *companions.ENDINGS)

# A path. With endings, it stands for the files under it whose names end so.
Target = tuple[str, tuple[str, ...]]


def targets_of(command: str, cwd: str, *, posix: bool = True) -> dict[str, tuple[str, ...]]:
    """Paths have no link above them. Some may not be there yet."""
    found = _Finder(command, cwd).targets() if posix else _in_powershell(command, cwd)
    targets: dict[str, tuple[str, ...]] = {}
    for path, endings in islice(found, _MOST_TARGETS):
        if not (path + "/").startswith(_SYSTEM):
            earlier = targets.get(path, endings)
            # No endings stand for all.
            targets[path] = tuple({*earlier, *endings}) if earlier and endings else ()
    return targets


def _itself(path: str) -> str:
    """A link stays a link, unless a slash follows it."""
    folder, name = os.path.split(path)
    return os.path.realpath(path) if name in ("", ".", "..") else os.path.join(os.path.realpath(folder), name)


def _names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


class _Finder:
    def __init__(self, command: str, cwd: str) -> None:
        self._command, self._cwd = plainer(command), cwd

    def targets(self) -> Iterator[Target]:
        """The surest first, since only so many are taken."""
        steps = steps_to_come(self._command, self._cwd.replace(os.sep, "/"))
        for operation in islice(each_operation(steps), _MOST_TARGETS):
            yield from _whole(self._named_by(operation.action))
        for step in steps:
            yield from self._left_open_by(step)
        for clues in clues_in(self._command, steps, self._cwd):
            yield from _whole(self._guessed(clues))

    def _left_open_by(self, step: Invocation) -> Iterator[Target]:
        """What is at risk from a step whose outcome the model can't tell."""
        name = step.program.name
        if name in REMOVERS:
            for removal in rm(step):
                yield from self._removed_somewhere(removal.action)
        elif name in ("cp", "mv"):
            yield from _whole(self._carried_oddly(step))
        elif name == "rsync":
            yield from _whole(self._synced(step))
        elif unpacking := unpacking_of(step):
            yield from _whole(self._unpacked(unpacking))
        elif _may_reset_data(step) and _may_be_guessed(project := project_of(self._cwd)):
            yield project, _OF_A_DATABASE

    def _removed_somewhere(self, action: Action) -> Iterator[Target]:
        """For `rm logs/$name`, the folder; for `rm logs/old_$name`, whatever in it starts so."""
        if not isinstance(action, Remove) or UNKNOWN not in action.path:
            return
        (somewhere,) = placed(action)
        if not isinstance(somewhere, Unnamed) or somewhere.folder is None or somewhere.reach is not Reach.ANY_FILE:
            return
        known = action.path.partition(UNKNOWN)[0]
        # `rm /tmp/build-$$` is no reason to save what others keep there.
        if any(os.path.isdir(folder) and _is_shared(folder) for folder in self._matches(somewhere.folder)):
            return
        for path in self._guesses(known if known.endswith("/") else known + STAR):
            yield path, somewhere.endings

    def _guesses(self, word: str) -> list[str]:
        """The matches of a word that is only a guess. Never the home folder, one above it, or all that is in one."""
        names = word.split("/")
        for depth, name in enumerate(names):
            takes_all = is_pattern(name) and not any(map(str.isalnum, name))
            above = "/".join([*names[:depth], ""])
            if takes_all and any(is_home_or_above(os.path.realpath(folder)) for folder in self._matches(above)):
                return []
        return [path for path in map(_itself, self._matches(word)) if not is_home_or_above(path)]

    def _synced(self, step: Invocation) -> Iterator[str]:
        """Only the files that it copies over, unless it also deletes, or its sources are not here to be listed."""
        arguments = split(step.program.arguments, _RSYNC_VALUED)
        if len(arguments.operands) < 2 or arguments.has("-n", "--dry-run"):
            return
        *sources, last = arguments.operands
        destination = place(last, step.cwd)
        deletes = any(option.startswith("--del") for option in arguments.options)
        if deletes or any(":" in source or UNKNOWN in source for source in sources):
            for folder in map(os.path.realpath, self._matches(destination)):
                if _may_be_guessed(folder):
                    yield folder
                elif os.path.isdir(folder):
                    yield from _synced_into(folder, sources, deletes=deletes)
        elif ":" not in last:
            for source in sources:
                into = not source.endswith(("/", "/.")) and source != "."
                yield from self._carried(Carry(place(source, step.cwd), destination, False, True, True, into))

    def _unpacked(self, unpacking: Unpacking) -> Iterator[str]:
        """The files that it writes over. Of what is new, only the topmost."""
        for archive in self._matches(unpacking.archive) if unpacking.archive else ():
            for folder in self._matches(unpacking.folder):
                landings = (_landing(folder, names) for names in members_of(archive, unpacking.stripped))
                yield from (path for landing in dict.fromkeys(landings) for path in _overwritten(landing))

    def _guessed(self, clues: Clues) -> Iterator[str]:
        listed = (line for word in clues.lists for path in self._matches(word) for line in _lines_of(path))
        words = {place(word, folder) for word in {*clues.words, *listed} for folder in clues.folders if word}
        paths = sorted({path for word in words for path in self._guesses(word) if os.path.lexists(path)})
        folders = [path for path in paths if _is_folder(path)]
        yield from (one for path in paths if path not in folders for one in _overwritten(path))
        if clues.harm is Harm.REWRITES:
            # Snapshots hold the project's text, and an edit all through it is common.
            yield from (folder for folder in folders if not inside(self._cwd, folder) and _may_be_guessed(folder))
        elif clues.harm is Harm.REMOVES:
            if clues.is_open and not paths:
                folders = [os.path.realpath(path) for folder in clues.folders for path in self._matches(folder)]
            yield from filter(_may_be_guessed, folders)

    def _carried_oddly(self, step: Invocation) -> Iterator[str]:
        """With an option such as `-L` or `-b`, the model leaves open what arrives. The same files are at risk."""
        arguments = split(step.program.arguments, ("-S",))
        if len(arguments.operands) > 1 and not arguments.has("-t", "-T"):
            *sources, destination = (place(word, step.cwd) for word in arguments.operands)
            for source in sources:
                yield from self._carried(Carry(source, destination, step.program.name == "mv", True, True))

    def _named_by(self, action: Action) -> Iterator[str]:
        match action:
            case Remove():
                paths = map(_itself, self._matches(action.path))
                yield from (path for path in paths if action.recursive or not _is_folder(path))
            case Write() if action.appends and action.data is not None:
                return  # it loses nothing, and a log may be long
            case Write() | Alter():
                for path in self._matches(action.path):
                    yield from _overwritten(path)
            case Carry():
                yield from self._carried(action)
            case Git():
                yield from self._by_git(action)
            case Unnamed(folder=str(word), project_wide=False) if action.reach is not Reach.NOTHING_LIKELY:
                # As for `ln -f` or a formatter, whose operand may be a file.
                yield from (one for path in self._matches(word) for one in _overwritten(path) if os.path.lexists(one))

    def _carried(self, carry: Carry) -> Iterator[str]:
        for source in self._matches(carry.source):
            if carry.moves:
                yield _itself(source)
            for destination in self._matches(carry.destination):
                if carry.into is not False and os.path.isdir(destination):
                    destination = os.path.join(destination, os.path.basename(source.rstrip("/")))
                yield from _copied_over(source, destination)

    def _by_git(self, git: Git) -> Iterator[str]:
        arguments = split(list(git.arguments), ("-e", "--exclude"))
        operands = arguments.operands
        if git.subcommand == "worktree" and operands[:1] == ["remove"]:
            words = operands[1:]
        elif git.subcommand == "clean" and not arguments.has("-n", "--dry-run"):
            words = operands if operands and not any(map(_NO_PLAIN_PATH.search, operands)) else ["."]
        elif self._discards_work_elsewhere(git):
            words = operands if git.subcommand == "restore" or "--" in git.arguments else ["."]
        else:
            return
        for word in words:
            yield from self._guesses(place(word, git.cwd))

    def _discards_work_elsewhere(self, git: Git) -> bool:
        """The tracked files of the shell's own repository are in the snapshot."""
        discards = git.subcommand == "restore" or (
            git.subcommand in ("checkout", "reset") and not _DISCARDING.isdisjoint(git.arguments)
        )
        worktrees = {worktree_of(os.path.realpath(folder)) for folder in self._matches(git.cwd)} if discards else set()
        return bool(worktrees - {"", worktree_of(self._cwd)})

    def _matches(self, word: str) -> list[str]:
        if UNKNOWN in word:
            return []
        path = word.replace(HOME, os.path.expanduser("~"))
        path = normal(path, self._cwd).replace(os.sep, "/") if has_drive(self._cwd) else os.path.join(self._cwd, path)
        if not is_pattern(path):
            return [spelled(path)]
        top, *names = path.split("/")
        found = [top]
        for name in names:
            if is_pattern(name):
                fits = matcher(name).fullmatch
                found = [f"{above}/{one}" for above in found for one in _names_in(above + "/") if fits(one)]
            else:
                found = [f"{above}/{spelled(name)}" for above in found]
            del found[_MOST_TARGETS:]
        return list(filter(os.path.lexists, found))


def _whole(paths: Iterable[str]) -> Iterator[Target]:
    return ((path, ()) for path in paths)


def _synced_into(folder: str, sources: list[str], *, deletes: bool) -> Iterator[str]:
    """For a destination that is too wide a guess. `rsync --delete a ~` reaches `~/a`, and only `a/` all of it."""
    for source in (source for source in sources if UNKNOWN not in source and not is_pattern(source)):
        name = source.rpartition(":")[2].rpartition("/")[2]
        if name not in ("", ".", ".."):
            yield os.path.join(folder, name)
        elif deletes and is_home_or_above(folder):
            yield folder


def _may_reset_data(step: Invocation) -> bool:
    """Such a task names no file, and the project's databases are mostly ignored, and too large for a snapshot."""
    if not is_a_data_task([step.program.name, *step.program.arguments]):
        return False
    return any(operation.action == Unnamed(Reach.ANY_FILE) for operation in operations_in((step,)))


def _may_be_guessed(folder: str) -> bool:
    """A word such as `/`, `~` or `/tmp` is too wide a guess."""
    return os.path.isdir(folder) and not is_home_or_above(folder) and not _is_shared(folder)


def _is_shared(folder: str) -> bool:
    return bool(os.stat(folder).st_mode & stat.S_ISVTX)


def _lines_of(path: str) -> list[str]:
    """Of a file that may be a list of paths."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _LONGEST_LIST:
            return []
        with open(path, "rb") as file:
            return re.split(r"[\r\n\0]+", os.fsdecode(file.read()))[:_MOST_TARGETS]
    except (OSError, ValueError):
        return []


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not is_a_link(path)


def _overwritten(path: str) -> list[str]:
    """Some programs write through a link, and some replace it."""
    return [] if os.path.isdir(path) else [_itself(path), os.path.realpath(path)]


def _landing(folder: str, names: list[str]) -> str:
    """The path that they make, as far as it is folders now, and one name more."""
    for name in names:
        if not os.path.isdir(folder):
            break
        folder = os.path.join(folder, name)
    return folder


def _copied_over(source: str, destination: str) -> Iterator[str]:
    """A folder that is copied onto another replaces only the files that both have."""
    waiting = [(source, destination)]
    while waiting:
        source, destination = waiting.pop()
        if _is_folder(source) and os.path.isdir(destination):
            waiting += [(os.path.join(source, name), os.path.join(destination, name)) for name in _names_in(source)]
        else:
            yield from _overwritten(destination)


def _in_powershell(command: str, cwd: str) -> Iterator[Target]:
    """Every argument of a writing command counts, if there is such a path. The parser would leave wildcards unknown."""
    from glob import iglob

    for call in _POWERSHELL_WRITES.finditer(command):
        removes = _POWERSHELL_REMOVES.match(call[0])
        for quoted in _POWERSHELL_WORD.findall(call[1] or call[2] or ""):
            word = re.sub(r"^\$(?:HOME|env:USERPROFILE)\b", "~", "".join(quoted), flags=re.IGNORECASE)
            if word and not word.startswith("-"):
                pattern = os.path.expanduser(word.replace("\\", "/")).replace("[", "[[]")
                for name in iglob(pattern, root_dir=cwd, include_hidden=True):
                    path = _itself(os.path.join(cwd, name))
                    # Only for a removal is it no guess. Otherwise it is where something is moved or copied to.
                    if removes or not is_home_or_above(path):
                        yield path, ()
