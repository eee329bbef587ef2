"""In a copy of the session's project, a restore leaves the original alone unless it is asked."""

import os
import shutil

import pytest

from tests.support import commit, edited, git


@pytest.fixture
def session(stage, shop):
    for name in ("README.md", "src/b.py", "src/c.py"):
        stage.put(name, name.encode())
    commit(shop, stage.clock + 2)
    return edited(stage).id


def make_copy(kind, shop, copy):
    if kind == "a clone that has gone its own way":
        git(shop, "clone", "-q", ".", copy)
        shutil.rmtree(copy / "src")
        (copy / "src").mkdir()
    else:
        shutil.copytree(shop, copy, ignore=shutil.ignore_patterns(".git") if kind == "without git" else None)


@pytest.mark.parametrize("action", ["restore", "revert"])
@pytest.mark.parametrize("kind", ["whole", "without git", "a clone that has gone its own way"])
def test_it_names_both_folders_and_writes_neither(session, shop, home, cli, kind, action):
    make_copy(kind, shop, home / "copy")
    os.chdir(home / "copy/src")
    ran = cli.run(action, session, 1, "--yes")
    assert (ran.status, (shop / "a.txt").read_text()) == (1, "new\n")
    assert all(word in ran.err for word in (str(shop), str(home / "copy"), "--root"))


@pytest.mark.parametrize(("chosen", "spared"), [("copy", "shop"), ("shop", "copy")])
def test_root_chooses(session, shop, home, cli, chosen, spared):
    make_copy("whole", shop, home / "copy")
    os.chdir(home / "copy")
    cli.json("restore", session, 1, "--root", home / chosen, "--force", "--yes")
    assert [(home / name / "a.txt").read_text() for name in (chosen, spared)] == ["old\n", "new\n"]


@pytest.mark.parametrize("folder", ["", "other", "worktree"])
def test_from_any_other_folder_it_restores(session, shop, home, cli, folder):
    (home / "other").mkdir()
    (home / "other/README.md").write_text("Another project")
    commit(home / "other")
    git(shop, "worktree", "add", "-q", home / "worktree")
    os.chdir(home / folder)
    cli.json("restore", session, 1, "--yes")
    assert (shop / "a.txt").read_text() == "old\n"
