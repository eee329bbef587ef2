"""Finding the session that `/clear` ended. Only the prompt history links the two."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

from ckpt_tui.store.agents.session import Session

_SECONDS_APART = 10


def previous_session(store: Path, session: Session) -> str:
    """The id under which `/clear` was typed just before this session began; empty if there is none."""
    if not session.cleared_at:
        return ""
    found = []
    with suppress(OSError), open(store / "history.jsonl", "rb") as history:
        for line in (line for line in history if any(word in line for word in (b'"/clear', b'"/new', b'"/reset'))):
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                gap = abs(session.cleared_at - entry["timestamp"] / 1000)
                elsewhere = os.path.normpath(entry.get("project", session.root)) not in (session.root, session.cwd)
                if gap < _SECONDS_APART and entry["sessionId"] != session.id:
                    found.append((elsewhere, gap, str(entry["sessionId"])))
    return min(found)[2] if found else ""
