"""Restores and undos, against each kind of failure that people have reported."""

import os
import shutil
import stat
import subprocess

import pytest

from ckpt_tui.store.base.system import permissions
from ckpt_tui.store.restore.apply import apply
from tests.hooked import HookedStage
from tests.support import PARTIAL, edited, mark_running, needs_modes, new_stage, plan_of, posix_only, rewrite
from tests.trees import tree_of


def replace_in_transcript(stage, old, new):
    assert old in stage.transcript.read_text()
    rewrite(stage.transcript, stage.transcript.read_text().replace(old, new).encode())


@pytest.mark.parametrize(("data", "mode"), [(b"\0\xff\x01", 0o644), (b"a\r\nb\n", 0o755), (b"", 0o600)])
def test_bytes_and_modes_come_back_exactly(stage, shop, cli, data, mode):
    stage.put("a", data)
    (shop / "a").chmod(mode)
    stage.prompt("Overwrite it")
    stage.write("a", "text\n")
    (shop / "a").chmod(permissions(0o664))
    assert cli.run("restore", stage.id, 1, "--yes").out.startswith("Restored the code\n")
    assert ((shop / "a").read_bytes(), stat.S_IMODE((shop / "a").stat().st_mode)) == (data, permissions(mode))
    cli.json("undo", "--yes")
    assert ((shop / "a").read_bytes(), stat.S_IMODE((shop / "a").stat().st_mode)) == (b"text\n", permissions(0o664))


def test_a_missing_backup_is_never_replaced_by_a_neighbouring_version(stage, shop, cli):
    edited(stage)
    stage.prompt("Second")
    stage.put("a.txt", b"by a script\n")
    stage.prompt("Third")
    next(path for path in stage.backups.iterdir() if path.read_bytes() == b"new\n").unlink()
    assert "a.txt" in cli.skips("restore", stage.id, 2, "--yes")
    cli.json("restore", stage.id, 2, "--yes", "--force", "--uncertain")
    assert (shop / "a.txt").read_text() == "new\n"


def test_a_missing_backup_is_rebuilt_from_the_recorded_edit(stage, shop, cli):
    shutil.rmtree(edited(stage).backups)
    (file,) = cli.json("restore", stage.id, 1, "--yes")["files"]
    assert (file["evidence"], file["rebuilt"], (shop / "a.txt").read_text()) == ("recorded edit", True, "old\n")


def test_a_later_change_is_left_out_until_forced_and_stays_someone_elses_after_an_undo(stage, shop, cli):
    edited(stage)
    (shop / "a.txt").write_text("mine\n")
    assert "changed since" in cli.skips("restore", stage.id, 1, "--yes")["a.txt"]
    assert cli.json("restore", stage.id, 1, "--yes", "--force")["restored"] == [str(shop / "a.txt")]
    cli.json("undo", "--yes")
    assert "changed since" in cli.skips("restore", stage.id, 1, "--yes")["a.txt"]
    assert (shop / "a.txt").read_text() == "mine\n"


def test_what_the_session_or_a_restore_left_is_no_conflict(stage, shop, cli):
    edited(stage).prompt("Again")
    stage.edit("a.txt", "new", "newer")
    (shop / "a.txt").touch()
    for number, expected in ((1, "old\n"), (2, "new\n"), (1, "old\n")):
        assert cli.skips("restore", stage.id, number, "--yes") == {}
        assert (shop / "a.txt").read_text() == expected


def test_a_file_that_changes_after_the_preview_is_skipped(stage, shop, places):
    plan = plan_of(places, edited(stage, ["a.txt", "b.txt"]))
    rewrite(shop / "a.txt", b"NEW\n")
    report = apply(places, plan, plan.chosen())
    assert [(skip.path, skip.reason) for skip in report.skipped] == [
        (str(shop / "a.txt"), "it changed after the preview")
    ]
    assert [(shop / name).read_text() for name in ("a.txt", "b.txt")] == ["NEW\n", "old\n"]


def test_a_folder_that_becomes_a_link_after_the_preview_is_not_written_through(stage, shop, home, places):
    plan = plan_of(places, edited(stage, ["conf/a.txt"]))
    (shop / "conf").rename(home / "vault")
    (shop / "conf").symlink_to(home / "vault")
    assert apply(places, plan, plan.chosen()).restored == []
    assert (home / "vault/a.txt").read_text() == "new\n"


def test_a_backup_that_changes_after_the_preview_is_not_written(stage, shop, places):
    plan = plan_of(places, edited(stage))
    next(stage.backups.iterdir()).write_text("rot\n")
    assert "damaged" in apply(places, plan, plan.chosen()).skipped[0].reason
    assert (os.listdir(shop), (shop / "a.txt").read_text()) == (["a.txt"], "new\n")


def test_a_folder_that_was_a_link_all_along_is_restored_at_its_real_place(stage, shop, home, cli):
    (home / "real").mkdir()
    (shop / "conf").symlink_to(home / "real")
    edited(stage, ["conf/a.txt"])
    replace_in_transcript(stage, '"backupTime"', f'"realParentDir":"{home.as_posix()}/real","backupTime"')
    assert cli.json("restore", stage.id, 1, "--yes")["restored"] == [str(home / "real/a.txt")]


def test_files_land_under_the_sessions_folder_wherever_the_tool_is_started(stage, shop, home, cli, monkeypatch):
    edited(stage, ["src/a.txt", "src/b.txt"])
    monkeypatch.chdir(shop / "src")
    assert cli.json("restore", stage.id, 1, "--yes", "--path", "a.txt")["restored"] == [str(shop / "src/a.txt")]
    monkeypatch.chdir(home)
    assert cli.json("restore", stage.id, 1, "--yes", "--path", "src")["restored"] == [str(shop / "src/b.txt")]
    assert "would not change" in cli.run("restore", stage.id, 1, "--yes", "--path", "typo").err


def test_a_moved_project_needs_its_new_place_and_is_not_recreated(stage, shop, home, cli, monkeypatch):
    edited(stage)
    monkeypatch.chdir(home)
    shop.rename(home / "moved")
    refused = cli.run("restore", stage.id, 1, "--yes")
    assert (refused.status, "--root" in refused.err, shop.exists()) == (1, True, False)
    assert cli.json("restore", stage.id, 1, "--yes", "--root", "moved")["restored"] == [str(home / "moved/a.txt")]
    assert not shop.exists()


def test_a_path_outside_the_project_is_restored_and_marked(stage, home, cli):
    edited(stage, [str(home / "outside.txt")])
    assert "outside the project" in cli.run("restore", stage.id, 1, "--yes").out
    assert (home / "outside.txt").read_text() == "old\n"


def test_a_backup_name_that_leaves_its_folder_is_not_read(stage, shop, cli):
    edited(stage).prompt("Second")
    stage.put("a.txt", b"later\n")
    (stage.store / "secret").write_text("secret")
    name = next(path.name for path in stage.backups.iterdir() if path.read_bytes() == b"new\n")
    replace_in_transcript(stage, name, "../../secret")
    (file,) = cli.json("restore", stage.id, 2, "--yes", "--force")["files"]
    assert (file["evidence"], (shop / "a.txt").read_text()) == ("recorded edit", "new\n")


@pytest.mark.parametrize("name", [".git/config", "sub/.GIT/hooks/x", "../.claude/projects/p/other.jsonl"])
def test_git_and_transcripts_are_never_written(stage, shop, cli, name):
    assert len(cli.skips("restore", edited(stage, [name]).id, 1, "--yes", "--force")) == 1
    assert (shop / name).read_text() == "new\n"


@pytest.mark.parametrize(
    ("obstruct", "reason"),
    [
        (lambda path: (path.unlink(), path.mkdir()), "a folder is in the way"),
        pytest.param(lambda path: (path.unlink(), os.mkfifo(path)), "a FIFO is in the way", marks=posix_only),
        (lambda path: path.chmod(0o444), "it is read-only"),
        (lambda path: (shutil.rmtree(path.parent), path.parent.touch()), "a file is in the way of its folder, src"),
    ],
)
def test_an_obstacle_skips_that_file_with_the_cause(stage, shop, cli, obstruct, reason):
    edited(stage, ["src/a.txt", "b.txt"])
    obstruct(shop / "src/a.txt")
    assert cli.skips("restore", stage.id, 1, "--yes", "--force") == {"a.txt": reason}
    assert (shop / "b.txt").read_text() == "old\n"


def test_an_undo_can_be_undone_and_history_lists_all_three(stage, shop, home, cli):
    edited(stage).write("new/deep/b.txt", "made\n")
    start = tree_of(home)
    first = cli.json("restore", stage.id, 1, "--yes")
    restored = tree_of(home)
    cli.json("undo", "--yes")
    assert tree_of(home) == start
    assert cli.json("undo", "--yes")["deleted"] == [str(shop / "new/deep/b.txt")]
    assert tree_of(home) == restored
    history = cli.json("history")
    assert [entry["kind"] for entry in history] == ["undo", "undo", "rewind"]
    assert (history[1]["undoes"], history[0]["title"][:5]) == (first["id"], "Redo:")


def test_undo_respects_later_changes_and_removes_the_folders_that_the_restore_made(stage, shop, cli):
    edited(stage, ["a.txt", "gone/deep/b.txt"]).shell("rm -r gone")
    shutil.rmtree(shop / "gone")
    entry = cli.json("restore", stage.id, 1, "--yes")["id"]
    (shop / "a.txt").write_text("mine\n")
    assert "changed since restore" in cli.skips("undo", "--yes")["a.txt"]
    assert (os.listdir(shop), (shop / "a.txt").read_text()) == (["a.txt"], "mine\n")
    cli.json("undo", entry, "--yes", "--force")
    assert (shop / "a.txt").read_text() == "new\n"


def test_a_running_client_is_warned_of_but_a_dead_one_is_not(stage, shop, places, cli):
    edited(stage)
    dead = subprocess.Popen(["git", "version"], stdout=subprocess.DEVNULL)
    dead.wait()
    mark_running(places, stage.id, shop, pid=dead.pid)
    assert cli.json("diff", stage.id, 1)["warnings"] == []
    mark_running(places, stage.id, shop)
    assert "Claude Code is running in this folder" in cli.json("diff", stage.id, 1)["warnings"][0]


def test_a_shell_command_before_the_first_backup_makes_it_uncertain(stage, shop, cli):
    stage.put("a.txt", b"one\n")
    stage.prompt("Format, then fix")
    stage.put("a.txt", b"ONE\n")
    stage.shell("sed -i s/one/ONE/ *.txt")
    stage.edit("a.txt", "ONE", "TWO")
    ran = cli.run("restore", stage.id, 1, "--yes", "--force")
    assert (ran.status, "sed -i" in ran.out, (shop / "a.txt").read_text()) == (PARTIAL, True, "TWO\n")
    cli.json("restore", stage.id, 1, "--yes", "--uncertain")
    assert (shop / "a.txt").read_text() == "ONE\n"


@pytest.mark.parametrize("command", ["pytest -q", "./generate"])
def test_a_first_backup_after_a_program_is_only_likely_and_still_comes_back(stage, shop, cli, command):
    stage.put("a.txt", b"old\n")
    stage.prompt("Run it, then fix")
    stage.shell(command)
    stage.edit("a.txt", "old", "new")
    (file,) = cli.json("restore", stage.id, 1, "--yes")["files"]
    assert (file["certainty"], bool(file["skipped"])) == ("likely", False)
    assert (command in (file["note"] or "")) == (command == "./generate")
    assert (shop / "a.txt").read_text() == "old\n"


@needs_modes
def test_the_journal_and_saved_bytes_are_private(stage, places, cli):
    cli.json("restore", edited(stage).id, 1, "--yes")
    cli.json("sessions")
    made = [places.data, *places.data.rglob("*"), places.cache, *places.cache.rglob("*")]
    assert [path for path in made if path.stat().st_mode & 0o077] == []


def test_another_session_is_named_even_among_forks(stage, shop, places, cli):
    edited(stage).fork("idle fork")
    rival = new_stage(places, shop, seed=1, hours_ago=5)
    rival.prompt("Rival work")
    rival.edit("a.txt", "new", "theirs")
    assert cli.skips("restore", stage.id, 1, "--dry-run") == {"a.txt": 'changed since, by "Rival work"'}


def test_restoring_forward_again_works_for_files_that_have_no_backup(stage, shop, cli):
    stage.keeps_backups = False
    edited(stage).write("made.txt", "one\n")
    stage.prompt("Again")
    stage.edit("made.txt", "one", "two")
    assert (cli.skips("restore", stage.id, 1, "--yes"), os.listdir(shop)) == ({}, ["a.txt"])
    assert cli.skips("restore", stage.id, 2, "--yes") == {}
    assert {path.name: path.read_text() for path in shop.iterdir()} == {"a.txt": "new\n", "made.txt": "one\n"}


def test_a_file_edited_under_two_paths_goes_back_to_before_both(shop, places, cli):
    (shop / "real").mkdir()
    (shop / "real/a.txt").write_text("one\n")
    (shop / "alias").symlink_to("real")
    session = HookedStage(places.client, shop, 0, "two paths")
    session.prompt("Edit twice")
    session.edit("real/a.txt", "one", "two")
    session.edit("alias/a.txt", "two", "three")
    assert cli.json("restore", session.id, 1, "--yes")["restored"] == [str(shop / "real/a.txt")]
    assert (shop / "real/a.txt").read_text() == "one\n"


def test_a_backup_that_the_client_failed_to_renew_is_not_trusted(stage, shop, cli):
    stage.put("a.txt", b"one\n")
    stage.prompt("Edit")
    stage.edit("a.txt", "one", "two")
    stage.prompt("Swap in the old copy")
    stage.shell("mv a.bak a.txt")
    stage.prompt("Edit that")
    stage.put("a.txt", b"six\n")  # the client saw an older file of the same size, and kept its backup
    stage.edit("a.txt", "six", "ten")
    assert (cli.skips("restore", stage.id, 3, "--yes"), (shop / "a.txt").read_text()) == ({}, "six\n")


def test_a_command_that_only_renews_a_file_does_not_make_a_hand_edit_the_sessions(stage, shop, cli):
    edited(stage).clock += 60
    stage.put("a.txt", b"new\nmine\n")
    stage.prompt("Test without the changes")
    use = stage.call("Bash", {"command": "git stash && pytest; git stash pop"})
    stage.put("a.txt", b"new\nmine\n")
    stage.result(use, "")
    assert "changed since" in cli.skips("restore", stage.id, 1, "--yes")["a.txt"]
    assert (shop / "a.txt").read_text() == "new\nmine\n"


def test_a_hand_edit_between_two_of_the_sessions_is_kept(stage, cli):
    edited(stage).clock += 60
    stage.put("a.txt", b"new\nmine\n")
    stage.prompt("Again")
    stage.edit("a.txt", "new", "newer")
    reasons = [cli.json("diff", stage.id, number)["files"][0]["skipped"] for number in (1, 2)]
    assert reasons == ["also changed by something other than this session", None]


@pytest.mark.parametrize("command", ["mv notes.txt docs/", "git mv notes.txt docs/", "python tidy.py notes.txt"])
def test_the_only_copy_of_a_moved_file_is_not_lost(stage, shop, cli, command):
    stage.put("notes.txt", b"never committed\n")
    stage.prompt("Tidy up")
    use = stage.call("Bash", {"command": command})
    (shop / "docs").mkdir()
    (shop / "notes.txt").rename(shop / "docs/notes.txt")
    old, new = str(shop / "notes.txt"), str(shop / "docs/notes.txt")
    stage.result(use, "", {"bashEditDiff": {"changedFiles": [old, new], "deletedFiles": [old], "createdFiles": [new]}})
    cli.json("restore", stage.id, 1, "--yes", "--uncertain")
    assert [path.read_text() for path in shop.rglob("notes.txt")] == ["never committed\n"]


def test_undo_gives_a_removed_folder_its_mode_back(hooked, shop, cli):
    hooked.run("mkdir -m 700 keys && echo secret > keys/id")
    cli.json("restore", hooked.id, 1, "--yes")
    assert os.listdir(shop) == []
    cli.json("undo", "--yes")
    assert stat.S_IMODE((shop / "keys").stat().st_mode) == 0o700
