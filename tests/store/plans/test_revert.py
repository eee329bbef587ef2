"""Taking back one prompt, what a prompt did, and a file's versions."""

import os

from tests.support import edited
from tests.trees import tree_of


def test_one_prompt_is_reverted_and_later_ones_stay(stage, shop, cli):
    stage.put("a.txt", b"one\n2\n3\n4\nfive\n")
    stage.put("b.txt", b"old\n")
    stage.prompt("First")
    stage.edit("a.txt", "one", "ONE")
    stage.edit("b.txt", "old", "new")
    stage.write("c.txt", "made\n")
    stage.prompt("Second")
    stage.edit("a.txt", "five", "FIVE")
    stage.edit("b.txt", "new", "newer")
    before = tree_of(shop)
    assert "conflicts" in cli.skips("revert", stage.id, 1, "--yes")["b.txt"]
    assert {path.name: path.read_text() for path in shop.iterdir()} == {
        "a.txt": "one\n2\n3\n4\nFIVE\n",
        "b.txt": "newer\n",
    }
    cli.json("undo", "--yes")
    assert tree_of(shop) == before


def test_reverting_the_last_prompt_keeps_a_later_edit_by_hand(stage, shop, cli):
    stage.put("a.txt", b"one\n2\n3\n4\nfive\n")
    stage.prompt("First")
    stage.edit("a.txt", "one", "ONE")
    (shop / "a.txt").write_text("ONE\n2\n3\n4\nmine\n")
    assert cli.skips("revert", stage.id, 1, "--yes") == {}
    assert (shop / "a.txt").read_text() == "one\n2\n3\n4\nmine\n"


def test_what_a_prompt_did_and_a_files_versions(stage, shop, home, cli):
    edited(stage).prompt("Nothing")
    stage.prompt("Again")
    stage.edit("a.txt", "new", "newer")
    assert cli.run("diff", stage.id, 1, "--did").out.endswith("-old\n+new\n")
    assert cli.run("diff", stage.id, 1).out.endswith("-newer\n+old\n")
    assert [version["number"] for version in cli.json("versions", stage.id, "a.txt")] == [1, 3]
    assert cli.json("save", stage.id, 3, "a.txt", home / "copy")["partial"] is False
    assert (home / "copy").read_text() == "new\n"


def test_a_hand_edit_that_a_revert_kept_is_still_someone_elses(stage, shop, cli):
    stage.put("a.txt", b"one\n2\n3\n4\nfive\n")
    stage.prompt("First")
    stage.edit("a.txt", "one", "ONE")
    (shop / "a.txt").write_text("ONE\n2\n3\n4\nmine\n")
    cli.json("revert", stage.id, 1, "--yes")
    assert "changed since" in cli.skips("restore", stage.id, 1, "--yes")["a.txt"]
    assert (shop / "a.txt").read_text() == "one\n2\n3\n4\nmine\n"


def test_what_only_a_command_did_to_a_tracked_file_is_reverted(stage, shop, cli):
    edited(stage).prompt("Shout")
    stage.put("a.txt", b"NEW\n")
    stage.shell("sed -i s/new/NEW/ a.txt")
    stage.prompt("Thanks")
    assert (cli.skips("revert", stage.id, 2, "--yes"), (shop / "a.txt").read_text()) == ({}, "new\n")


def test_with_snapshots_a_link_or_a_folder_in_a_files_place_is_reverted(hooked, shop, cli):
    for name in ("a", "b", "../vault"):
        hooked.put(name, name.encode())
    before = tree_of(shop.parent)
    hooked.run("ln -sf ../vault a && rm b && mkdir b && echo x > b/in")
    hooked.run("echo later > c")
    assert cli.skips("revert", hooked.id, 1, "--yes") == {}
    os.remove(shop / "c")
    assert tree_of(shop.parent) == before
