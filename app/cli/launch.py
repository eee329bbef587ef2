"""Opening the app, and the commands about the program itself."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from importlib import import_module

from ckpt_tui.app.cli.arguments import COMMANDS, app_parser, fill, likely_command
from ckpt_tui.app.cli.terminal import Terminal
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.system import home_variables, line_to_type


def _require_terminal(word: str | None = None) -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Problem("The app needs a terminal.", likely_command(word or ""))


def _unthrottle_frames() -> None:
    """After a slow frame Textual waits for its next tick, which at 60 a second holds a key up for as much as 30 ms."""
    if "TEXTUAL_FPS" not in os.environ:
        os.environ["TEXTUAL_FPS"] = "500"
        import_module("textual.constants")
        del os.environ["TEXTUAL_FPS"]  # a resumed client must not inherit it


def open_app(terminal: Terminal, options: Namespace) -> int:
    if options.version:
        from importlib.metadata import version

        return terminal.result(None, [f"ckpt-tui {version('ckpt-tui')}"])
    _require_terminal(options.session)
    _unthrottle_frames()
    from ckpt_tui.app.cli.host import host
    from ckpt_tui.app.main import CkptApp
    from ckpt_tui.app.shared import Start

    start = Start(options.session or "", options.latest, os.path.expanduser(options.root or ""))
    return host(terminal, CkptApp(terminal.places, terminal.folder, start))


def demo(terminal: Terminal, options: Namespace) -> int:
    import tempfile
    from pathlib import Path

    from ckpt_tui.app.demo.story import TEST_COMMAND, build_demo

    if options.keep or terminal.json:
        home = Path(options.keep).resolve() if options.keep else Path(tempfile.mkdtemp()).resolve() / "demo"
        home.mkdir(parents=True)
        places, project = build_demo(home)
        variables = home_variables(str(home)) | {"CLAUDE_CONFIG_DIR": str(places.client)}
        document = {"project": str(project), "environment": variables}
        return terminal.result(document, [line_to_type(str(project), ["ckpt-tui"], variables)])
    _require_terminal()
    _unthrottle_frames()
    from ckpt_tui.app.cli.host import host
    from ckpt_tui.app.main import CkptApp
    from ckpt_tui.app.shared import Start

    with tempfile.TemporaryDirectory(prefix="ckpt-demo-", ignore_cleanup_errors=True) as folder:
        places, project = build_demo(Path(folder).resolve())
        return host(terminal, CkptApp(places, str(project), Start(demo=True, test_command=TEST_COMMAND)))


def completion(terminal: Terminal, options: Namespace) -> int:
    import shtab

    parser = app_parser()
    commands = parser.add_subparsers(prog="ckpt-tui")
    for name, command in COMMANDS.items():
        fill(commands.add_parser(name, help=command.about), command)
    script = shtab.complete(parser, options.shell)
    return terminal.result({"script": script}, [script])
