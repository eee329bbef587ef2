"""A collection takes nothing that damage or a wrong clock hides the need for, and a purge says what it leaves."""

import os
import time

import pytest

from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.snapshots.trees import Tree, all_manifest_paths, read_manifest
from tests.store.retention.test_keeping import age, saved_bytes
from tests.support import PARTIAL, configure, edited

LARGE = os.urandom(400_000)


@pytest.fixture
def point(shop, places, cli):
    (shop / "only").write_bytes(b"only here")
    (shop / "large").write_bytes(LARGE)
    cli.json("point", "save", "p", "--yes")
    cli.json("collect", "--yes")
    for name in ("only", "large"):
        (shop / name).unlink()
    return read_manifest(all_manifest_paths(places.data)[0])


DAMAGE = {
    "cut short": lambda data: data[:-1],
    "emptied": lambda data: b"",
    "a letter changed": lambda data: data[:-30] + (b"1" if data[-30:-29] == b"0" else b"0") + data[-29:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("part", ["manifest", "tree", "listing", "chunks"])
def test_nothing_is_swept_while_something_is_damaged(point, shop, places, cli, monkeypatch, part, damage):
    blobs, tree = Blobs(places.data), Tree(places.data, point)
    path = {
        "manifest": point.path,
        "tree": blobs.path(point.tree),
        "listing": blobs.path(tree.folders[""]),
        "chunks": blobs.packs.path(tree.file_digests("")["large"]),
    }[part]
    with open(path, "r+b") as file:
        whole = file.read()
    with open(path, "wb") as file:
        file.write(DAMAGE[damage](whole))
    forget_what_was_read()
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda now=time.time: now() + 90 * 86400)
        ran = cli.run("collect", "--yes")
    assert (ran.status, path in ran.out, cli.run("check").status) == (PARTIAL, True, 1)
    with open(path, "wb") as file:
        file.write(whole)
    cli.json("point", "restore", "p", "--yes")
    assert ((shop / "only").read_bytes(), (shop / "large").read_bytes()) == (b"only here", LARGE)


def forget_what_was_read():
    from ckpt_tui.store.snapshots import trees

    for cached in (trees.read_manifest, trees._document, trees._folders):
        cached.cache_clear()


def test_a_hooks_damaged_manifest_holds_things_up_only_until_it_expires(hooked, shop, places, cli, monkeypatch):
    hooked.put("early", b"early")
    hooked.fire("Stop")
    (shop / "early").unlink()
    hooked.fire("Stop")
    open(all_manifest_paths(places.data)[0], "w").close()
    assert (cli.run("collect", "--yes").status, b"early" in saved_bytes(places)) == (PARTIAL, True)
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 31 * 86400)
    assert (cli.run("collect", "--yes").status, b"early" in saved_bytes(places)) == (0, False)


def test_a_fast_clock_spares_the_latest_undo_and_snapshot(hooked, shop, places, cli):
    hooked.run("echo 1 > a")
    (shop / "a").write_text("typed")
    cli.json("restore", hooked.id, 1, "--force", "--yes")
    age(places, 60)
    cli.json("collect", "--yes")
    cli.json("undo", "--yes")
    assert ((shop / "a").read_text(), b"1\n" in saved_bytes(places)) == ("typed", True)


def test_so_does_a_clock_that_was_slow_when_the_snapshot_was_taken(hooked, shop, places, cli, monkeypatch):
    from ckpt_tui.store.base.settings import Settings
    from ckpt_tui.store.snapshots.shelf import STOP, Shelf

    hooked.fire("Stop")
    hooked.put("a", b"latest")
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time_ns", lambda: 10**18)
        Shelf(places.data, str(shop)).take(Settings(), str(places.client), 10, {"event": STOP})
    cli.json("collect", "--yes")
    assert b"latest" in saved_bytes(places)


def test_a_purge_says_where_the_sessions_bytes_stay(hooked, shop, places, cli):
    hooked.run("echo zebra > a")
    assert cli.json("purge", hooked.id, "--dry-run")["stays"] == []
    fork = hooked.fork("A fork")
    point = cli.json("point", "save", "p", "--yes")
    hooked.fire("Stop", session_id="another")
    said = cli.run("purge", hooked.id, "--yes").out
    assert b"zebra\n" in saved_bytes(places)
    for way in (f"purge {fork.id[:8]}", f"point delete {point['id']}", "purge --project"):
        assert f"`ckpt-tui {way}" in said


@pytest.mark.parametrize("pattern", [".env", "~/shop/.env", "~/link/.env", "~/*/.env"])
@pytest.mark.parametrize("way", ["collect", "pin"])
def test_an_excluded_files_backup_is_not_kept(hooked, shop, home, places, cli, pattern, way):
    (home / "link").symlink_to(shop)
    configure(places, f"[snapshots]\nexclude = ['{pattern}']")
    for name in (".env", "a"):
        hooked.put(name, f"old {name}\n".encode())
    with hooked.turn("Edit"):
        for name in (".env", "a"):
            hooked.edit(name, "old", "new")
    cli.json(way, *([hooked.id] if way == "pin" else []), "--yes")
    assert [path.read_bytes() for path in places.pins.glob("file-history/*/*")] == [b"old a\n"]
    assert not any(b".env\n" in data for data in saved_bytes(places))


def test_nor_is_it_copied_for_an_undo_unasked(stage, shop, places, cli):
    configure(places, "[snapshots]\nexclude = ['a.txt']")
    edited(stage)
    assert ("excludes it" in cli.skips("restore", stage.id, 1, "--yes")["a.txt"], saved_bytes(places)) == (True, set())
    cli.json("restore", stage.id, 1, "--force", "--yes")
    assert ((shop / "a.txt").read_text(), saved_bytes(places)) == ("old\n", {b"new\n"})


def test_nor_where_a_command_names_it_or_git_has_it(hooked, shop, places, cli):
    hooked.around_commands = True
    configure(places, "[snapshots]\nexclude = ['~/.ssh', '.git/config', 'HEAD']")
    for name, data in (("../.ssh/key", b"secret"), (".git/config", b"secret"), (".git/HEAD", b"head"), ("../b", b"b")):
        hooked.put(name, data)
    hooked.run("rm -r ~/.ssh/key ~/b")
    assert saved_bytes(places) & {b"secret", b"head", b"b"} == {b"head", b"b"}
