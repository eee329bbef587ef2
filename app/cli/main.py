"""The entry point. Exit status: 0 done, 1 failed, 2 usage, 3 done with skipped files."""

from __future__ import annotations

import gc
import os
import sys
from argparse import Namespace
from importlib import import_module

from ckpt_tui.app.cli.arguments import COMMANDS, UsageError, parse
from ckpt_tui.app.cli.terminal import FAILED, USAGE, Terminal
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.system import is_broken_pipe


def main(argv: list[str]) -> int:
    try:
        name, options = parse(argv)
    except UsageError as error:
        terminal = Terminal(Namespace(json="--json" in argv), Places.from_environment())
        terminal.warn(error.usage)
        terminal.fail(str(error))
        return USAGE
    terminal = Terminal(options, Places.from_environment())
    try:
        if name and names_in(terminal.places.unfinished):
            _mention_interrupted_restore(terminal)
        module, function = (COMMANDS[name].handler if name else "launch.open_app").split(".")
        status: int = getattr(import_module(f"ckpt_tui.app.cli.{module}"), function)(terminal, options)
        sys.stdout.flush()
        return status
    except (Problem, OSError) as error:
        if isinstance(error, OSError) and is_broken_pipe(error):
            # The reader, such as `head`, has had enough. Python would complain again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        terminal.fail(explain(error))
    except KeyboardInterrupt:
        terminal.fail("Interrupted.")
    return FAILED


def _mention_interrupted_restore(terminal: Terminal) -> None:
    from ckpt_tui.store.restore.recovery import interrupted_restore

    try:
        if entry := interrupted_restore(terminal.places):
            terminal.warn(f"A restore was interrupted ({entry.title}). `ckpt-tui undo {entry.id}` rolls it back.")
    except OSError as error:
        terminal.warn(f"A restore was interrupted, and the journal can't be updated yet. {explain(error)}")


def run() -> None:
    # Reading sessions makes many objects and hardly any cycles. Looking for those took a tenth of a question's time.
    gc.set_threshold(1_000_000, 20, 100)
    status = main(sys.argv[1:])
    gc.freeze()  # spares the interpreter a last collection on its way out
    sys.exit(status)
