"""The system's clipboard."""

from __future__ import annotations

import subprocess

from ckpt_tui.store.base.system import clipboard_command


def copy_to_clipboard(text: str) -> bool:
    """False where there is no clipboard program, as over SSH; the terminal may then be asked instead."""
    if not (command := clipboard_command()):
        return False
    # Windows' program would copy a byte order mark as a character.
    encoding = "utf-16-le" if command[0].endswith("clip.exe") else "utf-8"
    data, nowhere = text.encode(encoding, "replace"), subprocess.DEVNULL
    try:
        return subprocess.run(command, input=data, stdout=nowhere, stderr=nowhere, timeout=5).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False
