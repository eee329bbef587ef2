"""The one table that decides what a restore writes unasked. It works nothing out."""

from __future__ import annotations

from enum import Enum, auto

from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.restore.holds import Reason


class Stake(Enum):
    """What writing over today's file would cost."""

    NOTHING = auto()  # it is missing
    OWN_WORK = auto()  # only the session's work, or only layout
    OLDER_VERSION = auto()  # bytes that were recorded earlier, as after /rewind or a reset
    MAYBE_OTHERS_WORK = auto()
    OTHERS_WORK = auto()
    ONLY_COPY = auto()  # a file that was moved here, and that nothing else would keep


_BY_STAKE = {
    Stake.NOTHING: (),
    Stake.OWN_WORK: (),
    Stake.OLDER_VERSION: (),
    Stake.MAYBE_OTHERS_WORK: (Reason.MAYBE_OTHERS_WORK,),
    Stake.OTHERS_WORK: (Reason.OTHERS_WORK,),
    Stake.ONLY_COPY: (Reason.ONLY_COPY,),
}
_BY_CERTAINTY = {
    Certainty.EXACT: (),
    Certainty.LIKELY: (),
    Certainty.UNCERTAIN: (Reason.UNCERTAIN,),
}


def reasons_to_hold(certainty: Certainty | None, stake: Stake) -> tuple[Reason, ...]:
    """With none, the file is written. `certainty` is the target's, and None if its bytes are not known."""
    return (Reason.NOT_KNOWN,) if certainty is None else _BY_CERTAINTY[certainty] + _BY_STAKE[stake]
