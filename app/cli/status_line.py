"""A sign of life on standard error, for work that takes long enough to notice."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ckpt_tui.store.base.wording import count, visible

_QUIET_SECONDS = 0.4
_REDRAW_SECONDS = 0.1
_BAR_CELLS = 20


class StatusLine:
    """It shows only on a terminal, and leaves nothing behind. While it is open, print only when it is `paused`."""

    def __init__(self, words: str) -> None:
        self.words = words
        self.done = self.total = 0
        self._share: float | None = None
        self._closed, self._drawing = threading.Event(), threading.Lock()
        self._width = 0
        self._thread = threading.Thread(target=self._keep_drawing, daemon=True)

    def __enter__(self) -> StatusLine:
        if sys.stderr.isatty():
            self._thread.start()
        return self

    def __exit__(self, *failure: object) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join()

    def show_share(self, share: float) -> None:
        """For work that is not counted in files."""
        self._share = share

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._drawing:
            if self._width:
                with suppress(OSError):
                    _draw(" " * self._width)
            yield

    def _keep_drawing(self) -> None:
        began = time.monotonic()
        if self._closed.wait(_QUIET_SECONDS):
            return
        with suppress(OSError):  # the terminal has hung up
            # A line that wraps could not be drawn over. The spare cells are for the echo of ^C.
            self._width = width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 3
            while not self._closed.is_set():
                with self._drawing:
                    _draw(visible(self._text(time.monotonic() - began))[:width].ljust(width))
                self._closed.wait(_REDRAW_SECONDS)
            _draw("".ljust(width + 2))

    def _text(self, seconds: float) -> str:
        if self._share is not None:
            return f"{_bar(self._share)} {self._share:.0%}  {seconds:.0f} s  {self.words}"
        if not self.total:
            return f"{self.words} {seconds:.0f} s"
        files = f"{self.done:,} of {count(self.total, 'file')}"
        return f"{_bar(self.done / self.total)} {files}  {seconds:.0f} s  {self.words}"


def _bar(share: float) -> str:
    return f"[{'#' * int(_BAR_CELLS * share):-<{_BAR_CELLS}}]"


def planning() -> StatusLine:
    return StatusLine("Working out the changes…")


def reading_conversation() -> StatusLine:
    return StatusLine("Reading the conversation…")


def _draw(text: str) -> None:
    os.write(sys.stderr.fileno(), f"\r{text}\r".encode(sys.stderr.encoding, "replace"))
