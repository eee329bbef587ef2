"""What people come with, from the first screen and by the fewest keys."""

import shutil
import time
from pathlib import Path

import pytest

from ckpt_tui.app.cli.arguments import UsageError, parse
from ckpt_tui.store.queries.chronicle import Chronicle
from tests.driving import use
from tests.support import commit, git, new_stage, posix_only

pytestmark = pytest.mark.slow

CART = "TAX = 5\n\n\n\nFREE_FROM = 50\n"


@pytest.fixture
def morning(places, shop):
    stage = new_stage(places, shop, 1, 5)
    stage.put("cart.py", CART.encode())
    stage.put("pay.py", b"works\n")
    commit(shop, stage.clock + 2)
    stage.prompt("Raise the tax")
    stage.edit("cart.py", "TAX = 5", "TAX = 7")
    stage.edit("pay.py", "works", "broken")
    return stage


@pytest.fixture
def afternoon(morning, places, shop):
    stage = new_stage(places, shop, 2, 2)
    stage.prompt("Plan the release")
    stage.write("plan.md", "one\n")
    stage.reply("Done.")
    return stage


def test_work_that_git_reset_threw_away_comes_back(morning, places, shop):
    morning.shell("git reset --hard")
    git(shop, "reset", "--hard")
    morning.prompt("What did you do?")

    async def scene(user):
        await user.press("enter")
        assert "1.3 git reset --hard threw away work in 2 files" in user.sees
        await user.press("! enter enter y")
        assert (shop / "cart.py").read_text() == CART.replace("= 5\n", "= 7\n")
        assert "✔ Reverted cart.py, pay.py. u takes that back." in user.sees

    use(places, shop, scene)


def test_a_checkout_and_a_clean_are_taken_back_together(morning, places, shop):
    morning.write("new.py", "new\n")
    morning.prompt("Fix the lint")
    for command in ("checkout -- .", "clean -fd"):
        morning.shell(f"git {command}")
        git(shop, *command.split())
    morning.write("lint.md", "ok\n")

    async def scene(user):
        await user.press("enter")
        assert "Git in prompt 2 threw away work in 3 files" in user.sees
        await user.press("! enter")
        assert 'steps 1 and 2 of "Fix the lint"' in user.sees
        await user.press("enter y")
        assert [(shop / name).read_text() for name in ("pay.py", "new.py", "lint.md")] == ["broken\n", "new\n", "ok\n"]

    use(places, shop, scene)


@pytest.mark.parametrize(("later", "is_a_wipe"), [(["drop"], True), (["apply", "drop"], False)])
def test_a_stash_that_was_dropped_unapplied_is_a_wipe(morning, places, shop, later, is_a_wipe):
    for verb in ("push", *later):
        morning.shell(f"git stash {verb}")
        git(shop, "stash", verb)

    async def scene(user):
        await user.press("enter")
        assert ("git stash push threw away work in 2 files" in user.sees) == is_a_wipe

    use(places, shop, scene)


def test_a_revert_names_the_typed_file_that_git_discarded_unseen(places, shop, cli):
    """The clock is real, because a file's change time can't be set."""
    (shop / "notes.md").write_text("one\n")
    commit(shop, time.time() - 7200)
    stage = new_stage(places, shop, 1, 1)
    stage.prompt("Look around")
    (shop / "notes.md").write_text("one\ntyped\n")
    git(shop, "reset", "--hard")
    stage.clock = (shop / "notes.md").stat().st_mtime - 2.5
    stage.prompt("Start afresh", pause=0)
    stage.shell("git reset --hard")
    assert "notes.md: git probably discarded changes" in cli.run("revert", stage.id, "2", "--dry-run").out


def test_the_log_leaves_out_a_file_that_a_checkout_left_alone(morning, shop, cli):
    commit(shop, morning.clock + 2)
    morning.prompt("Start afresh")
    morning.shell("git checkout -- .")
    assert "git checkout" not in cli.run("log", str(shop / "cart.py")).out


def test_a_wipe_is_found_behind_a_newer_session(morning, afternoon, places, shop):
    morning.shell("git reset --hard")
    git(shop, "reset", "--hard")

    async def scene(user):
        await user.press("! 2 enter y")
        assert "TAX = 7" in (shop / "cart.py").read_text()

    use(places, shop, scene)


def test_a_change_of_branch_is_not_taken_for_a_wipe(morning, places, shop):
    morning.shell("git checkout -b other && git reset")

    async def scene(user):
        await user.press("enter")
        assert "threw away" not in user.sees
        await user.press("! 2")
        assert "is known to have thrown work away" in user.sees

    use(places, shop, scene)


def test_a_file_that_went_at_some_time_comes_back(afternoon, places, shop):
    (shop / "plan.md").unlink()

    async def scene(user):
        await user.burst("! 3 enter y")
        assert (shop / "plan.md").read_text() == "one\n"

    use(places, shop, scene)


def test_a_file_that_only_a_later_git_status_showed_is_listed_as_lost(morning, places, shop):
    morning.shell("python make.py")
    morning.put("seed.csv", b"a,b\n")
    later = new_stage(places, shop, 2, 2)
    later.prompt("Remove clutter")
    later.shell("rm -f seed.csv")
    (shop / "seed.csv").unlink()

    async def scene(user):
        await user.press("! 3")
        assert "Can't go back" in user.sees and "seed.csv" in user.row and "no copy of it is known" in user.sees

    use(places, shop, scene, size=(200, 36))


def test_a_file_from_one_sessions_shell_is_seen_to_go_with_its_folder_in_another(morning, places, shop, cli):
    morning.shell("mkdir scripts && echo migrate > scripts/run.sh && python check.py")
    later = new_stage(places, shop, 2, 2)
    later.prompt("Remove clutter")
    later.shell("rm -rf scripts")
    assert [(entry["session_id"], entry["prompt_number"]) for entry in cli.json("log", "--deleted")] == [(later.id, 1)]


@posix_only
def test_a_break_by_an_earlier_session_is_found_and_taken_back(afternoon, places, shop):
    async def scene(user):
        await user.press("! 4 enter 1")
        assert "so it broke earlier" in user.sees
        await user.press("T enter G enter")
        assert "1.2 Edit pay.py" in user.sees and "Press x to take back only that step" in user.sees
        await user.press("?")
        assert "Go back" in user.sees and "x         Take back this hunk" in user.sees
        await user.press("escape t")
        assert 'before step 2 of "Raise the tax"' in user.sees
        await user.press("escape x enter y")
        assert (shop / "pay.py").read_text() == "works\n"
        assert "TAX = 7" in (shop / "cart.py").read_text()

    use(places, shop, scene, test_command='read word < pay.py; test "$word" = works')


@posix_only
def test_the_command_line_searches_earlier_sessions_from_a_moment(morning, afternoon, cli):
    search = ("bisect", ".", "--yes", "--run", 'read word < pay.py; test "$word" = works')
    assert "--good" in cli.run(*search).out
    noisy = cli.run(*search[:-1], f"echo checked; {search[-1]}", "--good", f"{morning.id}:1").err
    assert noisy.count("│ checked") == 1 < noisy.count("failed")
    found = cli.json(*search, "--good", f"{morning.id}:1", "--bad", "now")["first_bad"]
    assert (found["session_id"], found["checkpoint"]) == (morning.id, "1.2")


def test_one_file_loses_the_changes_of_the_session_that_made_them_and_keeps_typed_lines(afternoon, places, shop):
    (shop / "cart.py").write_text(CART.replace("= 5\n", "= 7\n") + "MINE = 1\n")

    async def scene(user):
        await user.burst("! 5 'cart enter enter y")
        assert (shop / "cart.py").read_text() == CART + "MINE = 1\n"
        assert (shop / "pay.py").read_text() == "broken\n"

    use(places, shop, scene)


def test_a_line_typed_right_beside_its_change_is_kept_after_a_tick(afternoon, places, shop):
    (shop / "pay.py").write_text("broken\nmine\n")

    async def scene(user):
        await user.burst("! 5 'pay enter enter")
        assert "no file is ticked" in user.sees and "to the next line" in user.sees
        await user.press("space enter y")
        assert (shop / "pay.py").read_text() == "works\nmine\n"

    use(places, shop, scene)


def test_a_merge_that_is_held_back_can_be_seen_before_it_is_forced(morning, shop, cli):
    (shop / "pay.py").write_text("broken\nmine\n")
    diff = ("diff", morning.id, "1", "--merge")
    plain, forced = cli.run(*diff), cli.run(*diff, "--force")
    assert "pay.py" not in plain.out and "To see 1 skipped file in this patch, add --force." in plain.err
    assert "-broken\n+works\n mine\n" in forced.out and plain.out in forced.out and not forced.err
    assert [skip["path"] for skip in cli.json(*diff)["skipped"]] == [str(shop / "pay.py")]
    assert cli.json(*diff, "--force")["skipped"] == []
    assert (shop / "pay.py").read_text() == "broken\nmine\n"


def test_a_file_that_is_already_as_it_was_has_nothing_to_take_out(afternoon, places, shop):
    (shop / "cart.py").write_text(CART)

    async def scene(user):
        await user.burst("! 5 'cart enter")
        assert 'cart.py holds no change by "Raise the tax"' in user.sees

    use(places, shop, scene)


def test_a_line_leads_to_the_prompt_that_wrote_it(afternoon, places, shop):
    async def scene(user):
        await user.burst("! 6 'cart enter enter")
        assert "Raise the tax" in user.sees and "Edit cart.py" in user.row

    use(places, shop, scene)


def test_blame_says_in_plain_words_who_wrote_a_line_that_no_session_did(afternoon, places, shop, cli):
    (shop / "cart.py").write_text(CART.replace("= 5\n", "= 7\n") + "MINE = 1\n")
    *_, old, typed = cli.run("blame", str(shop / "cart.py")).out.splitlines()
    assert "before any session" in old and "you, or a program" in typed
    assert [row["author"] for row in cli.json("blame", str(shop / "cart.py"))][-2:] == ["earlier", "outside"]

    async def scene(user):
        await user.burst("! 6 'cart enter")
        assert "before any session" in user.sees and "you, or a program" in user.sees

    use(places, shop, scene, size=(80, 24))


def test_asking_for_help_waits_for_a_session_that_is_not_indexed_yet(places, shop, cli):
    cli.json("sessions")
    stage = new_stage(places, shop, 1, 5)
    stage.prompt("Plan the release")
    for _ in range(2000):
        stage.reply("More to index.")

    async def scene(user):
        assert "What happened?" in user.sees and "no session is selected" not in user.sees

    use(places, shop, scene, at_once="!")


def test_the_log_names_a_wipe_in_a_word_that_revert_takes(morning, shop, cli):
    morning.shell("git reset --hard")
    git(shop, "reset", "--hard")
    row = cli.run("log", str(shop), "--search", "reset").out.splitlines()[-1]
    assert "$ git reset --hard" in row
    step = row.rpartition("[")[2].rstrip("]")
    assert 'step 3 of "Raise the tax": git reset --hard' in cli.run("revert", step, "--dry-run").out
    cli.run("revert", step, "--yes")
    assert "TAX = 7" in (shop / "cart.py").read_text()


@pytest.mark.parametrize("moment", ["14:05", "2026-12-24T09:00", "point:1"])
def test_a_time_or_a_point_is_never_read_as_a_session_and_its_prompt(moment):
    with pytest.raises(UsageError, match="CHECKPOINT"):
        parse(["restore", moment, "--yes"])


def test_a_sessions_name_may_look_like_a_moment():
    _, options = parse(["restore", "release:2", "3"])
    assert (options.session, options.checkpoint) == ("release:2", "3")


def test_a_skip_says_which_flag_keeps_typed_lines_and_which_does_not(morning, shop, cli):
    (shop / "cart.py").write_text(CART.replace("= 5\n", "= 7\n") + "MINE = 1\n")
    said = cli.run("restore", morning.id, "1", "--dry-run").out
    assert "(--merge keeps their changes; --force overwrites them)" in said


def test_a_folder_comes_back_with_what_an_earlier_sessions_shell_put_in_it(morning, places, shop, cli):
    morning.shell("mkdir scripts && echo migrate > scripts/run.sh")
    morning.put("scripts/run.sh", b"migrate\n")
    later = new_stage(places, shop, 2, 2)
    later.prompt("Remove clutter")
    later.shell("rm -rf scripts")
    shutil.rmtree(shop / "scripts")
    assert f"Did you mean {Path('scripts/run.sh')}?" in cli.run("recover", str(shop / "run.sh")).err
    cli.run("restore", later.id, "1", "--yes")
    assert (shop / "scripts/run.sh").read_text() == "migrate\n"


def test_recovering_goes_by_one_name_and_is_offered_only_for_a_file(afternoon, places, shop):
    (shop / "plan.md").unlink()

    async def scene(user):
        await user.press("! 3")
        assert "enter Recover" in user.sees
        await user.press("enter")
        assert "y  Recover" in user.sees
        await user.press("y")
        assert "No file is known to be gone" in user.sees and "enter Recover" not in user.sees

    use(places, shop, scene)


def test_recovering_all_keeps_to_the_filter(afternoon, places, shop):
    afternoon.write("notes/a.md", "a\n")
    afternoon.write("notes/b.md", "b\n")
    shutil.rmtree(shop / "notes")
    (shop / "plan.md").unlink()

    async def scene(user):
        await user.press("! 3 ctrl+f 'notes enter R enter y")
        assert sorted(path.name for path in shop.rglob("*.md")) == ["a.md", "b.md"]

    use(places, shop, scene)


def test_a_file_that_is_gone_is_the_last_to_be_offered_for_blame(afternoon, places, shop):
    (shop / "plan.md").unlink()
    (shop / "README.md").write_text("Shop\n")
    git(shop, "add", "README.md")
    assert Chronicle(places, str(shop)).file_names()[-2:] == ["README.md", "plan.md"]
