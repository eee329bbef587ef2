"""From a key to the redrawn screen."""

import random
import statistics
import time

from ckpt_tui.app.demo.stage import Stage
from tests.benchmarks.home import CKPT, Home

DOWN, PAGE_DOWN, UP, PAGE_UP, BACKSPACE = "\x1b[B", "\x1b[6~", "\x1b[A", "\x1b[5~", "\x7f"


def presses(what, terminal, keys):
    """Pauses run from a held key's to a reader's, so that presses also land on work in the background."""
    pauses, waits = random.Random(1), []
    for key, pattern in keys:
        waits.append(terminal.press(key, pattern) * 1000)
        terminal.idle(pauses.uniform(0.02, 0.2))
    median, slow = statistics.median(waits), statistics.quantiles(waits, n=20)[-1]
    print(f"a key in {what}: median {median:.0f} ms, 95% within {slow:.0f} ms", flush=True)


def diff_keys():
    """A diff of 20,000 lines in 1,333 hunks. Each wait ends with the pane's status, which is drawn last."""
    home = Home("hunks")
    stage = Stage(home.path / ".claude", home.project, time.time() - 3600, seed=1)
    stage.put("long.py", "".join(f"old_{n} = compute({n})\n" for n in range(15_996)).encode())
    stage.prompt("Rewrite")
    stage.write("long.py", "".join(f"{'new' if n % 12 < 4 else 'old'}_{n} = compute({n})\n" for n in range(15_996)))
    terminal = home.open(CKPT, "-c")
    terminal.wait_for("new_1 ")
    terminal.press("]", "❯.x. hunk 1 ")
    terminal.idle(1)
    presses("hunks, to the next", terminal, [("]", f"hunk {n} of 1,333 ·") for n in range(2, 62)])
    presses("hunks, to tick", terminal, [(" ", rf"\[{box}\] hunk 61 of 1,333 ·") for box in " x" * 30])
    presses("hunks, to wrap", terminal, [("W", "hunk 61 of 1,333 ·")] * 40)
    presses("hunks, side by side", terminal, [("v", "hunk 61 of 1,333 ·")] * 40)
    presses("hunks, full screen", terminal, [("+", "hunk 61 of 1,333 ·")] * 40)
    presses("hunks, for context", terminal, [("{", "context 1"), ("}", "(─|━) .x. hunk 61")] * 15)
    terminal.press("\x06", "Search the diff")
    sought = "new_15000"
    typed = [(key, f"“{sought[: n + 1]}”") for n, key in enumerate(sought)]
    erased = [(BACKSPACE, f"“{sought[:n]}”") for n in range(len(sought) - 1, 0, -1)]
    presses("their search", terminal, typed + (erased + typed[1:]) * 3)
    terminal.close()


def keys():
    home = Home("big", "2000")
    home.time(CKPT, "sessions")
    terminal = home.open(CKPT)
    terminal.wait_for("msgs")
    terminal.press("\x01", "2,000 sessions")
    presses("the picker", terminal, [(DOWN, "❯")] * 200)
    presses("the picker, by pages", terminal, [(key, "❯") for key in ([PAGE_DOWN] * 25 + [PAGE_UP] * 25) * 2])
    sought = "zebrafish sat on the tin shore and read to us all"
    presses("the search", terminal, [(key, f"› {sought[: n + 1]}") for n, key in enumerate(sought)])
    print(f"the app's peak: {terminal.close():.0f} MB")

    home = Home("long")
    stage = Stage(home.path / ".claude", home.project, time.time() - 200_000, seed=1)
    stage.put("count.py", b"step = 0\n")
    stage.put("long.py", "".join(f"old_{n} = compute({n})\n" for n in range(10_000)).encode())
    for step in range(1, 500):
        stage.prompt(f"Step {step}.")
        stage.edit("count.py", f"= {step - 1}\n", f"= {step}\n")
    stage.prompt("Rewrite")
    stage.write("long.py", "".join(f"new_{n} = compute({n})\n" for n in range(10_000)))
    terminal = home.open(CKPT, "-c")
    terminal.wait_for("new_1 ")
    terminal.press("\t\t", "")
    terminal.idle(1)
    presses("a 20,000-line diff", terminal, [(key, r"\d+ = compute") for key in [DOWN, PAGE_DOWN] * 100])
    terminal.press("\t", "")
    terminal.idle(1)
    presses("a timeline of 500 prompts", terminal, [(UP, f"❯ *{step} Step") for step in range(499, 299, -1)])
    pages = ([PAGE_UP] * 7 + [PAGE_DOWN] * 7) * 7
    presses("that timeline, by pages", terminal, [(key, r"❯ *\d+ Step") for key in pages])
    terminal.close()
