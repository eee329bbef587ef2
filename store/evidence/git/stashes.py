"""The stashes that were made since a session began, and are still there."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.absences import NO_FILE
from ckpt_tui.store.evidence.git.commands import PLAIN_STASH, covers, makes_a_stash, names_of, stashed_paths, words_of
from ckpt_tui.store.evidence.git.times import dated
from ckpt_tui.store.evidence.git.versions import Versions
from ckpt_tui.store.facts.events import INSTANT, Gap, Observation
from ckpt_tui.store.git.reflog import reflog
from ckpt_tui.store.git.repository import Repository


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


def stashes_since(repository: Repository, start: float, runs: list[GitRun], pauses: list[Gap]) -> list[Stash]:
    moves = [move._replace(action="stash") for move in reflog(repository, "refs/stash") if move.second >= int(start)]
    stashes = []
    for stop in dated(moves, list(filter(makes_a_stash, runs)), lambda run: run.subcommand, pauses, start):
        base, staged, untracked = (repository.objects.commit(f"{stop.commit}^{parent}") or "" for parent in (1, 2, 3))
        run = stop.run if stop.sure else None
        shown = _shown_by(run, repository.root) if run else None
        stashes.append(Stash(stop.time - INSTANT / 4, stop.commit, base, staged, untracked, run, shown or frozenset()))
    return stashes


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
