"""The picker, the reader, and the commands on a whole session."""

import json
import time
from contextlib import nullcontext

import pytest

from ckpt_tui.app.flows import sessions
from ckpt_tui.store.restore.journal import Journal
from tests.driving import use
from tests.support import commit, configure, edited, mark_running, new_stage, posix_only

HOSTILE = "[/a] [@click=app.quit]x[/] \x1b[2J 価格"


def titles(cli):
    return {row["title"] for row in cli.json("sessions")}


def test_groups_open_and_close_and_marks_are_words(stage, places, shop):
    edited(stage).fork("idea").prompt("Try")
    mark_running(places, stage.id, shop)
    edited(new_stage(places, shop, seed=1, hours_ago=27.5 * 24), ["b.txt"])

    async def scene(user):
        assert "+1 fork" in user.row and "● running" in user.row and "2 days left" in user.sees
        await user.press("right j")
        assert "└ idea" in user.row
        await user.press("left G ctrl+k")
        assert "idea" not in user.sees and "pinned" in user.row and "days left" not in user.sees

    use(places, shop, scene)


def test_an_empty_scope_says_what_to_press(places, shop, home):
    commit(shop)
    edited(new_stage(places, home / "elsewhere"))

    async def scene(user):
        assert "Press ctrl+a to look in all projects" in user.sees
        await user.press("ctrl+a")
        assert "Make it new" in user.row
        await user.press("escape ctrl+w ctrl+b")
        assert "all worktrees · branch main · 0 sessions" in user.sees

    use(places, shop, scene)


def test_opening_a_search_hit_lands_on_its_prompt(stage, places, shop):
    edited(stage, ["cart.py"]).prompt("Something later")

    async def scene(user):
        await user.press("'cart.py enter")
        assert 'before "Make it new"' in user.sees

    use(places, shop, scene)


def test_a_search_may_begin_with_a_letter_that_moves_and_finds_what_a_command_removed(stage, places, shop):
    stage.prompt("Tidy")
    stage.shell("rm guide.md")
    stage.prompt("Something later")

    async def scene(user):
        await user.burst("'guide.md")
        assert "› guide.md" in user.sees and "command: rm guide.md" in user.sees
        await user.burst("ctrl+u 'guide enter")
        assert 'before "Tidy"' in user.sees

    use(places, shop, scene)


@pytest.mark.parametrize(
    ("start", "seen"),
    [({"session": "only"}, 'before "One"'), ({"latest": True}, 'before "Three"'), ({"session": "twin"}, "› twin")],
)
def test_starting_with_a_name_or_the_latest(places, shop, start, seen):
    for hours, (prompt, name) in enumerate([("Three", "twin"), ("Two", "twin"), ("One", "only")], 1):
        (stage := new_stage(places, shop, seed=prompt, hours_ago=hours)).prompt(prompt)
        stage.name(name)

    async def scene(user):
        assert seen in user.sees

    use(places, shop, scene, **start)


def test_the_picker_and_the_timeline_follow_a_running_session_without_moving_the_cursor(stage, places, shop):
    edited(stage)

    async def scene(user):
        new_stage(places, shop, seed=1, hours_ago=1).prompt("A newer session")
        await user.wait_for("A newer session")
        await user.press("enter")
        stage.prompt("A later prompt")
        await user.wait_for("A later prompt")
        assert "1 Make it new" in user.row

    use(places, shop, scene)


def test_a_cleared_session_leads_to_the_one_before_it(recording, places, shop):
    recording("branches-2.1.358")

    async def scene(user):
        await user.press("g")
        assert "/resume" in user.row and "(previous session)" in user.row
        await user.press("enter")
        assert "try-batches ›" in user.sees

    use(places, shop, scene, latest=True)


@posix_only
def test_a_users_text_stays_text_on_every_screen(stage, places, shop):
    name = HOSTILE.replace("/", "")
    stage.put(name, f"{HOSTILE} old\n".encode())
    stage.prompt(HOSTILE)
    stage.edit(name, "old", "new")
    stage.reply(HOSTILE)

    async def scene(user):
        for keys in ["", "ctrl+l", "escape enter", "enter", "3", "y", "h", "escape u"]:
            await user.press(keys)
            assert "[@click=app.quit]" in user.sees and "\x1b" not in user.sees

    use(places, shop, scene)


def test_the_reader_folds_tools_nests_subagents_and_searches_them(stage, places, shop):
    stage.prompt("Delegate")
    agent = stage.begin_subagent("Look around")
    stage.shell("ls", "zebrafish.txt")
    stage.end_subagent(agent, "Found one.")
    stage.reply("It is **bold**.")

    async def scene(user):
        await user.press("ctrl+l")
        assert "It is bold." in user.sees and "zebrafish" not in user.sees
        await user.press("ctrl+f 'zebra enter")
        assert "│" in user.row and "zebrafish.txt" in user.row

    use(places, shop, scene)


def test_rename_branch_export_and_copy_from_the_palette(stage, places, shop, cli):
    edited(stage).reply("Run\n\n```\npytest\n```")

    async def scene(user):
        await user.press("enter '/export space 'talk.md enter '/copy enter 2")
        assert user.app.clipboard == "pytest\n"
        await user.press("ctrl+y")
        assert f"claude --resume {stage.id}" in user.app.clipboard
        await user.press("ctrl+r 'tax enter '/branch space 'side enter")
        assert stage.id in user.sees and Journal(places).latest().new_session_id in user.sees

    use(places, shop, scene)
    assert (titles(cli), (shop / "talk.md").read_text().startswith("# Make it new")) == ({"tax", "side"}, True)


def test_an_escape_that_is_typed_ahead_does_not_hide_how_a_write_ended(stage, places, shop, monkeypatch):
    edited(stage)
    save_new = sessions.save_new
    monkeypatch.setattr(sessions, "save_new", lambda *arguments: time.sleep(0.3) or save_new(*arguments))

    async def scene(user):
        await user.press("enter e 2")
        await user.burst("enter escape")
        assert "type to search" in user.sees and f"Saved {shop.as_posix()}/make-it-new.txt" in user.sees

    use(places, shop, scene)


@posix_only
def test_after_restoring_both_one_key_resumes_the_new_session(stage, places, shop, home, cli, fake_claude):
    fake_claude("open(os.path.expanduser('~/ran'), 'w').write(json.dumps([os.getcwd(), *sys.argv[1:]]))")
    edited(stage)

    async def scene(user):
        user.app.suspend = nullcontext  # a headless app has no terminal to hand over
        await user.press("enter enter 1 y y r")
        assert user.app.clipboard == "Make it new"

    use(places, shop, scene)
    fork = cli.json("history")[0]["session_id"]
    assert (json.loads((home / "ran").read_text()), (shop / "a.txt").read_text()) == (
        [str(shop), "--resume", fork],
        "old\n",
    )


@posix_only
def test_a_summary_is_announced_edited_and_only_then_written(stage, places, shop, cli, fake_claude):
    fake_claude("print(json.dumps({'result': 'It went well'}))")
    edited(stage)

    async def scene(user):
        await user.press("enter enter 4")
        assert "usage" in user.sees
        await user.press("y enter")
        assert "It went well" in user.sees and Journal(places).entries == []
        await user.press("end '!! ctrl+s")

    use(places, shop, scene)
    assert "It went well!!" in cli.run("export", cli.json("history")[0]["session_id"]).out


@posix_only
def test_a_summary_is_cancelled_with_escape(stage, places, shop, cli, fake_claude):
    fake_claude("time.sleep(600)")
    edited(stage)

    async def scene(user):
        await user.press("enter enter 4 y")
        await user.pilot.press("enter")
        await user.wait_for("Waiting for claude")
        await user.press("escape")
        assert "Cancelled; nothing was written" in user.sees

    use(places, shop, scene)
    assert len(titles(cli)) == 1


def test_purge_asks_first(stage, places, shop):
    edited(stage)

    async def scene(user):
        await user.press("enter '/purge enter enter")
        assert stage.transcript.exists()
        await user.press("'/purge enter y")
        assert "0 sessions" in user.sees

    use(places, shop, scene)
    assert not stage.transcript.exists()


def test_keys_can_be_remapped_and_choices_are_remembered(stage, places, shop):
    edited(stage)
    configure(places, '[keys]\nview = "z"')

    async def choose(user):
        await user.press("enter v")
        assert not user.app.screen.diff.side_by_side
        await user.press("z '/theme enter 2")

    async def come_back(user):
        await user.press("enter")
        assert (user.app.theme, user.app.screen.diff.side_by_side) == ("textual-light", True)

    use(places, shop, choose)
    use(places, shop, come_back)


def test_a_remapped_key_keeps_its_place_and_a_clash_is_named(stage, places, shop):
    edited(stage)
    configure(places, '[keys]\nundo = "z"\nview = "x"')

    async def scene(user):
        await user.press("enter")
        assert "z Undo" in user.sees and "keys.view has the key of revert." in user.sees
        await user.press("o")
        assert "Done." in user.sees

    use(places, shop, scene)


def test_a_palette_with_no_match_says_so(stage, places, shop):
    async def scene(user):
        await user.press("ctrl+p 'zzz")
        assert "No command has that name" in user.sees

    use(places, shop, scene)


def test_the_mouse_selects_ticks_and_opens(stage, places, shop):
    edited(stage, ["a.txt", "b.txt"])

    async def scene(user):
        await user.pilot.double_click("#sessions", offset=(9, 1))
        await user.settle()
        await user.pilot.click("#files", offset=(3, 2))
        await user.press("enter 3")
        await user.pilot.click("#yes")
        await user.settle()

    use(places, shop, scene)
    assert [(shop / name).read_text() for name in ("a.txt", "b.txt")] == ["old\n", "new\n"]


async def compare_with_fresh_lines(user, steps):
    panes = user.app.screen.query(".pane")

    def look():
        return [[list(strip) for strip in pane.render_lines(pane.outer_size.region)] for pane in panes]

    for step in steps:
        if isinstance(step, tuple):
            await user.pilot.resize_terminal(*step)
        elif step in user.app.available_themes:
            user.app.theme = step
        else:
            for key in step.split():
                await user.press(key)
                await user.pilot.pause(0.05)  # the next page is drawn meanwhile
        await user.settle()
        reused = look()
        for pane in panes:
            pane.notify_style_update()
        assert reused == look(), step


@pytest.mark.slow
def test_lines_that_are_reused_look_as_if_drawn_anew(stage, places, shop):
    for number in range(60):
        stage.prompt(f"Step {number}.")

    async def scene(user):
        assert "Step 59." in user.sees and "Step 20." not in user.sees
        await user.press("enter")
        steps = ["up", "pageup up up", "tab", "shift+tab g down", "textual-light", (100, 24), "G up"]
        await compare_with_fresh_lines(user, steps)
        assert "Step 59." in user.row

    use(places, shop, scene)


@pytest.mark.slow
def test_pages_that_are_drawn_ahead_look_as_if_drawn_anew(stage, places, shop):
    stage.put("long.py", b"")
    for number in range(60):
        stage.prompt(f"Step {number}.")
        stage.write("long.py", "".join(f"line_{n} = {number}\n" for n in range(20 + number)))

    async def scene(user):
        await user.press("enter")
        in_timeline = ["up", "pageup pageup up", "g pagedown pagedown", "textual-light", (100, 24), "G up"]
        in_diff = ["tab tab", "down pagedown", "pagedown right pagedown", "pageup v pageup", "g left pagedown " * 2]
        await compare_with_fresh_lines(user, in_timeline + in_diff)
        assert "line_12 = 59" in user.sees

    use(places, shop, scene)
