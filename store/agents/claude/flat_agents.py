"""Subagents as release 2.0 stores them. This reads records, so it is not in `layout`, which stays light."""

from __future__ import annotations

import os

from ckpt_tui.store.agents.claude.layout import session_id
from ckpt_tui.store.agents.claude.lines import record_at
from ckpt_tui.store.base.files import names_in


def flat_agents(transcript: str) -> list[str]:
    """The subagent files that release 2.0 keeps beside the session, tied to it only by the id inside them."""
    project = os.path.dirname(transcript)
    paths = [os.path.join(project, name) for name in names_in(project) if name.startswith("agent-")]
    return [path for path in filter(os.path.isfile, paths) if record_at(path, 0).session_id == session_id(transcript)]
