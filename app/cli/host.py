"""Running the app in a terminal, and giving that back however the app is told to end."""

from __future__ import annotations

import asyncio
import io
import signal
import sys
from typing import TYPE_CHECKING

from ckpt_tui.app.cli.signals import Connection, endings_go_to
from ckpt_tui.app.cli.terminal import DONE, FAILED, Terminal
from ckpt_tui.store.base.errors import Problem, explain

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

    from ckpt_tui.app.main import CkptApp

_KILLED_BY = 128
_CHECK_SECONDS = 1


class _Screen(io.FileIO):
    """A failed write would end Textual's writing thread, and the app would wait for that for ever."""

    def write(self, data: ReadableBuffer, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


def host(terminal: Terminal, app: CkptApp) -> int:
    """Leaving cancels the app's workers and waits for them, so a restore ends at a file boundary."""
    connection, runner = Connection(), asyncio.Runner()
    loop = runner.get_loop()
    status = DONE

    def end(number: int) -> None:
        nonlocal status
        if number == signal.SIGINT and app.handed_over:
            return  # Ctrl+C is meant for the client
        status = _KILLED_BY + number
        if not loop.is_closed():
            loop.call_soon_threadsafe(app.exit)

    def check_terminal() -> None:
        """Not every process is sent SIGHUP when its terminal closes."""
        nonlocal status
        if connection.drop_if_gone():
            status = status or FAILED
            app.exit()
        else:
            loop.call_later(_CHECK_SECONDS, check_terminal)

    screen = io.BufferedWriter(_Screen(sys.stderr.fileno(), "w", closefd=False))
    vars(sys)["__stderr__"] = io.TextIOWrapper(screen, sys.stderr.encoding, "replace")  # where Textual draws
    app.before_taking_back = connection.drop_if_gone
    loop.call_later(_CHECK_SECONDS, check_terminal)
    with endings_go_to(end):
        with runner:
            app.run(loop=loop)
        connection.drop_if_gone()
        _tell_unseen_outcome(terminal, app)
    return status or app.return_code or DONE


def _tell_unseen_outcome(terminal: Terminal, app: CkptApp) -> None:
    outcome = app.shared.unseen_outcome
    if isinstance(outcome, Problem | OSError):
        terminal.warn(explain(outcome))
    elif outcome:
        terminal.warn(outcome.headline)
        if outcome.entry_id:
            terminal.warn(f"`ckpt-tui undo {outcome.entry_id}` takes this back.")
