"""What a released version stored must open in every later one. Add a fixture for a new format; never change one."""

import json
import shlex
import shutil
import subprocess
import sys
from hashlib import sha256

import pytest

from ckpt_tui.store.preferences import Preferences
from ckpt_tui.store.settings import load_settings
from tests.support import RECORDED_HOME, RECORDINGS, extract, posix_only, rewrite

pytestmark = posix_only


@pytest.fixture(autouse=True)
def stored(home, shop, places):
    """A point, two hooked prompts, a restore of the second, and a pin whose original is gone."""
    extract(RECORDINGS.with_name("stored-v1.tar.xz"), home)
    for path in [*home.rglob("*.json"), *home.rglob("*.jsonl")]:
        rewrite(path, path.read_bytes().replace(RECORDED_HOME.encode(), bytes(home)))
    (shelf,) = home.glob("data/snapshots/*")
    shelf.rename(shelf.with_name(sha256(bytes(shop)).hexdigest()[:16]))
    for name, place in (("data", places.data), ("config", places.config)):
        shutil.copytree(home / name, place, dirs_exist_ok=True)


def test_the_journal_and_its_saved_bytes(shop, cli):
    assert [entry["title"] for entry in cli.json("history")] == ['Rewind to before "Make it new"']
    cli.json("collect", "--yes")
    assert cli.skips("undo", "--yes") == {}
    assert ((shop / "run.sh").read_text(), (shop / "run.sh").stat().st_mode & 0o777) == ("echo new\n", 0o755)


@pytest.mark.parametrize("command", [("restore", "version one", 1), ("point", "restore", "start")])
def test_pins_snapshots_and_points(shop, cli, command):
    assert cli.skips(*command, "--yes") == {}
    assert ((shop / "link").is_symlink(), (shop / "link").read_bytes()) == (True, b"never committed\r\n")


def test_settings_and_preferences(places):
    settings, preferences = load_settings(places.settings), Preferences(places)
    assert (settings.snapshots_exclude, settings.retention_days, settings.keys) == (("*.db",), 36500, {"undo": "z"})
    assert (preferences.theme, preferences.side_by_side) == ("nord", True)


def test_the_installed_hook_line(shop, places, cli):
    words = shlex.join([sys.executable, "-P", "-m", "ckpt_tui.app.hook", str(places.data), str(places.settings)])
    event = json.dumps({"hook_event_name": "Stop", "session_id": "s", "cwd": str(shop)})
    subprocess.run(f"{words} >/dev/null 2>&1 || true", shell=True, input=event.encode(), check=True)
    assert cli.json("hooks", "status")["snapshots"] == 5
