"""What a released version stored must open in every later one. Add a fixture for a new format; never change one."""

import json
import shlex
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from zlib import crc32

import pytest

from ckpt_tui.store.base.preferences import Preferences
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.snapshots.shelf import Shelf
from ckpt_tui.store.snapshots.trees import read_manifest
from tests.support import RECORDED_HOME, RECORDINGS, commit, extract, posix_only, rewrite

pytestmark = posix_only


@pytest.fixture
def lay_out(home, shop, places):
    def unpack(name):
        extract(RECORDINGS.with_name(name), home)
        for path in [*home.rglob("*.json"), *home.rglob("*.jsonl")]:
            rewrite(path, path.read_bytes().replace(RECORDED_HOME.encode(), bytes(home)))
        (home / "data/last-collection").unlink(missing_ok=True)  # or one would start in the background
        (shelf,) = filter(Path.is_dir, home.glob("data/snapshots/*"))
        shelf.rename(shelf.with_name(sha256(bytes(shop)).hexdigest()[:16]))
        for folder, place in (("data", places.data), ("config", places.config)):
            shutil.copytree(home / folder, place, dirs_exist_ok=True)

    return unpack


@pytest.fixture
def plain(lay_out):
    """A point, two hooked prompts, a restore of the second, and a pin whose original is gone."""
    lay_out("stored-v1.tar.xz")


@pytest.fixture
def eventful(lay_out):
    """What the plain one lacks: a stat cache, left-out files, a pinned subagent, and four kinds of entry.

    In order: a rewind that deleted a folder, replaced a link and skipped a file; a branch; its undo; and a
    restore of the point that was killed between one.txt and two.txt.
    """
    lay_out("stored-v1-eventful.tar.xz")


def test_the_journal_and_its_saved_bytes(plain, shop, cli):
    assert [entry["title"] for entry in cli.json("history")] == ['Rewind to before "Make it new"']
    cli.json("collect", "--yes")
    assert cli.skips("undo", "--yes") == {}
    assert ((shop / "run.sh").read_text(), (shop / "run.sh").stat().st_mode & 0o777) == ("echo new\n", 0o755)


@pytest.mark.parametrize("command", [("restore", "version one", 1), ("point", "restore", "start")])
def test_pins_snapshots_and_points(plain, shop, cli, command):
    assert cli.skips(*command, "--yes") == {}
    assert ((shop / "link").is_symlink(), (shop / "link").read_bytes()) == (True, b"never committed\r\n")


def test_check_finds_it_whole(plain, cli):
    checked = cli.json("check")
    assert (checked["damaged"], checked["snapshots"], checked["restores"], checked["pins"]) == ([], 5, 1, 1)


def test_settings_and_preferences(plain, places):
    settings, preferences = load_settings(places.settings), Preferences(places)
    written = {
        "snapshots_max_file_mb": 10,
        "snapshots_max_ignored_file_kb": 100,
        "snapshots_max_total_mb": 500,
        "snapshots_exclude": ("*.db",),
        "snapshots_include": ("vendor/",),
        "retention_days": 36500,
        "retention_quota_mb": 100,
        "commands_outside": ("shipit",),
        "keys": {"undo": "z"},
    }
    assert {name: getattr(settings, name) for name in written} == written
    assert (preferences.theme, preferences.side_by_side) == ("nord", True)


def test_the_installed_hook_line(plain, shop, places, cli):
    words = shlex.join([sys.executable, "-P", "-m", "ckpt_tui.app.hook", str(places.data), str(places.settings)])
    event = json.dumps({"hook_event_name": "Stop", "session_id": "s", "cwd": str(shop)})
    subprocess.run(f"{words} >/dev/null 2>&1 || true", shell=True, input=event.encode(), check=True)
    assert cli.json("hooks", "status")["snapshots"] == 5


def test_an_interrupted_restore_is_rolled_back(eventful, shop, cli):
    assert "A restore was interrupted" in cli.run("history").err
    assert cli.skips("undo", "--yes") == {}
    assert [(shop / name).read_text() for name in ("one.txt", "two.txt")] == ["by hand\n"] * 2
    assert not list(shop.glob(".ckpt-tui-*"))


def test_a_deleted_folder_and_a_link_come_back(eventful, shop, cli):
    rewind = cli.json("history")[-1]
    assert cli.skips("undo", rewind["id"], "--yes") == {}
    assert ((shop / "made/new.txt").read_text(), (shop / "made").stat().st_mode & 0o777) == ("new\n", 0o750)
    assert (shop / "link").readlink() == Path("two.txt")


def test_an_undone_branch_comes_back(eventful, cli):
    session = cli.json("undo", cli.json("history")[1]["id"], "--yes")["session_id"]
    assert [turn["prompt"] for turn in cli.json("checkpoints", session)] == ["Build it"]


def test_a_pinned_subagent_and_what_a_snapshot_left_out(eventful, shop, cli):
    (turn,) = cli.json("checkpoints", "eventful")
    assert turn["files"][0]["path"] == str(shop / "agent.txt")
    (shop / "left-out.db").unlink()
    assert "excluded in config.toml" in cli.skips("point", "restore", "start", "--yes")["left-out.db"]


def test_it_stays_whole_through_a_new_snapshot_and_a_collection(eventful, shop, places, cli):
    Shelf(places.data, str(shop)).take(load_settings(places.settings), str(places.client), 20, {"event": "stop"})
    done = cli.json("collect", "--yes")
    assert (done["snapshots"], done["entries"]) == (0, 0)
    checked = cli.json("check")
    assert (checked["damaged"], checked["restores"], checked["unverified"]) == ([], 4, 3)


def test_snapshots_and_packs_of_version_2(lay_out, shop, cli):
    """A point, and the snapshots around a prompt and a command."""
    lay_out("stored-v2.tar.xz")
    checked = cli.json("check")
    assert (checked["damaged"], checked["snapshots"], cli.json("collect", "--yes")["damaged"]) == ([], 5, [])
    assert cli.skips("point", "restore", "start", "--yes") == {}
    assert ((shop / "a.txt").read_text(), (shop / "large.txt").stat().st_size) == ("kept\n", 300_000)


def test_a_manifest_of_version_3(home):
    (path := home / "manifest.json").write_text(
        '{"version": 3, "checksum": "0f3bb4b6ffcaeee6", "root": "/home/dev/shop", "mode": 493, "time": 1798610633.5, '
        '"event": "point", "name": "\\u00e9", "tree": "ab", "shortfall": ""}'
    )
    assert (read_manifest(str(path)).name, read_manifest(str(path)).mode) == ("é", 0o755)


@pytest.mark.parametrize(("version", "more"), [(2, {"code_files": 1}), (3, {})])
def test_a_journal_entry_in_lines(version, more, shop, places, cli):
    (path := shop / "a.txt").write_bytes(b"made\n")
    after = ["file", sha256(b"made\n").hexdigest(), path.stat().st_mode & 0o777, 5, 0.0, False]
    details, page = (
        {"made_folders": [], "folder_modes": {}, "skipped": []},
        [[str(path), 0, [], after, False, None, None]],
    )
    lines = [json.dumps(value).encode() + b"\n" for value in (details, page)]
    heading = {
        "version": version,
        "id": "0badc0de",
        "sequence": 1,
        "time": 1.0,
        "purpose": "recover",
        "title": "Recover",
    }
    heading |= {"root": str(shop), "session_id": "", "checkpoint_id": "", "new_session_id": "", "undoes": ""}
    heading |= {"interrupted": False, "pages": [[str(path), len(lines[0])]], "checksums": list(map(crc32, lines))}
    (places.data / "journal").mkdir(parents=True)
    entry = b"".join([json.dumps(heading | more).encode() + b"\n", *lines])
    (places.data / f"journal/{1:020}-0badc0de.json").write_bytes(entry)
    assert cli.json("undo", "--yes")["deleted"] == [str(path)]


def test_marks_and_notes_of_version_1(shop, places, cli):
    commit(shop)
    (shop / "a.txt").write_bytes(b"new\n")
    note = {"version": 1, "session": "s", "about": "h", "root": str(shop), "text": "- Why?", "comment": "Why?"}
    for name, document in {
        f"reviews/{sha256(bytes(shop)).hexdigest()[:16]}.json": {"version": 1, "kept": {"1a209c8ae51b": ["s"]}},
        f"notes/{1:020}.s.h.json": note,
    }.items():
        (places.data / name).parent.mkdir(parents=True)
        (places.data / name).write_text(json.dumps(document))
    assert cli.json("review")["files"] == []
    assert cli.json("review", "--note")["note"].endswith("- Why?")
