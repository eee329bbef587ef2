"""Which sessions of other projects can't have touched this one. A search of their bytes is quicker than indexing."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache

from ckpt_tui.store.agents.claude.layout import SUFFIX, own_agents
from ckpt_tui.store.base.cached import UNUSABLE
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.index.entries import IndexEntry

# The end of a path that JSON spells in only one way.
_PLAIN_END = re.compile(r"[\w./-]*$", re.ASCII)
_FOLDER = re.compile(rb'"cwd": ?("(?:[^"\\\\]|\\\\.)*")')
_BLOCK = 1 << 20


def strangers_to(
    places: Places, root: str, path_of: Callable[[str], str], transcripts: Mapping[str, tuple[int, int]]
) -> set[str]:
    """The keys of those that never name the folder, and whose own is still there. `transcripts` has sizes and times."""
    entry, known = IndexEntry(places, root, "strangers"), {}
    with suppress(*UNUSABLE), entry.values() as values:
        known = dict(next(values))
    word, found = _PLAIN_END.findall(root)[0].encode(), {}
    for key, signature in transcripts.items():
        if key in known and known[key][0] == signature:
            found[key] = known[key]
        elif not _may_name(path_of(key), word):
            found[key] = signature, _start_of(path_of(key))
    if found != known:
        entry.save([found])
    # One whose folder is gone may be this project's, from before a move.
    is_there = cache(os.path.lexists)
    return {key for key, (_, start) in found.items() if not start or is_there(start)}


def _start_of(transcript: str) -> str:
    """Both agents give it the same name."""
    with suppress(OSError, ValueError), open(transcript, "rb") as file:
        found = _FOLDER.search(file.read(_BLOCK // 4))
        return str(json.loads(found[1])) if found else ""
    return ""


def _may_name(transcript: str, word: bytes) -> bool:
    """One that is packed, or can't be read, is left to the indexer."""
    try:
        return not transcript.endswith(SUFFIX) or any(
            _has(path, word) for path in (transcript, *own_agents(transcript))
        )
    except OSError:
        return True


def _has(path: str, word: bytes) -> bool:
    with open(path, "rb", buffering=0) as file:
        for start in range(0, os.fstat(file.fileno()).st_size, _BLOCK):
            file.seek(start)
            if word in file.read(_BLOCK + len(word)):
                return True
    return False
