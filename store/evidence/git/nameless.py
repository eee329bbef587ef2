"""The copies that a session's `git add` made and no commit took. Git keeps no name for them, so theirs are guesses."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ckpt_tui.store.agents.changes import Write
from ckpt_tui.store.agents.session import Act, Session
from ckpt_tui.store.content.text import encode
from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.git.repository import Repository

_LARGEST = 1_000_000
_MOST_COMPARED = 200
# As for git.
_LEAST_LIKENESS = 0.5


class Nameless(NamedTuple):
    time: float
    oid: str


def copies_left_by(
    add: GitRun, repository: Repository, session: Session, committed: Mapping[str, str], untracked: Collection[str]
) -> dict[str, Nameless]:
    """By name. `committed` has the blob in HEAD of each tracked file that it may have taken."""
    sizes = repository.loose.written("blob", add.actor.started, add.actor.ended)
    oids = [oid for oid, size in sizes.items() if size <= _LARGEST and not repository.index.has_blob(oid)]
    if not oids or max(len(oids), len(committed)) > _MOST_COMPARED:
        return {}
    written = set(_written_by_tools(session))
    left = {oid: data for oid in oids if (data := repository.objects.blob(oid)) not in written}
    lines = {oid: set(data.splitlines()) for oid, data in left.items()}
    bases = {name: set(repository.objects.blob(oid).splitlines()) for name, oid in committed.items()}
    pairs = ((_likeness(lines[oid], base), name, oid) for oid in left for name, base in bases.items())
    found: dict[str, Nameless] = {}
    for likeness, name, oid in sorted(pairs, reverse=True):
        if likeness >= _LEAST_LIKENESS and name not in found and left.pop(oid, None) is not None:
            found[name] = Nameless(add.time, oid)
    # Nothing shows what an untracked file was like, so it is found only by elimination.
    if len(left) == len(untracked) == 1:
        found[next(iter(untracked))] = Nameless(add.time, next(iter(left)))
    return found


def _written_by_tools(session: Session) -> Iterator[bytes]:
    for call in (call for turn in session.turns for call in turn.calls if call.act is Act.EDIT):
        if isinstance(record := call.change(), Write) and record.created and record.content is not None:
            yield encode(record.content)


def _likeness(ours: set[bytes], theirs: set[bytes]) -> float:
    return len(ours & theirs) / max(len(ours), len(theirs), 1)
