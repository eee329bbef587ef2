"""Ticking hunks, the diff pane's keys and the file list's filter, by keyboard."""

import json
import sys
from contextlib import nullcontext

import pytest

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.content.editor import editor_command
from tests.driving import use
from tests.store.plans.test_hunks import numbered
from tests.support import edited, posix_only
from tests.trees import tree_of

ALL_NEW = {2: "new 2", 4: "new 4", 30: "new 30"}


@pytest.fixture
def changed(stage):
    """a.txt has two hunks, of which the first can be split, and b.txt has one."""
    stage.put("a.txt", numbered().encode())
    stage.put("b.txt", b"old\n")
    stage.prompt("Three changes")
    for number, words in ALL_NEW.items():
        stage.edit("a.txt", f"line {number}.", words)
    stage.edit("b.txt", "old", "new")
    return stage


def test_one_hunk_is_left_out_and_the_undo_is_exact(changed, places, shop):
    before = tree_of(shop)

    async def scene(user):
        await user.burst("enter ] ] space")
        assert "[~] M a.txt" in user.sees and "[ ] hunk 2 of 2" in user.sees and "1 of 2 hunks" in user.sees
        await user.press("enter 3")
        assert "a.txt (only 1 of 2 hunks)" in user.sees
        await user.press("y")
        assert "restored a.txt  only 1 of 2 hunks" in user.sees
        assert [(shop / name).read_text() for name in ("a.txt", "b.txt")] == [numbered({30: "new 30"}), "old\n"]
        await user.press("u y")

    use(places, shop, scene)
    assert tree_of(shop) == before


def test_a_split_hunk_of_a_revert_stays_ticked_with_more_context(changed, places, shop):
    async def scene(user):
        await user.burst("enter x a ] { { ] space } }")
        assert "[~] hunk 1 of 2" in user.sees and "1 of 3 hunks" in user.sees
        await user.press("escape enter y")

    use(places, shop, scene)
    assert [(shop / name).read_text() for name in ("a.txt", "b.txt")] == [numbered({2: "new 2", 30: "new 30"}), "new\n"]


def test_the_hunk_keys_go_on_to_the_next_file_and_back(changed, places, shop):
    async def scene(user):
        await user.burst("enter ] ] ] space [ space enter 3 y")

    use(places, shop, scene)
    assert [(shop / name).read_text() for name in ("a.txt", "b.txt")] == [numbered({30: "new 30"}), "new\n"]


def test_a_restore_keeps_to_the_chosen_hunks_of_a_file_that_is_held_back(changed, places, shop):
    (shop / "a.txt").write_text(numbered(ALL_NEW) + "mine\n")

    async def scene(user):
        await user.press("enter tab down ] space enter 3 y")

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == numbered({30: "new 30"}) + "mine\n"


def test_hunks_of_a_file_that_changes_before_the_write_are_refused(changed, places, shop):
    async def scene(user):
        await user.press("enter ] space enter 3")
        (shop / "a.txt").write_text(numbered(ALL_NEW) + "mine\n")
        await user.press("y")
        assert "skipped  a.txt" in user.sees

    use(places, shop, scene)
    assert (shop / "a.txt").read_text() == numbered(ALL_NEW) + "mine\n"


def test_a_partly_ticked_file_that_the_agent_changes_again_does_not_go_back_whole(changed, places, shop):
    async def scene(user):
        await user.press("enter ] space")
        changed.edit("a.txt", "line 15.", "new 15")
        for _ in range(2):
            user.app.screen.reload()
            await user.settle()
            assert "[ ] M a.txt" in user.sees and "since you chose its hunks: a.txt" in user.sees

    use(places, shop, scene)


def test_search_wrap_and_full_screen_and_escape_leaves_each_in_turn(stage, places, shop):
    stage.put("a.txt", numbered().encode())
    stage.prompt("A long line")
    stage.edit("a.txt", "line 2.", "Needle")
    stage.edit("a.txt", "line 30.", "語" * 70 + " needle/end")

    async def scene(user):
        await user.press("enter +")
        assert "Go back to" not in user.sees and "needle/end" not in user.sees
        await user.press("ctrl+f 'needle enter")
        assert "“needle” 1 of 2" in user.sees
        await user.press("n")
        assert "“needle” 2 of 2" in user.sees and "needle/end" in user.sees and "❯[x] hunk 2" in user.sees
        for keys in ("escape W", "v"):
            await user.press(keys)
            assert (user.sees.count("語"), "“needle”" in user.sees) == (70, False)
        await user.press("escape")
        assert "Go back to" in user.sees
        await user.press("/")
        assert "/rewind" in user.sees

    use(places, shop, scene, size=(80, 30))


def test_after_full_screen_the_keys_still_act_on_the_hunk(stage, places, shop):
    edited(stage)

    async def scene(user):
        await user.press("enter ] + +")
        assert "Go back to" in user.sees and "❯[x] hunk 1" in user.sees

    use(places, shop, scene)


def test_the_filter_keeps_the_ticks_of_what_it_hides(stage, places, shop):
    edited(stage, ["src/a.txt", "src/b.txt", "docs/c.txt"])

    async def scene(user):
        await user.burst("enter ctrl+f 'SRC enter a down space")
        assert "c.txt" not in user.sees and "1 hidden, 1 ticked" in user.sees
        await user.press("ctrl+f 'zebra enter space ] space")
        assert "No file matches" in user.sees
        await user.press("escape escape")
        assert "c.txt" in user.sees
        await user.press("enter 3 y")

    use(places, shop, scene)
    assert [(shop / name).read_text() for name in ("src/a.txt", "src/b.txt", "docs/c.txt")] == [
        "new\n",
        "old\n",
        "old\n",
    ]


def test_at_80_columns_no_two_rows_look_alike(stage, places, shop):
    packages, parts = ("admin", "storefront", "storefront-old"), ("button", "shopping_cart")
    names = [f"packages/{package}/src/components/{part}/index.tsx" for package in packages for part in parts]
    edited(stage, names + [f"test_{word}_handles_the_empty_basket_properly.py" for word in ("cart", "pay")])

    async def scene(user):
        await user.press("enter")
        rows = {line.split("[x] M ")[1].split()[0] for line in user.sees.splitlines() if "[x] M " in line}
        assert len(rows) == 8

    use(places, shop, scene, size=(80, 30))


@posix_only
def test_the_editor_opens_at_the_hunk_and_the_plan_is_made_again(stage, places, shop, home, tools, monkeypatch):
    name = "-a {line} $(x); b.txt"
    stage.put(name, numbered().encode())
    stage.prompt("Change it")
    stage.edit(name, "line 2.", "one\ntwo\nthree")
    stage.edit(name, "line 30.", "new 30")
    log = home / "arguments.json"
    script = (
        f"import json, sys\njson.dump(sys.argv[1:], open({str(log)!r}, 'w'))\nopen(sys.argv[-1], 'a').write('mine')"
    )
    (tools / "ed").write_text(f"#!{sys.executable}\n{script}\n")
    (tools / "ed").chmod(0o755)
    monkeypatch.setenv("VISUAL", "ed --wait")

    async def scene(user):
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # there is no terminal to hand over
        await user.press("enter ] ] E")
        assert "changed since" in user.sees and "❯[ ] hunk 2 of 3" in user.sees

    use(places, shop, scene)
    assert json.loads(log.read_text()) == ["--wait", "+32", str(shop / name)]


@pytest.mark.parametrize(("setting", "said"), [("", "No editor"), ("nowhere -w", "not found"), ("a 'b", "understood")])
def test_an_editor_that_cannot_be_run_is_explained(monkeypatch, setting, said):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", setting)
    with pytest.raises(Problem, match=said):
        editor_command("a.txt", 1)
