"""Collection, pins, disk use and purging."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time

import pytest

from ckpt_tui.store.retention import schedule
from ckpt_tui.store.snapshots import manifest_file
from ckpt_tui.store.snapshots.trees import read_manifest
from tests.support import configure, edited, mark_running, new_stage, posix_only
from tests.trees import tree_of


def age(places, days):
    """Makes every snapshot and journal entry older."""
    for path in places.data.glob("journal/*.json"):
        heading, *rest = path.read_text().split("\n")
        fields = json.loads(heading)
        path.write_text("\n".join([json.dumps(fields | {"time": fields["time"] - days * 86400}), *rest]))
    for path in places.data.glob("snapshots/*/*.json"):
        fields = manifest_file.load_fields(str(path))
        path.write_bytes(manifest_file.encoded(fields | {"time": fields["time"] - days * 86400}))
    read_manifest.cache_clear()


def saved_bytes(places):
    return {blob.read_bytes() for blob in places.data.glob("blobs/v1/*/*")}


def test_old_things_go_but_not_bytes_that_something_kept_needs(hooked, shop, places, cli):
    hooked.put("shared.txt", b"shared")
    hooked.put("early.txt", b"only early")
    hooked.run("rm early.txt")
    age(places, 31)
    hooked.run("rm shared.txt")
    assert cli.json("collect", "--yes")["snapshots"] == 2
    assert b"only early" not in saved_bytes(places)
    cli.json("restore", hooked.id, 2, "--yes")
    assert (shop / "shared.txt").read_bytes() == b"shared"


def test_the_days_are_configurable_and_a_named_point_never_expires(stage, shop, places, cli):
    edited(stage)
    cli.json("point", "save", "keep", "--yes")
    cli.json("restore", stage.id, 1, "--yes")
    cli.json("undo", "--yes")
    cli.json("undo", "--yes")
    age(places, 40)
    configure(places, "[retention]\ndays = 60")
    assert cli.json("collect", "--yes")["entries"] == 0
    configure(places, "")
    assert (cli.json("collect", "--yes")["entries"], len(cli.json("history"))) == (2, 1)
    cli.json("point", "restore", "keep", "--yes")
    assert (shop / "a.txt").read_text() == "new\n"


def test_the_quota_takes_old_snapshots_and_never_the_latest_undo(hooked, shop, places, cli):
    for number in range(3):
        hooked.run(f"yes {number} | head -c 100000 > big.txt")
    last = tree_of(shop)
    cli.json("restore", hooked.id, 1, "--yes")
    configure(places, "[retention]\nquota_mb = 0.001")
    assert (cli.json("collect", "--yes")["freed"] > 200_000, cli.json("hooks", "status")["snapshots"]) == (True, 1)
    cli.json("undo", "--yes")
    assert tree_of(shop) == last


def test_snapshots_that_happen_to_share_an_id_are_kept_and_purged_apart(home, places, cli, monkeypatch):
    for name in ("first", "second"):
        (home / name).mkdir()
        (home / name / "a.txt").write_text(name)
        monkeypatch.chdir(home / name)
        cli.json("point", "save", name, "--yes")
    for path in list(places.data.glob("snapshots/*/*.json")):
        path.rename(path.with_name(f"{path.name.partition('-')[0]}-0badf00d.json"))
    cli.json("collect", "--yes")
    assert cli.json("check")["damaged"] == []
    cli.json("purge", "--project", home / "first", "--yes")
    assert (len(cli.json("point", "list")), saved_bytes(places) & {b"first", b"second"}) == (1, {b"second"})


def test_a_dry_run_saves_no_point(shop, places, cli):
    assert cli.json("point", "save", "mine", "--dry-run", "--yes")["dry_run"]
    assert not places.data.exists()


@posix_only
def test_collecting_beside_running_hooks_loses_nothing(hooked, shop, cli):
    truths = []

    def work():
        for number in range(6):
            truths.append(tree_of(shop))
            hooked.run(f"echo {number} > a.txt")

    (session := threading.Thread(target=work)).start()
    while session.is_alive():
        cli.json("collect", "--yes")
        time.sleep(0.02)
    for number, truth in enumerate(truths, 1):
        assert (cli.skips("restore", hooked.id, number, "--yes"), tree_of(shop)) == ({}, truth)
    assert len(truths) == 6


@pytest.mark.parametrize("folder", ["journal", "snapshots/other"])
def test_nothing_is_collected_beside_what_a_later_release_wrote(stage, places, cli, folder):
    cli.json("restore", edited(stage).id, 1, "--yes")
    age(places, 99)
    (places.data / folder).mkdir(parents=True, exist_ok=True)
    (places.data / folder / "9.json").write_text('{"version": 99}')
    assert "newer ckpt-tui" in cli.run("collect", "--yes").err
    assert saved_bytes(places) == {b"new\n"}


def test_collection_starts_by_itself_at_most_once_an_hour(stage, places, cli, monkeypatch):
    started = []
    monkeypatch.setattr(schedule, "start_detached", lambda command: started.append(subprocess.call(command)))
    cli.json("restore", edited(stage).id, 1, "--yes")
    age(places, 31)
    os.utime(places.data / "last-collection", (0, 0))
    for _ in range(2):
        cli.json("undo", "--yes")
    assert (started, len(cli.json("history"))) == ([0], 2)


def clean_up_like_the_client(places):
    for folder in ("projects", "file-history"):
        shutil.rmtree(places.client / folder)


def test_a_pinned_session_is_browsed_rewound_and_put_back_after_the_cleanup(recording, places, home, cli):
    truth = recording("subagent-2.1.358")
    session, store = truth["prompts"][0]["session"], tree_of(places.client)
    cli.json("pin", session, "--yes")
    assert [row["id"] for row in cli.json("sessions")] == [session]
    clean_up_like_the_client(places)
    assert [row["id"] for row in cli.json("sessions", "--search", "reviewed")] == [session]
    assert (cli.skips("restore", session, 1, "--yes"), tree_of(home)) == ({}, truth["prompts"][0]["before"])
    cli.json("resume", session, "--print", "--yes")
    assert tree_of(places.client) == store


def test_a_pin_follows_its_session_until_it_is_unpinned(stage, places, cli):
    cli.json("pin", edited(stage).id, "--yes")
    stage.prompt("Later")
    collector = [sys.executable, "-m", "ckpt_tui.store.retention.collect", places.client, places.data, places.settings]
    subprocess.run(collector, check=True)
    clean_up_like_the_client(places)
    assert len(cli.json("checkpoints", stage.id)) == 2
    cli.json("unpin", stage.id, "--yes")
    assert (cli.json("sessions"), list(tree_of(places.pins))) == ([], ["format.json"])


def test_a_pin_that_cannot_be_refreshed_does_not_stop_the_collection(stage, places, cli):
    cli.json("restore", edited(stage).id, 1, "--yes")
    cli.json("undo", "--yes")
    cli.json("pin", stage.id, "--yes")
    stage.prompt("Later")
    (places.pins / "format.json").write_text("")
    age(places, 31)
    collector = [sys.executable, "-m", "ckpt_tui.store.retention.collect", places.client, places.data, places.settings]
    subprocess.run(collector, check=True)
    assert (len(cli.json("history")), stage.id in cli.json("hooks", "status")["failures"][0]) == (1, True)


def test_a_session_of_which_only_the_pin_is_left_can_be_renamed(stage, places, cli):
    cli.json("pin", edited(stage).id, "--yes")
    clean_up_like_the_client(places)
    cli.json("rename", stage.id, "kept work", "--yes")
    assert (cli.json("check")["damaged"], len(cli.json("checkpoints", "kept work"))) == ([], 1)


def test_usage_is_by_project_and_session(stage, shop, cli):
    cli.json("restore", edited(stage).id, 1, "--yes")
    (project,) = cli.json("usage")
    assert (project["root"], project["snapshots_and_journal"]) == (str(shop), len("new\n"))
    assert project["sessions"][0]["client"] == stage.transcript.stat().st_size + len("old\n")
    assert "Make it new" in cli.run("usage").out


def test_purge_removes_one_sessions_data_and_nothing_else(stage, shop, places, cli):
    other = edited(new_stage(places, shop, seed=1), ["b.txt"])
    store = tree_of(places.client)
    cli.json("restore", edited(stage).id, 1, "--yes")
    cli.json("pin", stage.id, "--yes")
    files = tree_of(shop)
    assert str(stage.transcript) in cli.json("purge", stage.id, "--dry-run")["paths"]
    assert "--yes" in cli.run("purge", stage.id).err and stage.transcript.exists()
    cli.json("purge", stage.id, "--yes")
    assert (tree_of(places.client), tree_of(shop), saved_bytes(places)) == (store, files, set())
    assert [row["id"] for row in cli.json("sessions")] == [other.id]


def test_purging_a_project_is_refused_while_one_of_its_sessions_runs(stage, shop, places, cli):
    mark_running(places, edited(stage).id, shop)
    cli.json("point", "save", "mine", "--yes")
    assert "is running" in cli.run("purge", "--project", ".", "--yes").err and stage.transcript.exists()
    shutil.rmtree(places.client / "sessions")
    cli.json("purge", "--project", ".", "--yes")
    assert (cli.json("sessions"), cli.json("point", "list"), saved_bytes(places)) == ([], [], set())
