"""Rows of text that wrap with a hanging indent, so a list stays a list in a narrow window."""

from __future__ import annotations

from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

_HANG = 2


class Prose(Widget):
    DEFAULT_CSS = "Prose { height: auto; text-wrap: nowrap; }"

    def __init__(self, content: Content | None = None, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.content = content or Content("")

    def update(self, content: Content) -> None:
        self.content = content
        self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(wrapped(self.content, width))

    def render(self) -> Content:
        return Content("\n").join(wrapped(self.content, self.size.width))


def wrapped(content: Content, width: int) -> list[Content]:
    rows = []
    for row in content.split(allow_blank=True):
        indent = len(row.plain) - len(row.plain.lstrip(" "))
        hang = min(indent + _HANG if indent or row.plain.startswith(("⚠", "✔", "$")) else 0, width // 2)
        first, *rest = row[indent:].wrap(max(width - hang, 1)) or [Content("")]
        rows += [" " * indent + first, *(" " * hang + part for part in rest)]
    return rows
