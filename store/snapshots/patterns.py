"""Patterns as in .gitignore, and the user's `exclude` and `include` that are made of them."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@lru_cache(maxsize=64)
def patterns_of(lines: tuple[str, ...]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines([])
    for line in lines:
        try:
            spec += GitIgnoreSpec.from_lines([line])
        except (ValueError, re.error):
            continue  # git skips a malformed line too
    return spec


def is_pattern(line: str) -> bool:
    """False for a comment and for a malformed line."""
    return any(pattern.include is not None for pattern in patterns_of((line,)).patterns)


class PathList:
    """Patterns start at the project's folder, or with `~/` at home. Outside the project they match a whole path."""

    def __init__(self, patterns: tuple[str, ...], root: str) -> None:
        self._root = root
        self._relative = tuple(one for one in patterns if not one.removeprefix("!").startswith("~/"))
        self._absolute = tuple(whole for one in patterns if one not in self._relative for whole in _from_home(one))

    def has(self, path: str, *, is_folder: bool = False) -> bool:
        """`path` is absolute."""
        if not (self._relative or self._absolute):
            return False
        ending = "/" if is_folder else ""
        verdict = patterns_of(self._absolute).check_file(_slashed(path) + ending).include if self._absolute else None
        if verdict is not None or not self._relative:
            return bool(verdict)
        name = shown(path, self._root) if inside(path, self._root) else path
        return patterns_of(self._relative).match_file(_slashed(name) + ending)


class Exclusions:
    """The files of which we keep no copy."""

    def __init__(self, settings: Settings, root: str) -> None:
        self.excluded = PathList(settings.snapshots_exclude, root)
        self.included = PathList(settings.snapshots_include, root)

    def has(self, path: str, *, is_folder: bool = False) -> bool:
        return self.excluded.has(path, is_folder=is_folder) and not self.included.has(path, is_folder=is_folder)


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/").lstrip("/")


def _from_home(pattern: str) -> list[str]:
    """As absolute patterns: as typed, and past any links, as where `~/.ssh` leads into a folder of dotfiles."""
    negation, _, rest = pattern.partition("~/")
    names, home = rest.split("/"), os.path.expanduser("~")
    plain = next((place for place, name in enumerate(names) if not name or re.search(r"[*?\[\\]", name)), len(names))
    starts = [(home, names), (os.path.realpath(home), names)]
    starts.append((os.path.realpath(os.path.join(home, *names[:plain])), names[plain:]))
    escaped = ((re.sub(r"[*?\[\\]", r"\\\g<0>", _slashed(start)), below) for start, below in starts)
    return ["/".join([negation, start, *below]) for start, below in escaped]
