"""On a disk that ignores letter case and Unicode form, one file is never taken for two."""

import os
import shutil

import pytest

from tests.folding_disk import folding
from tests.hooked import HookedStage
from tests.support import commit, edited, git, needs_respelling
from tests.trees import tree_of

START = "mkdir Pages Bare; echo a > Pages/home.tsx; echo b > button.tsx; echo c > caf\u00e9.md"
CHANGES = [
    "mv button.tsx x; mv x Button.tsx",
    "mv button.tsx x; mv x Button.tsx; echo more >> Button.tsx",
    "mv Pages x; mv x pages",
    "rm -r Pages; mkdir pages; echo d > pages/other.tsx",
    "mv Pages x; mv x pages; mv pages/home.tsx x; mv x pages/HOME.tsx",
    "mv Bare x; mv x bare",
    "rm caf\u00e9.md; echo d > cafe\u0301.md",
]


@pytest.fixture(autouse=True)
def disk(shop):
    with folding(shop):
        yield


def sh(command):
    """These few commands by hand, so that Windows can play them too."""
    for part in command.split("; "):
        match part.split():
            case ["mkdir", *names]:
                for name in names:
                    os.mkdir(name)
            case ["echo", text, ">" | ">>" as redirect, name]:
                with open(name, "wb" if redirect == ">" else "ab") as file:
                    file.write(f"{text}\n".encode())
            case ["mv", old, new]:
                os.rename(old, new)
            case ["rm", "-r", name]:
                shutil.rmtree(name)
            case ["rm", name]:
                os.unlink(name)
            case _:
                raise ValueError(part)


def spelled(folder):
    return tree_of(folder), sorted(os.listdir(folder))


@needs_respelling
@pytest.mark.parametrize("change", CHANGES)
def test_a_point_brings_back_the_old_spelling_and_undo_the_new(shop, cli, change):
    sh(START)
    before = spelled(shop)
    cli.json("point", "save", "start", "--yes")
    sh(change)
    after = spelled(shop)
    assert (cli.skips("point", "restore", "start", "--yes"), spelled(shop)) == ({}, before)
    assert (cli.skips("undo", "--yes"), spelled(shop)) == ({}, after)


@pytest.mark.parametrize("command", ["restore", "revert"])
def test_a_prompt_that_renamed_by_case_goes_back(shop, cli, hooked, command):
    sh(START)
    before = spelled(shop)
    hooked.run("mv button.tsx x; mv x Button.tsx; echo more >> Button.tsx; mv Pages x; mv x pages")
    assert (cli.skips(command, hooked.id, 1, "--yes"), spelled(shop)) == ({}, before)


@needs_respelling
def test_a_renamed_folder_keeps_what_the_point_left_out(shop, cli):
    sh(f"{START}; mkdir Pages/node_modules; echo kept > Pages/node_modules/a.js")
    before = spelled(shop)
    cli.json("point", "save", "start", "--yes")
    sh("mv Pages x; mv x pages")
    cli.json("point", "restore", "start", "--yes")
    assert spelled(shop) == before


def test_a_path_that_the_agent_only_misspelled_renames_and_deletes_nothing(shop, cli, hooked):
    sh(START)
    before = spelled(shop)
    with hooked.turn("Edit, and change your mind"):
        hooked.edit("PAGES/Home.tsx", "a", "z")
        hooked.edit("PAGES/Home.tsx", "z", "a")
        hooked.edit("BUTTON.tsx", "b", "y")
    assert (cli.skips("restore", hooked.id, 1, "--yes"), spelled(shop)) == ({}, before)


def test_a_file_written_anew_under_another_spelling_goes_back_with_no_snapshot(shop, cli, places):
    session = edited(HookedStage(places.client, shop, 0, "no hooks"), ["button.tsx"])
    session.sh("rm button.tsx")
    session.write("Button.tsx", "rewritten\n")
    cli.json("restore", session.id, 1, "--yes", "--force")
    assert {path.name: path.read_text() for path in shop.iterdir()} == {"button.tsx": "old\n"}


@pytest.mark.slow
@needs_respelling
@pytest.mark.parametrize("change", CHANGES[:3] + CHANGES[4:5])
@pytest.mark.parametrize("one_path", [True, False])
def test_putting_back_from_git_renames_a_file_that_only_looks_added(shop, cli, change, one_path):
    sh(START)
    commit(shop)
    git(shop, "config", "core.ignorecase", "false")
    before = spelled(shop)
    sh(change)
    after = spelled(shop)
    (added,) = [one["path"] for one in cli.json("audit")["differs"] if one["status"] == "added"]
    assert (cli.skips("audit", "--put-back", added if one_path else shop, "--yes"), spelled(shop)) == ({}, before)
    assert (cli.skips("undo", "--yes"), spelled(shop)) == ({}, after)
