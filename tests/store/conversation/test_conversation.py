"""New sessions, summaries, resuming and export. tests/client holds the same against the real client."""

import json
import time

import pytest

from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.conversation import claude
from ckpt_tui.store.conversation.fork import split_at
from tests.support import edited, mark_running, posix_only, records_of
from tests.trees import tree_of

ANSWERS = """
with open(os.path.expanduser("~/.cache/asked"), "w") as log:
    json.dump({"arguments": sys.argv[1:], "folder": os.getcwd(), "request": sys.stdin.read()}, log)
print(json.dumps({"result": "Sure. <summary>The tax went up.</summary>"}))
"""


@pytest.fixture
def talk(stage, home):
    (home / ".cache").mkdir()
    edited(stage).prompt("Make it newer")
    stage.edit("a.txt", "new", "newer")
    stage.reply("Run this:\n\n```sh\npytest -q\n```\n\nthen\n\n```\ngit diff\n```")
    stage.prompt("Explain")
    stage.reply("It is *newer*.")
    return stage


def prompts(cli, session):
    return [row["prompt"] for row in cli.json("checkpoints", session)]


def transcript_of(places, session):
    return next(places.client.glob(f"projects/*/{session}.jsonl"))


def test_a_rewound_session_is_grouped_and_keeps_its_checkpoints(talk, shop, places, cli):
    original = talk.transcript.read_bytes()
    report = cli.json("restore", talk.id, 2, "--conversation", "--yes")
    fork = report["session_id"]
    assert (report["prompt"], prompts(cli, fork)) == ("Make it newer", ["Make it new"])
    assert {row["id"]: row["parent_id"] for row in cli.json("sessions")} == {talk.id: None, fork: talk.id}
    assert (talk.transcript.read_bytes(), (shop / "a.txt").read_text()) == (original, "newer\n")
    assert {record.get("sessionId", fork) for record in records_of(transcript_of(places, fork))} == {fork}
    cli.json("purge", talk.id, "--yes")
    (file,) = cli.json("restore", fork, 1, "--yes", "--force")["files"]
    assert (file["evidence"], (shop / "a.txt").read_text()) == ("backup", "old\n")


def test_both_halves_are_one_entry_and_undo_removes_the_unused_session(talk, shop, places, cli):
    store = tree_of(places.client)
    fork = cli.json("restore", talk.id, 2, "--both", "--yes")["session_id"]
    assert [(e["session_id"], e["restored"]) for e in cli.json("history")] == [(fork, [str(shop / "a.txt")])]
    cli.json("undo", "--yes")
    assert (tree_of(places.client), (shop / "a.txt").read_text()) == (store, "newer\n")
    cli.json("undo", "--yes")
    assert prompts(cli, fork) == ["Make it new"]


@pytest.mark.parametrize("use", ["appended to", "running"])
def test_undo_leaves_a_session_that_somebody_has_used(talk, shop, places, cli, use):
    fork = cli.json("restore", talk.id, 2, "--both", "--yes")["session_id"]
    mark_running(places, fork, shop) if use == "running" else cli.json("rename", fork, "mine", "--yes")
    assert "has been used since" in cli.skips("undo", "--yes")[f"{fork}.jsonl"]
    assert (prompts(cli, fork), (shop / "a.txt").read_text()) == (["Make it new"], "newer\n")
    assert list((places.client / "file-history" / fork).iterdir())


def test_a_fork_keeps_its_subagents_after_the_parent_is_gone(stage, shop, cli):
    stage.put("a.txt", b"old\n")
    stage.prompt("Delegate")
    agent = stage.begin_subagent("Help")
    stage.edit("a.txt", "old", "new")
    stage.end_subagent(agent, "Done.")
    fork = cli.json("branch", stage.id, "--yes")["session_id"]
    cli.json("purge", stage.id, "--yes")
    cli.json("restore", fork, 1, "--yes")
    assert (shop / "a.txt").read_text() == "old\n"


def test_forks_of_recordings_hold_only_their_own_line(recording, cli):
    recording("branches-2.1.358")
    on_abandoned = cli.json("restore", "checkout work", 3, "--conversation", "--yes")["session_id"]
    assert prompts(cli, on_abandoned) == ["Raise the tax", "Add coupons"]
    branched = cli.json("branch", "checkout work", "side", "--yes")
    assert (branched["title"], prompts(cli, "side")) == ("side", ["Raise the tax", "Add vouchers instead"])
    assert prompts(cli, cli.json("restore", "side", 1, "--conversation", "--yes")["session_id"]) == []


def test_renaming_only_appends_and_starts_a_line_of_its_own(talk, cli):
    talk.transcript.write_bytes(torn := talk.transcript.read_bytes() + b'{"type":"us')
    cli.json("rename", talk.id, "  tax\nwork ", "--yes")
    assert (talk.transcript.read_bytes().startswith(torn), cli.json("sessions")[0]["title"]) == (True, "tax work")
    assert "1 to 200 characters" in cli.run("rename", talk.id, " ", "--yes").err


@posix_only
@pytest.mark.parametrize(
    ("side", "sent", "kept"),
    [("--from", "Explain", ["Make it new"]), ("--up-to", "Make it new\n", ["Make it newer", "Explain"])],
)
def test_a_summary_is_asked_of_claude_with_no_tools(talk, home, cli, fake_claude, side, sent, kept):
    fake_claude(ANSWERS)
    files = tree_of(home)
    made = cli.json("summarize", talk.id, 2, side, "--instructions", "Dwell on $(tax)", "--yes")
    asked = json.loads((home / ".cache/asked").read_text())
    assert asked["arguments"][asked["arguments"].index("--tools") + 1] == ""
    assert "Dwell on $(tax)" in asked["request"] and sent in asked["request"]
    assert f"{kept[-1]}\n" not in asked["request"]
    assert (made["summary"], prompts(cli, made["session_id"]), tree_of(home)) == ("The tax went up.", kept, files)


@posix_only
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (None, "no `claude` on PATH"),
        ("sys.exit('Not logged in')", "Not logged in"),
        ("print(json.dumps({'result': 'Credit balance is too low', 'is_error': True}))", "Credit balance"),
        ("print(json.dumps({'result': ' '}))", "it gave no answer"),
    ],
)
def test_when_claude_fails_nothing_is_written(talk, places, cli, fake_claude, body, cause):
    if body:
        fake_claude(body)
    store, ran = tree_of(places.client), cli.run("summarize", talk.id, 2, "--from", "--yes")
    assert (ran.status, cause in ran.err, tree_of(places.client)) == (1, True, store)


@posix_only
def test_a_summary_can_be_cancelled(talk, fake_claude):
    fake_claude("time.sleep(600)")
    session, give_up = load_session(str(talk.transcript)), time.monotonic() + 0.3
    with pytest.raises(claude.Cancelled):
        claude.summarize(split_at(session, session.turn("2"), up_to=True), "", lambda: time.monotonic() < give_up)


@posix_only
def test_resume_starts_claude_in_the_sessions_folder(talk, shop, home, cli, fake_claude, monkeypatch):
    fake_claude(ANSWERS.replace("sys.stdin.read()", "''"))
    monkeypatch.chdir(home)
    assert cli.run("resume", talk.id, "--print").out == f"cd {shop} && claude --resume {talk.id}\n"
    assert cli.run("resume", talk.id).status == 0
    asked = json.loads((home / ".cache/asked").read_text())
    assert (asked["arguments"], asked["folder"]) == (["--resume", talk.id], str(shop))


def test_export_takes_its_form_from_the_name_and_never_overwrites(talk, shop, cli):
    cli.json("export", talk.id, "-o", "talk.md")
    markdown = (shop / "talk.md").read_text()
    assert markdown.startswith("# Make it new\n\n## You\n\nMake it new\n") and "```sh\npytest -q\n```" in markdown
    assert "You:\nExplain\n\nClaude:\nIt is *newer*." in cli.run("export", talk.id).out
    assert "exists already" in cli.run("export", talk.id, "-o", "a.txt").err
    assert (shop / "a.txt").read_text() == "newer\n"


def test_a_reply_or_one_of_its_code_blocks_is_copied(talk, cli):
    assert cli.run("copy", talk.id).out == "It is *newer*.\n"
    assert cli.run("copy", talk.id, 2, "--block", 2).out == "git diff\n"
    assert "has 2 blocks" in cli.run("copy", talk.id, 2, "--block", 3).err
    assert "the session has 3" in cli.run("copy", talk.id, 4).err


def test_a_session_with_no_messages_is_not_branched(talk, cli):
    talk.transcript.write_text('{"type":"custom-title","customTitle":"empty"}\n')
    assert "no messages" in cli.run("branch", talk.id, "--yes").err
