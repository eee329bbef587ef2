"""A conversation as plain text or Markdown, and single replies and code blocks out of it."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Iterable, Iterator

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.system import CREATE_FLAGS
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.conversation.passages import Conversation, Voice


def exported(conversation: Conversation, title: str, *, markdown: bool, tool_output: int = 0) -> Iterator[str]:
    """In pieces, so a long session need not fit in memory. Tool calls keep up to `tool_output` characters."""
    yield f"# {title}\n\n" if markdown else f"{title}\n\n"
    for depth, passage in conversation.walk():
        if passage.voice is not Voice.TOOL:
            speaker = passage.voice.name_at(depth)
            text = f"## {speaker}\n\n{passage.body()}" if markdown else f"{speaker}:\n{passage.body()}"
        elif markdown:
            ticks = "`" * (max(map(len, re.findall("`+", passage.heading)), default=0) + 1)
            text = f"- {ticks} {passage.heading} {ticks}{' (failed)' if passage.failed else ''}"
        else:
            text = f"[{passage.heading}{', failed' if passage.failed else ''}]"
            text += f"\n{passage.body()[:tool_output]}" if tool_output else ""
        yield textwrap.indent(text, ("> " if markdown else "    ") * depth, lambda line: True) + "\n\n"


def reply(conversation: Conversation, latest: int = 1) -> str:
    """1 is the latest."""
    replies = [passage for passage in conversation.passages if passage.voice.is_an_agent]
    if not 1 <= latest <= len(replies):
        raise Problem(f"There is no reply number {latest}: the session has {len(replies)}.", "1 is the latest.")
    return replies[-latest].body()


def code_blocks(text: str) -> list[str]:
    from markdown_it import MarkdownIt

    return [token.content for token in MarkdownIt().parse(text) if token.type in ("fence", "code_block")]


def code_block(text: str, number: int) -> str:
    blocks = code_blocks(text)
    if not 1 <= number <= len(blocks):
        raise Problem(f"There is no code block {number}: that reply has {count(len(blocks), 'block')}.")
    return blocks[number - 1]


def export_mode(transcript: str) -> int:
    return os.stat(transcript).st_mode & 0o666


def save_new(path: str, pieces: Iterable[str | bytes], source_mode: int | None = None) -> str:
    """Never over an existing file, and never half of one. Returns the absolute path.

    Only the owner's part of the source's mode carries over. Who else could read the source also hung on its
    group and on the folders above it, and the copy has other ones.
    """
    path = os.path.abspath(os.path.expanduser(path))
    mode = 0o600 if source_mode is None else source_mode & 0o700 | 0o400
    try:
        file = open(os.open(path, CREATE_FLAGS, mode), "wb")  # noqa: SIM115
    except FileExistsError as error:
        raise Problem(f"{path} exists already.", "Choose another name.") from error
    try:
        with file:
            file.writelines(piece.encode(errors="replace") if isinstance(piece, str) else piece for piece in pieces)
    except BaseException:
        os.unlink(path)
        raise
    return path
