"""Opening a file in the user's editor, at a line."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
from contextlib import suppress

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.content.comparison import Comparison, comparison_of, line_after
from ckpt_tui.store.content.diff import Line
from ckpt_tui.store.content.state import Shape, look

_USUAL = ("+{line}", "{path}")
_ARGUMENTS = {
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor", "windsurf"), ("--goto", "{path}:{line}")),
    **dict.fromkeys(("subl", "zed", "hx", "helix"), ("{path}:{line}",)),
    **dict.fromkeys(("idea", "pycharm", "webstorm", "goland", "kate", "mate"), ("--line", "{line}", "{path}")),
    "notepad": ("{path}",),
}


def line_today(path: str, comparison: Comparison | None, line: Line | None) -> int:
    """Where a line of a diff is in the file, which may be either side of it, or neither."""
    now = look(path)
    if now.shape is not Shape.FILE:
        raise Problem(f"{path} is not a file today, so there is nothing to edit.")
    if comparison is None or line is None:
        return 1
    side, number = (comparison.new, line.new) if line.new else (comparison.old, line.old)
    return line_after(comparison_of(side, now).runs, number)


def editor_command(path: str, line: int) -> list[str]:
    """The variable may hold flags. No shell reads it, and the path is one argument, which can't pass for a flag."""
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    if not setting:
        raise Problem("No editor is set.", "Set VISUAL or EDITOR, for example to nano.")
    try:
        name, *flags = [setting] if shutil.which(setting) else _words(setting)
    except ValueError as error:
        raise Problem(f"The editor `{setting}` can't be understood: {error}.") from error
    program = shutil.which(os.path.expanduser(name))
    if program is None:
        raise Problem(f"The editor {name} was not found.", "Check VISUAL and EDITOR.")
    if program.lower().endswith((".bat", ".cmd")) and not set(path).isdisjoint('&|<>^%!"()'):
        raise Problem(f"{name} is a batch file, whose shell would read part of this path as a command.")
    arguments = _ARGUMENTS.get(os.path.splitext(os.path.basename(name))[0].lower(), _USUAL)
    return [program, *flags, *(argument.format(path=os.path.abspath(path), line=line) for argument in arguments)]


def _words(setting: str) -> list[str]:
    """Where a backslash separates folders, it escapes nothing."""
    return shlex.split(setting.replace(os.sep, "/"))


def run_editor(command: list[str]) -> int:
    with subprocess.Popen(command) as editor:
        while editor.returncode is None:
            with suppress(KeyboardInterrupt):  # Ctrl+C is meant for the editor
                editor.wait()
    return editor.returncode
