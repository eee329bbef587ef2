"""Points in a project's time, as people and scripts name them."""

from __future__ import annotations

import math
import re
import time
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import local_time, one_line
from ckpt_tui.store.evidence.journal import is_about
from ckpt_tui.store.evidence.opening import open_session
from ckpt_tui.store.facts.events import NOW
from ckpt_tui.store.git.worktrees import worktree_of
from ckpt_tui.store.index.activity import follow_if_gone
from ckpt_tui.store.index.lookup import find_transcript
from ckpt_tui.store.queries.checkpoints import Checkpoint, checkpoint_in
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.snapshots.points import find_point, points_of

POINT, REVISION = "point:", "git:"
SPAN = re.compile(r"(\d{1,5})([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_TIME_OF_DAY = re.compile(r"(\d{1,2}):(\d\d)(?::(\d\d))?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FORMS = "A moment is SESSION:CHECKPOINT, point:NAME, git:REVISION, now, 14:05 or 90m. `ckpt-tui log` lists some."


class Moment(NamedTuple):
    """`root` is a folder of the project that it belongs to. A plain time belongs to none.

    With a `commit`, the files are those of that commit, whatever the disk held at its `time`.
    """

    time: float
    words: str
    root: str | None = None
    session_id: str | None = None
    commit: str = ""

    @property
    def when(self) -> str:
        """As the end of a sentence."""
        return self.words if self.words == "now" or self.words.startswith("before ") else f"at {self.words}"

    @classmethod
    def of(cls, session: Session, checkpoint: Checkpoint) -> Moment:
        return cls(checkpoint.time, checkpoint.words, session.cwd, session.id)

    @classmethod
    def at(cls, moment: float) -> Moment:
        return cls(moment, "now" if moment == NOW else local_time(moment))


def name_of_time(moment: float) -> str:
    """Never earlier than the time itself, so that whatever happened then has happened."""
    if moment == NOW:
        return "now"
    microseconds = timedelta(microseconds=math.ceil(moment % 1 * 1e6))
    return f"{datetime.fromtimestamp(math.floor(moment), UTC) + microseconds:%Y-%m-%dT%H:%M:%S.%f}Z"


def moment_of(places: Places, typed: str, folder: str) -> Moment:
    """Names of sessions, points and commits are looked up from `folder`."""
    if typed == "now":
        return Moment.at(NOW)
    if _TIME_OF_DAY.fullmatch(typed) or _DATE.match(typed):
        return Moment.at(_time_of(typed))
    if span := SPAN.fullmatch(typed):
        return Moment.at(max(time.time() - int(span[1]) * _SECONDS[span[2]], 1))
    if typed.startswith(REVISION):
        from ckpt_tui.store.queries.revisions import find_commit

        revision = typed.removeprefix(REVISION)
        commit, made = find_commit(folder, revision)
        name = commit[:7] if revision == commit else one_line(revision, 50)
        return Moment(made, f"the commit {name}", worktree_of(folder), commit=commit)
    if typed.startswith(POINT):
        point = find_point(places, folder, typed.removeprefix(POINT))
        return Moment(point.time, f'the point "{one_line(point.name, 50)}"', point.root)
    reference, colon, checkpoint = typed.rpartition(":")
    if not (colon and reference):
        raise Problem(f'"{typed}" is not a moment.', _FORMS)
    session = open_session(places, find_transcript(places, reference, folder))
    follow_if_gone(places, session.root, folder)
    return Moment.of(session, checkpoint_in(session, checkpoint))


def _time_of(typed: str) -> float:
    """A time of day is the last one that has passed."""
    now = datetime.fromtimestamp(time.time())
    try:
        if clock := _TIME_OF_DAY.fullmatch(typed):
            today = now.replace(hour=int(clock[1]), minute=int(clock[2]), second=int(clock[3] or 0), microsecond=0)
            return (today if today <= now else today - timedelta(days=1)).timestamp()
        moment = datetime.fromisoformat(typed).timestamp()
    except (ValueError, OverflowError, OSError) as error:
        raise Problem(f'"{typed}" is not a time: {error}.', "Try 14:05 or 2026-12-24T09:00.") from error
    if moment > time.time() + 1:
        raise Problem(f"{typed} has not come yet.", "`now` names the files as they are.")
    return moment


def require_recorded(chronicle: Chronicle, moment: Moment) -> None:
    """Raises for a time before anything is known of the project."""
    if moment.root or moment.time == NOW:
        return
    places, root = chronicle.places, chronicle.root
    starts = [prompt.time for prompt in chronicle.activity.prompts[:1]]
    starts += [point.time for point in points_of(places, root)]
    starts += [entry.time for entry in Journal(places).headings if is_about(entry, root)]
    if not starts:
        hint = "`ckpt-tui sessions --all` lists the sessions of all projects."
        raise Problem(f"Nothing is recorded of {root}.", hint)
    if moment.time < min(starts) - 1:
        hint = f"Its history begins at {local_time(min(starts))}; `ckpt-tui log` lists it."
        raise Problem(f"Nothing is recorded of {root} at {moment.words}.", hint)
