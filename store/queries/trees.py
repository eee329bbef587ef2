"""The whole project at a moment, and what differs between two."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import takewhile
from typing import NamedTuple

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import folders_above, inside, lineage
from ckpt_tui.store.content.state import ABSENT, Shape
from ckpt_tui.store.evidence.disk import touched_since
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import NOW
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.alike import timelines_of
from ckpt_tui.store.history.answers import Answer, answer_of
from ckpt_tui.store.history.last_known import best_of
from ckpt_tui.store.history.project import History
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import Moment
from ckpt_tui.store.queries.revisions import Revision
from ckpt_tui.store.queries.touches import CHANGED, CREATED, DELETED
from ckpt_tui.store.snapshots.disposable import is_disposable


class Difference(NamedTuple):
    path: str
    old: Answer
    new: Answer

    @property
    def certainty(self) -> Certainty:
        return max(self.old.certainty, self.new.certainty, key=list(Certainty).index)

    @property
    def action(self) -> str:
        if self.old.state == ABSENT:
            return CREATED
        return DELETED if self.new.state == ABSENT else CHANGED

    @property
    def why(self) -> str:
        return self.old.doubt or self.new.doubt or self.old.why or self.new.why


def of_the_project(history: History, paths: set[str]) -> list[str]:
    root = history.project.root
    return sorted(path for path in paths if path != root and inside(path, root) and not is_disposable(path, root))


def answer_for(history: History, path: str, moment: Moment) -> Answer:
    if moment.commit:
        return _revision(history, moment).answer(path, history.now(path))
    return best_of(history, path, moment.time)


def _revision(history: History, moment: Moment) -> Revision:
    return Revision(history.repository, moment.commit)


def history_for(chronicle: Chronicle, *moments: Moment) -> tuple[History, set[str]]:
    """With every path that may differ from today at one of the moments."""
    times = sorted(moment.time for moment in moments if moment.time != NOW)
    if not any(moment.commit for moment in moments):
        return chronicle.since(times or [NOW])
    if all(moment.commit or moment.time == NOW for moment in moments):
        history, changed = chronicle.history(times), set[str]()
    else:
        history, changed = chronicle.since(times)
    return history, changed.union(*(_revision(history, one).differing_today() for one in moments if one.commit))


def differences(
    chronicle: Chronicle, old: Moment, new: Moment, still_wanted: StillWanted = lambda: True
) -> list[Difference]:
    """A file of which one side is not known is among them if something changed it between the two."""
    if old.time == new.time == NOW:
        return []
    history, changed = history_for(chronicle, old, new)
    found = []
    with closing(history):
        for path in takewhile(lambda _: still_wanted(), _in_order(history, changed, old, new)):
            one = Difference(path, answer_for(history, path, old), answer_for(history, path, new))
            if old.commit or new.commit or _differs(history, one, *sorted((old.time, new.time))):
                found.append(one)
    olds = _without_clashes({one.path: one.old for one in found})
    news = _without_clashes({one.path: one.new for one in found})
    found = [Difference(path, olds[path], news[path]) for path in sorted(olds)]
    return [one for one in found if one.old.state is None or one.old.state != one.new.state]


def _in_order(history: History, changed: set[str], *moments: Moment) -> Iterator[str]:
    """Those of the project. Files that share a timeline come together."""
    if all(moment.commit or moment.time == NOW for moment in moments):
        yield from sorted(changed)
        return
    paths = set(of_the_project(history, changed))
    for line, twins in timelines_of(history, paths):
        yield from paths.intersection([*line.paths, *twins])


def _without_clashes(files: dict[str, Answer]) -> dict[str, Answer]:
    """No file was above or below one that is known to have been there."""
    present = {
        path for path, one in files.items() if one.state and one.state.exists and one.state.shape is not Shape.FOLDER
    }
    folders = folders_above(present)
    nothing = answer_of(Version.absent(Evidence.CREATED), ABSENT)
    return {
        path: nothing if one.state is None and (path in folders or not present.isdisjoint(lineage(path))) else one
        for path, one in files.items()
    }


def _differs(history: History, one: Difference, start: float, end: float) -> bool:
    if one.old.state and one.new.state:
        return one.old.state != one.new.state
    return any(step.earliest <= end for step in history.file(one.path).transitions_of(one.path, after=start))


def files_of(history: History, changed: set[str], moment: Moment) -> Iterable[tuple[str, Answer]]:
    if moment.commit:
        return ((path, answer_for(history, path, moment)) for path in sorted(_revision(history, moment).files()))
    return files_at(history, changed, moment.time)


def files_at(history: History, changed: set[str], moment: float) -> Iterator[tuple[str, Answer]]:
    """Every file that the project had then, or may have had. `changed` are those that may differ from today."""
    today = {path for path, _ in history.files_today}
    copy = history.snapshots.copy_before(moment)
    suspects = changed | touched_since(today, moment) | (set(copy.files()) - today if copy else set())
    for path in of_the_project(history, today | suspects):
        answer = best_of(history, path, moment if path in suspects else NOW)
        if answer.state != ABSENT and (answer.state or _may_have_been_there(history, path, moment)):
            yield path, answer


def _may_have_been_there(history: History, path: str, moment: float) -> bool:
    return history.now(path).exists or bool(history.file(path).transitions_of(path, after=moment))
