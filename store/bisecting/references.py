"""Mentions of real folders in text, in the ways that programs spell a path, and turning them to copies."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from mmap import mmap
from pathlib import Path

from ckpt_tui.store.base.paths import inside, lineage, moved, shown
from ckpt_tui.store.base.system import WINDOWS, is_a_link, mounts

_HOME_WORDS = ("~", "$HOME", "${HOME}", '"$HOME"', "%USERPROFILE%")
# `/src` is in `/src/bin`, `-I/src` and `\n/src`, but not in `/usr/src` or `/src-old`.
_BEFORE, _AFTER = rb"(?:(?<![\w.])|(?<=(?<![\w/])-[A-Za-z])|(?<=\\[nt]))", rb"(?![\w.-])"


class References:
    """`copies` has each copy's place by its real path.

    A `short` spelling, such as `/app` or `~/app`, is as likely to be a URL's path or an import as the folder.
    """

    def __init__(self, copies: Mapping[str, str], *, short: bool = True) -> None:
        self._copies: dict[bytes, bytes] = {}
        for real, copy in copies.items():
            for path, target in {real: real, **other_paths_to(real)}.items():
                for old, new in _spellings(path, moved(target, real, copy)):
                    if short or old.count(os.sep) > 1:
                        self._copies.setdefault(_key(os.fsencode(old)), os.fsencode(new))
        choices = b"|".join(map(re.escape, sorted(self._copies, key=len, reverse=True))) or b"(?!)"
        self._spelling = re.compile(choices, re.IGNORECASE if WINDOWS else 0)
        self._mention = re.compile(b"%b(?:%b)%b" % (_BEFORE, choices, _AFTER), self._spelling.flags)

    def are_in(self, data: bytes | mmap) -> bool:
        # The plain search is many times quicker, and most files fail it.
        first = self._spelling.search(data)
        return bool(first and self._mention.search(data, first.start()))

    def turned(self, data: bytes) -> bytes:
        return self._mention.sub(lambda found: self._copies[_key(found[0])], data)

    def turned_text(self, text: str) -> str:
        return os.fsdecode(self.turned(os.fsencode(text)))


def _key(spelling: bytes) -> bytes:
    return spelling.lower() if WINDOWS else spelling


def _spellings(path: str, copy: str) -> Iterator[tuple[str, str]]:
    yield from zip(_encodings(path), _encodings(copy), strict=True)
    home = os.path.expanduser("~")
    if inside(path, home) and path != home:
        for word in _HOME_WORDS:
            yield f"{word}/{shown(path, home)}", copy


def _encodings(path: str) -> list[str]:
    """As it is, with slashes, in a shell's word, in JSON, and in a URL."""
    in_json = [json.dumps(path, ensure_ascii=is_ascii)[1:-1] for is_ascii in (False, True)]
    in_url = Path(path).as_uri().removeprefix("file://")
    return [path, path.replace(os.sep, "/"), path.replace(" ", "\\ "), *in_json, in_url]


def other_paths_to(real: str) -> dict[str, str]:
    """Paths that lead to `real` or into it, through a link or a second mount, each with where it leads.

    Links are looked for where people keep them: in the folders above it, above home and above the shell's folder.
    """
    starts = (os.path.dirname(real), os.path.expanduser("~"), os.environ.get("PWD", real))
    folders = {folder for start in starts if os.path.isabs(start) for folder in lineage(start)}
    doors = {link: os.path.realpath(link) for folder in folders for link in _links_in(folder)} | _second_mounts(real)
    found = {}
    for door, target in doors.items():
        if inside(real, target):
            found[moved(real, target, door)] = real
        elif inside(target, real):
            found[door] = target
    return {path: target for path, target in found.items() if not inside(path, real)}


def _links_in(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.path for entry in entries if is_a_link(entry.path)]
    except OSError:
        return []


def _second_mounts(real: str) -> dict[str, str]:
    """Mount points that show `real` or a folder above it. Other kinds of disk are not asked, since one may hang."""
    kinds = mounts()
    own_kind = next((kinds[folder] for folder in lineage(real) if folder in kinds), None)
    found = {}
    for point in (point for point, kind in kinds.items() if kind == own_kind):
        for folder in lineage(real):
            with suppress(OSError):
                if point != folder and os.path.samefile(point, folder):
                    found[point] = folder
    return found
