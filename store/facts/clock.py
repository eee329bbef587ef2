"""The file clock: how a file's times compare with a transcript's, and how long a stretch must be to hold a save."""

from __future__ import annotations

from ckpt_tui.store.facts.events import Actor

# A file's time comes from a coarse clock, so it can be earlier than the write by this much. It is never later,
# but a transcript's times are cut to the millisecond.
_TICK, _WHOLE_SECONDS_TICK, _LATENESS = 0.012, 2.0, 0.002
# In a shorter stretch, a person's save would have to fall by chance.
_TIME_TO_SAVE = 1.5


def span_of(file_time: float) -> tuple[float, float]:
    """When, by a transcript's clock, a file with this time may have been written."""
    return file_time - _LATENESS, file_time + (_WHOLE_SECONDS_TICK if file_time % 1 == 0 else _TICK)


def is_before(file_time: float, moment: float) -> bool:
    return span_of(file_time)[1] < moment


def is_after(file_time: float, moment: float) -> bool:
    return span_of(file_time)[0] > moment


def during(actor: Actor, file_time: float) -> bool:
    return not (is_before(file_time, actor.started) or is_after(file_time, actor.ended))


def leaves_time_to_save(start: float, end: float) -> bool:
    return end - start > _TIME_TO_SAVE
