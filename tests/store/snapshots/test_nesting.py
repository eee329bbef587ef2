"""Folders nested past the limit are named and left alone, and the rest comes back."""

import os
import subprocess

import pytest

from ckpt_tui.store.snapshots import rules
from tests.support import commit, posix_only

pytestmark = posix_only
SHAPES = pytest.mark.parametrize(("name", "depth"), [("d", 1100), ("d" * 200, 30)], ids=["deep", "long"])


def sh(command):
    subprocess.run(command, shell=True, check=True, env=os.environ | {"PATH": os.defpath})


@pytest.fixture
def nest(shop):
    """Step by step, because the whole path may be longer than the system takes."""

    def make(name, depth, leaf=True):
        for _ in range(depth):
            os.mkdir(name)
            os.chdir(name)
        if leaf:
            with open("leaf", "w") as file:
                file.write("x")
        os.chdir(shop)

    (shop / "a.txt").write_text("old\n")
    yield make
    sh(f"rm -rf '{shop}'/d*")  # pytest's own cleaning would overflow the stack


def leaves():
    found = subprocess.run("find . -name leaf", shell=True, capture_output=True, env={"PATH": os.defpath})
    return len(found.stdout.splitlines())


def go_back(cli, shop):
    (shop / "a.txt").write_text("new\n")
    report = cli.json("point", "restore", "start", "--yes", "--force")
    assert (shop / "a.txt").read_text() == "old\n"
    return report


@SHAPES
def test_a_removed_folder_is_named(nest, shop, cli, name, depth):
    nest(name, depth)
    cli.json("point", "save", "start", "--yes")
    sh("rm -r d*")
    (skip,) = go_back(cli, shop)["skipped"]
    assert skip["reason"].endswith((rules.TOO_DEEP, rules.TOO_LONG))
    cli.json("undo", "--yes")


@SHAPES
@pytest.mark.parametrize("is_new", [False, True])
def test_a_folder_that_is_there_is_named_and_never_deleted(nest, shop, cli, name, depth, is_new):
    commit(shop)
    if not is_new:
        nest(name, depth)
    cli.json("point", "save", "start", "--yes")
    if is_new:
        nest(name, depth)
    assert any(f"{name}/{name}" in warning for warning in go_back(cli, shop)["warnings"])
    assert leaves() == 1
    cli.json("audit")


@SHAPES
def test_a_rewind_leaves_it_too(nest, hooked, shop, cli, name, depth):
    with hooked.turn("Dig"):
        nest(name, depth)
        hooked.edit("a.txt", "old", "new")
    for command in ("revert", "restore"):
        assert cli.json(command, hooked.id, 1, "--yes", "--force")["warnings"]
    assert (shop / "a.txt").read_text() == "old\n"
    assert leaves() == 1


@SHAPES
@pytest.mark.parametrize("leaf", [False, True])
def test_it_is_not_cleared_away_for_the_file_that_it_replaced(nest, shop, cli, name, depth, leaf):
    (shop / name).write_text("a file\n")
    cli.json("point", "save", "start", "--yes")
    (shop / name).unlink()
    nest(name, depth, leaf)
    assert [skip["reason"] for skip in go_back(cli, shop)["skipped"]] == ["a folder is in the way"]
    assert leaves() == leaf


def test_a_file_at_the_limit_comes_back(nest, shop, cli):
    nest("d", rules.MAX_DEPTH)
    cli.json("point", "save", "start", "--yes")
    sh("rm -r d")
    assert go_back(cli, shop)["skipped"] == []
    assert leaves() == 1


def test_a_snapshot_from_before_the_limit_comes_back_whole(nest, shop, cli, monkeypatch):
    nest("d", 1100 if os.pathconf(".", "PC_PATH_MAX") > 3000 else 200)
    with monkeypatch.context() as patch:
        patch.setattr(rules, "MAX_DEPTH", 10_000)
        cli.json("point", "save", "start", "--yes")
    sh("rm -r d")
    assert go_back(cli, shop)["skipped"] == []
    assert leaves() == 1
