"""The plugin and an entry in `settings.json` may both be told of one event. Whichever comes first takes the snapshot.

No file shows whether an entry will really run, so neither waits to see. The agent waits for both.
"""

from __future__ import annotations

import os
import time
from hashlib import sha256

from ckpt_tui.store.base.files import names_in, private_folder, private_opener, remove

PLUGIN, ENTRY = "plugin", "entry"
# The agent starts both at once. One that is later than this takes a second snapshot, which does no harm.
_SECONDS = 10


def claim(data: str, event: bytes, claimant: str) -> bool:
    """False if the other one has claimed the event. Nothing is written for someone who has never run the plugin."""
    folder = os.path.join(data, "claims")
    if claimant == ENTRY and not os.path.isdir(folder):
        return True
    path = os.path.join(folder, sha256(event).hexdigest()[:32])
    try:
        _remove_old(private_folder(folder))
        try:
            with open(path, "x", opener=private_opener) as file:
                file.write(claimant)
            return True
        except FileExistsError:
            with open(path) as file:
                is_own = file.read() == claimant  # of an earlier event just like this one
            remove(path)
            return is_own
    except OSError:
        return True


def _remove_old(folder: str) -> None:
    for path in (os.path.join(folder, name) for name in names_in(folder)):
        if abs(time.time() - os.path.getmtime(path)) > _SECONDS:
            remove(path)
