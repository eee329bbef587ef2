"""Which clients are running now."""

from __future__ import annotations

import json
from pathlib import Path

from ckpt_tui.store.agents.kinds import RunningClient
from ckpt_tui.store.base.files import names_in

# A process that began this long after the client's record has only inherited its number.
_PID_REUSE_SECONDS = 60


def running_clients(store: Path) -> list[RunningClient]:
    """A client that crashed leaves its file behind, so each process is looked up."""
    found = (_read(store / "sessions" / name) for name in names_in(store / "sessions") if name.endswith(".json"))
    return [client for client in found if client]


def _read(path: Path) -> RunningClient | None:
    import psutil

    try:
        fields = json.loads(path.read_bytes())
        process = psutil.Process(int(fields["pid"]))
        recorded = float(fields.get("startedAt", "inf")) / 1000
        if process.status() == psutil.STATUS_ZOMBIE or process.create_time() > recorded + _PID_REUSE_SECONDS:
            return None
        background = fields.get("kind") in ("bg", "background", "daemon", "daemon-worker")
        return RunningClient(process.pid, str(fields["sessionId"]), str(fields.get("cwd", "")), background)
    except (OSError, ValueError, KeyError, TypeError, OverflowError, psutil.Error):
        return None
