"""What a hunk's heading says of who wrote it."""

from __future__ import annotations

from textual.content import Content

from ckpt_tui.store.agents.kinds import marked
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.facts.events import Author
from ckpt_tui.store.queries.blame import Credit
from ckpt_tui.widgets.text import GOOD, MUTED, WARN, line


def label_of(credits: list[Credit] | None, *, is_kept: bool) -> Content:
    """The latest writer first. None is not known yet."""
    names = [_name(credit, len(credits) == 1) for credit in reversed(credits)] if credits else [line(("…", MUTED))]
    return line(("✔ kept  " if is_kept else "", GOOD), line((" + ", MUTED)).join(names))


def _name(credit: Credit, is_alone: bool) -> Content:
    if credit.session and credit.checkpoint:
        turn, command = credit.checkpoint.turn, credit.actor.command
        prompt = marked(f'"{one_line(turn.text, 60 if is_alone else 24)}"', credit.session.transcript)
        return line(
            (f"{turn.number} ", MUTED), prompt, (f" $ {one_line(command, 30)}" if command and is_alone else "", MUTED)
        )
    return line(("you", WARN) if credit.actor.author is Author.OUTSIDE else (credit.outsider, MUTED))
