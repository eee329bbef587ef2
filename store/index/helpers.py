"""Sharing a large amount of indexing among helper processes, which also keeps it off the app's interpreter."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from ckpt_tui.store.base.system import python_command

_MOST_HELPERS = 4


def index_with_helpers(database: str, transcripts: list[tuple[str, str]]) -> Iterator[int]:
    """Yields bytes as they are done. What a failed helper leaves undone is still stale afterwards."""
    # One more than the cores, because a helper often waits for the disk or for its turn to write.
    number = min((os.cpu_count() or 1) + 1, _MOST_HELPERS, len(transcripts))
    command = python_command("ckpt_tui.store.index.indexer", database)
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    helpers = [subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, text=True) for _ in range(number)]
    reports: SimpleQueue[int | None] = SimpleQueue()
    try:
        for place, helper in enumerate(helpers):
            Thread(target=_attend, args=(helper, transcripts[place::number], reports), daemon=True).start()
        for _ in helpers:
            yield from iter(reports.get, None)
    finally:
        for helper in helpers:
            helper.kill()
            helper.wait()


def _attend(helper: subprocess.Popen[str], share: list[tuple[str, str]], reports: SimpleQueue[int | None]) -> None:
    assert helper.stdin and helper.stdout
    with suppress(OSError, ValueError), helper.stdout:
        with helper.stdin:
            json.dump(share, helper.stdin)
        for line in helper.stdout:
            reports.put(int(line))
    reports.put(None)
