"""`log`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing

from ckpt_tui.app.cli.chronicle import moment_in, open_chronicle, reading
from ckpt_tui.app.cli.terminal import Terminal
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count, one_line, short_id, timestamp
from ckpt_tui.store.facts.events import BEGINNING
from ckpt_tui.store.queries.log import Entry, Kind, Log, entries_since
from ckpt_tui.store.queries.touches import DELETED, Touch
from ckpt_tui.store.queries.unknown import WHERE_ELSE, unknown_path

_MOST_LISTED = 10


def log(terminal: Terminal, options: Namespace) -> int:
    chronicle, path = open_chronicle(terminal, options, options.path or ".", options.since)
    path = path if options.path else chronicle.root
    since = None if options.since is None else moment_in(chronicle, options.since)

    def is_wanted(entry: Entry) -> bool:
        return options.agent in ("all", entry.agent) and entry.matches(options.search or "", options.author)

    with reading(chronicle), closing(Log(chronicle)) as found:
        if options.deleted:
            entries = found.deleted(path)
        elif not os.path.isdir(path):
            entries = found.of_folder(path) if path == chronicle.root else _entries_of_a_file(found, path)
        elif options.limit and not since:
            entries = found.latest_in(path, options.limit, is_wanted)
        else:
            entries = found.of_folder(path, since.time if since else BEGINNING)
    if not entries and not (os.path.lexists(path) and chronicle.activity.sessions):
        raise unknown_path(chronicle, path)
    entries = list(filter(is_wanted, entries_since(entries, since.time) if since else entries))[: options.limit]
    terminal.warn(*chronicle.problems)
    if any(touch.why_not and not touch.comes_back for entry in entries for touch in entry.files):
        terminal.warn(WHERE_ELSE)
    if not entries and not terminal.json:
        nothing = "No file is known to be gone" if options.deleted else "No such change is recorded"
        terminal.warn(f"{nothing} since {since.words}." if since else f"{nothing}.")
    return terminal.result(list(map(_entry_fields, entries)), lambda: _log_lines(found, entries, chronicle.root))


def _entries_of_a_file(found: Log, path: str) -> list[Entry]:
    """A path that is gone may have been a folder."""
    entries = found.of_file(path)
    if os.path.lexists(path) or any(touch.action != DELETED for entry in entries for touch in entry.files):
        return entries
    return found.of_folder(path) if found.knows_files_in(path) else entries


def _entry_fields(entry: Entry) -> dict[str, object]:
    return {
        "time": timestamp(entry.time),
        "time_is_exact": entry.is_dated,
        "kind": entry.kind.value,
        "author": entry.author.value,
        "session_id": entry.session_id,
        "agent": entry.agent,
        "prompt_number": entry.prompt_number,
        "title": entry.title,
        "command": entry.command,
        "before": entry.before,
        "after": entry.after,
        "files": list(map(_touch_fields, entry.files)),
    }


def _touch_fields(touch: Touch) -> dict[str, object]:
    fields: dict[str, object] = {"path": touch.path, "action": touch.action, "from": touch.moved_from}
    if touch.comes_back or touch.why_not:
        certainty = touch.comes_back and touch.comes_back.value
        fields |= {"recoverable": certainty is not None, "certainty": certainty, "reason": touch.why_not or None}
    return fields


def _log_lines(found: Log, entries: list[Entry], root: str) -> Iterator[str]:
    for entry in entries:
        title = one_line(entry.title, 70)
        if entry.kind is Kind.STEP and entry.command:
            title += f"  $ {one_line(entry.command, 50)}"
        yield f"{entry.when}  {entry.who}  {title}  [{_moment_of(entry)}]"
        yield from _cut([_file_line(touch, root) for touch in entry.files], "more file")
        if entry.kind is Kind.PROMPT and any(touch.actor.command for touch in entry.touches):
            commands = [(step.command, _moment_of(step)) for step in found.steps_of(entry) if step.command]
            yield from _cut([f"    $ {one_line(text, 50)}  [{moment}]" for text, moment in commands], "more command")


def _moment_of(entry: Entry) -> str:
    return f"{short_id(entry.session_id)}:{entry.checkpoint}" if entry.session_id else entry.before


def _file_line(touch: Touch, root: str) -> str:
    origin = f"  (from {shown(touch.moved_from, root)})" if touch.moved_from else ""
    return f"    {touch.action:<8} {shown(touch.path, root)}{origin}  {touch.outlook}".rstrip()


def _cut(rows: list[str], noun: str) -> list[str]:
    if len(rows) <= _MOST_LISTED or not sys.stdout.isatty():
        return rows
    return [*rows[:_MOST_LISTED], f"    … and {count(len(rows) - _MOST_LISTED, noun)}"]
