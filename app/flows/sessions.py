"""Commands on a whole session: resume, rename, branch, export and copy."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from ckpt_tui.app.dialogs.questions import Ask, Choice, Menu
from ckpt_tui.app.flows.restore import write
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.requests import OpenResult, OpenRewind
from ckpt_tui.store.agents.claude import appending
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.conversation import resuming
from ckpt_tui.store.conversation.export import code_blocks, export_mode, exported, reply, save_new
from ckpt_tui.store.conversation.fork import branched, write_fork
from ckpt_tui.store.conversation.reading import read_conversation
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.hooks.resume import arguments_for_notes
from ckpt_tui.store.index.lookup import find_transcript
from ckpt_tui.store.retention.pins import left_out_warning, put_back


class _ExportWay(NamedTuple):
    label: str
    markdown: bool
    to_clipboard: bool


_EXPORT_WAYS = (
    _ExportWay("Markdown to a file", markdown=True, to_clipboard=False),
    _ExportWay("Plain text to a file", markdown=False, to_clipboard=False),
    _ExportWay("Markdown to the clipboard", markdown=True, to_clipboard=True),
    _ExportWay("Plain text to the clipboard", markdown=False, to_clipboard=True),
)


async def find(page: Page, reference: str) -> OpenRewind:
    transcript = await page.work(lambda wanted: find_transcript(page.places, reference, page.shared.folder))
    return OpenRewind(transcript)


async def resume(page: Page, project: Project) -> None:
    if page.shared.start.demo:
        page.complain("The demo does not start your real Claude Code.")
        return

    session = project.session

    def prepare(wanted: StillWanted) -> tuple[list[str], str]:
        resuming.require_resumable(session, project.cwd)
        return put_back(page.places, session.transcript), resuming.command_for(session, project.cwd)

    left_out, command = await page.work(prepare)
    notes = await page.work(lambda wanted: arguments_for_notes(page.places, session))
    page.hand_over(session.agent, lambda: resuming.resume(session, project.cwd, *notes), f"Run: {command}")
    if left_out:
        page.complain(left_out_warning(left_out))
    page.reload()


async def copy_command(page: Page, project: Project) -> None:
    command = await page.work(lambda wanted: resuming.command_for(project.session, project.cwd))
    left_out = await page.work(lambda wanted: put_back(page.places, project.session.transcript))
    page.copy(command, command)
    if left_out:
        page.complain(left_out_warning(left_out))


async def rename(page: Page, session: Session, name: str) -> None:
    about = "Claude Code's own picker shows the name too."
    title = name or await page.ask(Ask("Rename", about, session.title, "rename"))
    if title and title != session.title:
        written = await page.change(lambda wanted: appending.rename(session.transcript, title))
        page.say(f'Renamed to "{written}"')
        page.reload()


async def branch(page: Page, session: Session, name: str) -> OpenResult | None:
    title = name or await page.ask(Ask("Branch", "A name for the new session. This is optional.", verb="branch"))
    if title is None:
        return None
    return await write(page, lambda progress: write_fork(page.places, branched(session, title)), None)


async def export(page: Page, session: Session, path: str) -> None:
    if path:
        await _export_to_file(page, session, path, markdown=path.lower().endswith((".md", ".markdown")))
        return
    place = await page.ask(Menu("Export", [Choice(way.label) for way in _EXPORT_WAYS]))
    if place is None:
        return

    way = _EXPORT_WAYS[place]
    if way.to_clipboard:
        whole = await page.work(lambda wanted: "".join(_pieces(session, markdown=way.markdown)))
        page.copy(whole, "the conversation")
        return
    stem = re.sub(r"\W+", "-", session.title.lower())[:40].strip("-") or "session"
    extension = ".md" if way.markdown else ".txt"
    typed = await page.ask(Ask("Export", f"A new file, in {page.shared.folder}", stem + extension, "save"))
    if typed:
        await _export_to_file(page, session, typed, markdown=way.markdown)


def _pieces(session: Session, *, markdown: bool) -> Iterable[str]:
    return exported(read_conversation(session.transcript), session.title, markdown=markdown)


async def _export_to_file(page: Page, session: Session, path: str, *, markdown: bool) -> None:
    destination = os.path.join(page.shared.folder, os.path.expanduser(path))
    saved = await page.change(
        lambda wanted: save_new(destination, _pieces(session, markdown=markdown), export_mode(session.transcript))
    )
    page.say(f"Saved {saved}")


async def copy_reply(page: Page, session: Session, latest: str) -> None:
    if not (latest.isdecimal() and len(latest) < 9):
        page.complain("/copy takes a number: 1 is the latest reply.")
        return
    message = await page.work(lambda wanted: reply(read_conversation(session.transcript), int(latest)))
    await copy_message(page, message)


async def copy_message(page: Page, message: str) -> None:
    """Where the message has code blocks, it asks which part."""
    blocks = code_blocks(message)
    choices = [Choice("The whole message", one_line(message))]
    choices += [Choice(f"Code block {number}", one_line(block)) for number, block in enumerate(blocks, 1)]
    place = await page.ask(Menu("Copy", choices)) if blocks else 0
    if place == 0:
        page.copy(message, "the message")
    elif place is not None:
        page.copy(blocks[place - 1], f"code block {place}")
