"""Where `tar` and `unzip` unpack to, and what."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from typing import NamedTuple

from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.words import place

_TAR_VALUED = ("-f", "--file", "-C", "--directory", "--strip-components", "--exclude")
# A compressed tar has to be read through for its names.
_LISTING_SECONDS = 3.0


class Unpacking(NamedTuple):
    """`archive` is None if it comes down a pipe. Each name loses its first `stripped` folders."""

    archive: str | None
    folder: str
    stripped: int = 0


def unpacking_of(step: Invocation) -> Unpacking | None:
    name, words = step.program.name, step.program.arguments
    if name == "unzip":
        given = split(words, ("-d", "-P"))
        if not given.operands or given.has("-l", "-t", "-p", "-v", "-c", "-Z"):
            return None
        return Unpacking(place(given.operands[0], step.cwd), _last(given.values("-d"), step.cwd) or step.cwd)
    if name != "tar" or not words:
        return None
    # In `tar xf a.tar`, the first word is options too.
    given = split(words if words[0].startswith("-") else [f"-{words[0]}", *words[1:]], _TAR_VALUED)
    if not given.has("-x", "--extract", "--get") or given.has("-O", "--to-stdout"):
        return None
    files = [word for word in given.values("-f", "--file") if word != "-"]
    folder = _last(given.values("-C", "--directory"), step.cwd) or step.cwd
    stripped = "".join(given.values("--strip-components")[-1:])
    return Unpacking(_last(files, step.cwd), folder, int(stripped) if stripped.isdecimal() else 0)


def _last(words: list[str], cwd: str) -> str | None:
    return place(words[-1], cwd) if words else None


def members_of(archive: str, stripped: int) -> Iterator[list[str]]:
    """The path of each, as names. It gives as many as can be read in time."""
    deadline = time.monotonic() + _LISTING_SECONDS
    try:
        for member in _listing(archive) if os.path.isfile(archive) else ():
            names = list(filter(None, member.split("/")))[stripped:]
            if names and ".." not in names:
                yield names
            if time.monotonic() > deadline:
                return
    except Exception:
        return  # each format and compression has errors of its own, and the command's other paths still count


def _listing(archive: str) -> Iterator[str]:
    import tarfile
    import zipfile

    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            yield from (member.name for member in tar)
    else:
        with zipfile.ZipFile(archive) as zipped:
            yield from zipped.namelist()
