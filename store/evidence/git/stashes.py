"""The stashes that were made since a session began. Those that it made count even if they have been dropped."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ckpt_tui.store.agents.session import Act, Session
from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.absences import NO_FILE
from ckpt_tui.store.evidence.git.commands import PLAIN_STASH, covers, makes_a_stash, names_of, stashed_paths, words_of
from ckpt_tui.store.evidence.git.times import dated
from ckpt_tui.store.evidence.git.versions import Versions
from ckpt_tui.store.facts.events import INSTANT, Gap, Observation
from ckpt_tui.store.git.reflog import Move, reflog
from ckpt_tui.store.git.repository import Repository

_DROPPED = re.compile(r"stash@\{\d+\} \(([0-9a-f]{40,64})\)")


class Stash(NamedTuple):
    """Four commits: the tracked files, HEAD, the index, and the untracked files or "".

    It surely shows all under `shown`.
    """

    time: float
    tracked: str
    base: str
    staged: str
    untracked: str
    run: GitRun | None
    shown: frozenset[str]


def stashes_since(repository: Repository, session: Session, runs: list[GitRun], pauses: list[Gap]) -> list[Stash]:
    start, makers = session.turns[0].time, list(filter(makes_a_stash, runs))
    commits = {move.commit: move.second for move in reflog(repository, "refs/stash")}
    for commit in _left_behind(repository, session, makers):
        commits.setdefault(commit, repository.objects.second_of(commit))
    moves = [Move(second, commit, "stash") for commit, second in commits.items() if second >= int(start)]
    stashes = []
    for stop in dated(sorted(moves, key=lambda move: move.second), makers, lambda run: run.subcommand, pauses, start):
        base, staged, untracked = (repository.objects.commit(f"{stop.commit}^{parent}") or "" for parent in (1, 2, 3))
        run = stop.run if stop.sure else None
        shown = _shown_by(run, repository.root) if run else None
        stashes.append(Stash(stop.time - INSTANT / 4, stop.commit, base, staged, untracked, run, shown or frozenset()))
    return stashes


def _left_behind(repository: Repository, session: Session, makers: list[GitRun]) -> Iterator[str]:
    """Found by the time of its object, or by the id that `drop` and `pop` print, which outlasts packing."""
    if not makers:
        return
    found = [oid for run in makers for oid in repository.loose.written("commit", run.actor.started, run.actor.ended)]
    calls = (call for turn in session.turns for call in turn.calls if call.act is Act.SHELL and "stash" in call.subject)
    found += (oid for call in calls for oid in _DROPPED.findall(call.output()))
    yield from filter(repository.objects.is_a_stash, dict.fromkeys(found))


def _shown_by(run: GitRun, root: str) -> frozenset[str] | None:
    words = words_of(run)
    if not run.certain or run.cwd is None or not words.only(PLAIN_STASH):
        return None
    return names_of(stashed_paths(words) or [":/"], run.cwd, root)


def stashed(repository: Repository, versions: Versions, stash: Stash, name: str) -> Iterator[Observation]:
    objects = repository.objects
    entry = objects.file(stash.untracked, name) or objects.file(stash.tracked, name)
    committed = objects.file(stash.base, name)
    # A new file that was staged and then deleted is stashed as if it were still there.
    may_be_gone = not committed and entry == objects.file(stash.staged, name)
    firm = covers(stash.shown, name) and not may_be_gone
    if entry and (firm or entry != committed):
        yield versions.observation(stash.time, stash.tracked, name, entry, firm=firm)
    elif committed and not entry and firm and objects.file(stash.staged, name):
        yield Observation.of(stash.time, NO_FILE)
