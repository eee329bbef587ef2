"""Bringing back 20,000 deleted files, and what such restores cost the small ones that follow."""

import json
import os
import random
import time

from ckpt_tui.app.demo.stage import Stage
from tests.benchmarks.home import CKPT, Home
from tests.benchmarks.measure import race
from tests.hooked import HookedStage, hook_line

FILES = 20_000
ROUNDS = 5


def large_restore():
    used = Home("large-restore")
    _fill(used)
    used.time("sh", "-c", "git init -q && git add -A && git -c user.name=b -c user.email=b@b.invalid commit -qm all")
    used.time(CKPT, "point", "save", "full", "--yes")
    session = _delete_in_a_session(used)

    def from_deleted(*command):
        used.forget(used.project / "data")
        cost = used.time(*command)
        assert sum(len(files) for _, _, files in os.walk(used.project / "data")) == FILES
        return cost

    def by_git():
        return from_deleted("sh", "-c", "git checkout-index -a && sync")

    def from_the_session():
        """With the earlier rounds in the journal, someone else would have deleted the files again."""
        used.forget(".local/share/ckpt-tui/journal")
        return from_deleted(CKPT, "restore", session, "1", "--yes")

    race(f"{FILES:,} files from a snapshot (bar 3x, 150 MB)", from_the_session, by_git, ROUNDS)
    race("  from a point", lambda: from_deleted(CKPT, "point", "restore", "full", "--yes"), by_git, ROUNDS)
    _small_plans(used)
    _in_the_app(used)


def _fill(home):
    noise = random.Random(1)
    for number in range(FILES):
        path = home.project / f"data/package-{number // 100}/file-{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(noise.randbytes(1000).hex())


def _delete_in_a_session(home):
    home.time(CKPT, "hooks", "install", "--yes")
    stage = HookedStage(home.path / ".claude", home.project, 0, "large")

    def fire(event, **more):
        message = {"hook_event_name": event, "session_id": stage.id, "cwd": str(home.project), **more}
        home.time("sh", "-c", hook_line(stage.store), given=json.dumps(message).encode())

    stage.fire = fire
    with stage.turn("Tidy up"):
        stage.sh("rm -r data")
    return stage.id


def _in_the_app(home):
    home.forget(home.project / "data")
    app = home.open(CKPT)
    app.wait_for("Tidy up")
    app.press("\x10points\r", "full")
    app.press("\r", "Will go back")
    app.press("\r", "Never mind")
    app.press("y", "Restored .* more")
    print(f"the app, through such a restore (bar 150 MB): {app.close():.0f} MB", flush=True)


def _small_plans(used):
    """The same small session, in the home that has had the large restores and in one that has had none."""
    fresh = Home("no-restores")
    for what, flag in (("a small plan", "--dry-run"), ("a small restore", "--yes")):
        after, before = _small_restore(used, flag), _small_restore(fresh, flag)
        race(f"{what} after {ROUNDS + 1} large restores, against before (bar 1.5x)", after, before, rounds=15)


def _small_restore(home, flag):
    stage = Stage(home.path / ".claude", home.path / f"code/small{flag}", time.time() - 3600, flag)
    stage.put("cart.py", b"TAX = 5\n")
    stage.prompt("Raise the tax")
    stage.edit("cart.py", "5", "7")

    def run():
        stage.put("cart.py", b"TAX = 7\n")
        cost = home.time(CKPT, "restore", stage.id, "1", flag)
        assert ("5" in (stage.project / "cart.py").read_text()) == (flag == "--yes")
        return cost

    return run
