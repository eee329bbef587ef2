"""What the quota takes, and what it never does."""

import os

from tests.store.retention.test_keeping import age, saved_bytes
from tests.support import configure


def quota(places, megabytes):
    configure(places, f"[retention]\nquota_mb = {megabytes}")


def test_an_undo_is_safe_for_a_week(shop, places, cli):
    (shop / "a").write_text("start")
    cli.json("point", "save", "start", "--yes")
    for _ in range(3):
        (shop / "a").write_bytes(os.urandom(100_000))
        cli.json("point", "restore", "start", "--yes")
    quota(places, 0.25)
    age(places, 6.9)
    done = cli.json("collect", "--yes")
    assert (done["entries"], "can't be met" in done["over_quota"]) == (0, True)
    kept = cli.json("history")[:2]
    age(places, 0.2)
    done = cli.json("collect", "--yes")
    assert (done["entries"], done["over_quota"]) == (1, None)
    assert [entry["id"] for entry in cli.json("history")] == [entry["id"] for entry in kept]


def test_a_point_over_the_quota_costs_no_history_and_is_reported(hooked, shop, places, cli):
    hooked.put("photo.bin", os.urandom(300_000))
    cli.json("point", "save", "big", "--yes")
    hooked.run("rm photo.bin; echo one > a")
    hooked.run("echo two > a")
    quota(places, 0.1)
    assert "quota can't be met" in cli.run("collect", "--yes").out
    status = cli.json("hooks", "status")
    assert (status["snapshots"], "can't be met" in status["over_quota"]) == (4, True)
    assert "quota can't be met" in cli.run("doctor").out
    cli.json("point", "delete", "big", "--yes")
    assert cli.json("collect", "--yes")["over_quota"] is None
    assert cli.json("hooks", "status")["over_quota"] is None


def test_snapshots_that_share_a_file_go_together_and_the_later_ones_stay(hooked, shop, places, cli):
    hooked.put("big.bin", os.urandom(300_000))
    hooked.run("echo one > a")
    hooked.run("rm big.bin")
    hooked.run("echo two > a")
    quota(places, 0.1)
    done = cli.json("collect", "--yes")
    assert (done["snapshots"], done["thinned"], done["freed"] > 300_000, done["over_quota"]) == (3, 0, True, None)
    cli.json("restore", hooked.id, 3, "--yes")
    assert (shop / "a").read_text() == "one\n"


def test_older_snapshots_that_free_nothing_stay_and_each_turn_keeps_its_own_changes(hooked, shop, places, cli):
    hooked.put("a", b"first")
    hooked.run("echo one > a; head -c 300000 /dev/urandom > big.bin")
    hooked.run("rm big.bin; echo two > b")
    quota(places, 0.1)
    done = cli.json("collect", "--yes")
    assert (done["snapshots"], done["thinned"], max(map(len, saved_bytes(places))) < 1000) == (0, 2, True)
    assert (cli.json("check")["damaged"], cli.json("collect", "--yes")["freed"]) == ([], 0)
    assert "is gone" in cli.skips("restore", hooked.id, 2, "--dry-run")["big.bin"]
    cli.json("revert", hooked.id, 1, "--yes")
    assert ((shop / "a").read_text(), (shop / "b").read_text()) == ("first", "two\n")
