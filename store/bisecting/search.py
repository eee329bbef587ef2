"""The search itself. Exit statuses mean what they do to `git bisect run`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import count, some
from ckpt_tui.store.bisecting.mirror import Mirror, Stopped
from ckpt_tui.store.bisecting.scratch import Scratch
from ckpt_tui.store.bisecting.stops import Stop, Stops
from ckpt_tui.store.bisecting.testing import Ended, can_mount, refuse_outside_installs, run_test
from ckpt_tui.store.history.project import History
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.retention.scratch_folders import scratch_folder

TIMEOUT = 600.0
_CANT_TEST, _FIRST_FATAL = 125, 128
_NOT_STARTED = (126, 127)
_MOST_SKIPS = 12


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    FATAL = "fatal"


class Outcome(StrEnum):
    FOUND = "found"
    SEVERAL = "several"
    FAILS_AT_START = "fails-at-start"
    PASSES_AT_END = "passes-at-end"
    NOTHING_CHANGED = "nothing-changed"
    NO_FAILURE = "no-failure"
    ABORTED = "aborted"
    STOPPED = "stopped"


class Run(NamedTuple):
    """`place` is the stop's index. The `missing` files could not be rebuilt, and no run has passed without them.

    The command names the `not_yet_made` files, which came later.
    """

    place: int
    stop: Stop
    ended: Ended
    written: int
    missing: list[str]
    not_yet_made: list[str]

    @property
    def verdict(self) -> Verdict:
        status = self.ended.status
        if status == 0:
            return Verdict.PASSED
        if status is not None and not 0 < status < _FIRST_FATAL:
            return Verdict.FATAL
        # A test that fails without some of its files shows nothing.
        return Verdict.SKIPPED if status == _CANT_TEST or self.missing or self.not_yet_made else Verdict.FAILED

    @property
    def why(self) -> str:
        status = self.ended.status
        if self.verdict is Verdict.SKIPPED and self.not_yet_made:
            return f"{some(self.not_yet_made, 3)} did not exist yet"
        if self.verdict is Verdict.SKIPPED and self.missing:
            return f"it failed, but {some(self.missing, 3)} can't be rebuilt for this moment"
        if status is None:
            return f"it timed out after {self.ended.seconds:.0f} s"
        return f"signal {-status} ended it" if status < 0 else f"exit status {status}"


@dataclass(slots=True)
class Bisection:
    """It can be read while the search goes on. `suspects` are the changes that may still be the first bad one."""

    command: str
    doing: str = "Reading the project's history…"
    runs: list[Run] = field(default_factory=list)
    suspects: list[Stop] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    outcome: Outcome | None = None

    @property
    def first_bad(self) -> Stop | None:
        return self.suspects[0] if self.outcome is Outcome.FOUND else None

    @property
    def _narrowed(self) -> str:
        return f"{count(len(self.suspects), 'change')}, from {self.suspects[0].words} to {self.suspects[-1].words}"

    @property
    def answer(self) -> str:
        last = self.runs[-1] if self.runs else None
        match self.outcome:
            case Outcome.FOUND:
                return f"The test first fails after {self.suspects[0].words}"
            case Outcome.SEVERAL:
                return f"It is one of {self._narrowed}. The moments between them could not be tested."
            case Outcome.FAILS_AT_START if last and last.ended.status in _NOT_STARTED:
                return f"The command could not be started ({last.why})."
            case Outcome.FAILS_AT_START if last and last.place:
                return f"The test already fails when it is first there, after {last.stop.words} ({last.why})."
            case Outcome.FAILS_AT_START if last:
                return f"The test already fails at the start ({last.why}), so it broke earlier or was added later."
            case Outcome.PASSES_AT_END:
                return "The test passes at the end, so nothing up to then broke it."
            case Outcome.NOTHING_CHANGED:
                return "No file is known to have changed, so there is nothing to search."
            case Outcome.NO_FAILURE:
                return "The test failed at no moment that could be tested."
            case Outcome.ABORTED if last:
                return f"Given up, as git would: {last.why}."
            case Outcome.STOPPED:
                return f"Stopped. So far, it could be any of {self._narrowed}." if self.suspects else "Stopped."
        return self.doing


class Search:
    """From `start` to `end` in the project's time. The test runs in the copy's counterpart of `cwd`."""

    def __init__(
        self, command: str, session_id: str, start: float, end: float, cwd: str, timeout: float = TIMEOUT
    ) -> None:
        if not command.strip():
            raise Problem("The test command is empty.")
        self.state = Bisection(command)
        self._start, self._end, self._cwd, self._timeout = start, end, cwd, timeout
        self._session_id = session_id
        self._verdicts: dict[int, Verdict] = {}
        # The first stop worth testing.
        self._first = 0

    def look(self, chronicle: Chronicle) -> tuple[History, Stops]:
        """Finds the suspects, and runs nothing."""
        if not os.path.isdir(chronicle.root):
            raise Problem(f"{chronicle.root} is gone.", "`ckpt-tui recover` brings it back.")
        history, changed = chronicle.since([self._start, self._end])
        stops = Stops(history, changed, self._start, self._end, self._session_id)
        self.state.suspects = stops.all[1:]
        self.state.warnings = list(chronicle.problems)
        return history, stops

    def run(self, chronicle: Chronicle, wanted: Callable[[], bool], ran: Callable[[Run], object]) -> Bisection:
        state, (history, stops) = self.state, self.look(chronicle)
        with closing(history), scratch_folder(chronicle.places.data) as parent:
            if not state.suspects:
                state.outcome = Outcome.NOTHING_CHANGED
                return state
            try:
                scratch = self._copy(history, chronicle.root, parent, wanted)
                while state.outcome is None:
                    ran(self._test(stops, scratch, self._next(len(stops.all)), wanted))
                    self._conclude(stops.all)
            except Stopped:
                state.outcome = Outcome.STOPPED
        return state

    def _copy(self, history: History, root: str, parent: str, wanted: Callable[[], bool]) -> Scratch:
        state, is_mounted = self.state, can_mount(root)

        def copying(files: int) -> bool:
            state.doing = f"Copying the project: {count(files, 'file')}…"
            return wanted()

        if not is_mounted:
            refuse_outside_installs(root)
        mirror = Mirror(root, parent, history.git.ignores, copying, is_mounted=is_mounted)
        mirror.complete()
        if mirror.not_copied:
            state.warnings.append(f"Not in the copy: {some([shown(path, root) for path in mirror.not_copied])}.")
        if mirror.read_only:
            state.warnings.append(f"Too large to copy, so the test could only read it: {some(mirror.read_only)}.")
        return Scratch(mirror, (path for path, _ in history.files_today))

    def _test(self, stops: Stops, scratch: Scratch, place: int, wanted: Callable[[], bool]) -> Run:
        state, stop = self.state, stops.all[place]
        left = len(state.suspects).bit_length() + max(1 - len(state.runs), 0)
        written, missing = scratch.lay_out(stops.files_at(stop), stop.time)
        state.doing = f"Testing {'after ' if place else ''}{stop.words} (about {count(left, 'run')} to go)…"
        unneeded = {name for run in state.runs if run.verdict is Verdict.PASSED for name in run.missing}
        missing = [name for name in missing if name not in unneeded]
        cwd = scratch.place(self._cwd if inside(self._cwd, scratch.root) else scratch.root)
        os.makedirs(cwd, exist_ok=True)
        ended = run_test(state.command, scratch.mirror, cwd, self._timeout, wanted)
        # Only at the start: once the test has passed without a file, it does not need it.
        not_yet_made = stops.not_yet_made(stop, self._named_files) if place == 0 else []
        run = Run(place, stop, ended, written, missing, [shown(path, scratch.root) for path in not_yet_made])
        state.runs.append(run)
        self._verdicts[place] = run.verdict
        if not_yet_made and run.verdict is Verdict.SKIPPED:
            self._first = next(n for n, later in enumerate(stops.all) if not stops.not_yet_made(later, not_yet_made))
        return run

    @property
    def _named_files(self) -> list[str]:
        """Each word of the command as a path. A colon ends one, as in `test_pay.py::test_tax`."""
        words = dict.fromkeys(re.findall(r"""[^\s'";&|()<>=:]+""", self.state.command))
        return [os.path.normpath(os.path.join(self._cwd, word)) for word in words]

    def _bounds(self, stops: int) -> tuple[int, int]:
        """The last stop that passed, and the first that failed. Either may lie outside."""
        bad = min((place for place, verdict in self._verdicts.items() if verdict is Verdict.FAILED), default=stops)
        passed = (place for place, verdict in self._verdicts.items() if verdict is Verdict.PASSED and place < bad)
        return max(passed, default=-1), bad

    def _untried(self, stops: int) -> list[int]:
        good, bad = self._bounds(stops)
        return [place for place in range(max(good + 1, self._first), bad) if place not in self._verdicts]

    def _next(self, stops: int) -> int:
        """The two ends first."""
        untried = self._untried(stops)
        return next((end for end in (self._first, stops - 1) if end in untried), untried[len(untried) // 2])

    def _conclude(self, stops: list[Stop]) -> None:
        state, (good, bad) = self.state, self._bounds(len(stops))
        state.suspects = stops[max(good + 1, self._first, 1) : bad + 1]
        skips = sum(verdict is Verdict.SKIPPED for verdict in self._verdicts.values())
        if state.runs[-1].verdict is Verdict.FATAL:
            state.outcome = Outcome.ABORTED
        elif bad == self._first:
            state.outcome = Outcome.FAILS_AT_START
        elif good == len(stops) - 1:
            state.outcome = Outcome.PASSES_AT_END
        elif good + 1 == bad:
            state.outcome = Outcome.FOUND
        elif not self._untried(len(stops)) or skips >= _MOST_SKIPS:
            state.outcome = Outcome.NO_FAILURE if bad == len(stops) else Outcome.SEVERAL
