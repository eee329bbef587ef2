"""`summarize`, `branch`, `rename`, `resume`, `export` and `copy`."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from ckpt_tui.app.cli.plans import open_session, with_its_title
from ckpt_tui.app.cli.status_line import reading_conversation
from ckpt_tui.app.cli.terminal import DONE, FAILED, Terminal
from ckpt_tui.store.agents.claude import appending
from ckpt_tui.store.agents.kinds import Ability, require
from ckpt_tui.store.base.clipboard import copy_to_clipboard
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.system import editor_command
from ckpt_tui.store.base.wording import count, visible
from ckpt_tui.store.conversation import claude, resuming
from ckpt_tui.store.conversation.export import code_block, export_mode, exported, reply, save_new
from ckpt_tui.store.conversation.fork import Fork, branched, split_at, write_fork
from ckpt_tui.store.conversation.passages import Conversation
from ckpt_tui.store.conversation.reading import read_conversation
from ckpt_tui.store.hooks.resume import arguments_for_notes
from ckpt_tui.store.queries.checkpoints import checkpoint_in, prompt_to_resend
from ckpt_tui.store.retention.pins import left_out_warning, put_back


def _write(terminal: Terminal, fork: Fork, **more: str) -> int:
    report, session = write_fork(terminal.places, fork), fork.session
    command = resuming.resume_command(report.session_id, session.cwd)
    document = {"session_id": report.session_id, "parent_id": session.id, "title": fork.title, "id": report.entry_id}
    lines = [f'New session {report.session_id}, "{fork.title}"', f"made from {session.id}", f"To carry on: {command}"]
    return terminal.result(document | more, lines)


def summarize(terminal: Terminal, options: Namespace) -> int:
    session = with_its_title(terminal, open_session(terminal, options))
    turn = prompt_to_resend(session, checkpoint_in(session, options.checkpoint))
    with reading_conversation():
        split = split_at(session, turn, up_to=options.up_to)
    claude.find_claude()
    terminal.confirm("Ask for the summary?", [claude.SPENDS_USAGE])
    terminal.warn("Asking claude for the summary; Ctrl+C cancels.")
    summary = claude.summarize(split, options.instructions)
    if terminal.will_ask:
        terminal.warn("", summary, "")
        if terminal.agrees("Edit it first?"):
            summary = _edited(summary)
        terminal.confirm("Write the new session?")
    return _write(terminal, split.with_summary(summary), summary=summary)


def _edited(text: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "summary.md")
        path.write_text(text, encoding="utf-8", errors="replace")
        subprocess.run([*editor_command(), str(path)], stdout=sys.stderr, check=False)
        return path.read_text(encoding="utf-8-sig", errors="replace")


def branch(terminal: Terminal, options: Namespace) -> int:
    session = with_its_title(terminal, open_session(terminal, options))
    with reading_conversation():
        fork = branched(session, options.name)
    terminal.confirm(f'Write the new session "{fork.title}"?')
    return _write(terminal, fork)


def rename(terminal: Terminal, options: Namespace) -> int:
    session, name = open_session(terminal, options), appending.checked_title(options.name)
    require(session.transcript, Ability.RENAME)
    terminal.confirm(f'Rename "{session.title}" to "{name}"?')
    appending.rename(session.transcript, name)
    return terminal.result({"session_id": session.id, "title": name}, [f'Renamed to "{name}".'])


def resume(terminal: Terminal, options: Namespace) -> int:
    session = open_session(terminal, options)
    if Path(session.transcript).is_relative_to(terminal.places.pins):
        terminal.confirm("Only the pinned copy is left. Put it back in Claude Code's store?")
        if left_out := put_back(terminal.places, session.transcript):
            terminal.warn(left_out_warning(left_out))
    command = resuming.command_for(session, session.cwd)
    if options.print or terminal.json:
        return terminal.result({"session_id": session.id, "cwd": session.cwd, "command": command}, [command])
    notes = arguments_for_notes(terminal.places, session)
    return FAILED if resuming.resume(session, session.cwd, *notes) else DONE


def export(terminal: Terminal, options: Namespace) -> int:
    session = with_its_title(terminal, open_session(terminal, options))
    by_name = os.path.splitext(options.output or "")[1].lower() in (".md", ".markdown")
    markdown = options.format == "markdown" if options.format else by_name
    pieces = exported(_read(session.transcript), session.title, markdown=markdown)
    if options.output:
        saved = save_new(options.output, pieces, export_mode(session.transcript))
        return terminal.result({"saved": saved}, [f"Saved {saved}."])
    if options.clipboard:
        return _copy(terminal, "".join(pieces))
    if terminal.json:
        return terminal.result({"text": "".join(pieces)}, ())
    sys.stdout.writelines(map(visible, pieces))
    return DONE


def copy(terminal: Terminal, options: Namespace) -> int:
    text = reply(_read(open_session(terminal, options).transcript), options.latest)
    text = text if options.block is None else code_block(text, options.block)
    if options.print or terminal.json or not sys.stdout.isatty():
        return terminal.result({"text": text}, [text.removesuffix("\n")])
    return _copy(terminal, text)


def _read(transcript: str) -> Conversation:
    with reading_conversation() as status:
        return read_conversation(transcript, progress=status.show_share)


def _copy(terminal: Terminal, text: str) -> int:
    if not copy_to_clipboard(text):
        raise Problem("No clipboard program was found (pbcopy, wl-copy, xclip or xsel).", "Pipe the output instead.")
    return terminal.result({"copied": len(text)}, [f"Copied {count(len(text), 'character')}."])
