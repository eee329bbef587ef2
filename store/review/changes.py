"""What there is to review: each file that differs from a commit or a moment, in hunks that keep their names."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from hashlib import sha256

from ckpt_tui.store.base.cancelling import Cancelled, StillWanted
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.content.comparison import MODE_PART, Comparison, Run, comparison_of
from ckpt_tui.store.content.diff import CONTEXT, grouped_parts
from ckpt_tui.store.content.disk import current
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.facts.events import BEGINNING, NOW
from ckpt_tui.store.git.gitpython import GitPythonRepository
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.history.answers import Answer
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import Moment
from ckpt_tui.store.queries.revisions import Revision
from ckpt_tui.store.queries.trees import differences

_DIGITS = 12
# Files past this much text are listed, each as one hunk with no lines.
_MOST_BYTES = 20_000_000
_NO_ROOM = "The review is too large to show its lines"


@dataclass(frozen=True, eq=False)
class ChangedFile:
    """`doubt` is about its earlier side, and is all that there is to say if that is not `known`."""

    path: str
    comparison: Comparison
    doubt: str = ""
    known: bool = True
    mode_is_assumed: bool = False
    hunks: list[ReviewHunk] = field(default_factory=list)

    @property
    def action(self) -> str:
        if not self.comparison.new.exists:
            return "deleted"
        return "created" if self.known and not self.comparison.old.exists else "changed"


@dataclass(frozen=True, eq=False)
class ReviewHunk:
    """`marks` name its runs of changed lines. Each stays the same until those very lines change."""

    file: ChangedFile = field(repr=False)
    parts: range
    marks: tuple[str, ...]

    @property
    def id(self) -> str:
        return _digest(*self.marks)

    @property
    def runs(self) -> list[Run]:
        runs = self.file.comparison.runs
        return [runs[part - 1] for part in self.parts if runs and part != MODE_PART]

    def is_among(self, kept: Collection[str]) -> bool:
        return all(mark in kept for mark in self.marks)


@dataclass(frozen=True, slots=True)
class Review:
    """`since` is in words. It compares with a `commit`, or with the moment at `start`."""

    root: str
    since: str
    files: list[ChangedFile]
    start: float = BEGINNING
    commit: str = ""

    @property
    def hunks(self) -> list[ReviewHunk]:
        return [hunk for file in self.files for hunk in file.hunks]

    def hunk(self, name: str) -> ReviewHunk:
        for hunk in self.hunks:
            if hunk.id == name:
                return hunk
        hint = "Its lines may have changed. `ckpt-tui review --all`, with the same --since, lists the hunks."
        raise Problem(f"There is no hunk {name}.", hint)


def review_of(
    places: Places, folder: str, since: Moment | None = None, wanted: StillWanted = lambda: True, context: int = CONTEXT
) -> Review:
    """With no moment, since HEAD."""
    if since and not since.commit:
        chronicle = Chronicle(places, folder)
        found = differences(chronicle, since, Moment.at(NOW), wanted)
        sides = ((one.path, one.old, current(one.path)) for one in found)
        return Review(chronicle.root, since.words, list(_files(sides, chronicle.root, wanted, context)), since.time)
    try:
        repository = GitPythonRepository(folder)
    except NoGit as problem:
        raise NoGit(problem.message, "A review there needs a moment to start from, such as 2h.") from problem
    with closing(repository):
        revision = Revision(repository, since.commit if since else repository.head)
        today = ((path, current(path)) for path in sorted(revision.differing_today()))
        committed = ((path, revision.answer(path, now), now) for path, now in today)
        files = list(_files(committed, repository.root, wanted, context))
    return Review(repository.root, since.words if since else "the last commit", files, commit=revision.commit)


def _files(
    sides: Iterable[tuple[str, Answer, State]], root: str, wanted: StillWanted, context: int
) -> Iterator[ChangedFile]:
    room = _MOST_BYTES
    for path, answer, now in sides:
        if not wanted():
            raise Cancelled
        old, now = answer.state, ABSENT if now.shape is Shape.FOLDER and answer.state else now
        if old == now:
            continue
        if old is None:
            file = ChangedFile(path, Comparison(ABSENT, now, f"It can't be compared: {answer.why}"), answer.why, False)
        elif room < 0:
            file = ChangedFile(path, Comparison(old, now, _NO_ROOM), answer.doubt, True, answer.mode_is_assumed)
        else:
            file = ChangedFile(path, comparison_of(old, now), answer.doubt, True, answer.mode_is_assumed)
            room -= old.size + now.size if file.comparison.runs else 0
        marks = _marks(shown(path, root).replace(os.sep, "/"), file.comparison)
        groups = grouped_parts(file.comparison, context) or [file.comparison.parts]
        file.hunks.extend(ReviewHunk(file, parts, tuple(marks[part] for part in parts)) for parts in groups)
        yield file


def _marks(name: str, comparison: Comparison) -> dict[int, str]:
    """By part. A run is known by its lines and by its place in the earlier text, which no later edit moves."""
    old, new, before = comparison.old, comparison.new, comparison.before
    if not comparison.runs:
        return {1: _digest(name, old.digest, new.digest, str(old.mode), str(new.mode))}
    marks = {MODE_PART: _digest(name, str(old.mode), str(new.mode))}
    repeats = _repeats_before(comparison)
    for part, run in enumerate(comparison.runs, 1):
        around = before[max(run.old_start - 1, 0) : run.old_end + 1]
        come = comparison.after[run.new_start : run.new_end]
        marks[part] = _digest(name, "".join(around), "".join(come), str(repeats[run.old_start]))
    return marks


def _repeats_before(comparison: Comparison) -> dict[int, int]:
    """For each place in the earlier text, how often the two lines around it stood together further up."""
    lines, seen, repeats = ["", *comparison.before, ""], Counter[tuple[str, str]](), defaultdict[int, int](int)
    starts = {run.old_start for run in comparison.runs}
    for place in range(max(starts) + 1):
        pair = lines[place], lines[place + 1]
        if place in starts:
            repeats[place] = seen[pair]
        seen[pair] += 1
    return repeats


def _digest(*pieces: str) -> str:
    return sha256("\0".join(pieces).encode(errors="backslashreplace")).hexdigest()[:_DIGITS]
