"""Steps inside a prompt, its end, and the names that stand for a session or a prompt."""

import pytest

from tests.hooked import HookedStage
from tests.support import commit, edited, new_stage, posix_only


@pytest.fixture
def busy(stage):
    """One prompt with four steps, among calls that only look."""
    stage.put("cart.py", b"TAX = 5\n")
    stage.prompt("Do it all")
    stage.read("cart.py")
    stage.edit("cart.py", "5", "7")
    stage.shell("grep -rn TAX . && pytest -q")
    stage.write("coupon.py", "CODES = []\n")
    helper = stage.begin_subagent("Tune it")
    stage.edit("cart.py", "7", "8")
    stage.end_subagent(helper, "Done.")
    use = stage.call("Bash", {"command": "echo 'FREE = 1' >> cart.py"})
    stage.put("cart.py", b"TAX = 8\nFREE = 1\n")
    stage.result(use, "")
    stage.reply("Done.")
    return stage


def test_steps_are_the_calls_that_may_write_in_order(busy, cli):
    steps = cli.json("checkpoints", busy.id, "--steps")[0]["steps"]
    assert [(step["checkpoint"], step["tool"], step["subagent"]) for step in steps] == [
        ("1.1", "Edit", None),
        ("1.2", "Write", None),
        ("1.3", "Edit", "Tune it"),
        ("1.4", "Bash", None),
    ]
    assert [(file["added"], file["removed"]) for file in steps[3]["files"]] == [(1, 0)]
    assert "steps" not in cli.json("checkpoints", busy.id)[0]


@pytest.mark.parametrize(
    ("checkpoint", "cart", "has_coupons"),
    [
        ("1.1", "TAX = 5\n", False),
        ("1.2", "TAX = 7\n", False),
        ("1.3", "TAX = 7\n", True),
        ("last.4", "TAX = 8\n", True),
    ],
)
def test_a_restore_goes_to_just_before_a_step(busy, shop, cli, checkpoint, cart, has_coupons):
    assert cli.skips("restore", busy.id, checkpoint, "--yes") == {}
    assert ((shop / "cart.py").read_text(), (shop / "coupon.py").exists()) == (cart, has_coupons)


def test_revert_diff_and_save_take_one_step(busy, shop, cli, home):
    assert "+TAX = 8" in cli.run("diff", busy.id, "1.3", "--did").out
    cli.json("save", busy.id, "1.3", "cart.py", home / "then.py", "--yes")
    assert (home / "then.py").read_text() == "TAX = 7\n"
    cli.json("revert", busy.id, "1.4", "--yes")
    assert ((shop / "cart.py").read_text(), (shop / "coupon.py").exists()) == ("TAX = 8\n", True)


@posix_only
def test_work_that_the_same_prompt_wiped_comes_back(places, shop, cli):
    live = HookedStage(places.client, shop, 0, "wipe")
    live.put("cart.py", b"TAX = 5\n")
    commit(shop)
    live.prompt("Build it")
    live.edit("cart.py", "5", "7")
    live.sh("printf 'CODES = []\\n' > coupon.py")
    live.sh("git reset -q --hard && git clean -qfd")
    live.reply("Done.")
    assert cli.skips("restore", live.id, "1.3", "--yes") == {}
    assert ((shop / "cart.py").read_text(), (shop / "coupon.py").read_text()) == ("TAX = 7\n", "CODES = []\n")


def test_a_prompts_end_spares_what_was_typed_afterwards(stage, shop, cli):
    edited(stage).clock += 60
    stage.put("a.txt", b"new\nmine\n")
    assert "a.txt" in cli.skips("restore", stage.id, "1.end", "--yes")
    cli.json("restore", stage.id, "1.end", "--yes", "--force")
    assert (shop / "a.txt").read_text() == "new\n"


def test_a_dot_is_the_running_session_or_else_the_latest(places, shop, cli, monkeypatch):
    older, newer = edited(new_stage(places, shop, 1, 5)), edited(new_stage(places, shop, 2, 2), ["b.txt"])
    older.prompt("Again")
    assert cli.json("restore", ".", "last", "--dry-run")["restored"] == [str(shop / "b.txt")], newer.id
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", older.id)
    assert cli.json("restore", ".", "last~1", "--dry-run")["restored"] == [str(shop / "a.txt")]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["1.9"], "Try 1.1 to 1.4, or 1.end"),
        (["1.x"], 'no step "x"'),
        (["last~3"], "this session has 1 prompt"),
        (["1.2", "--both"], "can't end inside a prompt"),
        (["1.end", "--conversation"], "ends there already"),
    ],
)
def test_an_unknown_checkpoint_says_what_is_there(busy, cli, arguments, said):
    ran = cli.run("restore", busy.id, *arguments, "--yes")
    assert (ran.status, said in ran.err) == (1, True), ran.err


def test_a_mistyped_session_suggests_the_nearest(stage, cli):
    edited(stage).name("checkout work")
    for typed in ("chekout work", stage.id[:5] + "x" + stage.id[6:8]):
        assert f'Did you mean {stage.id[:8]}, "checkout work"?' in cli.run("checkpoints", typed).err


def test_a_command_that_was_asked_for_with_an_edit_is_the_step_after_it(stage, shop, cli):
    stage.prompt("Write it and remove it")
    writing = stage.call("Write", {"file_path": str(shop / "a.txt"), "content": "a\n"})
    removing = stage.call("Bash", {"command": "rm a.txt"})
    stage.result(writing, "File created successfully.", {"type": "create", "content": "a\n", "originalFile": None})
    stage.result(removing, "")
    assert [step["tool"] for step in cli.json("checkpoints", stage.id, "--steps")[0]["steps"]] == ["Write", "Bash"]
    cli.json("restore", stage.id, "1.2", "--yes")
    assert (shop / "a.txt").read_text() == "a\n"
