"""Questions about one project with 300 sessions and 5,000 commits, beside `git status && git log --raw` there."""

import subprocess
import sys
from functools import partial

from tests.benchmarks.busy_project import BUSIEST
from tests.benchmarks.home import CKPT, Home
from tests.benchmarks.keys import DOWN, presses
from tests.benchmarks.measure import Cost, race


def busy():
    _measure(_home("busy", 20_000))


def busy_with_hooks():
    """Fewer files, since each of its 6,000 snapshots is really taken."""
    _measure(_home("busy-hooks", 2000, "--hooks"))


def _home(name, files, *options):
    is_built = (Home.work / name / "sessions").exists()
    home = Home(name, is_kept=is_built)
    if not is_built:
        command = [sys.executable, "-m", "tests.benchmarks.busy_project", home.path, str(files), *options]
        subprocess.run(command, env=home.environment, check=True)
    return home


def _measure(home):
    first, *_, last = (home.path / "sessions").read_text().split()
    git = partial(home.time, "sh", "-c", "git status && git log --raw")

    def at_first(words):
        home.time(CKPT, "sessions", forget=".cache")
        return home.time(CKPT, *words, "--json")

    questions = ["log -n 20", "log", "log --deleted", f"log {BUSIEST}", f"blame {BUSIEST}", "recover src/new --dry-run"]
    for question in (*questions, f"restore {last[:8]} 1 --dry-run", f"restore {first[:8]} 1 --dry-run"):
        race(question, partial(at_first, question.split()), git, rounds=3)
        race("  again", partial(home.time, CKPT, *question.split(), "--json"), git, rounds=3)
    _timeline(home)


def _timeline(home):
    def first_diff():
        home.time(CKPT, "sessions", forget=".cache")
        app = home.open(CKPT)
        app.wait_for("msgs")
        return Cost(app.press("\x14", r"= call\("), app.close())

    race("the timeline's first diff, against the picker's rows", first_diff, partial(home.first_frame, "msgs", CKPT), 5)
    home.time(CKPT, "sessions", forget=".cache")
    app = home.open(CKPT)
    app.wait_for("msgs")
    app.press("\x14", r"= call\(")
    presses("the timeline, while the rest is read", app, [(DOWN, "❯")] * 100)
    app.idle(15)
    print(f"the app's peak: {app.close():.0f} MB")


def review():
    """A busy project of its own, in which the last three sessions' work is not committed."""
    is_built = (Home.work / "busy-review/sessions").exists()
    home = _home("busy-review", 20_000)
    if not is_built:
        home.time("git", "reset", "-q", "HEAD~3")

    def opened():
        home.time(CKPT, "sessions", forget=".cache")
        app = home.open(CKPT)
        app.wait_for("msgs")
        return app, app.press("\x04", r"= call\(")

    def first_hunks():
        app, seconds = opened()
        return Cost(seconds, app.close())

    race("the review's first hunks, against the picker's rows", first_hunks, partial(home.first_frame, "msgs", CKPT), 5)
    app, _ = opened()
    presses("the review, while labels fill in", app, [(key, r"hunk \d+ of") for key in "][" * 50])
    print(f"the app's peak: {app.close():.0f} MB")
