"""Folders that held no file come back from a snapshot too."""

import os
import stat

import pytest

from tests.support import posix_only

pytestmark = posix_only


def mode_of(path):
    return stat.S_IMODE(path.lstat().st_mode) if path.is_dir() else None


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("rm -r var", None),
        ("rmdir var/uploads; mkdir var/uploads", 0o755),
        ("rmdir var/uploads; echo text > var/uploads", None),
    ],
)
def test_an_empty_folder_comes_back_with_its_mode_and_goes_again(hooked, shop, cli, command, left):
    (shop / "var").mkdir(0o750)
    (shop / "var/uploads").mkdir(0o700)
    hooked.run(command)
    assert cli.skips("restore", hooked.id, 1, "--yes") == {}
    assert (mode_of(shop / "var"), mode_of(shop / "var/uploads")) == (0o750, 0o700)
    assert cli.skips("undo", "--yes") == {}
    assert (mode_of(shop / "var/uploads"), (shop / "var").exists()) == (left, command != "rm -r var")


def test_a_folder_that_held_only_a_cache_comes_back_from_a_point(shop, cli):
    (shop / "pkg/__pycache__").mkdir(parents=True)
    cli.json("point", "save", "start", "--yes")
    (shop / "pkg/__pycache__").rmdir()
    (shop / "pkg").rmdir()
    assert cli.json("point", "restore", "start", "--yes")["restored"] == [str(shop / "pkg")]


def test_a_folder_that_was_empty_stays_when_its_new_files_go(hooked, shop, cli):
    (shop / "uploads").mkdir()
    hooked.run("echo new > uploads/a.txt")
    cli.json("restore", hooked.id, 1, "--yes")
    assert os.listdir(shop / "uploads") == []


def test_undo_leaves_a_folder_that_has_been_filled_since(hooked, shop, cli):
    (shop / "uploads").mkdir()
    hooked.run("rmdir uploads")
    cli.json("restore", hooked.id, 1, "--yes")
    (shop / "uploads/mine.txt").write_text("mine\n")
    assert cli.skips("undo", "--yes", "--force") == {"uploads": "it is a folder, and no longer empty"}
    assert (shop / "uploads/mine.txt").read_text() == "mine\n"
