"""Codex's sessions in lists, search and the reader, and what can't be done with them."""

import json
import shutil
import subprocess
import sys
from dataclasses import asdict, replace
from itertools import pairwise

import pytest

from ckpt_tui.store.agents.codex import loader
from ckpt_tui.store.agents.loading import load_session
from ckpt_tui.store.evidence.opening import open_session
from tests.codex.codex_lab import RELEASE, AppServer
from tests.codex.recordings import RECORDINGS, rollouts_in, unpack
from tests.codex.scenarios import Play
from tests.driving import use
from tests.support import edited
from tests.trees import differing, tree_of


def ids(cli, *arguments):
    return [session["id"] for session in cli.json("sessions", *arguments)]


def test_scripts_see_codex_only_if_they_ask(played, cli):
    did = played("both_agents")
    assert ids(cli, "--agent", "all") == [did.claude, did.codex]
    assert ids(cli) == ids(cli, "--all") == ids(cli, "--touched", "one.txt") == [did.claude]
    assert ids(cli, "--search", "Change") == [did.claude]
    (session,) = cli.json("sessions", "--agent", "codex")
    assert (session["agent"], session["title"], session["branch"]) == ("codex", "Change B", "main")
    assert [one["id"] for project in cli.json("usage") for one in project["sessions"]] == [did.claude]


def test_search_finds_prompts_and_files_but_not_injected_context(played, cli):
    did = played("basic")
    for words, kind in (("tidy", "prompt"), ("till.py", "file")):
        (found,) = cli.json("sessions", "--agent", "codex", "--search", words)
        assert (found["match"]["in"], found["match"]["checkpoint"]) == (
            kind,
            cli.json("checkpoints", did.main)[3]["id"],
        )
    assert ids(cli, "--agent", "codex", "--search", "brief") == []


def test_a_dot_is_the_session_of_codex_that_runs_us(played, cli, monkeypatch):
    did = played("overwriting")
    assert cli.json("checkpoints", ".")[0]["prompt"] == "Draft and move"
    monkeypatch.setenv("CODEX_THREAD_ID", did.add)
    assert cli.json("checkpoints", ".")[0]["prompt"] == "Start the notes"


def test_the_ids_that_are_shown_tell_sessions_of_one_minute_apart(played, cli):
    played("overwriting")
    shown = [line.split()[0] for line in cli.run("sessions", "--agent", "codex").out.splitlines()]
    assert len({cli.json("checkpoints", short)[0]["prompt"] for short in shown}) == 5


def test_rewinds_stay_in_their_session_and_a_fork_lies_under_it(played, cli, home):
    did = played("branches")
    assert {path.suffix for path in rollouts_in(home)} == {".jsonl", ".zst"}
    listed = {one["id"]: (one["title"], one["parent_id"]) for one in cli.json("sessions", "--agent", "codex")}
    assert listed == {did.main: ("counting", None), did.fork: ("One", did.main)}
    turns = cli.json("checkpoints", "counting")
    assert [turn["prompt"] for turn in turns if turn["abandoned"]] == ["Two, dropped", "Four, dropped"]
    assert [turn["prompt"] for turn in turns if turn["compacted"]] == ["One", "Three"]
    assert turns[4]["parent"] == turns[2]["id"]
    assert [turn["prompt"] for turn in cli.json("checkpoints", did.fork)] == ["One", "Three", "Five", "Forked"]
    prompts = [(entry["session_id"], entry["prompt_number"]) for entry in cli.json("log") if entry["session_id"]]
    assert prompts == [(did.main, 6), (did.fork, 4), *((did.main, number) for number in (5, 4, 3, 2, 1))]


def test_the_files_of_dropped_turns_are_restored_too(played, cli):
    did = played("branches")
    assert cli.skips("restore", did.main, 2, "--yes") == {}
    assert differing(tree_of(did.shop), did.before["Two, dropped"]) == {"fork.txt", "typed.txt"}


def test_a_fork_whose_parent_is_gone_keeps_its_own_prompts(played, cli, home):
    did = played("branches")
    for path in rollouts_in(home):
        if did.fork not in path.name:
            path.unlink()
    assert [turn["prompt"] for turn in cli.json("checkpoints", did.fork)] == ["Forked"]
    assert ids(cli, "--agent", "codex") == [did.fork]


def test_the_index_follows_a_growing_rollout_a_rename_and_an_archive(played, cli, home):
    did = played("basic")
    (rollout,) = rollouts_in(home)
    whole = rollout.read_bytes()
    expected = cli.json("sessions", "--agent", "codex"), cli.json("log")
    rollout.write_bytes(b"")
    for start, end in pairwise([0, *range(50, len(whole), len(whole) // 13), len(whole)]):
        with rollout.open("ab") as file:
            file.write(whole[start:end])
        cli.json("sessions", "--agent", "codex")
    assert (cli.json("sessions", "--agent", "codex"), cli.json("log")) == expected

    (home / ".codex/session_index.jsonl").write_text("[\n" + json.dumps({"id": did.main, "thread_name": "tax"}) + "\n")
    assert [session["title"] for session in cli.json("sessions", "--agent", "codex")] == ["tax"]
    (home / ".codex/archived_sessions").mkdir()
    rollout.rename(home / ".codex/archived_sessions" / rollout.name)
    assert [session["title"] for session in cli.json("sessions", "--agent", "codex")] == ["tax"]


def test_an_export_has_the_live_branch(played, cli):
    did = played("branches")
    text = cli.json("export", did.main)["text"]
    assert [prompt for prompt in did.before if f"You:\n{prompt}\n" in text] == ["One", "Three", "Five", "Six"]
    assert "Codex:\nDone." in text and "Command:\necho typed > typed.txt" in text
    assert cli.json("copy", did.main)["text"] == "Done."


def test_an_export_has_subagents_and_steering(played, cli):
    text = cli.json("export", played("subagents").main)["text"]
    assert "    Task:\n    Do the delegated part" in text and "You:\nAnd hurry" in text
    assert text.count("Begin\n") == 2  # the title and the prompt, and not the subagent's copy


@pytest.mark.parametrize(
    "command",
    ["restore {} 2 --conversation", "restore {} 2 --both", "branch {}", "summarize {} 2 --from", "rename {} x",
     "pin {}", "unpin {}", "purge {}"],
)  # fmt: skip
def test_what_only_codex_can_do_is_refused_with_the_reason(played, cli, home, command):
    did = played("with_a_person")
    before = tree_of(home)
    ran = cli.run(*command.format(did.main).split(), "--yes")
    assert ran.status == 1 and "Codex" in ran.err
    assert tree_of(home) == before


def test_purging_a_project_leaves_the_rollouts(played, cli, home):
    did = played("both_agents")
    before = tree_of(home / ".codex")
    assert cli.json("purge", "--project", did.shop, "--yes")["sessions"] == [did.claude]
    assert tree_of(home / ".codex") == before


def test_no_restore_writes_a_rollout_or_a_database(cli, stage, places):
    names = ["../.codex/sessions/rollout-x.jsonl", "../.codex/state_5.sqlite"]
    edited(stage, names)
    assert set(cli.skips("restore", stage.id, 1, "--yes", "--force").values()) == {
        "it is one of Codex's rollouts or databases"
    }
    assert (places.codex / "state_5.sqlite").read_text() == "new\n"


def test_resume_starts_codex_in_the_sessions_folder(played, cli, tools, home):
    did = played("branches")
    assert "no `codex` on PATH" in cli.run("resume", did.main).err
    (tools / "codex").write_text(f'#!/bin/sh\necho "$PWD $*" > {home}/started\n')
    (tools / "codex").chmod(0o755)
    assert cli.run("resume", did.main).status == 0
    assert (home / "started").read_text() == f"{did.shop} resume {did.main}\n"

    assert f"codex unarchive {did.fork}" in cli.run("resume", did.fork).err
    assert cli.json("resume", did.main)["command"].endswith(f"codex resume {did.main}")


def test_a_session_is_running_only_while_codex_has_its_lock_open(played, cli, tools, places):
    did = played("with_a_person")
    (lock := places.codex / f"thread-writer-locks/{did.main}.lock").parent.mkdir(exist_ok=True)
    lock.touch()
    assert not cli.json("sessions", "--agent", "codex")[0]["running"]

    shutil.copyfile("/bin/cat", tools / "codex")  # macOS would name the process after a link's target
    (tools / "codex").chmod(0o755)
    pipe = subprocess.PIPE
    with lock.open() as held, subprocess.Popen([tools / "codex"], stdin=pipe, stdout=pipe, stderr=held):
        assert cli.json("sessions", "--agent", "codex")[0]["running"]
        assert "Codex is running in this folder" in cli.json("restore", did.main, 1, "--dry-run")["warnings"][0]


@pytest.mark.client
def test_the_real_codex_is_seen_running(cli, home, shop):
    codex = Play(RELEASE, home)
    with AppServer(codex) as server:
        server.say(server.start(), "Stay")
        assert cli.json("sessions", "--agent", "codex")[0]["running"]
    assert not cli.json("sessions", "--agent", "codex")[0]["running"]
    codex.api.shutdown()


def test_the_picker_marks_and_filters(played, places):
    did = played("both_agents")

    async def scene(user):
        assert "Change A" in user.row and "codex" not in user.row
        await user.press("down")
        assert "Change B" in user.row and "codex" in user.row
        await user.press("ctrl+g")
        assert "Claude Code · 1 session" in user.sees and "Change B" not in user.sees
        await user.press("ctrl+g")
        assert "Codex · 1 session" in user.sees and "Change A" not in user.sees
        await user.press("ctrl+r")
        assert "Only Codex can rename" in user.sees
        await user.press("escape")
        assert "2 sessions" in user.sees

    use(places, did.shop, scene)


def test_the_app_reads_and_restores_and_says_what_it_cannot_do(played, places):
    did = played("basic")

    async def scene(user):
        await user.press("ctrl+l")
        assert "Codex" in user.sees and "apply_patch src/till.py" in user.sees and "+     return 3" in user.sees
        await user.press("escape enter")
        assert "Codex 0." in user.sees
        await user.press("enter")
        assert user.sees.count("only Codex can rewind") == 4
        await user.press("3 y")

    use(places, did.shop, scene)
    assert tree_of(did.shop) == did.before["Fix payment"]


def test_an_old_rollout_is_not_said_to_expire(played, places):
    did = played("branches")

    async def scene(user):
        assert "counting +1 fork" in user.row
        assert "expires" not in user.sees and "cleanup" not in user.sees

    use(places, did.shop, scene)


def test_without_codex_its_reader_is_never_loaded(stage, places):
    edited(stage)
    script = f"""
import sys
from ckpt_tui.app.cli.main import main
for command in ("sessions", "sessions --agent all", "log", "restore {stage.id} 1 --yes"):
    main(command.split())
print(*(name for name in sys.modules if "codex." in name or "zstd" in name))
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
    assert loaded == "ckpt_tui.store.agents.codex.layout"
    assert not places.codex.exists()

    async def scene(user):
        await user.press("question_mark")
        assert "only Codex's" not in user.sees

    use(places, stage.project, scene)


@pytest.mark.parametrize("name", sorted(path.stem for path in RECORDINGS.glob("*.json")))
def test_a_thread_from_the_cache_is_the_one_that_its_rollouts_tell_of(name, home, places, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the scenarios have POSIX paths, links and modes")
    monkeypatch.setattr(loader, "SMALLEST_KEPT", 0)
    unpack(name, home)

    def told(session):
        turns = [(turn.parent and turn.parent.id, asdict(replace(turn, parent=None))) for turn in session.turns]
        kinds = [type(call) for turn in session.turns for call in turn.calls]
        return asdict(replace(session, turns=[], rollouts={})), turns, kinds, list(session.rollouts.values())

    for rollout in rollouts_in(home):
        for _ in ("saved", "read back"):
            assert told(open_session(places, str(rollout))) == told(load_session(str(rollout)))
        if rollout.suffix == ".jsonl":
            rollout.write_bytes(b"".join(rollout.read_bytes().splitlines(keepends=True)[:-6]))
            assert told(open_session(places, str(rollout))) == told(load_session(str(rollout)))
