"""What the loader takes from a transcript about git's status, and about how calls began and ended."""

import pytest

from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.agents.git_status import Listed, Mark, parse_git_start
from ckpt_tui.store.base.wording import timestamp

COMMITS = "\n\nRecent commits:\nb7f02c8 two\n0a1b2c3 one"


def parsed(status, after=COMMITS):
    return parse_git_start(f"Current branch: main\n\nStatus:\n{status}{after}", 5.0, "/shop")


def attach(stage, attachment):
    stage.message("attachment", "", attachment=attachment)


def attach_status(stage):
    attach(stage, {"type": "session_context", "context": {"gitStatus": f"\nStatus:\n M a{COMMITS}"}})


def test_renames_and_quotes_are_undone():
    start = parsed(' M ../a\n D b\nR  "d e" -> "f -> g"\n M "\\303\\251\\t\\""\n?? new/\nD  h\nUD i\n?? "é j"')
    assert (start.head, start.cut_short) == ("b7f02c8", False)
    assert dict(start.listed) == {
        "../a": Mark.DIFFERENT,
        "b": Mark.DELETED,
        "d e": Mark.DROPPED,
        "f -> g": Mark.ADDED,
        'é\t"': Mark.DIFFERENT,
        "new/": Mark.DIFFERENT,
        "h": Mark.DROPPED,
        "i": Mark.DIFFERENT,
        "é j": Mark.DIFFERENT,
    }


@pytest.mark.parametrize(("line", "mark"), [("M a", Mark.DIFFERENT), ("D a", Mark.DELETED), ("D  a", Mark.DROPPED)])
def test_a_trimmed_first_line(line, mark):
    assert parsed(line).listed == (Listed("a", mark),)


def test_a_clean_status_and_no_commit():
    assert parsed("(clean)")[2:] == ("b7f02c8", (), False)
    assert parsed("(clean)", "\n\nRecent commits:\n").head is None
    assert parsed("(clean)", "\n\nRecent commits:\ngpg: Signature made") is None


@pytest.mark.parametrize("rest", ["?? lo\n\n... (truncated)", "?? lo\n... (truncated)", "?? lo\n\x1b[31m??\x1b[m b"])
def test_a_status_that_is_not_all_there(rest):
    start = parsed(f" M a\n{rest}")
    assert start.cut_short
    assert start.listed == (Listed("a", Mark.DIFFERENT),)


def test_only_the_first_prompts_status_counts(stage):
    stage.prompt("One")
    stage.reply("Done")
    stage.prompt("Two")
    attach_status(stage)
    assert load_session(str(stage.transcript)).git_start is None


def test_a_status_after_a_compaction_is_not_the_start(stage):
    stage.message("system", "", subtype="compact_boundary")
    stage.prompt("One")
    attach_status(stage)
    assert load_session(str(stage.transcript)).git_start is None


def test_a_fork_has_its_parents_status(stage):
    stage.prompt("One")
    attach_status(stage)
    stage.reply("Done")
    start = load_session(str(stage.fork("Other").transcript)).git_start
    assert (start.head, start.folder) == ("b7f02c8", str(stage.project))


def test_which_commands_succeeded(stage):
    stage.prompt("Run")
    stage.shell("fine")
    stage.result(stage.call("Bash", {"command": "failed"}), "Exit code 1", failed=True)
    stage.result(stage.call("Bash", {"command": "stopped"}), "", {"interrupted": True})
    stage.result(stage.call("Bash", {"command": "slow"}), "", {"backgroundTaskId": "b1"})
    stage.result(stage.call("Bash", {"command": "slow too"}), "Command was moved to the background (ID: b2).")
    stage.result(stage.call("Bash", {"command": "no match"}), "", {"returnCodeInterpretation": "No matches"})
    stage.result(stage.call("Bash", {"command": "server", "run_in_background": True}), "")
    stage.result(stage.call("Monitor", {"command": "watch"}), "")
    stage.call("Bash", {"command": "unanswered"})
    calls = load_session(str(stage.transcript)).turns[0].calls
    assert len(calls) == 9
    assert [call.subject for call in calls if call.succeeded] == ["fine"]


@pytest.mark.parametrize("stands_first", [True, False])
def test_a_call_starts_after_its_permission(stage, stands_first):
    stage.prompt("Run")
    began = stage.clock + 30
    record = {"type": "call-started", "toolUseId": "use", "timestamp": timestamp(began)}
    if stands_first:
        stage.append(record)
    stage.message("assistant", [{"type": "tool_use", "id": "use", "name": "Bash", "input": {"command": "make"}}])
    if not stands_first:
        stage.append(record)
    stage.clock += 60
    stage.result("use", "")
    (call,) = load_session(str(stage.transcript)).turns[0].calls
    assert call.started == pytest.approx(began, abs=0.002)


def test_the_lines_of_a_notice(stage):
    stage.prompt("Go on")
    attach(stage, {"type": "edited_text_file", "filename": "a", "snippet": "1\tone\n2\t\ttwo\n...\n    40→forty"})
    (call,) = load_session(str(stage.transcript)).turns[0].calls
    assert call.snippet() == ["one", "\ttwo", "forty"]
