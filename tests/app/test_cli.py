"""The command line's conventions."""

import json
import os
import subprocess
import sys

import pytest

from ckpt_tui.app.cli.arguments import COMMANDS
from tests.support import COMMAND, PARTIAL, commit, configure, edited, git, posix_only
from tests.trees import tree_of


def test_help_lists_every_command_and_each_has_an_example(cli):
    listing = cli.run("--help").out
    for name in COMMANDS:
        assert f"\n  {name} " in listing and f"example:\n  ckpt-tui {name}" in cli.run(name, "--help").out


def test_version(cli):
    assert cli.run("--version").out.startswith("ckpt-tui 0.")


@pytest.mark.parametrize("shell", ["bash", "zsh", "tcsh", "fish"])
def test_completion_knows_commands_and_flags(cli, shell):
    script = cli.run("completion", shell).out
    assert "summarize" in script and "dry-run" in script


def test_exit_statuses(stage, shop, cli):
    edited(stage, ["a.txt", "b.txt"])
    (shop / "b.txt").write_text("mine")
    runs = [["history"], ["restore", stage.id, 9], ["restore"], ["restore", stage.id, 1, "--yes"]]
    assert [cli.run(*arguments).status for arguments in runs] == [0, 1, 2, PARTIAL]


def test_a_failure_is_one_line_and_with_json_still_one_document(cli):
    ran = cli.run("undo", "--json")
    assert (ran.err, json.loads(ran.out)) == ("ckpt-tui: There is no restore to undo.\n", {"error": ran.err[10:-1]})


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "Did you mean `ckpt-tui sessions`?" in cli.run("sesions").err
    assert "Did you mean `ckpt-tui restore`?" in cli.run("restor", "1a2b", 2).err
    assert cli.run("help", "undo").out == cli.run("undo", "--help").out


def test_a_usage_error_with_json_is_one_document(cli):
    ran = cli.run("restore", "1a2b", "--json")
    assert (ran.status, "CHECKPOINT" in json.loads(ran.out)["error"]) == (2, True)


def test_a_files_name_is_enough_if_it_can_mean_only_one(stage, shop, cli):
    edited(stage, ["src/cart.py", "src/a.py", "tests/a.py", "src/b.py"]).put("b.py", b"another file\n")
    restore = ("restore", stage.id, 1, "--yes", "--path")
    assert cli.json(*restore, "cart.py")["restored"] == [str(shop / "src/cart.py")]
    assert "Give more of its path" in cli.run(*restore, "a.py").err
    assert "would not change" in cli.run(*restore, "b.py").err


@pytest.mark.parametrize(
    "command", ["restore ID 1", "revert ID 1", "branch ID", "rename ID x", "hooks install", "pin ID"]
)
def test_with_no_terminal_and_no_yes_nothing_is_written(stage, shop, places, cli, command):
    before = tree_of(edited(stage).project), tree_of(places.client)
    ran = cli.run(*command.replace("ID", stage.id).split())
    assert (ran.status, "Add --yes" in ran.err, (tree_of(shop), tree_of(places.client))) == (1, True, before)


@posix_only
@pytest.mark.parametrize(("typed", "left"), [(b"\n", "new\n"), (b"y\n", "old\n")])
def test_on_a_terminal_it_shows_the_plan_and_only_y_agrees(stage, shop, typed, left):
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed)
    done = subprocess.run([*COMMAND, "restore", edited(stage).id, "1"], stdin=terminal, capture_output=True, text=True)
    assert ("restore  a.txt  (backup)" in done.stderr, (shop / "a.txt").read_text()) == (True, left)
    os.close(keyboard)
    os.close(terminal)


def test_a_piped_diff_is_a_patch_that_git_applies(stage, shop, home, cli):
    stage.put("dos.txt", b"a\r\nold\r\n")
    stage.put("a b.txt", b"old")
    before = tree_of(shop)
    stage.prompt("Change them")
    stage.edit("dos.txt", "old", "new")
    stage.edit("a b.txt", "old", "new")
    stage.write("made.txt", "new\n")
    commit(shop)
    (home / "back.patch").write_bytes(cli.run("diff", stage.id, 1).out.encode())
    git(shop, "apply", home / "back.patch")
    assert tree_of(shop) == before


def test_escape_sequences_in_a_session_do_not_reach_the_terminal(stage, cli):
    stage.put("a.txt", b"\x1b]0;title\x07old\n")
    stage.prompt("Go \x1b[2J \ud83d")
    stage.edit("a.txt", "old", "new")
    for arguments in (["sessions"], ["checkpoints", stage.id], ["diff", stage.id, 1], ["export", stage.id]):
        ran = cli.run(*arguments)
        assert "␛" in ran.out and "\x1b" not in ran.out + ran.err


@posix_only
def test_a_reader_that_stops_early_gets_no_traceback(stage):
    edited(stage).reply("word\n" * 100_000)
    with subprocess.Popen([*COMMAND, "export", stage.id], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.readline()
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


@posix_only
def test_doctor_reports_each_topic(stage, shop, cli, fake_claude):
    fake_claude("print('2.1.211 (Claude Code)')")
    commit(edited(stage).project)
    stage.transcript.write_bytes(b"torn\n" + stage.transcript.read_bytes())
    findings = cli.json("doctor")
    topics = {"store", "client", "hooks", "git", "editors", "disk", "journal", "settings"}
    assert {f["topic"] for f in findings} == topics
    assert {"1 unreadable line", "Claude Code 2.1.211"} <= {f["detail"] for f in findings}


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ("[retention]\ndays = 'a week'", "retention.days must be a number"),
        ("[retention]\nday = 7", "retention.day is not a setting"),
        ("days = 7", "days must stand under a heading"),
        ("[snapshots]\nexclude = '*.db'", "snapshots.exclude must be a list"),
        ("[keys]\nundoo = 'z'", "keys.undoo is not an action"),
        ("[keys]\nundo = 'control-z'", 'keys.undo has "control-z"'),
        ("[keys]\nundo = z", "line 2"),
    ],
)
def test_a_mistake_in_the_config_is_named(places, cli, config, named):
    configure(places, config)
    ran = cli.run("doctor")
    assert (ran.status, named in ran.out) == (1, True)


def test_a_config_as_windows_saves_it_reads_the_same(places, cli):
    configure(places, "\ufeff[retention]\r\ndays = 7 \r\n\r\n[keys]\r\nundo = 'Ctrl+U'")
    assert cli.run("doctor").status == 0


@pytest.mark.skipif(sys.platform == "win32", reason="the demo's link needs rights there")
def test_the_demo_can_be_kept_and_stays_out_of_the_users_store(home, places, cli, monkeypatch):
    made = cli.json("demo", "--keep", home / "demo")
    for name, value in made["environment"].items():
        monkeypatch.setenv(name, value)
    assert cli.skips("restore", "checkout work", 2, "--yes")["app.toml"] == "its folder is now a link"
    assert not places.client.exists() and not places.data.exists()


@posix_only
def test_a_newline_in_a_name_starts_no_row_of_a_report(stage, cli):
    edited(stage, ["a\n  deleted  b.txt"])
    assert "a␊  deleted  b.txt" in cli.run("restore", stage.id, 1, "--yes").out
