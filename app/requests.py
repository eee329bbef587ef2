"""All that a screen or a flow can ask of the router."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ckpt_tui.store.agents.session import Session, Turn
    from ckpt_tui.store.evidence.project import Project
    from ckpt_tui.store.queries.checkpoints import Checkpoint
    from ckpt_tui.store.restore.plan import Plan, Report


class Origin(NamedTuple):
    """The checkpoint that a plan came from, against which its result is audited."""

    project: Project
    checkpoint: Checkpoint

    @property
    def turn(self) -> Turn:
        return self.checkpoint.turn


class Place(NamedTuple):
    """A moment of the project that `folder` is in: its name, as the command line takes it, and words for it."""

    folder: str
    moment: str
    words: str


# Screens.


class OpenRewind(NamedTuple):
    """With `at`, on the step of that time."""

    transcript: str
    prompt: str = ""
    at: float = 0.0


class OpenReader(NamedTuple):
    """With `at`, on the tool call nearest that time."""

    transcript: str
    title: str
    prompt: str
    at: float = 0.0


class OpenPreview(NamedTuple):
    make_plan: Callable[[Callable[[], bool]], Plan]
    origin: Origin | None = None


class OpenReview(NamedTuple):
    """With no `since`, of all that is uncommitted."""

    folder: str
    since: str = ""


class OpenAudit(NamedTuple):
    origin: Origin | None
    folder: str


class OpenResult(NamedTuple):
    report: Report
    origin: Origin | None


class SayDone(NamedTuple):
    """For a small change that went well."""

    words: str
    is_an_undo: bool = False


class OpenDebugLog(NamedTuple):
    session_id: str


class OpenPoints(NamedTuple):
    folder: str


class OpenHistory(NamedTuple):
    pass


class OpenUsage(NamedTuple):
    pass


class OpenLog(NamedTuple):
    folder: str


class OpenFileLog(NamedTuple):
    path: str


class OpenDeleted(NamedTuple):
    folder: str


class OpenBlame(NamedTuple):
    path: str


class OpenCompare(NamedTuple):
    old: Place
    new: Place


class OpenBisect(NamedTuple):
    session: Session
    command: str
    since: float


class BackToPicker(NamedTuple):
    pass


WorkspaceRequest = OpenRewind | OpenPreview | OpenReview | OpenLog | OpenFileLog | OpenDeleted | OpenCompare
ScreenRequest = (
    WorkspaceRequest
    | OpenReader
    | OpenAudit
    | OpenResult
    | OpenDebugLog
    | OpenPoints
    | OpenHistory
    | OpenUsage
    | OpenBlame
    | OpenBisect
)


# Flows that restore.


class Rewind(NamedTuple):
    project: Project
    checkpoint: Checkpoint
    plan: Plan | None
    ticked: set[str]
    why_no_plan: str


class Restore(NamedTuple):
    plan: Plan
    chosen: set[str]
    origin: Origin | None


class RestorePiece(NamedTuple):
    """What is under the cursor: one hunk or file. To point at it is to tick it."""

    make_plan: Callable[[Callable[[], bool]], Plan]
    verb: str = "Revert"
    origin: Origin | None = None


class Undo(NamedTuple):
    """With no `entry_id`, the latest restore that stands, or for a redo the latest undo."""

    entry_id: str | None = None
    origin: Origin | None = None
    is_redo: bool = False


class OfferRollBack(NamedTuple):
    pass


RestoreRequest = Rewind | Restore | RestorePiece | Undo | OfferRollBack


# Flows on a whole session. An empty name or path is asked for.


class FindSession(NamedTuple):
    reference: str


class Resume(NamedTuple):
    project: Project


class CopyCommand(NamedTuple):
    project: Project


class Rename(NamedTuple):
    session: Session
    name: str


class Branch(NamedTuple):
    session: Session
    name: str


class Export(NamedTuple):
    session: Session
    path: str


class CopyReply(NamedTuple):
    session: Session
    latest: str


class CopyMessage(NamedTuple):
    message: str


SessionRequest = FindSession | Resume | CopyCommand | Rename | Branch | Export | CopyReply | CopyMessage


# Flows on a project's history. An empty path, command or name is asked for.


class Recover(NamedTuple):
    """With no `moment`, as last known. `only` narrows a folder to some of its files.

    With a `verb`, it is one file under the cursor, and needs no preview.
    """

    folder: str
    path: str
    moment: str | None = None
    only: tuple[str, ...] = ()
    verb: str = ""


class GoToPoint(NamedTuple):
    folder: str
    point_id: str


class Revert(NamedTuple):
    transcript: str
    checkpoint: str
    path: str | None = None


class FindFile(NamedTuple):
    """`then` makes the request that the file was wanted for."""

    title: str
    folder: str
    path: str
    then: Callable[[str], Request]


class Tick(NamedTuple):
    """The second moment that is ticked is compared with the first."""

    place: Place


class CheckOut(NamedTuple):
    place: Place
    folder: str


class Bisect(NamedTuple):
    session: Session
    command: str


class Commits(NamedTuple):
    project: Project
    branch: str


class CopyNote(NamedTuple):
    folder: str


class WhatHappened(NamedTuple):
    """`is_wiped` if the session is known to have thrown work away."""

    transcript: str
    folder: str
    is_wiped: bool = False


class TakeOut(NamedTuple):
    transcript: str
    path: str


TroubleRequest = WhatHappened | TakeOut
ProjectRequest = Recover | GoToPoint | Revert | FindFile | Tick | CheckOut | Bisect | Commits | CopyNote


# Flows on what is kept.


class SwitchHooks(NamedTuple):
    folder: str


class TogglePin(NamedTuple):
    session: Session


class Purge(NamedTuple):
    session: Session


StorageRequest = SwitchHooks | TogglePin | Purge

Request = (
    ScreenRequest
    | BackToPicker
    | SayDone
    | RestoreRequest
    | SessionRequest
    | ProjectRequest
    | TroubleRequest
    | StorageRequest
)
