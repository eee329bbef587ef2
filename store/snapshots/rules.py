"""What a snapshot leaves out, and why."""

from __future__ import annotations

import os

from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.base.system import LONGEST_PATH
from ckpt_tui.store.snapshots.patterns import Exclusions, patterns_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

A_CACHE, EXCLUDED = "a cache", "excluded in config.toml"
_NOT_OURS = "not part of the project"
MAX_DEPTH = 100
TOO_DEEP = f"it is nested more than {MAX_DEPTH} folders deep"
TOO_LONG = "its path is too long for this system"
# The system's limit on a path, less room for the longest name in the folder.
_LONGEST_FOLDER = LONGEST_PATH - 257
CACHES = frozenset({"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".turbo", ".parcel-cache"})
# What a package manager or a build can bring back.
INSTALLED = frozenset(
    """node_modules bower_components .venv .tox .nox .gradle .next .nuxt .svelte-kit .dart_tool
    .pnpm-store""".split()  # noqa: SIM905
)
_DEPENDENCIES = INSTALLED | {".terraform", ".hg", ".svn", ".jj"}
# Some projects keep sources under these names, so they are left out only where git would ignore them.
_USUALLY_BUILT = frozenset({"build", "dist", "target", "out", "obj", "vendor", "coverage", "Pods", ".cache"})
_MARKS_OF_A_GENERATED_FOLDER = ("pyvenv.cfg", "CACHEDIR.TAG")


def is_marked_as_generated(folder: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, mark)) for mark in _MARKS_OF_A_GENERATED_FOLDER)


class Rules:
    """Paths are relative to the root, with forward slashes. `never` are absolute folders, such as our own."""

    keeps_git = False

    def __init__(self, root: str, settings: Settings, never: tuple[str, ...]) -> None:
        self._root, self._settings, self._never = root, settings, never
        self._prefix = os.path.join(root, "")
        self._in_git = os.path.lexists(os.path.join(root, ".git"))
        self._specs: dict[str, GitIgnoreSpec] = {}
        self._exclusions = Exclusions(settings, root)
        self.max_total = settings.snapshots_max_total_mb * 1e6
        chosen = [(key, value) for key, value in sorted(vars(settings).items()) if "snapshots" in key]
        self.signature = repr((self._in_git, MAX_DEPTH, chosen))

    def ignored(self, path: str, ignore_folders: list[str]) -> bool:
        """`ignore_folders` are those above the path that have a .gitignore, outermost first. A folder ends in "/"."""
        for folder in reversed(ignore_folders):
            if folder not in self._specs:
                try:
                    with open(os.path.join(self._root, folder, ".gitignore"), "rb") as file:
                        lines = file.read().decode("utf-8-sig", "surrogateescape").splitlines()
                    self._specs[folder] = patterns_of(tuple(lines))
                except OSError:
                    continue
            if (verdict := self._specs[folder].check_file(path[len(folder) :]).include) is not None:
                return verdict
        return False

    def _absolute(self, path: str) -> str:
        return self._prefix + path.rstrip("/").replace("/", os.sep)

    def _off_limits(self, absolute: str, path: str) -> str:
        if absolute in self._never:
            return _NOT_OURS
        if path.count("/") > MAX_DEPTH:
            return TOO_DEEP
        return TOO_LONG if len(os.fsencode(absolute)) > _LONGEST_FOLDER else ""

    def against_folder(self, path: str, name: str, ignored: bool) -> str:
        absolute = self._absolute(path)
        if path.endswith(".claude/worktrees/"):
            return _NOT_OURS
        if reason := self._off_limits(absolute, path):
            return reason
        if self._exclusions.included.has(absolute, is_folder=True):
            return ""
        if self._exclusions.excluded.has(absolute, is_folder=True):
            return EXCLUDED
        if name in CACHES:
            return A_CACHE
        generated = name in _DEPENDENCIES or (name in _USUALLY_BUILT and (ignored or not self._in_git))
        return "a dependency or build folder" if generated or is_marked_as_generated(absolute) else ""

    def against_file(self, path: str, size: int, in_ignored_folder: bool, ignore_folders: list[str]) -> str:
        settings = self._settings
        if settings.snapshots_exclude and self._exclusions.has(self._absolute(path)):
            return EXCLUDED
        is_large_if_ignored = size > settings.snapshots_max_ignored_file_kb * 1e3
        if size > settings.snapshots_max_file_mb * 1e6:
            reason = f"over {settings.snapshots_max_file_mb:g} MB"
        elif is_large_if_ignored and (in_ignored_folder or self.ignored(path, ignore_folders)):
            reason = f"ignored by git, and over {settings.snapshots_max_ignored_file_kb:g} kB"
        else:
            return ""
        return "" if self._exclusions.included.has(self._absolute(path)) else reason
