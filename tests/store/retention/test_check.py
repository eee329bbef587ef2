"""`check`, and the digests of pins."""

import json
import os
import shutil

import pytest

from ckpt_tui.store.retention import pins
from ckpt_tui.store.snapshots.trees import read_manifest
from tests import faults
from tests.store.content.test_stored_bytes import TEXT, blob, flip, settle
from tests.store.retention.test_keeping import clean_up_like_the_client
from tests.support import edited, posix_only


def damaged(cli):
    ran = cli.run("check", "--json")
    found = json.loads(ran.out)["damaged"]
    assert ran.status == (1 if found else 0)
    return {damage["path"]: damage for damage in found}


@pytest.fixture
def everything(hooked, places, cli):
    """A snapshot, a point and an undo that all need TEXT, and a pin."""
    hooked.put("sub/a.txt", b"old\n")
    with hooked.turn("Change it"):
        hooked.edit("sub/a.txt", "old\n", TEXT.decode())
    cli.json("point", "save", "mine", "--yes")
    cli.json("pin", hooked.id, "--yes")
    return cli.json("restore", hooked.id, 1, "--force", "--yes")["id"]


def test_an_empty_store_is_whole_and_stays_empty(places, cli):
    assert (damaged(cli), places.data.exists()) == ({}, False)


@pytest.mark.parametrize(("harm", "problem"), [(flip, "damaged"), (os.unlink, "missing")])
def test_it_names_the_points_snapshots_and_undos_that_need_a_copy(everything, shop, places, cli, harm, problem):
    harm(blob(places, TEXT))
    (damage,) = damaged(cli).values()
    assert (damage["path"], damage["problem"]) == (str(blob(places, TEXT)), problem)
    by_kind = {one["kind"]: one for one in damage["affects"]}
    assert (len(by_kind), by_kind["point"]["name"], by_kind["undo"]["id"]) == (3, "mine", everything)
    assert {one["file"] for one in damage["affects"]} == {str(shop / "sub/a.txt")}
    assert f"mine: {shop / 'sub/a.txt'}" in cli.run("check").out


def test_one_wrong_letter_in_a_journal_entry_is_found_and_never_followed(everything, shop, places, cli):
    (entry,) = places.data.glob("journal/*.json")
    heading, _, rest = entry.read_bytes().partition(b"\n")
    entry.write_bytes(heading + b"\n" + rest.replace(b"a.txt", b"c.txt"))
    assert [one["id"] for one in damaged(cli)[str(entry)]["affects"]] == [everything]
    assert (cli.run("undo", "--force", "--yes").status, os.listdir(shop / "sub")) == (1, ["a.txt"])


def test_every_stored_file_is_covered(everything, places, cli):
    disposable = ("lock", "stat-cache", "last-collection")
    files = [path for path in places.data.rglob("*") if path.is_file() and not path.name.endswith(disposable)]
    assert len(files) > 15
    for path in files:
        whole = path.read_bytes()
        path.write_bytes(whole[:-2])
        read_manifest.cache_clear()
        found = damaged(cli)
        assert list(found) == [str(path)] and found[str(path)]["affects"]
        path.write_bytes(whole)
    assert damaged(cli) == {}


def test_what_it_finds_heals_at_the_next_snapshot(hooked, places, cli):
    hooked.put("a.txt", TEXT)
    settle()
    hooked.fire("Stop")
    for path in places.data.glob("blobs/v1/*/*"):
        flip(path)
    assert len(damaged(cli)) == 3
    hooked.fire("Stop")
    assert damaged(cli) == {}


def test_collection_leaves_a_damaged_point_for_it_to_find(shop, places, cli):
    cli.json("point", "save", "mine", "--yes")
    (manifest,) = places.data.glob("snapshots/*/*.json")
    manifest.write_bytes(manifest.read_bytes()[:-1])
    read_manifest.cache_clear()
    cli.json("collect", "--yes")
    assert list(damaged(cli)) == [str(manifest)]


def test_a_damaged_pinned_backup_is_neither_restored_nor_put_back(stage, shop, places, cli):
    cli.json("pin", edited(stage).id, "--yes")
    clean_up_like_the_client(places)
    (backup,) = places.pins.glob("file-history/*/*")
    flip(backup)
    cli.json("restore", stage.id, 1, "--uncertain", "--yes")
    assert (shop / "a.txt").read_text() == "old\n"
    assert backup.name in cli.run("resume", stage.id, "--print", "--yes").err
    assert (stage.transcript.exists(), list(places.client.glob("file-history/*/*"))) == (True, [])


def test_a_damaged_pinned_transcript_opens_only_when_the_user_says_so(stage, places, cli):
    cli.json("pin", edited(stage).id, "--yes")
    clean_up_like_the_client(places)
    (pinned,) = places.pins.glob("projects/*/*.jsonl")
    pinned.write_bytes(pinned.read_bytes().replace(b"old", b"odd"))
    (digests,) = places.pins.glob("pin-digests/*")
    assert f"delete {digests}" in cli.run("restore", stage.id, 1, "--yes").err
    digests.unlink()
    assert len(cli.json("checkpoints", stage.id)) == 1


@pytest.mark.parametrize("pattern", ["file-history/*/*", "projects/*/*.jsonl", "pin-digests/*"])
def test_a_pin_heals_from_the_clients_copy(stage, places, cli, pattern):
    cli.json("pin", edited(stage).id, "--yes")
    (path,) = places.pins.glob(pattern)
    path.write_bytes(path.read_bytes() + b"junk")
    assert list(damaged(cli)) == [str(path)]
    pins.refresh_pins(places)
    assert damaged(cli) == {}


def test_a_pin_with_no_digests_gets_them_while_the_client_has_the_session(stage, places, cli):
    cli.json("pin", edited(stage).id, "--yes")
    shutil.rmtree(places.pins / "pin-digests")
    assert cli.json("check")["unverified"] == 2
    pins.refresh_pins(places)
    assert cli.json("check")["unverified"] == 0


@posix_only
def test_a_crash_while_a_pin_is_updated_leaves_it_whole(stage, places, cli):
    cli.json("pin", edited(stage).id, "--yes")
    for step in range(100):
        stage.prompt(f"Later {step}")
        killed = faults.killed_at(step, lambda: pins.pin(places, str(stage.transcript)))
        assert damaged(cli) == {}
        if not killed:
            break
    assert 3 < step < 99
