"""The two things that we append in the client's store: debug lines and title records."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

from ckpt_tui.store.agents.claude import layout, pin_digests
from ckpt_tui.store.agents.claude.records import title_record
from ckpt_tui.store.agents.kinds import Ability, require
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import private_folder, private_opener, replace_whole
from ckpt_tui.store.base.wording import timestamp, visible

MAX_TITLE = 200
LOG_TAIL = 2_000_000


def _append(path: str, text: str) -> None:
    """One write, so it can't interleave with the client's; on a line of its own, even after a torn one."""
    with open(path, "a+b", buffering=0, opener=private_opener) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
        file.write((b"" if file.read(1) in (b"", b"\n") else b"\n") + text.encode())


def log_debug(store: Path, session_id: str, lines: Iterable[str]) -> None:
    path = layout.debug_log(store, session_id)
    private_folder(os.path.dirname(path))
    prefix = f"{timestamp(time.time())} [WARN] ckpt-tui:"
    _append(path, "".join(f"{prefix} {visible(line).replace(chr(10), '␊')}\n" for line in lines))


def read_debug(store: Path, session_id: str) -> str:
    """The end of the log, which the client shares with us and can make very long."""
    try:
        with open(layout.debug_log(store, session_id), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - LOG_TAIL))
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""


def checked_title(title: str) -> str:
    title = " ".join(title.split())
    if not 0 < len(title) <= MAX_TITLE:
        raise Problem(f"A name needs 1 to {MAX_TITLE} characters.")
    return title


def rename(transcript: str, title: str) -> str:
    require(transcript, Ability.RENAME)
    title = checked_title(title)
    os.stat(transcript)  # appending must not bring back a transcript that was cleaned up meanwhile
    record = json.dumps(title_record(layout.session_id(transcript), title), separators=(",", ":"))
    second_copy = os.path.join(layout.side_folder(transcript), "custom-title.json")
    with pin_digests.changing(transcript, second_copy):
        _append(transcript, record + "\n")
        if os.path.isfile(second_copy):
            fields = {"customTitle": title, "by": "user", "at": timestamp(time.time())}
            replace_whole(second_copy, json.dumps(fields).encode())
    return title
