"""Telling that the hooks do not run from the fact that they missed a prompt."""

from __future__ import annotations

import os

from ckpt_tui.store.agents.claude import layout
from ckpt_tui.store.agents.claude.lines import Transcript
from ckpt_tui.store.agents.claude.records import Kind
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import ago
from ckpt_tui.store.snapshots.shelf import Shelf, time_of

# A hook can start this long before its prompt is stamped.
_EARLY_HOOK = 5
_DAY = 86400
_TAIL_BYTES = 256_000


def missed_prompt(places: Places, root: str, on_since: float, now: float) -> str | None:
    """Whether the latest prompt here was answered within the last day, with the hooks on, and left no snapshot."""
    folder = places.client / "projects" / layout.project_name(root)
    transcripts = [str(folder / name) for name in names_in(folder) if layout.is_session_file(name)]
    try:
        latest = max(transcripts, key=os.path.getmtime, default=None)
        last_run = max(map(time_of, Shelf(places.data, root).manifests()[-1:]), default=0.0)
        if latest is None or os.path.getmtime(latest) < max(on_since, last_run):
            return None
        asked = _last_prompt(latest)
    except OSError:
        return None
    if asked is None or asked < max(on_since, last_run + _EARLY_HOOK, now - _DAY):
        return None
    return (
        f"The hooks did not run for a prompt {ago(asked)}. Restart Claude Code, trust the folder when it asks, "
        "and give it no flag that disables hooks, such as --bare."
    )


def _last_prompt(transcript: str) -> float | None:
    """The time of the last prompt that has a reply, which shows that its hook has ended. Only the tail is read."""
    asked = answered = None
    for record in Transcript(transcript, max(os.path.getsize(transcript) - _TAIL_BYTES, 0)):
        if record.kind is Kind.PROMPT:
            asked = record.time
        elif record.kind is Kind.REPLY:
            answered = asked
    return answered
