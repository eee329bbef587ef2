"""Compressed copies that share chunks, and sessions that are kept with their snapshots."""

import itertools
import os
import random
import shutil
import sqlite3
import time

import pytest

from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.retention.collect import collect
from tests import faults
from tests.store.content.test_stored_bytes import blob, flip
from tests.store.retention.test_check import damaged
from tests.store.retention.test_keeping import age, clean_up_like_the_client
from tests.support import configure, posix_only
from tests.trees import tree_of


def rows(count, seed=0):
    noise = random.Random(seed)
    return b"".join(b"%d,%s,paid,EUR\n" % (number, noise.randbytes(8).hex().encode()) for number in range(count))


def packed(places):
    return sorted(places.data.glob("blobs/v2/*/*"))


def stored_bytes(places):
    return sum(path.stat().st_size for path in places.data.glob("blobs/v?/*/*"))


def back_to(cli, shop, point):
    (shop / "rows.csv").write_text("other")
    return cli.skips("point", "restore", point, "--yes"), (shop / "rows.csv").read_bytes()


def test_versions_share_their_chunks_and_each_comes_back(shop, places, cli):
    versions = [rows(40_000).replace(b"\n%d," % (5000 * number + 1), b"\nnew\n,") for number in range(5)]
    for number, version in enumerate([*versions, rows(1000)]):
        (shop / "rows.csv").write_bytes(version)
        cli.json("point", "save", f"v{number}", "--yes")
    before, done = stored_bytes(places), cli.json("collect", "--yes")
    assert done["kept"] == stored_bytes(places) == before - done["freed"] < len(versions[0])
    cli.json("point", "delete", "v0", "--yes")
    assert cli.json("collect", "--yes")["freed"] > 0
    for number, version in enumerate([*versions[1:], rows(1000)], 1):
        assert back_to(cli, shop, f"v{number}") == ({}, version)
        cli.json("point", "delete", f"v{number}", "--yes")
    assert damaged(cli) == {}
    cli.json("collect", "--yes")
    assert packed(places) == []


def test_an_undo_and_a_large_listing_are_read_from_their_packs(shop, places, cli):
    for number in range(300):
        (shop / f"file-{number}").touch()
    cli.json("point", "save", "start", "--yes")
    (shop / "rows.csv").write_bytes(rows(2000))
    changed = tree_of(shop)
    cli.json("point", "restore", "start", "--yes")
    cli.json("collect", "--yes")
    assert len(packed(places)) == 2
    assert (cli.skips("undo", "--yes"), tree_of(shop)) == ({}, changed)
    assert cli.json("point", "restore", "start", "--yes")["deleted"] == [str(shop / "rows.csv")]


@pytest.mark.parametrize("count", [10_000, 40_000])
@pytest.mark.parametrize("harm", [flip, os.unlink])
def test_a_damaged_chunk_is_never_written_is_found_and_heals(shop, places, cli, harm, count):
    (shop / "rows.csv").write_bytes(rows(count))
    cli.json("point", "save", "mine", "--yes")
    cli.json("collect", "--yes")
    chunk = max(packed(places), key=lambda path: path.stat().st_size)
    harm(chunk)
    skips, left = back_to(cli, shop, "mine")
    assert ("damaged" in skips["rows.csv"], left, os.listdir(shop)) == (True, b"other", ["rows.csv"])
    assert [one["name"] for one in damaged(cli)[str(chunk)]["affects"]] == ["mine"]
    (shop / "rows.csv").write_bytes(rows(count))
    cli.json("point", "save", "again", "--yes")
    cli.json("collect", "--yes")
    assert (damaged(cli), back_to(cli, shop, "mine")) == ({}, ({}, rows(count)))


def test_chunks_in_the_wrong_order_are_never_written(shop, places, cli):
    (shop / "rows.csv").write_bytes(rows(40_000))
    cli.json("point", "save", "mine", "--yes")
    cli.json("collect", "--yes")
    (listed,) = [path for path in packed(places) if path.read_bytes().startswith(b"ckpt-tui")]
    heading, *chunks = listed.read_bytes().splitlines(keepends=True)
    listed.write_bytes(heading + b"".join(reversed(chunks)))
    assert (back_to(cli, shop, "mine")[1], list(damaged(cli))) == (b"other", [str(listed)])


@pytest.mark.parametrize("count", [10_000, 40_000])
def test_a_plain_copy_that_a_power_cut_emptied_does_not_hide_its_pack(shop, places, cli, count):
    (shop / "rows.csv").write_bytes(rows(count))
    cli.json("point", "save", "mine", "--yes")
    cli.json("collect", "--yes")
    blob(places, rows(count)).touch()
    assert (damaged(cli), back_to(cli, shop, "mine")) == ({}, ({}, rows(count)))


def test_a_damaged_plain_copy_is_not_packed_under_its_name(shop, places, cli):
    (shop / "rows.csv").write_bytes(rows(10_000))
    cli.json("point", "save", "mine", "--yes")
    flip(blob(places, rows(10_000)))
    cli.json("collect", "--yes")
    assert (list(damaged(cli)), packed(places)) == ([str(blob(places, rows(10_000)))], [])


def test_a_packed_database_that_lacks_pages_is_still_refused(shop, cli):
    database = sqlite3.connect(shop / "app.db")
    database.executescript("CREATE TABLE rows (n); INSERT INTO rows VALUES (zeroblob(80000))")
    database.close()
    os.truncate(shop / "app.db", 40_960)
    cli.json("point", "save", "torn", "--yes")
    (shop / "app.db").unlink()
    cli.json("collect", "--yes")
    assert "being written" in cli.skips("point", "restore", "torn", "--yes")["app.db"]


@pytest.mark.slow
@posix_only
def test_a_kill_at_any_step_of_packing_loses_nothing(shop, home, places, cli):
    (shop / "rows.csv").write_bytes(rows(4500))
    cli.json("point", "save", "mine", "--yes")
    shutil.copytree(places.data, home / "unpacked")
    for step in itertools.count():
        shutil.rmtree(places.data)
        shutil.copytree(home / "unpacked", places.data)
        killed = faults.killed_at(step, lambda: collect(places, Settings()))
        assert (damaged(cli), back_to(cli, shop, "mine")) == ({}, ({}, rows(4500)))
        if not killed:
            break
    assert step > 20 and not blob(places, rows(4500)).exists()


@pytest.mark.skipif(os.name == "nt", reason="Windows has no call to sync a folder")
def test_the_packs_are_on_the_disk_before_a_plain_copy_goes(shop, places, cli):
    (shop / "rows.csv").write_bytes(rows(1000))
    cli.json("point", "save", "mine", "--yes")
    unlink, fsync, synced, synced_first = os.unlink, os.fsync, set(), []

    def unlinking(path):
        if path == str(blob(places, rows(1000))):
            synced_first.extend(one.stat().st_ino in synced for pack in packed(places) for one in (pack, pack.parent))
        unlink(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino) or fsync(descriptor))
        patch.setattr(os, "unlink", unlinking)
        collect(places, Settings())
    assert synced_first == [True, True]


@pytest.fixture
def worked(hooked):
    hooked.put("a.txt", b"old\n")
    with hooked.turn("Edit"):
        hooked.edit("a.txt", "old", "new")
    return hooked


def listed(cli):
    return [session["id"] for session in cli.json("sessions")]


def test_a_session_outlives_the_clients_cleanup_until_its_snapshots_go(worked, shop, places, cli):
    cli.json("collect", "--yes")
    clean_up_like_the_client(places)
    (use,) = cli.json("usage")[0]["sessions"]
    assert (use["pinned"], use["kept"] > 0, "not pinned" in cli.run("unpin", worked.id, "--yes").err) == (0, True, True)
    assert (cli.skips("restore", worked.id, 1, "--yes"), (shop / "a.txt").read_text()) == ({}, "old\n")
    age(places, 31)
    worked.fire("SessionStart", session_id="next")
    cli.json("collect", "--yes")
    assert (listed(cli), [path.name for path in places.pins.rglob("*") if path.is_file()]) == ([], ["format.json"])


@pytest.mark.parametrize("order", [("pin", "collect"), ("collect", "pin")])
def test_a_pin_stays_when_the_snapshots_go(worked, places, cli, order):
    for command in order:
        cli.json(*([command, worked.id] if command == "pin" else [command]), "--yes")
    clean_up_like_the_client(places)
    age(places, 31)
    cli.json("collect", "--yes")
    assert listed(cli) == [worked.id]


def test_a_kept_session_counts_towards_the_quota(worked, shop, places, cli):
    worked.reply("long " * 40_000)
    later = type(worked)(places.client, shop, 0, "later")
    later.run("true")
    assert cli.json("collect", "--yes")["kept"] > 200_000
    configure(places, "[retention]\nquota_mb = 0.1")
    assert cli.json("collect", "--yes")["kept"] < 100_000
    clean_up_like_the_client(places)
    assert listed(cli) == [later.id]


def test_a_purge_takes_the_kept_copy(worked, places, cli):
    cli.json("collect", "--yes")
    cli.json("purge", worked.id, "--yes")
    cli.json("collect", "--yes")
    assert (listed(cli), list(places.pins.rglob(f"*{worked.id}*"))) == ([], [])


@pytest.mark.parametrize("was_killed", [False, True])
def test_a_session_is_kept_as_it_ends_or_else_as_the_next_starts(worked, places, home, was_killed):
    if was_killed:
        worked.fire("SessionStart", session_id="next", cwd=str(home))
    else:
        worked.fire("SessionEnd", transcript_path=str(worked.transcript))
    deadline = time.monotonic() + 20
    while not list(places.pins.glob("projects/*/*.jsonl")) and time.monotonic() < deadline:
        time.sleep(0.05)
    (copy,) = places.pins.glob("projects/*/*.jsonl")
    assert copy.read_bytes() == worked.transcript.read_bytes()
