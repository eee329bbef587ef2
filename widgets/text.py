"""Outside text on its way to the screen. It never becomes markup, and its controls are shown, not obeyed."""

from __future__ import annotations

from rich.cells import cell_len
from textual.content import Content

from ckpt_tui.store.base.wording import visible

GOOD, BAD, WARN, ACCENT, MUTED, STRONG = "$text-success", "$text-error", "$text-warning", "$text-primary", "dim", "bold"

Part = str | tuple[str, str] | Content


def text(*parts: Part) -> Content:
    """Each part is plain text, or plain text with a style."""
    pieces: list[Part] = []
    for part in parts:
        if isinstance(part, Content):
            pieces.append(part)
        else:
            words, style = (part, "") if isinstance(part, str) else part
            pieces += [(visible(words).expandtabs(4), style)] if words else []
    return Content.assemble(*pieces, strip_control_codes=False)


def line(*parts: Part) -> Content:
    """For a row, where a newline in a file's name must not start another."""
    whole = text(*parts)
    return Content(whole.plain.replace("\n", "␊"), list(whole.spans)) if "\n" in whole.plain else whole


def lines(*rows: Part) -> Content:
    return Content("\n").join(text(row) for row in rows)


def cut(content: Content, width: int) -> Content:
    """To at most this many cells. Measuring is slow for all but plain letters, so the far end is dropped unmeasured."""
    if len(content) > width + 1 and content.plain[: width + 1].isascii():
        content = content[: width + 1]
    return content.truncate(width, ellipsis=True)


def fit(content: Content, width: int) -> Content:
    """Cut or padded to exactly this many cells."""
    return cut(content, width).truncate(width, pad=True) if width > 0 else Content("")


def spread(left: Content, right: Content, width: int, keep: int = 16) -> Content:
    """`right` sits at the edge. It gives way only when `left` would have fewer than `keep` cells."""
    room = min(right.cell_length, max(0, width - min(keep, left.cell_length) - 1))
    return text(fit(left, width - room - 1), " ", fit(right, room)) if room else fit(left, width)


def tail(words: str, width: int) -> str:
    """The end of a path says more than its start."""
    words = visible(words)
    if cell_len(words) <= width:
        return words
    words = words[-width:]
    while words and cell_len(words) > width - 1:
        words = words[1:]
    return "…" + words


def line_counts(added: int, removed: int) -> Content:
    return text(
        (f"+{added}" if added else "", GOOD), " " * bool(added and removed), (f"−{removed}" if removed else "", BAD)
    )


def spinner(seconds: float) -> str:
    frames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
    return frames[int(seconds * 10) % len(frames)]


def bar(share: float, cells: int) -> str:
    return f"{'█' * round(share * cells):░<{cells}} {share:.0%}"
