"""Sharing a walk among the processor's cores. Threads would queue for the interpreter at every system call."""

from __future__ import annotations

import marshal
import os

from ckpt_tui.store.base.system import CAN_FORK, fork, usable_cores

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MOST_WORKERS = 4


def usable_workers() -> int:
    return min(usable_cores(), _MOST_WORKERS) if CAN_FORK else 1


def in_processes(work: Callable[[int], Any], workers: int) -> list[Any]:
    """The results of `work(0)`, `work(1)` and so on, which `marshal` must take. Any worker that failed has none.

    Only for a process with one thread, since it forks. This one does the first share itself.
    """
    children = [child for number in range(1, workers) if (child := _start(work, number))]
    results = [work(0)]
    for process, answer in children:
        with open(answer, "rb") as pipe:
            data = pipe.read()
        if os.waitpid(process, 0)[1] == 0:
            results.append(marshal.loads(data))
    return results


def _start(work: Callable[[int], Any], number: int) -> tuple[int, int] | None:
    reading, writing = os.pipe()
    try:
        process = fork()
    except OSError:
        os.close(reading)
        os.close(writing)
        return None
    if process:
        os.close(writing)
        return process, reading
    status = 1
    try:
        os.close(reading)
        with open(writing, "wb") as pipe:
            pipe.write(marshal.dumps(work(number)))
        status = 0
    finally:
        os._exit(status)
