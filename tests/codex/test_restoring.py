"""Codex's work is taken back by the same commands and rules as Claude Code's, with nothing set up."""

import sys
from pathlib import Path

import pytest

from tests.codex.recordings import rollouts_in
from tests.codex.scenarios import LONG_PROMPT
from tests.support import PARTIAL, git
from tests.trees import differing, tree_of


def by_name(report):
    return {Path(file["path"]).name: file for file in report["files"]}


@pytest.mark.parametrize("scenario", ["basic", "exact_bytes"])
def test_every_prompts_files_come_back_and_undo_is_exact(played, cli, home, scenario):
    did = played(scenario)
    final, store = tree_of(did.shop), tree_of(home / ".codex")
    checkpoints = cli.json("checkpoints", did.main)
    assert [checkpoint["prompt"] for checkpoint in checkpoints] == list(did.before)
    for checkpoint in checkpoints:
        assert cli.skips("restore", did.main, checkpoint["number"], "--yes") == {}
        assert tree_of(did.shop) == did.before[checkpoint["prompt"]]
        cli.json("undo", "--yes")
        assert tree_of(did.shop) == final
    assert tree_of(home / ".codex") == store


def test_a_patch_is_one_step_whatever_it_touches(played, cli):
    did = played("basic")
    steps = [step for prompt in cli.json("checkpoints", did.main, "--steps") for step in prompt["steps"]]
    files = {step["checkpoint"]: {Path(file["path"]).name for file in step["files"]} for step in steps}
    assert list(files) == ["1.1", "2.1", "4.1", "4.2", "5.1", "5.2"]
    assert (files["2.1"], files["4.2"]) == ({"cart.py", "coupon.py"}, {"pay.py", "till.py"})
    assert steps[3]["summary"] == "pay.py → src/till.py"

    cli.json("restore", did.main, "4.2", "--yes")
    assert differing(tree_of(did.shop), did.before["Tidy up"]) == {"gone.txt"}


def test_one_prompt_or_one_step_is_reverted_and_later_ones_stay(played, cli):
    did = played("basic")
    assert cli.skips("revert", did.main, 1, "--yes") == {}
    cart = (did.shop / "cart.py").read_text().splitlines()
    assert (cart[0], cart[-1]) == ("TAX = 5", "FREE = 40")

    assert cli.skips("revert", did.main, "4.1", "--yes") == {}
    assert (did.shop / "gone.txt").read_bytes() == b"a\r\nb"
    assert "return 3" in (did.shop / "src/till.py").read_text()


def test_one_hunk_is_restored(played, cli):
    did = played("basic")
    _, last = by_name(cli.json("diff", did.main, 1))["cart.py"]["hunks"]
    cli.json("restore", did.main, 1, "--hunk", last["id"], "--yes")
    cart = (did.shop / "cart.py").read_text().splitlines()
    assert (cart[0], cart[-1]) == ("TAX = 7", "FREE = 50")
    assert (did.shop / "promo/coupon.py").exists()


def test_a_deleted_file_is_recovered_without_naming_the_session(played, cli):
    did = played("basic")
    assert "gone.txt" in [Path(file["path"]).name for one in cli.json("log", "--deleted") for file in one["files"]]
    cli.json("recover", "gone.txt", "--yes")
    assert (did.shop / "gone.txt").read_bytes() == b"a\r\nb"


def test_a_project_without_git_is_found_from_a_subfolder(played, cli, monkeypatch):
    did = played("exact_bytes")
    (did.shop / "below").mkdir()
    monkeypatch.chdir(did.shop / "below")
    assert {entry["session_id"] for entry in cli.json("log")} >= {did.main}


def test_a_moment_is_checked_out(played, cli, home):
    did = played("basic")
    cli.json("checkout", f"{did.main}:4", home / "then", "--yes")
    assert tree_of(home / "then") == did.before["Tidy up"]


def test_bisect_finds_the_patch(played, cli):
    did = played("basic")
    check = f"{sys.executable} -c \"assert 'FREE = 50' in open('cart.py').read()\""
    found = cli.json("bisect", did.main, "--run", check, "--yes")["first_bad"]
    assert (found["checkpoint"], found["prompt_number"], found["tool"]) == ("2.1", 2, "apply_patch")


def test_the_audit_compares_with_the_commit_of_that_time(played, cli):
    did = played("commands")
    git(did.shop, "commit", "-qam", "Later", when=2e9)
    audit = cli.json("audit", did.main, 1)
    assert {"a.py", "guide.md", "made.txt"} <= {Path(file["path"]).name for file in audit["differs"]}


def test_a_file_that_a_patch_wrote_over_is_not_taken_for_new(played, cli, places):
    did = played("overwriting")
    skips = cli.skips("restore", did.add, 1, "--yes")
    assert skips.keys() == {"notes"}
    assert "was there before a patch wrote over it" in skips["notes"]
    assert not (did.shop / "fresh").exists()

    cli.json("restore", did.add, 1, "--yes", "--force", "--uncertain")
    assert [(did.shop / name).read_text() for name in ("notes", "committed")] == ["new\n", "kept\n"]
    assert not places.client.exists()
    assert "wrote over it" in (places.data / f"debug/{did.add}.txt").read_text()


def test_a_file_that_a_move_wrote_over_is_not_taken_for_new(played, cli):
    did = played("overwriting")
    assert "was there before a patch wrote over it" in cli.skips("restore", did.move, 1, "--yes", "--force")["target"]
    assert (did.shop / "target").read_text() == "moved\n"


@pytest.mark.parametrize("command", ["restore", "revert", "restore --merge"])
def test_nor_is_one_that_a_person_made_where_there_had_been_none(played, cli, command):
    did = played("overwriting_others")
    final = tree_of(did.shop)
    assert cli.skips(*command.split(), did.main, 2, "--yes").keys() == {"again", "landing", "source"}
    assert tree_of(did.shop) == final | {"plan": did.before["Add"]["plan"]}


def test_claude_codes_text_comes_back_from_under_a_patch(played, cli):
    did = played("overwriting_others")
    assert "a patch wrote over it" in cli.skips("restore", did.main, 2, "--yes", "--force")["again"]
    assert (did.shop / "plan").read_text() == "Claude's\n"


def test_an_added_file_stays_once_its_birth_time_is_lost(played, cli):
    did = played("overwriting")
    (did.shop / "copy").write_bytes((did.shop / "fresh").read_bytes())
    (did.shop / "copy").replace(did.shop / "fresh")
    assert "nothing shows whether it was there" in cli.skips("restore", did.add, 1, "--yes")["fresh"]
    assert (did.shop / "fresh").exists()


def test_a_draft_that_was_moved_goes_and_its_first_name_is_mentioned(played, cli):
    did = played("overwriting")
    assert cli.skips("restore", did.passing, 1, "--yes").keys() == {"draft"}
    assert tree_of(did.shop) == did.before["Draft and move"]


def test_nothing_is_written_through_a_link(played, cli):
    did = played("overwriting")
    assert cli.skips("restore", did.link, 1, "--yes", "--force", "--uncertain") == {"link": "it is a symbolic link"}
    assert (did.shop / "link").is_symlink()


def test_a_patch_that_failed_half_way_is_doubted_unless_git_shows_what_happened(played, cli):
    did = played("overwriting")
    skips = cli.skips("restore", did.failed, 1, "--yes")
    assert "may or may not" in skips["first"]
    assert "last" not in skips
    cli.json("restore", did.failed, 1, "--yes", "--uncertain")
    assert [(did.shop / name).read_text() for name in ("first", "last", "wall")] == ["first\n", "last\n", "wall\n"]


def test_commands_are_modelled_in_their_own_folder(played, cli):
    did = played("commands")
    report = cli.json("restore", did.main, 1, "--yes")
    authors = {name: file["author"] for name, file in by_name(report).items()}
    assert authors == {"a.py": "command", "made.txt": "command", "guide.md": "command", "heredoc.txt": "agent"}
    assert differing(tree_of(did.shop), did.before["Use the shell"]) == {"count", "s.txt"}
    assert cli.json("checkpoints", did.main)[1]["outside_effects"] == ["git push"]


def test_a_scripts_patch_and_command_keep_their_order(played, cli):
    did = played("commands")
    assert cli.run("show", f"{did.script}:1.2", "s.txt").out == "x\n"
    cli.json("restore", did.script, 1, "--yes")
    assert not (did.shop / "s.txt").exists()


def test_a_command_that_outlives_its_turn_is_not_blamed_for_a_persons_edit(played, cli):
    did = played("commands")
    cli.json("restore", did.server, 1, "--yes")
    assert (did.shop / "count").read_text() == "2\n"
    assert cli.json("log", "count")[0]["author"] == "outside"


def test_subagents_work_is_their_parents(played, cli):
    did = played("subagents")
    assert [session["id"] for session in cli.json("sessions", "--agent", "codex", "--touched", "child.txt")] == [
        did.main
    ]
    assert [checkpoint["prompt"] for checkpoint in cli.json("checkpoints", did.main)] == [
        "Begin",
        "Delegate",
        "Take long",
    ]
    report = cli.json("restore", did.main, 2, "--yes")
    assert by_name(report)["shared.txt"]["author"] == "subagent"
    assert tree_of(did.shop) == did.before["Delegate"]


def test_a_lost_subagent_is_reported(played, cli, home):
    did = played("subagents")
    next(path for path in rollouts_in(home) if did.main not in path.name).unlink()
    assert "1 subagent are gone" in " ".join(cli.json("restore", did.main, 2, "--dry-run")["warnings"])


def test_a_legacy_rollout_restores_and_its_fork_claims_no_copied_work(played, cli):
    did = played("legacy")
    assert list(by_name(cli.json("restore", did.fork, 1, "--yes"))) == ["fork.txt"]
    assert cli.skips("restore", did.main, 1, "--yes") == {}
    assert tree_of(did.shop) == did.before["Patch"]


def test_a_persons_lines_stay_and_are_not_called_exact(played, cli):
    did = played("with_a_person")
    report = cli.json("restore", did.main, 1, "--yes")
    certainties = {name: file["certainty"] for name, file in by_name(report).items()}
    assert certainties == {"between": "likely", "after": "uncertain", "shifted": "uncertain"}
    assert {Path(skip["path"]).name for skip in report["skipped"]} == {"after", "shifted"}

    cli.json("restore", did.main, 1, "--yes", "--uncertain", "--force")
    for name in certainties:
        lines = (did.shop / name).read_text().split()
        assert {"old", "mine", "last"} <= set(lines) and "new" not in lines


def test_each_agents_restore_keeps_the_others_lines_and_names_that_session(played, cli):
    did = played("both_agents")
    final = tree_of(did.shop)
    skips = cli.skips("restore", did.claude, 1, "--yes")
    assert skips == {"one.txt": 'changed since, by "codex: Change B"', "two.txt": 'also changed by "codex: Change B"'}
    assert tree_of(did.shop) == final
    assert cli.skips("restore", did.codex, 1, "--dry-run") == {"two.txt": 'changed since, by "Change A"'}


@pytest.mark.parametrize(("agent", "left"), [("claude", ["A = 1", "B = 2"]), ("codex", ["A = 2", "B = 1"])])
def test_a_merge_takes_out_only_one_agents_lines(played, cli, agent, left):
    did = played("both_agents")
    assert cli.skips("restore", getattr(did, agent), 1, "--merge", "--yes") == {}
    for name in ("one.txt", "two.txt"):
        assert [line for line in (did.shop / name).read_text().splitlines() if "=" in line] == left


def test_log_and_blame_tell_the_agents_apart(played, cli):
    did = played("both_agents")
    log = [(entry["agent"], entry["session_id"]) for entry in cli.json("log")]
    assert log == [("claude", did.claude), ("codex", did.codex), ("claude", did.claude)]
    for narrowing in (["--agent", "codex"], ["--search", "codex:"]):
        assert [entry["session_id"] for entry in cli.json("log", *narrowing)] == [did.codex]
    first, second, *_, last = cli.json("blame", "two.txt")
    assert [line["agent"] for line in (first, second, last)] == ["claude", None, "codex"]
    assert (last["session_id"], last["prompt_number"]) == (did.codex, 1)
    assert "codex: Change B" in cli.run("log").out and "codex: Change B" in cli.run("blame", "two.txt").out


def test_a_long_prompt_is_given_whole_and_a_partial_restore_says_so(played, cli):
    did = played("basic")
    assert cli.json("checkpoints", did.main)[2]["prompt"] == LONG_PROMPT
    (did.shop / "cart.py").write_text("rewritten\n")
    assert cli.run("restore", did.main, 1, "--yes").status == PARTIAL
    assert (did.shop / "cart.py").read_text() == "rewritten\n"
