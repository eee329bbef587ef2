"""What the picker says beside its list. Each is a job that first waits, in case the user is only passing by."""

from __future__ import annotations

import time
from itertools import takewhile
from typing import TYPE_CHECKING

from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import Cancelled, StillWanted
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.index.catalog import SessionRow
from ckpt_tui.widgets.session_preview import Previewed

if TYPE_CHECKING:
    from ckpt_tui.store.agents.session import Session

_BEFORE_READING, _BEFORE_THE_HISTORY = 0.04, 0.3
_PROMPTS_IN_VIEW = 50


def _rest(seconds: float, wanted: StillWanted) -> None:
    time.sleep(seconds)
    if not wanted():
        raise Cancelled


def read_for_preview(shared: Shared, row: SessionRow, wanted: StillWanted) -> tuple[Session, str]:
    """With its last reply. Its last commands are parsed here, so that drawing need not."""
    _rest(_BEFORE_READING, wanted)
    from ckpt_tui.store.queries.summary import turn_facts

    session = shared.load(row.transcript, wanted)
    for turn in takewhile(lambda _: wanted(), session.turns[-_PROMPTS_IN_VIEW:]):
        turn_facts(turn, shared.settings.commands_outside)
    return session, shared.catalog.last_reply(row)


def with_its_work(shared: Shared, previewed: Previewed, wanted: StillWanted) -> Previewed:
    _rest(_BEFORE_THE_HISTORY, wanted)
    from ckpt_tui.store.evidence.project import Project
    from ckpt_tui.store.queries.work import work_of

    work = work_of(Project(shared.places, previewed.session, shared.start.root), wanted)
    return previewed._replace(work=work.as_logged(previewed.session))


def unreviewed(places: Places, project: str, wanted: StillWanted) -> str:
    """In words; empty if everything is committed."""
    _rest(_BEFORE_THE_HISTORY, wanted)
    from ckpt_tui.store.review.changes import review_of
    from ckpt_tui.store.review.marks import kept_in

    review = review_of(places, project, wanted=wanted)
    kept = kept_in(places, review.root)
    new = sum(not hunk.is_among(kept) for hunk in review.hunks)
    return f"{count(len(review.files), 'file')} uncommitted, {count(new, 'hunk')} new" if review.files else ""
