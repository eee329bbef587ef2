"""Our own snapshots as a source: which belongs to which prompt, and what all of them show of a file."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial

from ckpt_tui.store.agents.session import Session, Turn
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.content.state import State
from ckpt_tui.store.evidence.actors import end_of
from ckpt_tui.store.evidence.placing import Placing
from ckpt_tui.store.evidence.snapshots.brackets import fit_calls, manifests_elsewhere, manifests_for
from ckpt_tui.store.evidence.snapshots.extra_paths import NamedCopies
from ckpt_tui.store.evidence.snapshots.series import Series, saved_version
from ckpt_tui.store.evidence.snapshots.visits import visited_by
from ckpt_tui.store.facts.events import INSTANT, Actor, Gap, Observation
from ckpt_tui.store.git.worktrees import client_worktree_of
from ckpt_tui.store.snapshots import shelf
from ckpt_tui.store.snapshots.copies import FolderCopy
from ckpt_tui.store.snapshots.extra_trees import NamedTree
from ckpt_tui.store.snapshots.trees import Manifest, readable_manifests

# A hook can start this long before its prompt is stamped, and in a large project, longer still.
_EARLY_HOOK, _SLOWEST_HOOK = 5, 30
# A turn that never reported its end is taken to be over after this long.
_LONGEST_OPEN_TURN = 1800
# The client stamps a turn's last record a little after it has fired the hook.
_LATE_STAMP = 0.02


class SnapshotSource:
    """Those of the folders that hold the sessions, from the last one that is no later than `since`."""

    def __init__(self, places: Places, sessions: Sequence[Session], placing: Placing, since: float) -> None:
        fit_calls(places, sessions)
        paths = manifests_for(places, sessions, since)
        # A snapshot of a folder above the project is of no use once the project has left it.
        left_behind = set(lineage(sessions[0].root)[1:]) if placing.has_moved else set()
        usable = (manifest for manifest in readable_manifests(paths) if manifest.root not in left_behind)
        self._manifests = sorted(usable, key=lambda manifest: manifest.time)
        self._endings: dict[str, float] = {}
        times: dict[Manifest, float] = {}
        for session in sessions if self._manifests else ():
            for turn in session.turns:
                if first := self._prompts_own(session, turn):
                    times[first] = turn.time - INSTANT
                    self._note_ending(session, turn, first)
        self.problems: list[Problem] = []
        by_root: dict[str, list[tuple[float, Manifest]]] = defaultdict(list)
        for manifest in self._manifests:
            by_root[placing.here(manifest.root)].append((times.get(manifest, manifest.time), manifest))
        self._series = [Series(places, root, timed, since, self.problems) for root, timed in by_root.items()]
        elsewhere = manifests_elsewhere(places, sessions)
        roots = {manifest.root for manifest in elsewhere} - by_root.keys()
        self._visited = visited_by(places, sessions, roots, since, self.problems)
        self._all_series = [*self._series, *(one.series for one in self._visited)]
        everywhere = sorted([*self._manifests, *elsewhere], key=lambda manifest: manifest.time)
        self.named = NamedCopies(places, everywhere, placing, since, self.problems)
        self._places, self._placing, self._since = places, placing, since

    def _between(self, start: float, end: float) -> list[Manifest]:
        first = bisect_left(self._manifests, start, key=lambda manifest: manifest.time)
        return self._manifests[first : bisect_right(self._manifests, end, key=lambda manifest: manifest.time)]

    def _prompts_own(self, session: Session, turn: Turn) -> Manifest | None:
        """Matched by words and time, not by session, so that a fork finds those of the prompts that it inherited."""
        previous_end = session.turns[turn.number - 2].ended if turn.number > 1 else 0
        earliest = max(previous_end, turn.time - _SLOWEST_HOOK)
        latest = turn.answered or _next_prompt(session, turn)
        found = [manifest for manifest in self._between(earliest, latest) if manifest.event == shelf.PROMPT]
        key = shelf.prompt_key(turn.text)
        near = [one for one in found if one.time >= turn.time - _EARLY_HOOK]
        own = [one for one in found if one.session == session.id and one.prompt == key]
        matching = own or [one for one in near if one.prompt == key]
        if matching:
            return min(matching, key=lambda manifest: abs(manifest.time - turn.time))
        return next((one for one in near if one.session == session.id), None)

    def _note_ending(self, session: Session, turn: Turn, first: Manifest) -> None:
        for later in self._between(max(first.time, end_of(turn) - _LATE_STAMP), _next_prompt(session, turn)):
            if later.event == shelf.STOP and later.session == first.session:
                self._endings.setdefault(turn.id, later.time)

    def seen_ending(self, turn: Turn) -> float | None:
        """When the snapshot at the turn's end was taken. An interrupted turn has none."""
        return self._endings.get(turn.id)

    def copy_at(self, moment: float) -> FolderCopy | None:
        """The snapshot of that very moment, if it can be read."""
        return next(filter(None, (series.at(moment) for series in self._series)), None)

    def copy_before(self, moment: float) -> FolderCopy | None:
        """The latest that was taken by then."""
        copies = (copy for series in self._series for copy in series.copies[: bisect_right(series.times, moment)][-1:])
        return max(copies, key=lambda copy: copy.manifest.time, default=None)

    def changed(self, since: float, until: float) -> set[str]:
        changed = {path for series in self._series for path in series.changed(since, until)}
        return changed | self.changed_beyond(since, until)

    def changed_beyond(self, since: float, until: float) -> set[str]:
        """Of what was saved besides the project, for the sake of a command."""
        return set(self.named.changed(since, until)).union(*(one.changed(since, until) for one in self._visited))

    @property
    def looks_beyond(self) -> bool:
        return bool(self._visited or self.named.manifests)

    def watched(self, folder: str, actor: Actor) -> bool:
        """Whether snapshots show what that command did in the folder."""
        is_visited = any(inside(folder, one.root) and one.watched(actor) for one in self._visited)
        return is_visited or any(inside(folder, series.root) for series in self._series)

    def gaps(self) -> Iterator[Gap]:
        return (gap for one in self._visited for gap in one.gaps())

    def first_seen(self) -> Iterator[tuple[str, float]]:
        for series in self._all_series:
            yield from series.first_seen()
        yield from self.named.first_seen()

    def when_it_vanished(self, path: str) -> float | None:
        """When the first snapshot lacked it, or NOW. None if they show any other change to it."""
        return self._series[0].when_it_vanished(path) if len(self._all_series) == 1 else None

    def _next_named(self, path: str, moment: float) -> State | str | None:
        return next((state for time, state in self.named.states(path) if time > moment - 2 * INSTANT), None)

    def why_unsaved(self, path: str, moment: float) -> str | None:
        """Why it was not saved, although the next command to name it gave notice."""
        state = self._next_named(path, moment)
        return state if isinstance(state, str) else None

    def left_out(self, path: str, moment: float) -> bool:
        """Whether a file was seen there, and not saved."""
        named, copy = self._next_named(path, moment), self.copy_at(moment)
        return bool(copy and copy.saw_unsaved(path)) if named is None else isinstance(named, str)

    def last_left_out(self, path: str) -> float | None:
        """When a snapshot last saw the file, if it did not save it."""
        times = (time for series in self._all_series if (time := series.last_left_out(path)))
        return max(times, default=None)

    def replaced_repositories(self) -> list[str]:
        """Each `.git` of which a copy was made since then, and in whose place there is now another."""
        later = (manifest for manifest in self._manifests if manifest.time > self._since - 2 * INSTANT)
        first = next((manifest for manifest in later if manifest.git), None)
        saved = list(self.named.repository_copies())
        saved += [(os.path.join(first.root, ".git"), NamedTree(self._places.data, first.git))] if first else []
        found = set()
        for path, tree in saved:
            with suppress(Problem, OSError):
                # Only `git init` and `git clone` write this file.
                then = tree.saved(description := os.path.join(path, "description"))
                now = os.path.getmtime(self._placing.here(description))
                found.update(
                    [path] if isinstance(then, State) and then.exists and now - then.modified > INSTANT else []
                )
        return sorted(map(self._placing.here, found))

    def lost_repositories(self) -> list[str]:
        """Each `.git` that is gone, and of which a copy was made since then."""
        later = (manifest for manifest in self._manifests if manifest.time > self._since - 2 * INSTANT)
        trees = {os.path.join(manifest.root, ".git"): manifest.git for manifest in later if manifest.git}
        gone = (path for path in trees if not os.path.lexists(self._placing.here(path)))
        saved = {path for path in gone if NamedTree(self._places.data, trees[path]).is_saved_folder(path)}
        return sorted(saved | {path for path in self.named.repositories() if not os.path.lexists(path)})

    def facts(self, path: str, moments: Collection[float]) -> list[Observation]:
        """With those on either side of each of the `moments`."""
        # A worktree that the client made has snapshots of its own. The project's only show that it was not there yet.
        worktree = client_worktree_of(path)
        holding = (
            one for one in self._all_series if inside(path, one.root) and (not worktree or inside(one.root, worktree))
        )
        facts = [fact for series in holding for fact in series.facts(path, moments)]
        for time, state in self.named.states(path):
            if isinstance(state, State):
                facts.append(Observation(time, partial(saved_version, state), is_whole=True))
        return facts


def _next_prompt(session: Session, turn: Turn) -> float:
    return session.turns[turn.number].time if turn.number < len(session.turns) else turn.ended + _LONGEST_OPEN_TURN
