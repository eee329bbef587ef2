"""Review, and acting on what is under the cursor, by keyboard."""

import json
from contextlib import nullcontext

import pytest

from tests.driving import use
from tests.store.plans.test_hunks import numbered
from tests.support import commit, configure, edited, git, mark_running, new_stage, posix_only

NARROW = (80, 24)
ALL = {2: "top", 15: "mine", 30: "bottom"}


@pytest.fixture
def worked(places, shop):
    """Two sessions and a person each change one part of a.txt."""
    one, two = new_stage(places, shop, 1, 5), new_stage(places, shop, 2, 2)
    one.put("a.txt", numbered().encode())
    commit(shop, one.clock + 2)
    one.prompt("The top")
    one.edit("a.txt", "line 2.", "top")
    one.clock += 3600
    one.put("a.txt", numbered({2: "top", 15: "mine"}).encode())
    two.prompt("The bottom")
    two.read("a.txt")
    two.edit("a.txt", "line 30.", "bottom")
    two.reply("All done.")
    return two


def test_hunks_are_labelled_and_a_kept_one_stays_away_after_a_restart(worked, places, shop):
    async def review(user):
        assert "1 file uncommitted, 3 hunks new" in user.sees
        await user.press("ctrl+d")
        assert all(label in user.sees for label in ('a.txt  1 "The top"', "a.txt  you", 'a.txt  1 "The bottom"'))
        await user.burst("space space")
        assert "1 new, 2 kept" in user.sees and "The top" not in user.sees and "+ bottom" in user.sees

    async def come_back(user):
        assert "1 hunk new" in user.sees
        await user.press("ctrl+d . g")
        assert user.sees.count("✔ kept") == 2
        await user.press("space")
        assert "2 new, 1 kept" in user.sees

    use(places, shop, review, (120, 40))
    use(places, shop, come_back, (120, 40))
    assert git(shop, "diff", "--cached", "--stat") == ""


def test_one_hunk_goes_back_in_two_keys_and_the_cursor_goes_on(worked, places, shop):
    async def scene(user):
        await user.press("ctrl+d x enter enter enter escape")
        assert (shop / "a.txt").read_text() == numbered(ALL)
        await user.press("x y")
        assert "✔ Reverted 1 of 3 hunks of a.txt. u takes that back." in user.sees and "❯a.txt  you" in user.sees
        assert (shop / "a.txt").read_text() == numbered({15: "mine", 30: "bottom"})
        await user.press("u y")
        assert "3 new" in user.sees

    use(places, shop, scene, NARROW)
    assert (shop / "a.txt").read_text() == numbered(ALL)


def test_a_line_that_is_typed_while_the_review_is_open_outlasts_a_revert(worked, places, shop):
    async def scene(user):
        await user.press("ctrl+d")
        (shop / "a.txt").write_text(numbered(ALL) + "typed\n")
        await user.press("x y")

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == numbered({15: "mine", 30: "bottom"}) + "typed\n"


def test_a_hunk_leads_to_its_conversation(worked, places, shop):
    async def scene(user):
        await user.burst("ctrl+d ] ] enter")
        assert "The bottom" in user.sees and "Edit a.txt" in user.row

    use(places, shop, scene)


def test_with_no_hooks_one_key_copies_the_comments_and_can_copy_them_again(worked, places, shop):
    async def scene(user):
        await user.press("ctrl+d c '[b]Why? enter ] ] c 'Rename enter")
        assert "✎ [b]Why?" in user.sees and "2 notes for the model" in user.sees
        for _ in range(2):
            user.app.copy_to_clipboard("")
            await user.press("Y")
            assert '"a.txt", line 2: "[b]Why?"' in user.app.clipboard and 'line 30: "Rename"' in user.app.clipboard
        assert "for the model" not in user.sees

    use(places, shop, scene, (120, 40))


@posix_only
def test_resuming_gives_the_client_a_hook_for_the_note(worked, places, shop, home, fake_claude):
    fake_claude("open(os.path.expanduser('~/ran'), 'w').write(json.dumps(sys.argv[1:]))")

    async def scene(user):
        user.app.suspend = nullcontext
        await user.press("ctrl+d ] ] c 'Rename enter r")

    use(places, shop, scene)
    *start, settings = json.loads((home / "ran").read_text())
    assert start == ["--resume", worked.id, "--settings"]
    assert "--only-notes" in (home / settings).read_text()


def test_a_folder_with_no_git_is_reviewed_since_a_moment(stage, places, shop):
    edited(stage)

    async def scene(user):
        await user.press("ctrl+d")
        assert "not in a git repository" in user.sees and "S Since" in user.sees
        await user.press(f"S '{stage.id}:1 enter")
        assert 'a.txt  1 "Make it new"' in user.sees

    use(places, shop, scene)


@pytest.mark.parametrize("way", ["down enter ] x y", "down enter d ] x y", "ctrl+t G ] x y", "down enter f G x y"])
def test_x_takes_back_the_same_hunk_in_every_scope(way, worked, places, shop):
    async def scene(user):
        await user.press(way.replace("G", "ctrl+f 'top enter"))

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == numbered({15: "mine", 30: "bottom"})


def test_x_takes_back_one_file_of_a_rewind_and_undo_goes_further_back(stage, places, shop):
    names = ["a.txt", "b.txt", "c.txt"]
    edited(stage, names)

    def words():
        return "".join((shop / name).read_text()[0] for name in names)

    async def scene(user):
        seen = []
        for keys in ("enter tab x y", "x y", "u y", "u y", "U y", "U y"):
            await user.press(keys)
            seen.append(words())
        assert seen == ["onn", "oon", "onn", "nnn", "onn", "oon"]
        await user.press("U")
        assert "nothing to redo" in user.sees

    use(places, shop, scene)


def test_the_best_of_two_forks_is_kept(stage, places, shop):
    stage.put("a.txt", numbered().encode())
    stage.prompt("Begin")
    stage.reply("How?")
    fork = stage.fork("other way")
    stage.prompt("One way")
    stage.write("a.txt", numbered({2: "good", 30: "bad"}))
    fork.clock = stage.clock + 100
    fork.prompt("Another way")
    fork.write("a.txt", numbered({2: "poor", 30: "fine"}))

    async def scene(user):
        await user.press("right space down space")
        assert "− good" in user.sees and "+ fine" in user.sees
        await user.press("] x y")
        assert (shop / "a.txt").read_text() == numbered({2: "good", 30: "fine"})
        await user.press("x")
        assert "has that side already" in user.sees
        await user.press("X y")

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == numbered({2: "poor", 30: "fine"})


def test_a_hunk_whose_lines_have_changed_again_is_refused(stage, places, shop):
    edited(stage)
    (shop / "a.txt").write_text("mine\n")

    async def scene(user):
        await user.press("enter d ] x y")

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == "mine\n"


def test_a_confirmation_of_many_files_and_reasons_fits_a_small_window(stage, places, shop):
    names = [f"packages/some-long-package-name/src/module_{number}.py" for number in range(40)]
    edited(stage, names).shell("git push && ./deploy")
    for name in names[:10]:
        (shop / name).write_text("mine\n")
    (shop / names[10]).chmod(0o444)

    async def scene(user):
        await user.press("enter")
        assert "29 back · 10 to check · 1 can't" in user.sees
        await user.press("enter 3")
        assert all(words in user.sees for words in ("Rewind to before", "read-only", "git push", "can be undone"))
        assert user.sees.count("other than") == 1

    use(places, shop, scene, NARROW)


def test_the_timeline_has_commits_branches_and_the_command_that_is_running(worked, places, shop):
    git(shop, "checkout", "-qb", "tax")
    git(shop, "commit", "-qam", "Raise the tax")
    mark_running(places, worked.id, shop)
    worked.call("Bash", {"command": "pytest -x"})

    async def scene(user):
        await user.press("ctrl+t")
        assert "main → tax" in user.sees and "is running  $ pytest -x" in user.sees
        assert "Raise the tax" in user.row and "1 file" in user.row and "+ mine" in user.sees

    use(places, shop, scene, (160, 45))


def test_counts_agree_in_the_picker_the_rewind_screen_and_the_timeline(stage, places, shop):
    edited(stage).edit("a.txt", "new", "newer")
    stage.shell("echo more > b.txt")
    stage.put("b.txt", b"more\n")
    stage.reply("That is all.")

    async def scene(user):
        assert "That is all." in user.sees
        for keys in ("", "enter", "ctrl+t"):
            await user.press(keys)
            rows = [" ".join(row.split()) for row in user.sees.splitlines() if "1 Make it new" in row]
            assert "2 files +2 −1" in rows[0], keys

    use(places, shop, scene, (160, 45))


def test_a_path_that_a_prompts_count_leaves_out_comes_last_and_says_why(stage, places, shop):
    edited(stage).shell("echo more > ../aside.txt")
    stage.put("../aside.txt", b"more\n")

    async def scene(user):
        await user.press("enter d")
        assert user.sees.index("M a.txt") < user.sees.index("aside.txt  outside the project")

    use(places, shop, scene, (300, 30))


def test_bisect_offers_the_tests_that_were_run_and_runs_none_unasked(stage, places, shop):
    for command in ("pytest -q 2>&1 | tail -5", "npm test", "rm -r tests && pytest"):
        edited(stage, [f"{len(command)}.txt"]).shell(command)

    async def scene(user):
        await user.press("enter T")
        assert "1  npm test" in user.sees and "2  pytest -q " in user.sees and "3  Another" in user.sees
        await user.press("2")
        assert "Find what broke it" in user.sees and "pytest -q" in user.sees

    use(places, shop, scene)


def test_escape_never_quits_and_a_setting_for_an_action_that_is_gone_names_its_successor(stage, places, shop):
    edited(stage)
    configure(places, '[keys]\nput_back = "z"')

    async def scene(user):
        await user.press("enter escape escape escape")
        assert user.app.is_running and "keys.put_back is gone; use keys.revert" in user.sees

    use(places, shop, scene)


def test_no_key_has_two_meanings():
    from ckpt_tui.app.keys import ACTIONS

    keys = [key for name, action in ACTIONS.items() for key in action.keys.split(",") if key and name != "open"]
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("way_in", ["ctrl+d", "ctrl+t", "ctrl+t D", "enter", "enter C", "ctrl+t R"])
@pytest.mark.slow
def test_no_key_breaks_a_workspace_with_nothing_in_it(way_in, stage, places, shop):
    stage.prompt("Only talk")
    commit(shop)

    async def scene(user):
        await user.press(way_in)
        screen = user.app.screen
        for _ in range(3):
            await user.burst("g G up down pagedown ] [ { v n a X . tab")
        assert user.app.is_running and user.app.screen is screen

    use(places, shop, scene)


def test_a_comment_stays_with_its_lines_when_hunks_merge_and_a_slip_keeps_the_review(worked, places, shop):
    async def scene(user):
        await user.press("ctrl+d c 'Why? enter } S 'bogus enter")
        assert "✎ Why?" in user.sees and "1 new" in user.sees and "is not a moment" in user.sees

    use(places, shop, scene)
