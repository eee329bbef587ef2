"""The project's timeline and what opens from it, by their keys."""

import os
import shutil
import time

import pytest

from tests.driving import use
from tests.support import commit, edited, git, new_stage, posix_only


@pytest.fixture
def tidied(places, shop):
    """One session writes a plan, and a later one removes its folder."""
    one, two = new_stage(places, shop, 1, 5), new_stage(places, shop, 2, 2)
    one.prompt("Write the plan")
    one.write("docs/plan.md", "one\n")
    one.edit("docs/plan.md", "one", "two")
    two.prompt("Tidy up")
    two.shell("rm -r docs")
    shutil.rmtree(shop / "docs")
    return two


def test_a_step_is_restored_from_the_rewind_screen(stage, places, shop):
    edited(stage, ["a.txt", "b.txt"])

    async def scene(user):
        await user.press("enter right down down")
        assert "❯  1.2 Edit b.txt" in user.sees
        await user.press("enter y")
        assert [(shop / name).read_text() for name in ("a.txt", "b.txt")] == ["new\n", "old\n"]

    use(places, shop, scene)


def test_a_deleted_file_comes_back_and_leaves_the_list(tidied, places, shop, monkeypatch):
    # As on Windows, keys are stamped by a clock that did not start when ours did.
    monkeypatch.setattr("textual._time.get_time", lambda: time.monotonic() - 1000)

    async def scene(user):
        await user.burst("ctrl+t D enter y")
        assert (shop / "docs/plan.md").read_text() == "two\n"
        await user.wait_for("No file is known to be gone")

    use(places, shop, scene)


def test_the_timeline_is_filtered_and_follows_a_running_session(tidied, places, shop):
    async def scene(user):
        await user.press("ctrl+t ctrl+f 'write enter")
        assert "Write the plan" in user.row and "Tidy up" not in user.sees
        await user.press("escape")
        tidied.prompt("One more thing")
        await user.wait_for("One more thing")
        assert "A docs/plan.md" in user.sees, "the cursor stays on its prompt"

    use(places, shop, scene)


def test_a_project_whose_folder_is_gone_shows_its_work_and_comes_back(stage, places, shop, home):
    stage.prompt("Start")
    stage.write("app.py", "PORT = 1\n")
    os.chdir(home)
    shutil.rmtree(shop)

    async def scene(user):
        await user.press("enter escape d")
        assert "PORT = 1" in user.sees
        await user.press("escape ctrl+t")
        assert "Its folder is gone" in user.sees
        await user.press("R enter y")
        assert (shop / "app.py").read_text() == "PORT = 1\n"

    use(places, home, scene)


def test_blame_leads_to_the_conversation_and_to_taking_the_change_back(stage, places, shop):
    edited(stage, ["a.txt", "b.txt"])

    async def scene(user):
        await user.press("enter B enter")
        assert "Make it new" in user.sees and "Edit" in user.row
        await user.press("escape x y")
        assert [(shop / name).read_text() for name in ("a.txt", "b.txt")] == ["old\n", "new\n"]

    use(places, shop, scene)


def test_a_marked_moment_is_compared_with_one_of_another_session(tidied, places, shop):
    async def scene(user):
        await user.press("ctrl+t down space up space")
        assert "A docs/plan.md" in user.row and "+ two" in user.sees

    use(places, shop, scene)


@posix_only
def test_bisect_offers_to_revert_the_step_and_commits_make_a_branch(stage, places, shop, home):
    stage.put("a.txt", b"old\n")
    commit(shop, stage.clock + 2)
    edited(stage, ["a.txt"])

    async def scene(user):
        await user.press("enter K ctrl+u 'replay enter y O ctrl+u '../then enter y escape")
        assert (git(shop, "show", "replay:a.txt"), (home / "then/a.txt").read_text()) == ("new", "old\n")
        user.app.shared.test_command = 'read word < a.txt; test "$word" = old'
        await user.press("T enter")
        assert "first fails after 1.1 Edit a.txt" in user.sees
        await user.press("x enter y")
        assert (shop / "a.txt").read_text() == "old\n"

    use(places, shop, scene)
