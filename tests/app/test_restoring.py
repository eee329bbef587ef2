"""Restores by keyboard, judged by the files on disk."""

import shutil
from dataclasses import replace

import pytest

from ckpt_tui.store.restore.apply import apply
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.undo import plan_undo
from tests import faults
from tests.driving import use
from tests.support import commit, edited, mark_running, needs_birth_times, posix_only
from tests.trees import differing, tree_of

FIVE = [f"{letter}.txt" for letter in "abcde"]


def contents(shop, names):
    return [(shop / name).read_text() for name in names]


@pytest.mark.parametrize(
    ("name", "skipped"), [("branches", 1), ("links", 3), pytest.param("shell", 3, marks=needs_birth_times)]
)
def test_from_the_picker_through_restore_debug_audit_and_undo(recording, places, shop, home, name, skipped):
    truth = recording(f"{name}-2.1.358")

    async def scene(user):
        await user.press("down enter g enter 3 y")
        assert f"Restored the code, but skipped {skipped} file" in user.sees and "HEAD at this checkpoint" in user.sees
        changed = differing(tree_of(home), truth["final"])
        assert changed and not changed & differing(tree_of(home), truth["prompts"][0]["before"])
        await user.press("'/debug enter")
        assert user.sees.count(f"skipped {home.drive}/") == skipped
        await user.press("escape u y")
        assert "Undid the restore" in user.sees

    use(places, shop, scene, size=(200, 40))
    assert tree_of(home) == truth["final"]


def test_holding_enter_writes_nothing(stage, places, shop):
    before = tree_of(edited(stage).project), tree_of(places.client)

    async def scene(user):
        await user.press("enter " * 8)
        await user.pilot.press(*["enter"] * 12)
        await user.settle()

    use(places, shop, scene)
    assert (tree_of(shop), tree_of(places.client)) == before


def test_two_of_five_files_from_three_prompts_ago(stage, places, shop):
    edited(stage, FIVE)
    for prompt in ("Explain", "Explain again"):
        stage.prompt(prompt)

    async def scene(user):
        await user.press("enter up up a space down down space enter 3 y")
        assert "✔ Restored the code" in user.sees

    use(places, shop, scene)
    assert contents(shop, FIVE) == ["old\n", "new\n", "old\n", "new\n", "new\n"]


def test_the_merge_key_takes_out_only_the_sessions_changes(stage, places, shop):
    stage.put("a.txt", b"old\n\n\nend\n")
    stage.prompt("Make it new")
    stage.edit("a.txt", "old", "new")
    stage.reply("Done.")
    stage.clock += 60
    stage.put("a.txt", b"new\n\n\nend\nmine\n")

    async def scene(user):
        await user.press("enter")
        assert "M takes out only" in user.sees
        await user.press("M")
        assert "keeping others' lines" in user.sees
        await user.press("enter 3 y")
        assert "✔ Restored the code" in user.sees

    use(places, shop, scene, size=(200, 40))
    assert contents(shop, ["a.txt"]) == ["old\n\n\nend\nmine\n"]


def test_a_burst_of_keys_does_what_the_same_keys_do_slowly(stage, places, shop):
    stage.put("a.txt", b"0\n")
    for number in range(4):
        stage.prompt(f"Count to {number + 1}")
        stage.edit("a.txt", f"{number}", f"{number + 1}")

    async def scene(user):
        await user.burst("enter up up enter 3 y")
        assert (shop / "a.txt").read_text() == "1\n"
        await user.burst("escape down enter 3 y")
        assert (shop / "a.txt").read_text() == "2\n"
        await user.burst("u y '/debug enter")
        assert (shop / "a.txt").read_text() == "1\n" and "The log is empty" in user.sees

    use(places, shop, scene)


def test_keys_typed_ahead_reach_each_dialog_of_a_flow(stage, places, shop):
    edited(stage)

    async def scene(user):
        await user.burst("enter g enter escape enter 3 escape e 2 ctrl+u 'talk.txt enter")
        assert "Make it new" in (shop / "talk.txt").read_text()
        assert "Will go back" in user.sees and (shop / "a.txt").read_text() == "new\n"

    use(places, shop, scene)


def test_a_screen_that_is_asked_for_twice_opens_once(stage, places, shop):
    edited(stage)

    async def scene(user):
        picker = user.app.screen
        picker.action_open()
        picker.action_open()
        await user.settle()
        await user.press("escape")
        assert user.app.screen is picker

    use(places, shop, scene)


def test_undos_and_redos_alternate_whatever_their_titles(stage, places, cli):
    cli.json("restore", edited(stage).id, 1, "--yes")
    for is_redo in (False, True, False, True):
        plan = plan_undo(places)
        assert plan.is_redo is is_redo
        apply(places, replace(plan, title="Other words"), plan.chosen())


def test_backing_out_of_a_question_writes_nothing_and_says_so(stage, places, shop):
    edited(stage)

    async def scene(user):
        await user.press("enter enter 3 enter")
        assert "Nothing was written" in user.sees
        await user.press("enter 3 ctrl+c")
        assert user.app.return_code == 0

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == "new\n"


def test_putting_everything_back_leaves_out_what_may_be_a_persons_work(stage, places, shop):
    for name in ("README.md", "notes.md"):
        stage.put(name, b"committed\n")
    commit(shop, when=stage.clock - 10)
    stage.prompt("Tidy")
    stage.put("made.txt", b"by the shell\n")
    stage.shell("rm README.md; echo by the shell > made.txt")
    (shop / "README.md").unlink()
    for name in ("draft.md", "notes.md"):
        (shop / name).write_text("mine\n")

    async def scene(user):
        await user.press("enter A P enter y")
        assert "but skipped 2 files" in user.sees

    use(places, shop, scene)
    left = {path.name: path.read_text() for path in shop.glob("*.*") if path.is_file()}
    assert left == {"README.md": "committed\n", "draft.md": "mine\n", "notes.md": "mine\n"}


def test_the_audit_puts_back_a_removed_file_that_only_the_checkpoint_has(stage, places, shop):
    commit(shop, when=stage.clock - 10)
    edited(stage).prompt("Tidy")
    stage.shell("rm a.txt")
    (shop / "a.txt").unlink()

    async def scene(user):
        await user.press("enter")
        assert "Not reached" not in user.sees
        await user.press("A")
        assert "a restore brings it back" in user.sees
        await user.press("x y")

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == "new\n"


def test_someone_elses_change_is_written_only_if_it_or_its_own_group_is_ticked(stage, places, shop):
    edited(stage, ["a.txt", "b.txt"])
    (shop / "b.txt").write_text("mine\n")
    mark_running(places, stage.id, shop)

    async def scene(user):
        await user.press("enter a a enter 3")
        assert "Claude Code is running in this folder" in user.sees
        await user.press("y")
        assert "but skipped 1 file" in user.sees and contents(shop, ["a.txt", "b.txt"]) == ["old\n", "mine\n"]
        await user.press("escape a enter 3 y")

    use(places, shop, scene)
    assert (shop / "b.txt").read_text() == "old\n"


def test_a_file_that_changes_while_the_question_is_open_is_skipped(stage, places, shop):
    edited(stage)

    async def scene(user):
        await user.press("enter enter 3")
        (shop / "a.txt").write_text("mine\n")
        await user.press("y")
        assert "it changed after the preview" in user.sees

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == "mine\n"


def test_a_turn_that_only_used_the_shell_says_why_there_is_no_code_to_restore(stage, places, shop):
    stage.prompt("Tidy")
    stage.shell("./tidy")

    async def scene(user):
        await user.press("enter enter 3")
        assert "unavailable" in user.sees and "1 shell command may have made some" in user.sees

    use(places, shop, scene)


def test_the_audit_puts_back_what_the_shell_removed_and_offers_snapshots(stage, places, shop):
    stage.put("README.md", b"# Shop\n")
    commit(shop, when=stage.clock - 10)
    stage.prompt("Tidy")
    stage.shell("rm README.md")
    (shop / "README.md").unlink()

    async def scene(user):
        await user.press("enter A")
        assert "shell: rm README.md (prompt 1)" in user.sees and "Press H to switch them on" in user.sees
        await user.press("x y")
        assert "nothing differs" in user.sees
        await user.press("H 1 y")
        assert "Snapshots are on" in user.sees

    use(places, shop, scene)
    assert (shop / "README.md").read_text() == "# Shop\n"
    assert "ckpt_tui.app.hook" in (places.client / "settings.json").read_text()


def test_a_removed_file_that_was_read_is_saved_elsewhere_as_partial(stage, places, shop):
    stage.put("notes.txt", b"never committed\n")
    stage.prompt("Tidy")
    stage.read("notes.txt")
    stage.shell("rm notes.txt")
    (shop / "notes.txt").unlink()

    async def scene(user):
        await user.press("enter s")
        assert "PARTIAL" in user.sees
        await user.press("enter")

    use(places, shop, scene)
    assert {path.name: path.read_text() for path in shop.iterdir()} == {"notes.partial.txt": "never committed\n"}


def test_a_wrong_restore_is_undone_from_the_picker_and_redone_from_the_history(stage, places, shop, cli):
    commit(shop, when=stage.clock - 10)
    cli.json("restore", edited(stage).id, 1, "--yes")

    async def scene(user):
        assert 'takes back: Rewind to before "Make it new"' in user.sees
        await user.press("ctrl+z y")
        assert (shop / "a.txt").read_text() == "new\n" and "Undid the restore" in user.sees
        await user.press("enter U")
        assert "Redo?" in user.sees
        await user.press("n h enter enter y")

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == "old\n"


def test_revert_versions_and_changes(stage, places, shop):
    stage.put("a.txt", b"one\n.\n.\n.\ntwo\n")
    for word in ("one", "two"):
        stage.prompt(f"Shout {word}")
        stage.edit("a.txt", word, word.upper())

    async def scene(user):
        await user.press("enter up x enter y")
        assert (shop / "a.txt").read_text() == "one\n.\n.\n.\nTWO\n"
        await user.press("f down enter enter y")
        assert (shop / "a.txt").read_text() == "ONE\n.\n.\n.\ntwo\n"
        await user.press("escape down '/changes enter enter 3 y")

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == "one\n.\n.\n.\ntwo\n"


def test_a_moved_project_is_asked_for(stage, places, shop, home, monkeypatch):
    edited(stage)
    monkeypatch.chdir(home)
    shutil.move(shop, home / "moved")

    async def scene(user):
        assert "The project has moved" in user.sees
        await user.press("enter enter 3 y")

    use(places, home / "moved", scene, session=stage.id)
    assert ((home / "moved/a.txt").read_text(), shop.exists()) == ("old\n", False)


@pytest.mark.slow
@posix_only
def test_after_a_crash_the_next_start_offers_to_roll_back(stage, places, shop, cli):
    edited(stage, FIVE)
    next(
        step
        for step in range(200)
        if faults.killed_at(step, lambda: cli.run("restore", stage.id, 1, "--yes")) and "old\n" in contents(shop, FIVE)
    )

    async def scene(user):
        assert "A restore was interrupted" in user.sees
        await user.press("y")

    use(places, shop, scene)
    assert (contents(shop, FIVE), Journal(places).unfinished_entries()) == (["new\n"] * 5, [])


def test_a_restore_point_is_saved_and_gone_back_to_with_no_session(places, shop):
    (shop / "a.txt").write_text("old\n")

    async def scene(user):
        await user.press("ctrl+p 'points enter s 'safe enter")
        (shop / "a.txt").unlink()
        await user.press("enter enter y delete y")
        assert "None yet" in user.sees

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == "old\n"
