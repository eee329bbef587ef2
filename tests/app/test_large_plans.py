"""What is shown of a plan that has very many files, or that takes long to make."""

import threading

import pytest

from ckpt_tui.app.requests import OpenPreview
from ckpt_tui.store.restore.plan import Plan, Purpose
from tests.driving import use
from tests.support import commit, edited, posix_only

MANY = [f"file-{number}.txt" for number in range(60)]


@pytest.fixture
def flooded(stage, shop):
    """Many files that are held back for one reason, and one for another."""
    edited(stage, [*MANY, "z.txt", "a.txt"])
    for name in MANY:
        (shop / name).write_text("by hand\n")
    (shop / "z.txt").chmod(0o444)
    return stage


def test_equal_skips_are_summed_up_and_hide_no_other(flooded, cli):
    said = cli.run("restore", flooded.id, 1, "--yes").out
    assert said.count("file-") == 3 and "57 more files: changed since" in said and "z.txt: it is read-only" in said
    assert set(cli.skips("restore", flooded.id, 1, "--dry-run")) == {*MANY, "z.txt"}


def test_the_app_sums_them_up_too(flooded, places, shop):
    async def scene(user):
        await user.press("enter g enter 3")
        assert user.sees.count("more: changed since") == 1 and "z.txt: it is read-only" in user.sees
        await user.press("y")
        assert "and 40 more: changed since" in user.sees and "z.txt: it is read-only" in user.sees

    use(places, shop, scene)


def test_slow_planning_shows_a_sign_of_life(places, shop):
    released = threading.Event()

    def plan_slowly(wanted):
        released.wait(30)
        return Plan(Purpose.POINT, "Go back", str(shop))

    async def scene(user):
        user.app.screen.request(OpenPreview(plan_slowly))
        await user.wait_for("Working…")
        released.set()
        await user.settle()
        assert "Working…" not in user.sees

    use(places, shop, scene)


@posix_only
def test_the_app_restores_with_a_git_that_prints_junk(stage, places, shop, tools):
    commit(edited(stage).project)
    (tools / "git").unlink()
    (tools / "git").write_text("#!/bin/sh\necho junk\n")
    (tools / "git").chmod(0o755)

    async def scene(user):
        await user.press("enter g enter 3 y")
        assert "Restored the code" in user.sees and "Git does not work" in user.sees

    use(places, shop, scene)
