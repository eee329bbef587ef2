"""Rows that can be told apart at 80 columns, and the ways between the picker, the reader and the timeline."""

import re
import threading
import time

import pytest

from ckpt_tui.app.requests import OpenReader
from ckpt_tui.store.evidence import opening
from tests.driving import use
from tests.support import edited, new_stage

NARROW = (80, 24)
PREAMBLE = "You are working on the shop's backend. Read CONTRIBUTING.md first, and then take on ticket "


@pytest.mark.parametrize(
    ("keys", "row"),
    [
        ("enter enter 2 y escape escape", "└ (before prompt 2) after 1: no prompt of its own yet"),
        ("'Second ctrl+p 'branch enter enter escape", "└ (branch) after 2: no prompt of its own yet"),
    ],
)
def test_the_cursor_is_on_a_new_session(keys, row, stage, places, shop):
    edited(stage).prompt("Second")
    stage.reply("Done.")

    async def scene(user):
        await user.press(keys)
        assert row in user.row

    use(places, shop, scene, NARROW)


def test_rows_that_begin_alike_keep_their_ends(places, shop):
    for number in (1, 2):
        new_stage(places, shop, seed=number).prompt(f"{PREAMBLE}SHOP-{number}0")
    long = new_stage(places, shop, seed=3, hours_ago=1)
    long.name("long")
    for number in (3, 4):
        long.prompt(f"{PREAMBLE}SHOP-{number}0")

    async def scene(user):
        assert re.findall(r"SHOP-\d0", user.sees) in (
            ["SHOP-10", "SHOP-20", "SHOP-30", "SHOP-40"],
            ["SHOP-20", "SHOP-10", "SHOP-30", "SHOP-40"],
        )
        assert " 1 msg " in user.sees and "1 msgs" not in user.sees

    use(places, shop, scene, NARROW)


def test_a_summary_in_another_file_titles_the_open_session(stage, places, shop):
    other = new_stage(places, shop, seed=1, hours_ago=20)
    other.prompt("Fix the login")
    other.append({"type": "summary", "summary": "Tax rates", "leafUuid": edited(stage).leaf})

    async def scene(user):
        await user.press("enter")
        assert "Tax rates › before" in user.sees

    use(places, shop, scene)


def test_the_reader_shows_times_and_diffs(stage, places, shop):
    edited(stage).write("long.txt", "".join(f"line {number}\n" for number in range(1, 10)))
    clock = time.strftime("%H:%M:%S", time.localtime(stage.clock - 1))

    async def scene(user):
        await user.press("ctrl+l")
        assert "1 − old" in user.sees and "1 + new" in user.sees
        assert re.search(rf"Write long.txt +\+9  {clock}", user.sees)
        assert "… 1 more line " in user.sees and "line 9" not in user.sees
        await user.press("enter G")
        assert "9 + line 9" in user.sees

    use(places, shop, scene, NARROW)


@pytest.mark.parametrize("way_in", ["ctrl+l", "enter o"])
def test_one_key_goes_from_a_call_to_its_step(way_in, stage, places, shop):
    edited(stage, ["a.txt", "b.txt", "c.txt"]).prompt("Second")

    async def scene(user):
        await user.press(f"{way_in} ctrl+f 'b.txt enter t")
        assert "❯  1.2 Edit b.txt" in user.sees
        screens = [type(screen).__name__ for screen in user.app.screen_stack]
        assert screens.count("WorkspaceScreen") == 1
        await user.press("o t")
        assert "❯  1.2 Edit b.txt" in user.sees

    use(places, shop, scene)


def test_the_reader_opens_at_a_subagents_call(stage, places, shop):
    stage.put("b.txt", b"old\n")
    edited(stage)
    prompt = stage.prompt("Have it reviewed")
    resume_at = stage.begin_subagent("Review")
    stage.edit("b.txt", "old", "reviewed")
    moment = stage.clock
    stage.write("c.txt", "more\n")
    stage.end_subagent(resume_at, "Done")

    async def scene(user):
        user.app.screen.request(OpenReader(str(stage.transcript), "Title", prompt, moment))
        await user.settle()
        assert "Edit b.txt" in user.row and "+ reviewed" in user.sees
        await user.press("t")
        assert "❯  2.1 ↳Edit b.txt" in user.sees

    use(places, shop, scene)


def test_a_slow_reading_shows_how_far_it_is(stage, places, shop, monkeypatch):
    edited(stage)
    seen, load = threading.Event(), opening.load_session

    def slowly(*arguments, progress, **more):
        progress(0.5)
        seen.wait(10)
        return load(*arguments, **more)

    async def scene(user):
        monkeypatch.setattr(opening, "load_session", slowly)
        stage.prompt("More")
        await user.pilot.press("enter")
        await user.wait_for("35%")
        seen.set()
        await user.settle()
        assert "35%" not in user.sees

    use(places, shop, scene)
