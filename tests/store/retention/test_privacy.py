"""`exclude` holds whatever the mistake, a purge leaves no words, and a saved copy is private."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from ckpt_tui.store.conversation.export import save_new
from ckpt_tui.store.index.catalog import Catalog
from tests.store.retention.test_keeping import saved_bytes
from tests.support import configure, edited, new_stage, posix_only

SECRET = b"TOKEN=hunter2"
EXCLUDE = '[snapshots]\nexclude = [".env"]\n'
WORD = "zebrafishhunter"


@pytest.mark.parametrize(
    "config",
    [
        b'[snapshots]\nexlude = [".env"]',
        b'[snapshots]\nexclude = ["*.db"]\nexcludes = [".env"]',
        b'[snapshot]\nexclude = [".env"]',
        b'[[snapshots]]\nexclude = [".env"]',
        b'exclude = [".env"]',
        b'[keys]\nexclude = ".env"',
        b'[keys]\nexcludes = ".env"',
        b'[retention]\nexclude = [".env"]',
        b'[snapshots]\nexclude = ".env"',
        b'[snapshots]\nexclude = [".env", 5]',
        b'[snapshots]\nexclude = [".env"',
        b"version = 2\n" + EXCLUDE.encode(),
        EXCLUDE.encode("utf-16"),
        b"# caf\xe9\n" + EXCLUDE.encode(),
        "a folder",
        "a broken link",
    ],
)
def test_where_it_is_unclear_what_to_exclude_nothing_is_copied_and_we_say_so(hooked, places, cli, config):
    hooked.put(".env", SECRET)
    places.config.mkdir(parents=True, exist_ok=True)
    if config == "a folder":
        places.settings.mkdir()
    elif config == "a broken link":
        places.settings.symlink_to("gone")
    else:
        places.settings.write_bytes(config)
    hooked.fire("Stop")
    assert (cli.run("point", "save", "one", "--yes").status, saved_bytes(places)) == (1, set())
    status = cli.json("hooks", "status")
    assert "No snapshots are taken" in status["problem"] and "config.toml" in status["failures"][0]


@pytest.mark.parametrize(
    "config",
    [
        '[snapshots]\nmax_fle_mb = 5\nexclude = [".env"]',
        EXCLUDE + 'max_file_mb = "big"',
        EXCLUDE + "[retension]\ndays = 5",
        '[snapshots]\nexclude = ["./.env"]',
        '[snapshots]\nexclude = [" .env"]',
        '[snapshots]\nexclude = ["*.pem, .env"]',
    ],
)
def test_where_it_is_clear_the_snapshot_is_taken_without_it(hooked, places, config):
    hooked.put(".env", SECRET)
    hooked.put("a", b"wanted")
    configure(places, config)
    hooked.fire("Stop")
    assert saved_bytes(places) & {SECRET, b"wanted"} == {b"wanted"}


@pytest.mark.parametrize("idle", ["# keys", "../shop/a", "a\\", "[z-a]", "a[", "!", "{shop}/a", "{home}/x"])
def test_a_pattern_that_matches_nothing_is_named_and_the_others_hold(hooked, shop, home, places, cli, idle):
    idle = idle.format(shop=shop, home=home)
    hooked.put(".env", SECRET)
    hooked.put("a", b"wanted")
    configure(places, f"[snapshots]\nexclude = ['{idle}', '.env', '/tmp', '/var/cache', '!b']")
    hooked.fire("Stop")
    assert saved_bytes(places) & {SECRET, b"wanted"} == {b"wanted"}
    status = cli.json("hooks", "status")
    (warning,) = status["warnings"]
    assert f'"{idle}" in snapshots.exclude matches nothing' in warning and not status["problem"]
    assert warning in cli.run("hooks", "status").out
    assert {"status": "note", "topic": "hooks", "detail": warning} in cli.json("doctor")


def holding_the_word(places):
    files = [path for top in (places.data, places.cache) for path in top.rglob("*") if path.is_file()]
    return [path for path in files if WORD[3:].encode() in path.read_bytes()]


def test_a_purge_leaves_no_word_anywhere(hooked, shop, places, cli):
    other = edited(new_stage(places, shop, seed=1), ["b.txt"])
    with hooked.turn(f"The password is {WORD}"):
        hooked.sh("echo new > a.txt")
    cli.json("restore", hooked.id, 1, "--yes")
    (entry,) = places.data.glob("journal/*.json")
    interrupted = entry.read_bytes().replace(b'"interrupted": false', b'"interrupted": true')
    entry.write_bytes(interrupted)
    cli.json("branch", hooked.id, "--yes")
    cli.json("undo", "--yes")
    (places.unfinished / entry.name).write_bytes(interrupted)
    cli.json("pin", hooked.id, "--yes")
    (pinned,) = places.pins.glob("projects/*/*.jsonl")
    for leftover in (pinned.with_name(".crashed.tmp"), places.data / "blobs/staging/tmpcrashed"):
        shutil.copy(pinned, leftover)
    assert cli.json("sessions", "--search", WORD)
    index = Catalog(places).path
    shutil.copy(index, places.cache / "index-v1-00000000.sqlite")
    with closing(sqlite3.connect(index)) as open_app:
        open_app.execute("SELECT 1 FROM files").fetchall()
        assert len(holding_the_word(places)) >= 8
        cli.json("purge", hooked.id, "--yes")
        assert holding_the_word(places) == []
    assert [row["id"] for row in cli.json("sessions", "--search", "new")] == [other.id]
    assert (cli.json("history"), cli.json("check")["damaged"]) == ([], [])


def test_purging_a_fork_takes_the_entry_that_made_it(stage, places, cli):
    fork = cli.json("branch", edited(stage).id, WORD, "--yes")["session_id"]
    cli.json("undo", "--yes")
    cli.json("undo", "--yes")
    assert holding_the_word(places)
    cli.json("purge", fork, "--yes")
    assert (holding_the_word(places), stage.transcript.exists()) == ([], True)


@posix_only
@pytest.mark.parametrize(("mode", "saved"), [(0o600, 0o600), (0o644, 0o600), (0o750, 0o700), (0o400, 0o400)])
def test_a_saved_copy_is_its_owners_alone(stage, shop, cli, mode, saved):
    (backup,) = edited(stage).backups.iterdir()
    backup.chmod(mode)
    cli.json("save", stage.id, 1, "a.txt", "copy", "--yes")
    assert (shop / "copy").stat().st_mode & 0o777 == saved


@posix_only
def test_an_export_is_private_from_its_first_byte(stage, shop, cli):
    cli.json("export", edited(stage).id, "--output", "talk.md", "--yes")
    assert (shop / "talk.md").stat().st_mode & 0o777 == 0o600
    save_new("early", (oct(os.stat("early").st_mode & 0o777) for _ in range(1)))
    assert (shop / "early").read_text() == "0o600"
