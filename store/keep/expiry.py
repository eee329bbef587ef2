"""When the client's cleanup will take a session, and which sessions are pinned against it."""

from __future__ import annotations

import json
import time

from ckpt_tui.store.client import layout
from ckpt_tui.store.files import names_in
from ckpt_tui.store.places import Places

DEFAULT_CLEANUP_DAYS = 30


def cleanup_days(places: Places) -> float:
    try:
        return int(json.loads((places.client / "settings.json").read_bytes())["cleanupPeriodDays"])
    except (OSError, ValueError, KeyError, TypeError, OverflowError):
        return DEFAULT_CLEANUP_DAYS


def days_left(modified: float, cleanup: float) -> float:
    return cleanup - (time.time() - modified) / 86400


def pinned_transcripts(places: Places) -> dict[str, str]:
    """By session id."""
    projects = places.pins / "projects"
    paths = [projects / project / name for project in names_in(projects) for name in names_in(projects / project)]
    return {layout.session_id(str(path)): str(path) for path in paths if layout.is_session_file(path.name)}
