"""Stored bytes are verified whenever they are read, and heal when they are saved again."""

import os
import time
from hashlib import sha256

import pytest

from ckpt_tui.store.base.errors import Damaged
from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.content.state import look
from ckpt_tui.store.snapshots import scan
from ckpt_tui.store.snapshots.shelf import Shelf
from tests.support import posix_only
from tests.trees import tree_of

TEXT = b"one\ntwo\nthree\nfour\nfive\nsix\nseven\n"


def blob(places, data):
    digest = sha256(data).hexdigest()
    return places.data / "blobs/v1" / digest[:2] / digest[2:]


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def settle():
    """Until the stat cache will vouch for what was just written."""
    time.sleep(0.06)


def test_no_command_hands_out_a_damaged_copy(hooked, shop, places, cli):
    hooked.put("a.txt", TEXT)
    hooked.put("b.txt", b"whole")
    hooked.run("sed -i.bak s/one/ONE/ a.txt; rm b.txt a.txt.bak")
    hooked.run("echo eight >> a.txt")
    flip(blob(places, TEXT))
    before = (shop / "a.txt").read_bytes()
    saving = cli.run("save", hooked.id, 1, "a.txt", "saved.txt", "--yes")
    assert (saving.status, "is damaged" in saving.err, (shop / "saved.txt").exists()) == (1, True, False)
    assert "is damaged" in cli.run("diff", hooked.id, 1).out
    assert "is damaged" in cli.skips("revert", hooked.id, 1, "--yes")["a.txt"]
    assert ((shop / "a.txt").read_bytes(), (shop / "b.txt").read_bytes()) == (before, b"whole")


def test_a_file_that_changed_since_it_was_looked_at_is_not_read(shop):
    (shop / "a").write_text("old")
    state = look(str(shop / "a"))
    (shop / "a").write_text("new")
    with pytest.raises(Damaged, match="changed"):
        state.read()


@pytest.mark.parametrize("size", [10, 200_000])
def test_a_point_heals_every_copy_and_listing_that_it_needs(shop, places, cli, size):
    (shop / "a").write_bytes(b"x" * size)
    files = tree_of(shop)
    settle()
    cli.json("point", "save", "one", "--yes")
    copies = {path: path.read_bytes() for path in places.data.glob("blobs/v1/*/*")}
    for path in copies:
        flip(path)
    cli.json("point", "save", "two", "--yes")
    assert {path: path.read_bytes() for path in copies} == copies
    (shop / "a").unlink()
    assert (cli.skips("point", "restore", "one", "--yes"), tree_of(shop)) == ({}, files)


def test_a_whole_copy_is_never_replaced(shop, places):
    (shop / "a").write_bytes(TEXT)
    blobs = Blobs(places.data)
    blobs.put(TEXT)
    first = blob(places, TEXT).stat().st_ino
    for source in (TEXT, str(shop / "a")):
        blobs.put(source)
        assert blob(places, TEXT).stat().st_ino == first


@pytest.mark.parametrize("harm", [flip, os.unlink])
def test_once_damage_is_found_the_next_hook_heals_it(hooked, places, harm):
    hooked.put("a.txt", TEXT)
    settle()
    hooked.fire("Stop")
    for _ in range(2):
        harm(blob(places, TEXT))
        with pytest.raises(OSError):
            Blobs(places.data).read(sha256(TEXT).hexdigest())
        hooked.fire("Stop")
        assert blob(places, TEXT).read_bytes() == TEXT


def test_damage_that_can_not_heal_costs_one_full_scan_only(shop, places, monkeypatch):
    (shop / "a").write_bytes(TEXT)
    settle()
    read, capture = [], scan.Scan._capture
    monkeypatch.setattr(scan.Scan, "_capture", lambda *given: read.append(given[1]) or capture(*given))
    for _ in range(3):
        Shelf(places.data, str(shop)).take(Settings(), str(places.client), 20, {"event": "stop"})
        Blobs(places.data).note_damage("0" * 64)
    assert read == ["a", "a"]


@posix_only
def test_a_point_is_on_the_disk_before_its_manifest_names_it(hooked, places, cli, monkeypatch):
    hooked.put("sub/a.txt", TEXT)
    settle()
    hooked.fire("Stop")
    synced, fsync = [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_ino) or fsync(file))
    point = cli.json("point", "save", "one", "--yes")
    (manifest,) = places.data.glob(f"snapshots/*/*{point['id']}.json")
    place = synced.index(manifest.stat().st_ino)
    needed = [
        *places.data.glob("blobs/v1/**/*"),
        *(places.data / name for name in ("", "blobs", "blobs/v1", "snapshots")),
    ]
    assert {path.stat().st_ino for path in needed} <= set(synced[:place])
    assert manifest.parent.stat().st_ino in synced[place:]
