"""One very large transcript."""

import os

from tests.benchmarks.home import CKPT, Home
from tests.benchmarks.keys import PAGE_UP, presses


def _reopened(what, home, transcript, open_it):
    """It grows by about 100 kB, and is cut back afterwards."""
    size = transcript.stat().st_size
    home.time(CKPT, "sessions", forget=".cache/ckpt-tui")

    def with_cpu_time():
        before = sum(os.times()[2:4])
        cost = open_it()
        return sum(os.times()[2:4]) - before, cost

    first, cost = with_cpu_time()
    print(f"  {what}, the first time: {cost}; {first:.1f} s of CPU", flush=True)

    def again(state):
        seconds, cost = sorted(with_cpu_time() for _ in range(3))[1]
        print(f"    again, {state}: {cost}; {seconds:.1f} s of CPU, {seconds / first:.2f}x", flush=True)

    again("unchanged")
    with transcript.open("rb") as file:
        opening = b"".join(file.readlines(100_000))
    try:
        with transcript.open("ab") as file:
            file.write(opening.replace(b'uuid":"', b'uuid":"again-').replace(b'Uuid":"', b'Uuid":"again-'))
        home.time(CKPT, "sessions")
        again("grown")
    finally:
        os.truncate(transcript, size)
        home.time(CKPT, "sessions")


def giant():
    home = Home("giant", "800MB")
    (transcript,) = home.path.glob(".claude/projects/*/*.jsonl")
    print("one 800 MB transcript, indexed:", home.time(CKPT, "sessions", forget=".cache/ckpt-tui"))
    _reopened("its checkpoints", home, transcript, lambda: home.time(CKPT, "checkpoints", transcript.stem))
    first_plan = "Will go back|to check|can't|Nothing to restore"
    _reopened("its timeline in the app", home, transcript, lambda: home.first_frame("› before", CKPT, "-c"))
    _reopened("its first plan in the app", home, transcript, lambda: home.first_frame(first_plan, CKPT, "-c"))
    home = Home("large", "100MB")
    home.time(CKPT, "sessions")
    terminal = home.open(CKPT)
    terminal.wait_for("msgs")
    opening = terminal.press("\x0c", "Claude")
    print(f"a 100 MB conversation opens in {opening:.2f} s")
    presses("that conversation", terminal, [(PAGE_UP, r"\d of \d")] * 100)
    print(f"the app's peak: {terminal.close():.0f} MB")
