"""Work that a widget does between keys, such as drawing the page that is likely to be asked for next."""

from __future__ import annotations

from collections.abc import Iterator

from textual.timer import Timer
from textual.widget import Widget

_BETWEEN_STEPS = 0.001
_DONE = object()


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
        self._timer = self._timer or self._widget.set_interval(_BETWEEN_STEPS, self._take_step)

    def _take_step(self) -> None:
        if next(self._steps, _DONE) is _DONE:
            self._stop()

    def _stop(self) -> None:
        if self._timer:
            self._timer.stop()
            self._timer = None
