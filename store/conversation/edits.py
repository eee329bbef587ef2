"""What a tool call changed, as the lines of a diff. It is for reading: the client's hunks are not exact."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ckpt_tui.store.agents.changes import Change, Edit, Hunk, Write
from ckpt_tui.store.agents.claude.lines import records_at
from ckpt_tui.store.agents.claude.tools import EDITING_TOOLS
from ckpt_tui.store.agents.codex.diffs import hunks_of
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.content.diff import Line, compare
from ckpt_tui.store.content.state import State
from ckpt_tui.store.conversation.passages import Passage
from ckpt_tui.store.conversation.threads import ThreadPassage

_BREAK = Line("@", "")


def diff_of(passage: Passage) -> list[Line]:
    """Empty if the call changed nothing that was recorded. A line with the sign "@" begins a hunk, or names a file."""
    if passage.failed or passage.result_spot < 0 or not passage.changes_files:
        return []
    if isinstance(passage, ThreadPassage):
        return _of_patch(passage)
    asked, answered = records_at(passage.transcript, [passage.spot, passage.result_spot])
    use = next((use for use in asked.tool_uses if use.id == passage.use_id), None)
    result = next((result for result in answered.tool_results if result.use_id == passage.use_id), None)
    if not (use and result):
        return []
    if use.name in EDITING_TOOLS:
        return list(_of_change(result.change(use)))[1:]
    lines = []
    for path, change in result.shell_changes(asked.cwd).items():
        lines += [Line("@", shown(path, passage.folder)), *list(_of_change(change))[1:]]
    return lines


def _of_patch(passage: ThreadPassage) -> list[Line]:
    changes, lines = passage.changes(), []
    for path, change in changes.items():
        if len(changes) > 1 or change.moved_to:
            lines.append(Line("@", " → ".join(shown(one, passage.folder) for one in (path, change.moved_to) if one)))
        if change.diff is None:
            found = _between(change.deleted or "", change.added or "")
        else:
            found = (line._replace(text=line.text.rstrip("\r\n")) for line in _of_hunks(hunks_of(change.diff) or ()))
        lines += list(found)[1:]
    return lines


def _of_change(change: Change) -> Iterator[Line]:
    if change.hunks:
        yield from _of_hunks(change.hunks)
    elif isinstance(change, Write):
        yield from _between(change.original or "", change.content or "")
    elif isinstance(change, Edit):
        for replacement in change.replacements:
            # Where in the file it was is not recorded.
            yield from (line._replace(old=0, new=0) for line in _between(replacement.old, replacement.new))


def _of_hunks(hunks: Iterable[Hunk]) -> Iterator[Line]:
    for hunk in hunks:
        yield _BREAK
        old, new = hunk.old_start, hunk.new_start
        for line in hunk.lines:
            sign = line[:1]
            if sign in (" ", "-", "+"):
                yield Line(sign, line[1:], old, new)
                old, new = old + (sign != "+"), new + (sign != "-")


def _between(old: str, new: str) -> Iterator[Line]:
    before, after = (State.of_bytes(text.encode(errors="replace"), 0) for text in (old, new))
    for line in compare(before, after).lines:
        yield _BREAK if line.sign == "@" else line._replace(text=line.text.rstrip("\r\n"))
