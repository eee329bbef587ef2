"""Timing whole processes, and a program in a terminal."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import termios
import time
from typing import NamedTuple

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$]*[A-Za-z]")


class Cost(NamedTuple):
    """`megabytes` is the peak of the largest process."""

    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.3f} s, {self.megabytes:.0f} MB"


def _peak_of(process):
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def timed(command, environment, folder, given=b""):
    began = time.perf_counter()
    process = subprocess.Popen(command, env=environment, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    with process.stdin:
        process.stdin.write(given)
    peak = _peak_of(process)
    assert process.returncode in (0, 3), command
    return Cost(time.perf_counter() - began, peak)


def race(what, ours, peer, rounds):
    """The two take turns, so that a noisy moment costs both. Prints the medians."""
    pairs = [(ours(), peer()) for _ in range(rounds)]
    us, them = (Cost(*map(statistics.median, zip(*side, strict=True))) for side in zip(*pairs, strict=True))
    print(f"{what}: {us}; against {them}; {us.seconds / them.seconds:.2f}x", flush=True)


class Terminal:
    def __init__(self, command, environment, folder):
        self._pty, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 45, 160, 0, 0))
        self._sent, self._seen = time.perf_counter(), b""
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self._process = subprocess.Popen(command, env=environment | {"TERM": "xterm-256color"}, cwd=folder, **streams)
        os.close(theirs)

    def _read(self, seconds):
        if select.select([self._pty], [], [], max(seconds, 0))[0]:
            self._seen += os.read(self._pty, 1 << 20)

    def wait_for(self, pattern, limit=120):
        """Seconds from the start, or from the last key, until this is drawn."""
        while not re.search(pattern.encode(), ESCAPES.sub(b"", self._seen)):
            assert time.perf_counter() - self._sent < limit, f"{pattern!r} never came"
            self._read(0.5)
        return time.perf_counter() - self._sent

    def idle(self, seconds):
        until = time.perf_counter() + seconds
        while time.perf_counter() < until:
            self._read(until - time.perf_counter())

    def press(self, key, pattern):
        self._sent, self._seen = time.perf_counter(), b""
        os.write(self._pty, key.encode())
        return self.wait_for(pattern)

    def close(self):
        """Returns the peak memory."""
        self._process.kill()
        peak = _peak_of(self._process)
        os.close(self._pty)
        return peak
