"""The hunks that the user has kept. Each project has one file, which holds digests and no text."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from hashlib import sha256

from ckpt_tui.store.base.errors import Problem, TooNew
from ckpt_tui.store.base.files import load_document, names_in, private_folder, remove, save_document
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import Lock

VERSION = 1
_MOST_MARKS = 50_000
# By mark, oldest first: the sessions that wrote those lines.
Marks = dict[str, list[str]]


def _folder(places: Places) -> str:
    return os.path.join(places.data, "reviews")


def _paths(places: Places, root: str) -> list[str]:
    """Today's first, and then those from before the project moved."""
    names = (sha256(os.fsencode(one)).hexdigest()[:16] for one in places.moves.spellings(root))
    return [os.path.join(_folder(places), f"{name}.json") for name in names]


def _read(path: str) -> Marks:
    """With a damaged file, its hunks are only shown again."""
    try:
        return {str(mark): list(ids) for mark, ids in load_document(path, VERSION)["kept"].items()}
    except TooNew:
        raise
    except (Problem, FileNotFoundError, NotADirectoryError, KeyError, TypeError, AttributeError):
        return {}


def kept_in(places: Places, root: str) -> Marks:
    return {mark: ids for path in reversed(_paths(places, root)) for mark, ids in _read(path).items()}


def change_marks(places: Places, root: str, kept: Mapping[str, list[str]], dropped: Iterable[str] = ()) -> None:
    today, *earlier = _paths(places, root)
    with _lock(places):
        marks = kept_in(places, root) | dict(kept)
        for mark in dropped:
            marks.pop(mark, None)
        save_document(today, VERSION, {"kept": dict(list(marks.items())[-_MOST_MARKS:])})
        for path in earlier:
            remove(path)


def purge_marks(places: Places, sessions: Collection[str], project: str | None) -> None:
    for path in _paths(places, project) if project else ():
        remove(path)
    for name in (name for name in names_in(_folder(places)) if name.endswith(".json")):
        path = os.path.join(_folder(places), name)
        with _lock(places):
            marks = _read(path)
            others = {mark: ids for mark, ids in marks.items() if not any(one in sessions for one in ids)}
            if others != marks:
                save_document(path, VERSION, {"kept": others})


def _lock(places: Places) -> Lock:
    return Lock(os.path.join(private_folder(_folder(places)), "lock"))
