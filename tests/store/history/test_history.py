"""What the history makes of real work, through the command line."""

import gc
import os
import weakref
from contextlib import closing

import pytest

from ckpt_tui.store.base.cancelling import Cancelled
from ckpt_tui.store.history.project import History
from ckpt_tui.store.restore.apply import apply
from tests.folding_disk import folding
from tests.store.live_day import LiveSession, files_of, install_scripts
from tests.support import PARTIAL, commit, edited, git, plan_of, posix_only

pytestmark = posix_only
CART = b"TAX = 5\nFREE_FROM = 50\n"
TRY_AND_PUT_BACK = "cp src/cart.py keep.tmp && echo try >> src/cart.py && pytest; mv keep.tmp src/cart.py"
REINDENT = "sed -i 's/    /  /' src/pay.py"


@pytest.fixture
def live(places, shop, tools):
    install_scripts(tools)
    session = LiveSession(places, shop)
    files = {"src/cart.py": CART, "src/pay.py": b"def pay():\n    return 1\n", "README.md": b"# Shop\n"}
    for name, data in files.items():
        session.put(name, data)
    commit(shop)
    return session


def switch_hooks_on(cli, session):
    cli.json("hooks", "install", "--yes")
    session.hooks = True


def another(session):
    return LiveSession(session.places, session.project, "another", hooks=session.hooks)


def edit_turn(session, name, old, new):
    with session.turn():
        session.edit(name, old, new)


def by_name(report):
    return {os.path.basename(file["path"]): file for file in report["files"]}


def test_a_restore_does_not_make_another_sessions_file_ours(live, shop, cli):
    switch_hooks_on(cli, live)
    edit_turn(live, "src/cart.py", "TAX = 5", "TAX = 7")
    other = another(live)
    with other.turn():
        other.write("src/refund.py", "DAYS = 14\n")
    edit_turn(other, "src/refund.py", "14", "30")
    cli.json("restore", other.id, 2, "--yes")
    assert list(cli.skips("restore", live.id, 1, "--yes")) == ["refund.py"]
    assert files_of(shop) == live.befores[0] | {"src/refund.py": b"DAYS = 14\n"}


def test_a_line_typed_between_two_edits_stays(live, shop, cli):
    edit_turn(live, "src/cart.py", "TAX = 5", "TAX = 7")
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    edit_turn(live, "src/cart.py", "TAX = 7", "TAX = 9")
    assert "also changed by" in cli.skips("restore", live.id, 1, "--yes")["cart.py"]
    assert files_of(shop) == live.afters[-1]


@pytest.mark.parametrize("edited_later", [False, True])
def test_a_formatters_work_is_listed_and_is_never_taken_for_the_checkpoint(live, shop, cli, edited_later):
    with live.turn():
        live.sh("chore", REINDENT)
    if edited_later:
        edit_turn(live, "src/pay.py", "1", "2")
    assert list(by_name(cli.json("restore", live.id, 1, "--yes", "--uncertain"))) == ["pay.py"]
    assert files_of(shop) == live.befores[0]


@pytest.mark.parametrize(
    "commands",
    [
        [
            "sed -i 's/TAX = 5/TAX = 7/' src/cart.py",
            "echo 'DEBUG = 1' >> src/cart.py",
            "cat > PLAN.md <<'END'\n# Plan\nEND",
            "mv src/pay.py src/payment.py",
            "cp src/cart.py src/cart_old.py && rm README.md",
        ],
        ["mkdir lib && mv src/*.py lib/"],
    ],
)
def test_plain_commands_go_back(live, shop, cli, commands):
    with live.turn():
        assert all(map(live.sh, commands))
    assert cli.skips("restore", live.id, 1, "--yes") == {}
    assert files_of(shop) == live.befores[0]


def test_a_removed_file_comes_back_from_the_heredoc_that_wrote_it(live, shop, cli):
    live.run("cat > PLAN.md <<'END'\n# Plan\n1. $ave `more`\nEND")
    live.run("rm PLAN.md")
    assert by_name(cli.json("restore", live.id, 2, "--yes"))["PLAN.md"]["certainty"] == "likely"
    assert (shop / "PLAN.md").read_text() == "# Plan\n1. $ave `more`\n"


def test_what_a_commit_hook_rewrites_is_the_sessions_work(live, shop, cli):
    hook = shop / ".git/hooks/pre-commit"
    hook.write_text("#!/bin/sh\nsed -i s/FREE_FROM/FREE_AT/ src/cart.py; git add -u\n")
    hook.chmod(0o755)
    with live.turn():
        live.edit("src/cart.py", "TAX = 5", "TAX = 7")
        live.sh("git commit -qam Tax")
    assert b"FREE_AT" in (shop / "src/cart.py").read_bytes()
    cli.json("restore", live.id, 1, "--yes")
    assert files_of(shop) == live.befores[0]


def test_a_revert_follows_a_rename(live, shop, cli):
    edit_turn(live, "src/cart.py", "TAX = 5", "TAX = 7")
    live.run("git mv src/cart.py src/basket.py")
    cli.json("revert", live.id, 1, "--yes")
    assert files_of(shop) == live.afters[-1] | {"src/basket.py": CART}


def test_a_later_snapshot_serves_an_earlier_prompt(live, shop, cli):
    live.by_hand("echo 'never committed' > notes.txt; touch -t 202001010000 notes.txt")
    edit_turn(live, "src/cart.py", "TAX = 5", "TAX = 7")
    switch_hooks_on(cli, live)
    live.run("rm notes.txt")
    assert by_name(cli.json("restore", live.id, 1, "--yes"))["notes.txt"]["certainty"] == "likely"
    assert files_of(shop) == live.befores[0]


def test_the_timeline_and_changes_show_the_sessions_work_and_nobody_elses(live, cli):
    switch_hooks_on(cli, live)
    with live.turn():
        live.sh("chore", REINDENT)
    other = another(live)
    with other.turn():
        other.write("src/refund.py", "DAYS = 14\n")
    assert list(by_name(cli.json("checkpoints", live.id)[0])) == ["pay.py"]
    assert [os.path.basename(file["path"]) for file in cli.json("changes", live.id)] == ["pay.py"]


@pytest.mark.parametrize("command", ["git reset -q --hard", "git checkout -- src/cart.py", "git restore ."])
def test_typing_that_git_discarded_is_listed_as_lost(live, cli, command):
    live.run("pytest")
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    live.run(command)
    assert list(cli.skips("restore", live.id, 2, "--dry-run")) == ["cart.py"]


def test_a_file_that_a_command_made_and_a_program_removed_comes_back(live, shop, cli):
    live.run("echo plan > PLAN.md")
    with live.turn():
        live.sh("chore", "rm PLAN.md")
    cli.json("restore", live.id, 2, "--yes", "--uncertain")
    assert files_of(shop) == live.befores[1]


@pytest.mark.parametrize("command", ["sed -i s/mine/ours/ notes.txt", "mv notes.txt README.md; echo x >> README.md"])
def test_a_file_made_by_hand_and_changed_by_a_command_is_listed_and_keeps_its_lines(live, shop, cli, command):
    live.run("pytest")
    live.by_hand("printf 'mine\\ntyped\\n' > notes.txt")
    live.run(command)
    assert "notes.txt" in by_name(cli.json("restore", live.id, 2, "--yes"))
    assert b"typed" in b"".join(files_of(shop).values())


def test_bytes_of_which_only_a_digest_is_left_are_not_offered(live, cli):
    live.run("sed -i s/Shop/Store/ README.md")
    live.run("sed -i s/Store/Mall/ README.md")
    cli.json("restore", live.id, 2, "--yes")
    live.run("rm README.md")
    assert by_name(cli.json("restore", live.id, 3, "--dry-run"))["README.md"]["action"] == "skip"


def test_each_file_has_its_certainty_and_author(live, cli):
    live.by_hand("echo KEY=1 > .env")
    with live.turn():
        live.edit("src/cart.py", "TAX = 5", "TAX = 7")
        live.write("mine.txt", "ours\n")
    with live.turn():
        agent = live.begin_subagent("Help")
        live.edit("src/pay.py", "1", "2")
        live.end_subagent(agent, "Done.")
        live.sh("rm README.md .env")
    live.by_hand("echo typed >> mine.txt")
    files = by_name(cli.json("restore", live.id, 1, "--dry-run"))
    fields = ("certainty", "author", "session_id", "prompt_number")
    assert {name: tuple(map(file.get, fields)) for name, file in files.items()} == {
        "cart.py": ("exact", "agent", live.id, 1),
        "pay.py": ("likely", "subagent", live.id, 2),
        "README.md": ("likely", "command", live.id, 2),
        ".env": ("uncertain", "command", live.id, 2),
        "mine.txt": ("exact", "outside", None, None),
    }


def listing(changed, newline="\n", end=True):
    lines = [f"{changed.get(number, 'line')} {number}." for number in range(1, 13)]
    return (newline.join(lines) + (newline if end else "")).encode()


@pytest.mark.parametrize(("newline", "end"), [("\n", True), ("\r\n", True), ("\n", False), ("\r\n", False)])
@pytest.mark.parametrize("name", ["list.txt", "moved.txt"])
def test_a_merge_keeps_a_persons_lines_and_another_sessions(live, shop, cli, newline, end, name):
    live.put("list.txt", listing({}, newline, end))
    edit_turn(live, "list.txt", "line 2.", "ours 2.")
    live.by_hand("sed -i 's/line 5[.]/typed 5./' list.txt")
    with live.turn():
        live.edit("list.txt", "line 12.", "ours 12.")
        if name != "list.txt":
            live.sh(f"mv list.txt {name}")
    edit_turn(another(live), name, "line 8.", "theirs 8.")
    shared = files_of(shop)
    assert name in cli.skips("restore", live.id, 1, "--yes")
    assert files_of(shop) == shared
    assert cli.skips("restore", live.id, 1, "--merge", "--yes") == {}
    assert files_of(shop) == live.befores[0] | {"list.txt": listing({5: "typed", 8: "theirs"}, newline, end)}
    cli.json("undo", "--yes")
    assert files_of(shop) == shared


def test_a_merge_leaves_a_file_that_the_session_made_and_moved_once_it_holds_a_persons_line(live, shop, cli):
    with live.turn():
        live.sh("echo ours > draft.txt")
    with live.turn():
        live.sh("mv draft.txt final.txt")
    live.by_hand("echo typed >> final.txt")
    assert "final.txt" in cli.skips("restore", live.id, 1, "--merge", "--yes")
    assert (shop / "final.txt").read_text() == "ours\ntyped\n"


@pytest.mark.parametrize("flags", [[], ["--merge"]])
def test_a_persons_line_stays_in_a_file_that_a_script_then_moved(live, shop, cli, flags):
    switch_hooks_on(cli, live)
    edit_turn(live, "src/cart.py", "TAX = 5", "TAX = 7")
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    with live.turn():
        live.sh("chore", "mv src/cart.py src/basket.py")
    moved = files_of(shop)
    assert cli.skips("restore", live.id, 1, "--yes", *flags).keys() == {"cart.py", "basket.py"}
    assert files_of(shop) == moved
    assert (cli.skips("restore", live.id, 2, "--yes"), files_of(shop)) == ({}, live.befores[1])


def test_a_persons_line_stays_in_a_copy_of_a_file_that_nothing_had_shown(live, shop, cli):
    live.by_hand("echo one > a.txt; echo two > b.txt")
    live.run("cp a.txt kept.txt && cp b.txt a.txt")
    live.by_hand("echo mine >> a.txt")
    assert "a.txt" in cli.skips("restore", live.id, 1, "--yes")
    assert (shop / "a.txt").read_text() == "two\nmine\n"


@pytest.mark.parametrize("commands", [["ruff format ."], [TRY_AND_PUT_BACK, "rm -r src"]])
def test_a_file_with_uncommitted_work_that_nothing_had_shown_is_listed(live, shop, cli, commands):
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    with live.turn():
        assert all(map(live.sh, commands))
    assert "cart.py" in cli.skips("restore", live.id, 1, "--yes")


@pytest.mark.parametrize("verb", ["restore", "revert"])
@pytest.mark.parametrize("command", [("ruff format .",), ("chore", "sed -i s/5/7/ src/cart.py")])
def test_a_scripts_change_that_later_typing_hides_is_listed(live, shop, cli, verb, command):
    live.by_hand("echo before >> README.md")
    with live.turn():
        live.sh(*command)
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    typed = files_of(shop)
    assert cli.skips(verb, live.id, 1, "--yes").keys() == {"cart.py"}
    assert cli.json("audit", live.id, 1)["needs_attention"]
    assert files_of(shop) == typed


def test_a_formatters_change_to_uncommitted_work_that_was_typed_over_is_listed(live, cli):
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    live.run("ruff format .")
    live.by_hand("echo 'MINE = 2' >> src/cart.py")
    assert "cart.py" in cli.skips("restore", live.id, 1, "--dry-run")


def test_uncommitted_work_that_a_script_removed_is_listed_after_the_removal_is_committed(live, cli):
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    with live.turn():
        live.sh("chore", "rm src/cart.py")
        live.sh("git add -A && git commit -qm Tidy")
    assert "`chore`" in cli.skips("restore", live.id, 1, "--yes")["cart.py"]


def test_a_change_that_another_session_then_removed_with_its_file_goes_back(live, shop, cli):
    live.run("awk '{sub(/5/, 7)} 1' src/cart.py > tmp && mv tmp src/cart.py")
    another(live).run("rm src/cart.py")
    assert (cli.skips("restore", live.id, 1, "--yes"), files_of(shop)) == ({}, live.befores[0])


def test_a_spare_copy_stays_while_its_original_is_held_back(live, shop, cli):
    live.run("cp src/cart.py cart.bak && sed -i s/5/7/ src/cart.py")
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    assert set(cli.skips("restore", live.id, 1, "--yes")) == {"cart.py", "cart.bak"}
    assert (cli.skips("restore", live.id, 1, "--yes", "--force"), files_of(shop)) == ({}, live.befores[0])


@pytest.mark.parametrize("later", ["echo more >> README.md; git add -A && git commit -qm More", "git restore ."])
@pytest.mark.parametrize("by_a_session", [False, True])
def test_work_that_git_discarded_comes_back_or_is_listed_after_more_of_git(live, shop, cli, by_a_session, later):
    live.run("pytest")
    if by_a_session:
        edit_turn(another(live), "src/cart.py", "TAX = 5", "TAX = 7")
    else:
        live.by_hand("echo 'MINE = 1' >> src/cart.py")
    live.run("git reset -q --hard")
    live.run(later)
    assert ("cart.py" in cli.skips("restore", live.id, 2, "--yes")) != by_a_session
    assert (b"TAX = 7" in (shop / "src/cart.py").read_bytes()) == by_a_session


@pytest.mark.parametrize(("command", "hooks"), [("pytest", False), ("chore", True)])
def test_later_typing_is_no_news_if_it_can_hide_nothing(live, cli, command, hooks):
    if hooks:
        switch_hooks_on(cli, live)
    with live.turn():
        live.sh(command)
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    assert cli.json("restore", live.id, 1, "--dry-run")["warnings"] == []


def test_a_file_that_was_rebuilt_and_edited_again_is_rebuilt_again(live, shop, cli):
    live.keeps_backups = False
    live.put("notes.txt", b"one\ntwo\n")
    edit_turn(live, "notes.txt", "one", "1")
    cli.json("restore", live.id, 1, "--yes")
    with live.turn():
        live.edit("notes.txt", "two", "2")
        live.sh("chore", "echo three >> notes.txt")
    assert (cli.skips("restore", live.id, 2, "--yes"), (shop / "notes.txt").read_text()) == ({}, "one\ntwo\n")


@pytest.mark.parametrize("flags", [[], ["--force", "--uncertain"]])
def test_a_merge_skips_a_conflict_and_writes_no_markers(live, shop, cli, flags):
    with live.turn():
        live.edit("src/cart.py", "TAX = 5", "TAX = 7")
        live.edit("src/pay.py", "1", "2")
    live.by_hand("sed -i 's/TAX = 7/TAX = 8/' src/cart.py")
    ran = cli.run("restore", live.id, 1, "--merge", "--yes", *flags)
    assert ran.status == PARTIAL and "conflicts" in ran.out
    assert files_of(shop) == live.befores[0] | {"src/cart.py": CART.replace(b"TAX = 5", b"TAX = 8")}


def test_a_plan_leaves_alone_what_a_restore_that_it_did_not_know_of_wrote(stage, places, shop, cli):
    edited(stage, ["a.txt", "b.txt"])
    stale = plan_of(places, stage)
    cli.json("restore", stage.id, 1, "--yes", "--path", "a.txt")
    cli.json("undo", "--yes")
    report = apply(places, stale, stale.chosen())
    assert [skip.path for skip in report.skipped] == [str(shop / "a.txt")]
    fresh = plan_of(places, stage)
    assert apply(places, fresh, fresh.chosen()).restored == [str(shop / "a.txt")]


def test_what_powershell_wrote_is_not_taken_for_what_bash_would(live, shop, cli):
    with live.turn():
        use = live.call("PowerShell", {"command": "echo hello > greeting.txt"})
        live.put("greeting.txt", "hello\r\n".encode("utf-16"))
        live.result(use, "")
    assert by_name(cli.json("restore", live.id, 1, "--dry-run"))["greeting.txt"]["action"] == "delete"
    live.run("rm greeting.txt")
    assert list(cli.skips("restore", live.id, 2, "--yes", "--force", "--uncertain")) == ["greeting.txt"]
    assert not (shop / "greeting.txt").exists()


@pytest.mark.parametrize("command", ["echo 'MINE = 1' >> src/cart.py", "chore"])
def test_a_command_that_the_person_typed_is_their_work(live, shop, cli, command):
    live.put("src/cart.py", CART + b"\n\nEND = 1\n")
    edit_turn(live, "src/cart.py", "TAX = 5", "TAX = 7")
    live.message("user", f"<bash-input>{command}</bash-input>")
    live.by_hand("echo 'MINE = 1' >> src/cart.py")
    live.message("user", "<bash-stdout></bash-stdout><bash-stderr></bash-stderr>")
    cart = by_name(cli.json("restore", live.id, 1, "--yes"))["cart.py"]
    assert (cart["author"], cart["needs"]) == ("outside", ["--force"])
    cli.json("revert", live.id, 1, "--yes")
    assert (shop / "src/cart.py").read_bytes() == CART + b"\n\nEND = 1\nMINE = 1\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["echo new > readme.md", "echo new > DOCS/guide.md", "echo new > x; mv x readme.md"]
)
@pytest.mark.parametrize("git_knows", ["true", "false"])
def test_a_name_that_folds_to_a_tracked_one_is_not_absent_by_gits_word(places, shop, cli, command, git_knows):
    with folding(shop):
        session = LiveSession(places, shop)
        session.put("README.md", b"# Shop\n")
        session.put("docs/guide.md", b"# Guide\n")
        commit(shop)
        git(shop, "config", "core.ignorecase", git_knows)
        session.run(command)
        cli.json("restore", session.id, 1, "--yes", "--force")
        assert files_of(shop) == session.befores[0]


def test_a_plan_that_nobody_waits_for_ends_within_its_file(live):
    for tax in range(5, 9):
        edit_turn(live, "src/cart.py", f"TAX = {tax}", f"TAX = {tax + 1}")
    answers = iter([True, True, False])
    with pytest.raises(Cancelled):
        live.rewind(1, still_wanted=lambda: next(answers))


def test_a_history_is_freed_without_the_collector(live, cli):
    switch_hooks_on(cli, live)
    with live.turn():
        live.edit("src/cart.py", "TAX = 5", "TAX = 7")
        live.sh("git commit -qam Tax && ruff format . && rm -r src")
    project = live.loaded()
    gc.disable()
    try:
        with closing(History(project, [project.session.turns[0].time])) as history:
            assert history.file(str(live.project / "src/cart.py")).transitions
        watched = weakref.ref(history)
        del history
        assert watched() is None
    finally:
        gc.enable()
