"""Work that a widget does between keys, such as drawing the page that is likely to be asked for next."""

from __future__ import annotations

import time
from collections.abc import Iterator

from textual.timer import Timer
from textual.widget import Widget

# Seconds at work, and seconds in between, in which a key can get through.
_SPELL, _BREAK = 0.003, 0.001


class SpareTime:
    """The steps run on the UI thread, so each must be short."""

    def __init__(self, widget: Widget) -> None:
        self._widget = widget
        self._steps: Iterator[object] = iter(())
        self._timer: Timer | None = None

    def use_for(self, steps: Iterator[object]) -> None:
        """They replace any earlier steps, and begin once the frame that is due has been drawn."""
        self._stop()
        self._steps = steps
        self._widget.call_after_refresh(self._start)

    def _start(self) -> None:
        self._timer = self._timer or self._widget.set_interval(_BREAK, self._take_steps)

    def _take_steps(self) -> None:
        until = time.monotonic() + _SPELL
        if all(time.monotonic() < until for _ in self._steps):
            self._stop()

    def _stop(self) -> None:
        if self._timer:
            self._timer.stop()
            self._timer = None
