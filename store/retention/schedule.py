"""Starting a collection now and then, in a process of its own so that nobody waits for it."""

from __future__ import annotations

import os
import time

from ckpt_tui.store.base.files import private_folder, private_opener
from ckpt_tui.store.base.system import Lock, python_command, start_detached

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen

INTERVAL = 3600


def collection_lock(data: str | os.PathLike[str]) -> Lock:
    """Held all through a collection. Neither hooks nor restores wait for it."""
    return Lock(os.path.join(private_folder(data), "collection.lock"), wait=180)


def keep_sessions_soon(client: str, data: str, settings: str, *session_ids: str) -> Popen[bytes]:
    """Those sessions, or else all that have snapshots."""
    return start_detached(
        python_command("ckpt_tui.store.retention.kept_sessions", client, data, settings, *session_ids)
    )


def collect_when_due(client: str, data: str, settings: str) -> None:
    stamp = os.path.join(data, "last-collection")
    known = os.path.exists(stamp)
    if not os.path.isdir(data) or (known and abs(time.time() - os.path.getmtime(stamp)) < INTERVAL):
        return
    with open(stamp, "w", opener=private_opener) as file:
        file.write("This file's time is when a collection last began.\n")
    if known:
        start_detached(python_command("ckpt_tui.store.retention.collect", client, data, settings))
