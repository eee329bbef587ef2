"""Whole-folder snapshots as evidence, and restore points."""

import itertools
import os
import stat
import sys
import time

import pytest

from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.snapshots import scan
from ckpt_tui.store.snapshots.shelf import Shelf
from ckpt_tui.store.snapshots.trees import Tree, read_manifest
from tests import faults
from tests.hooked import HookedStage
from tests.support import commit, configure, git, posix_only, rewrite
from tests.trees import tree_of


def back_to_the_start(cli, stage, *flags):
    return cli.skips("restore", stage.id, 1, "--yes", *flags)


@pytest.mark.parametrize(
    "command",
    [
        "rm -r notes.txt .env src",
        "mv src lib && echo new > made.txt",
        "chmod 600 notes.txt",
        "rm notes.txt && mkdir notes.txt && echo x > notes.txt/in",
        "rm -r src && echo file > src",
        "ln -sf ../vault/pay.py notes.txt && rm -r src && ln -s ../vault src",
        "rm link && echo file > link",
        "echo > .gitignore",
    ],
)
def test_whatever_a_command_did_comes_back_and_can_be_undone(hooked, shop, home, cli, command):
    for name in ("notes.txt", ".env", "src/pay.py", "../vault/pay.py"):
        hooked.put(name, name.encode() + b"\r\n\0")
    hooked.put(".gitignore", b".env\n")
    (shop / "link").symlink_to("notes.txt")
    (shop / "src").chmod(0o700)
    before = tree_of(home)
    hooked.run(command)
    after = tree_of(home)
    assert (back_to_the_start(cli, hooked), tree_of(home)) == ({}, before)
    assert (stat.S_IMODE((shop / "src").stat().st_mode), (shop / "lib").exists()) == (0o700, False)
    assert (cli.skips("undo", "--yes"), tree_of(home)) == ({}, after)


def test_changes_between_turns_or_by_another_session_are_someone_elses(hooked, shop, places, cli):
    hooked.run("echo 1 > ours.txt; echo 1 > both.txt")
    hooked.put("both.txt", b"an afternoon of work")
    hooked.put("mine.txt", b"by hand")
    rival = HookedStage(places.client, shop, 0, "rival")
    rival.name("other work")
    rival.run("echo 2 > theirs.txt")
    hooked.run("echo 3 > ours.txt")
    skips = back_to_the_start(cli, hooked)
    assert skips.pop("theirs.txt") == 'changed since, by "other work"'
    assert skips == dict.fromkeys(["both.txt", "mine.txt"], "changed since, by something other than this session")
    assert sorted(os.listdir(shop)) == ["both.txt", "mine.txt", "theirs.txt"]
    assert (back_to_the_start(cli, hooked, "--force"), os.listdir(shop)) == ({}, [])


def test_reverting_a_prompt_does_not_take_another_sessions_work_with_it(hooked, shop, places, cli):
    rival = HookedStage(places.client, shop, 0, "rival")
    with hooked.turn("Work"):
        hooked.sh("echo 1 > ours.txt")
        rival.run("echo 2 > theirs.txt")
    assert cli.skips("revert", hooked.id, 1, "--yes") == {}
    assert os.listdir(shop) == ["theirs.txt"]


def test_what_was_left_out_is_never_deleted_and_its_loss_is_reported(hooked, shop, places, cli):
    configure(places, "[snapshots]\nmax_file_mb = 0.001\nmax_ignored_file_kb = 0.1\nexclude = ['*.db']")
    hooked.put(".gitignore", b"*.log\n")
    for name, size in {"big.bin": 2000, "gone.bin": 2000, "run.log": 200, "a.db": 1, "node_modules/x.js": 1}.items():
        hooked.put(name, b"x" * size)
    hooked.run("rm gone.bin .gitignore; echo small > big.bin")
    skips = back_to_the_start(cli, hooked, "--force", "--uncertain")
    assert {name: skips[name] for name in ("big.bin", "gone.bin")} == dict.fromkeys(
        ["big.bin", "gone.bin"], "the snapshot left it out: over 0.001 MB"
    )
    assert set(tree_of(shop)) == {".gitignore", "big.bin", "run.log", "a.db", "node_modules/x.js"}


def test_a_program_that_may_have_written_where_snapshots_do_not_look_is_mentioned(hooked, cli):
    hooked.put("node_modules/x.js", b"1")
    hooked.put("build.sh", b"echo 2 > node_modules/x.js")
    hooked.run("sh build.sh")
    assert "what snapshots leave out: node_modules" in cli.json("diff", hooked.id, 1)["warnings"][0]


def test_an_undone_restore_does_not_make_the_sessions_work_someone_elses(hooked, shop, cli):
    hooked.run("echo 1 > a.txt")
    back_to_the_start(cli, hooked)
    cli.json("undo", "--yes")
    hooked.run("echo 2 > a.txt")
    assert (back_to_the_start(cli, hooked), os.listdir(shop)) == ({}, [])


def test_a_snapshot_that_ran_out_of_space_says_so_and_deletes_nothing_that_it_missed(hooked, shop, places, cli):
    configure(places, "[snapshots]\nmax_total_mb = 0.001")
    for number in range(5):
        hooked.put(f"sub/{number}.txt", b"x" * 400)
    hooked.run("echo new > made.txt")
    configure(places, "")
    report = cli.json("restore", hooked.id, 1, "--yes", "--force")
    assert (report["deleted"], len(tree_of(shop))) == ([str(shop / "made.txt")], 5)
    assert "incomplete" in report["warnings"][0] and "incomplete" in cli.json("hooks", "status")["failures"][0]


def test_a_nested_repository_keeps_its_git_and_its_files_come_back(hooked, shop, cli):
    hooked.put("lib/a.txt", b"old\r\n")
    commit(shop / "lib")
    hooked.run("rm lib/a.txt")
    head = commit(shop / "lib")
    assert back_to_the_start(cli, hooked) == {}
    assert ((shop / "lib/a.txt").read_bytes(), git(shop / "lib", "rev-parse", "HEAD")) == (b"old\r\n", head)


def test_a_folder_that_was_a_link_all_along_is_restored_from_the_backup(hooked, shop, home, cli):
    hooked.put("../shared/app.txt", b"old\n")
    (shop / "conf").symlink_to(os.path.join("..", "shared"))
    with hooked.turn("Edit"):
        hooked.edit("conf/app.txt", "old", "new")
    assert (back_to_the_start(cli, hooked), (home / "shared/app.txt").read_text()) == ({}, "old\n")


def test_a_damaged_snapshot_is_passed_over_for_other_evidence(hooked, shop, places, cli):
    hooked.put("a.txt", b"old\n")
    hooked.put("other.txt", b"stays\n")
    with hooked.turn("Edit"):
        hooked.edit("a.txt", "old", "new")
    for blob in (places.data / "blobs/v1").glob("*/*"):
        blob.write_bytes(b"{}")
    report = cli.json("restore", hooked.id, 1, "--yes")
    assert ([file["evidence"] for file in report["files"]], "was not used" in report["warnings"][0]) == (
        ["backup"],
        True,
    )
    assert [(shop / name).read_text() for name in ("a.txt", "other.txt")] == ["old\n", "stays\n"]


def test_the_changes_list_names_what_happened_to_each_file(hooked, cli):
    hooked.put("a", b"1")
    hooked.put("b", b"1")
    hooked.run("echo 2 > a; mv b c")
    assert [row["change"] for row in cli.json("changes", hooked.id)] == ["changed", "deleted", "added"]


def test_a_point_needs_no_claude_code(shop, cli):
    (shop / "a.txt").write_text("old\n")
    (shop / "node_modules").mkdir()
    saved, before = cli.json("point", "save", "before the upgrade", "--yes"), tree_of(shop)
    assert saved["left_out"] == [{"path": "node_modules", "reason": "a dependency or build folder"}]
    (shop / "a.txt").rename(shop / "b.txt")
    assert "+old\n" in cli.run("point", "diff", "before the upgrade").out
    assert (cli.skips("point", "restore", saved["id"], "--yes"), tree_of(shop)) == ({}, before)
    cli.json("point", "delete", saved["id"], "--yes")
    assert cli.json("point", "list") == []


@pytest.mark.skipif(sys.platform == "win32", reason="a snapshot on Windows misses such an edit")
def test_unchanged_files_stay_unread_but_a_same_size_edit_with_the_same_time_is_caught(shop, places, cli, monkeypatch):
    for name in "ab":
        (shop / name).write_text("old")
    time.sleep(0.06)
    cli.json("point", "save", "one", "--yes")
    rewrite(shop / "a", b"new")
    read, capture = [], scan.Scan._capture
    monkeypatch.setattr(
        scan.Scan, "_capture", lambda self, path, *rest: read.append(path) or capture(self, path, *rest)
    )
    path, _ = Shelf(places.data, str(shop)).take(Settings(), str(places.client), 20, {"event": "stop"})
    assert read == ["a"]
    assert Tree(places.data, read_manifest(path)).state("a").read() == b"new"


@pytest.mark.slow
@posix_only
def test_a_hook_killed_at_any_step_leaves_every_earlier_snapshot_usable(shop, places, cli):
    def change(mark):
        (shop / "small.txt").write_text(f"{mark}")
        (shop / "large.bin").write_text(f"{mark}" * 200_000)

    def take():
        Shelf(places.data, str(shop)).take(Settings(), str(places.client), 20, {"event": "point", "name": "killed"})

    change("first")
    first = tree_of(shop)
    cli.json("point", "save", "first", "--yes")
    for step in itertools.count():
        change(step)
        changed, known = tree_of(shop), len(cli.json("point", "list"))
        killed = faults.killed_at(step, take)
        finished = len(cli.json("point", "list")) > known
        cli.json("point", "save", "next", "--yes")
        for name, files in [("first", first), ("next", changed), *[("first", first), ("killed", changed)] * finished]:
            assert (cli.skips("point", "restore", name, "--yes"), tree_of(shop)) == ({}, files)
        if not killed:
            break
    assert step > 20
