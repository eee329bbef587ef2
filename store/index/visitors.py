"""Which sessions of other projects can't have touched this one. A search of their bytes is quicker than indexing."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from ckpt_tui.store.agents.claude.layout import SUFFIX, own_agents
from ckpt_tui.store.base.cached import UNUSABLE
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.index.entries import IndexEntry

# The end of a path that JSON spells in only one way.
_PLAIN_END = re.compile(r"[\w./-]*$", re.ASCII)
_BLOCK = 1 << 20


def strangers_to(
    places: Places, root: str, path_of: Callable[[str], str], transcripts: Mapping[str, tuple[int, int]]
) -> set[str]:
    """The keys of those that never name the folder. `transcripts` has each one's size and time."""
    entry, known = IndexEntry(places, root, "strangers"), {}
    with suppress(*UNUSABLE), entry.values() as values:
        known = dict(next(values))
    word = _PLAIN_END.findall(root)[0].encode()
    found = {
        key: signature
        for key, signature in transcripts.items()
        if known.get(key) == signature or not _may_name(path_of(key), word)
    }
    if found != known:
        entry.save([found])
    return set(found)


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
