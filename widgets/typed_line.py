"""A line that is typed while a list keeps the focus, so that no key of a quick burst goes astray."""

from __future__ import annotations

from textual import events
from textual.content import Content

from ckpt_tui.widgets.text import ACCENT, line


def edited(typed: str, key: events.Key) -> str | None:
    """None if the key is not for the line."""
    if key.key in ("backspace", "ctrl+u"):
        return typed[:-1] if key.key == "backspace" else ""
    return typed + key.character if key.is_printable and key.character else None


def typed_line(prompt: str, typed: str) -> Content:
    return line((prompt, f"bold {ACCENT}"), typed, ("▏", ACCENT))
