"""The names that `/rename` gave to threads."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from ckpt_tui.store.base.wording import one_line


def thread_names(store: str | os.PathLike[str]) -> dict[str, str]:
    """By id. The last name counts, and an empty one takes it away."""
    names: dict[str, str] = {}
    with suppress(OSError), open(os.path.join(store, "session_index.jsonl"), "rb") as lines:
        for line in lines:
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                entry = json.loads(line)
                names[entry["id"]] = one_line(entry["thread_name"].strip())
    return names
