"""Real processes on a real terminal: progress, stopping a restore, and signals."""

import json
import os
import re
import select
import signal
import subprocess
import sys
import time

import pytest

from ckpt_tui.store.restore.journal import Journal
from tests.support import PARTIAL, commit, edited

termios = pytest.importorskip("termios")
pytestmark = pytest.mark.slow
FILES = 400
ESCAPES = re.compile(r"\x1b\[[0-9;?<>=$]*[A-Za-z]")
# The command line on a slow disk. Unless it is disowned, the terminal is its own, so Ctrl+C and hanging up signal it.
LAUNCH = """
import fcntl, os, sys, termios, time
if "DISOWNED" not in os.environ:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
def slowly(event, arguments):
    if event in ("os.rename", "os.link") and str(arguments[1]).endswith(".txt"):
        time.sleep(0.03)
sys.addaudithook(slowly)
from ckpt_tui.app.cli.main import run
run()
"""


class Running:
    def __init__(self, arguments, **streams):
        self.pty, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (30, 100))
        self.modes, self.output = termios.tcgetattr(self.pty), ""
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs} | streams
        self.process = subprocess.Popen([sys.executable, "-c", LAUNCH, *arguments], start_new_session=True, **streams)
        os.close(theirs)

    def _read(self):
        if self.pty is None:
            time.sleep(0.02)
        elif select.select([self.pty], [], [], 0.02)[0]:
            try:
                chunk = os.read(self.pty, 1 << 16)
            except OSError:  # the other end has closed
                return False
            self.output += chunk.decode(errors="replace")
            return bool(chunk)
        return False

    def until(self, condition):
        deadline = time.monotonic() + 40
        while not condition():
            assert time.monotonic() < deadline, ESCAPES.sub("", self.output)[-3000:]
            self._read()

    def wait_for(self, pattern):
        self.until(lambda: re.search(pattern, ESCAPES.sub("", self.output)))

    def press(self, keys, then=""):
        self.output = ""
        os.write(self.pty, keys.encode())
        self.wait_for(then)

    def end_by(self, how):
        """Returns the exit status."""
        if how == "hanging up":
            os.close(self.pty)
            self.pty = None
        elif how.startswith("SIG"):
            self.process.send_signal(getattr(signal, how))
        else:
            os.write(self.pty, how.encode())
        self.until(lambda: self.process.poll() is not None)
        while self._read():
            pass
        return self.process.returncode

    def assert_given_back(self):
        for mode, normal in (("1049", "l"), ("1000", "l"), ("1003", "l"), ("2004", "l"), ("25", "h")):
            assert re.findall(rf"\x1b\[\?{mode}([hl])", self.output)[-1] == normal
        assert termios.tcgetattr(self.pty) == self.modes and "Traceback" not in self.output


@pytest.fixture
def start():
    started = []

    def run(*arguments, **streams):
        started.append(Running(arguments, **streams))
        return started[-1]

    yield run
    for running in started:
        running.process.kill()
        running.process.wait()
        if running.pty is not None:
            os.close(running.pty)


@pytest.fixture
def emptied(stage, shop, cli):
    """A restore point, all of whose many files have since been deleted."""
    edited(stage)
    paths = [shop / f"file-{number}.txt" for number in range(FILES)]
    for path in paths:
        path.write_text(path.name)
    commit(shop)
    cli.json("point", "save", "full", "--yes")
    for path in paths:
        path.unlink()


def assert_stopped_cleanly(places, shop, cli):
    written = {path for path in shop.iterdir() if path.name not in (".git", "a.txt")}
    assert 0 < len(written) < FILES and all(path.read_text() == path.name for path in written)
    assert Journal(places).unfinished_entries() == []
    (entry,) = cli.json("history")
    assert set(entry["restored"]) == set(map(str, written)) and len(entry["skipped"]) == FILES - len(written)
    causes = {left["cause"] for left in cli.json("audit")["differs"]}
    assert causes == {"skipped: the restore was stopped before it"}
    cli.json("undo", "--yes")
    assert sorted(os.listdir(shop)) == [".git", "a.txt"]


UNDER_WAY = rf"\b[1-9]\d* of {FILES} files"


@pytest.mark.parametrize("how", ["\x03", "SIGTERM", "SIGHUP", "hanging up"])
def test_a_restore_on_the_command_line_shows_progress_and_stops_cleanly(emptied, start, places, shop, cli, how):
    running = start("point", "restore", "full", "--yes")
    running.wait_for(UNDER_WAY)
    assert running.end_by(how) == PARTIAL
    if how != "hanging up":
        assert "Stopped after" in running.output and "takes this back" in running.output
        assert running.output.count("skipped ") < 10
    assert_stopped_cleanly(places, shop, cli)


def test_a_script_gets_no_progress_and_learns_of_the_stop(emptied, start, shop, home):
    with open(home / "out", "w") as out, open(home / "err", "w") as err:
        running = start("point", "restore", "full", "--yes", "--json", stdout=out, stderr=err)
    running.until(lambda: len(list(shop.glob("file-*.txt"))) > 20)
    assert running.end_by("SIGTERM") == PARTIAL
    report = json.loads((home / "out").read_text())
    assert report["stopped"] and len(report["restored"]) + len(report["skipped"]) == FILES
    assert (home / "err").read_text() == ""


@pytest.mark.parametrize("how", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_gives_the_terminal_back(stage, start, how):
    edited(stage)
    running = start()
    running.wait_for("Make it new")
    assert running.end_by(how) == 128 + getattr(signal, how)
    running.assert_given_back()


def test_the_app_ends_when_its_terminal_goes_without_a_signal(stage, start, monkeypatch):
    edited(stage)
    monkeypatch.setenv("DISOWNED", "1")
    running = start()
    running.wait_for("Make it new")
    assert running.end_by("hanging up") == 1


def test_the_app_ends_when_the_terminal_goes_while_the_client_has_it(stage, start, fake_claude):
    fake_claude("print('client here', flush=True); time.sleep(30)")
    running = start(edited(stage).id)
    running.wait_for("a.txt")
    running.press("r", "client here")
    assert running.end_by("hanging up") == 128 + signal.SIGHUP


def restoring_in_the_app(start):
    running = start("-c")
    running.wait_for("Will go back")
    running.press("/points\r", "full")
    running.press("\r", f"Will go back · {FILES}")
    running.press("\r", "Never mind")
    running.press("y", UNDER_WAY)
    return running


@pytest.mark.parametrize("key", ["\x1b", "\x03"])
def test_a_key_stops_a_restore_in_the_app(emptied, start, places, shop, cli, key):
    running = restoring_in_the_app(start)
    running.press(key, "to undo what was written")
    running.wait_for("Stopped after")
    assert running.end_by("\x03") == 0
    assert_stopped_cleanly(places, shop, cli)


@pytest.mark.parametrize("how", ["SIGTERM", "hanging up"])
def test_a_signal_stops_a_restore_in_the_app(emptied, start, places, shop, cli, how):
    running = restoring_in_the_app(start)
    assert running.end_by(how) == 128 + (signal.SIGTERM if how == "SIGTERM" else signal.SIGHUP)
    if how == "SIGTERM":
        running.assert_given_back()
        assert "takes this back" in running.output.rpartition("\x1b[?1049l")[2]
    assert_stopped_cleanly(places, shop, cli)
