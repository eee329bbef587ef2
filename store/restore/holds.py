"""Why a plan holds a file back, and what lifts each reason."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Lift(Enum):
    """On the command line. In the app, a tick lifts all but the first."""

    NOTHING = auto()
    UNCERTAIN = auto()
    FORCE = auto()
    EITHER = auto()


class Reason(Enum):
    NOT_KNOWN = auto()
    NO_MERGE = auto()
    UNSAFE = auto()  # see `guards`
    UNCERTAIN = auto()
    OTHERS_WORK = auto()
    ONLY_COPY = auto()
    HARD_LINK = auto()
    EXCLUDED = auto()
    MAYBE_OTHERS_WORK = auto()
    NEEDED = auto()  # by a file that is held back

    @property
    def lift(self) -> Lift:
        return _LIFTS[self]


_LIFTS = {
    **dict.fromkeys((Reason.NOT_KNOWN, Reason.NO_MERGE, Reason.UNSAFE), Lift.NOTHING),
    Reason.UNCERTAIN: Lift.UNCERTAIN,
    **dict.fromkeys((Reason.OTHERS_WORK, Reason.ONLY_COPY, Reason.HARD_LINK, Reason.EXCLUDED), Lift.FORCE),
    **dict.fromkeys((Reason.MAYBE_OTHERS_WORK, Reason.NEEDED), Lift.EITHER),
}


class Hold(NamedTuple):
    """No logic reads the `words`."""

    reason: Reason
    words: str
