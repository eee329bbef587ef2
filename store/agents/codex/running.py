"""Which threads Codex has open now."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ckpt_tui.store.agents.codex.layout import threads_in
from ckpt_tui.store.agents.codex.rollouts import head_of
from ckpt_tui.store.agents.kinds import RunningClient


def running_threads(store: Path, locks: set[str]) -> list[RunningClient]:
    """`locks` are real paths. A crash leaves one behind, and taking one could hinder Codex, so we ask who has it."""
    import psutil

    holders: dict[str, int] = {}
    for process in psutil.process_iter(["name"]):
        if (process.info["name"] or "").startswith("codex"):
            with suppress(psutil.Error, OSError):
                holders |= {file.path: process.pid for file in process.open_files() if file.path in locks}
    threads = threads_in(store) if holders else {}
    running = []
    for lock, pid in holders.items():
        thread = os.path.basename(lock).removesuffix(".lock")
        if thread in threads and not (head := head_of(threads[thread][-1])).is_subagent:
            running.append(RunningClient(pid, thread, head.cwd, background=False))
    return running
