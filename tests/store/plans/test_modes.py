"""Nothing that comes back is open to more people than it is today, unless the session closed it."""

import os
import shutil
import subprocess

import pytest

from tests.support import COMMAND, commit, needs_modes

pytestmark = needs_modes


def mode_of(path):
    return path.stat().st_mode & 0o7777


@pytest.fixture
def edited(stage, shop):
    stage.put(".gitignore", b"conf\nkeys/\n")
    commit(shop, stage.clock + 2)
    stage.put("conf", b"KEY=1\n")
    stage.prompt("Add a flag")
    stage.edit("conf", "KEY=", "DEBUG=1\nKEY=")
    return stage


@pytest.mark.parametrize("command", [["restore", ".", "1"], ["restore", ".", "1", "--force"], ["revert", ".", "1"]])
def test_a_file_that_a_person_closed_stays_closed(edited, shop, cli, command):
    (shop / "conf").chmod(0o600)
    cli.json(*command, "--yes")
    assert ((shop / "conf").read_text(), mode_of(shop / "conf")) == ("KEY=1\n", 0o600)


def test_also_if_the_files_time_is_that_of_the_sessions_command(edited, shop, cli):
    edited.shell("sh format.sh")
    os.utime(shop / "conf", (edited.clock - 0.5,) * 2)
    (shop / "conf").chmod(0o600)
    cli.json("restore", edited.id, 1, "--force", "--yes")
    assert ((shop / "conf").read_text(), mode_of(shop / "conf")) == ("KEY=1\n", 0o600)


def test_so_it_does_in_a_recovery_and_a_checkout(edited, shop, home, cli):
    (shop / "conf").chmod(0o640)
    cli.json("checkout", f"{edited.id}:1", home / "old", "--yes")
    cli.json("recover", "conf", "--at", f"{edited.id}:1", "--yes")
    assert [(path.read_text(), mode_of(path)) for path in (shop / "conf", home / "old/conf")] == [
        ("KEY=1\n", 0o640)
    ] * 2


def test_a_file_that_the_session_closed_is_opened_again(edited, shop, home, cli):
    edited.shell("chmod 600 conf")
    (shop / "conf").chmod(0o600)
    cli.json("restore", edited.id, 1, "--yes")
    assert mode_of(shop / "conf") == 0o644


def test_with_snapshots_a_scripts_chmod_goes_back_and_a_persons_stays(hooked, shop, cli):
    hooked.around_commands = True
    for name in ("mine", "theirs"):
        hooked.put(name, b"old\n")
    hooked.put("close.sh", b"echo new | tee mine theirs; chmod 600 theirs\n")
    hooked.run("sh close.sh")
    (shop / "mine").chmod(0o600)
    hooked.run("sh -c ./close.sh || true")
    cli.json("restore", hooked.id, 1, "--yes")
    found = [((shop / name).read_text(), mode_of(shop / name)) for name in ("mine", "theirs")]
    assert found == [("old\n", 0o600), ("old\n", 0o644)]


def test_an_undo_takes_back_its_own_closing_but_not_a_persons(edited, shop, cli):
    (shop / "conf").chmod(0o666)
    cli.json("restore", edited.id, 1, "--yes")
    cli.json("undo", "--yes")
    assert mode_of(shop / "conf") == 0o666
    cli.json("restore", edited.id, 1, "--yes")
    (shop / "conf").chmod(0o600)
    cli.json("undo", "--force", "--yes")
    assert ("DEBUG" in (shop / "conf").read_text(), mode_of(shop / "conf")) == (True, 0o600)


def test_a_point_says_that_a_mode_did_not_come_back(shop, cli):
    (shop / "conf").write_text("KEY=1\n")
    cli.json("point", "save", "p", "--yes")
    (shop / "conf").chmod(0o600)
    assert "more people" in cli.skips("point", "restore", "p", "--yes")["conf"]
    assert mode_of(shop / "conf") == 0o600


def test_a_file_and_a_folder_that_are_moved_back_stay_as_closed_as_they_are(stage, shop, cli):
    stage.put("old/conf", b"KEY=1\n")
    commit(shop, stage.clock + 2)
    stage.prompt("Rename it")
    stage.shell("mv old new")
    (shop / "old").rename(shop / "new")
    (shop / "new/conf").chmod(0o600)
    (shop / "new").chmod(0o700)
    cli.json("restore", stage.id, 1, "--force", "--yes")
    assert (mode_of(shop / "old"), mode_of(shop / "old/conf")) == (0o700, 0o600)


@pytest.mark.parametrize("command", [["recover", "."], ["restore", ".", "1", "--uncertain"]])
@pytest.mark.parametrize("also_gone", [None, ".gitignore", ".git"])
def test_an_ignored_file_of_unknown_mode_comes_back_private(stage, shop, cli, command, also_gone):
    stage.put(".gitignore", b"keys/\n")
    commit(shop, stage.clock + 2)
    names = ["keys/api", "notes.md"]
    for name in names:
        stage.put(name, b"text\n")
    stage.prompt("Tidy")
    for name in [*names, ".gitignore"]:
        stage.read(name)
    removal = f"rm -rf keys notes.md {also_gone or ''}"
    stage.shell(removal)
    subprocess.run([shutil.which("rm", path=os.defpath), *removal.split()[1:]], check=True)
    cli.json(*command, "--yes")
    assert [mode_of(shop / name) for name in ("keys", *names)] == [0o700, 0o600, 0o644]


def test_a_file_from_git_heeds_the_umask(stage, shop):
    stage.put("a", b"text\n")
    commit(shop, stage.clock + 2)
    stage.prompt("Tidy")
    stage.shell("rm a")
    (shop / "a").unlink()
    subprocess.run([*COMMAND, "restore", stage.id, "1", "--yes"], umask=0o077, check=True, capture_output=True)
    assert mode_of(shop / "a") == 0o600


@pytest.mark.parametrize("is_there", [False, True])
def test_a_checkouts_folders_are_as_closed_as_the_projects(edited, shop, home, cli, is_there):
    edited.write("src/private/a", "a\n")
    (shop / "src/private").chmod(0o700)
    shop.chmod(0o750)
    if is_there:
        (home / "old").mkdir()
    cli.json("checkout", "now", home / "old", "--yes")
    assert [mode_of(home / "old" / name) for name in ("", "src", "src/private")] == [0o750, 0o755, 0o700]


def test_a_checkout_keeps_out_whoever_a_private_home_does(edited, home, cli):
    home.chmod(0o700)
    for destination, mode in ((home / "old", 0o755), (home.with_name("public"), 0o700)):
        cli.json("checkout", "now", destination, "--yes")
        assert mode_of(destination) == mode


def test_a_folder_that_is_gone_gets_the_mode_that_a_snapshot_saw(hooked, shop, home, cli):
    hooked.put("private/a", b"a\n")
    for folder in (shop, shop / "private"):
        folder.chmod(0o700)
    hooked.run("touch b")
    os.chdir(home)
    shutil.rmtree(shop)
    cli.json("recover", shop, "--yes")
    assert (mode_of(shop), mode_of(shop / "private")) == (0o700, 0o700)
