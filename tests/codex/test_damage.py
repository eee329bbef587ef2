"""Torn lines and records that we don't know cost only their own evidence."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ckpt_tui.store.agents.codex.diffs import hunks_of
from ckpt_tui.store.facts.exact_patching import play_exactly
from tests.codex.recordings import rollouts_in, unpack
from tests.support import PARTIAL, posix_only
from tests.trees import tree_of

pytestmark = posix_only


def change_lines(rollout, change):
    rollout.write_bytes(b"".join(map(change, rollout.read_bytes().splitlines(keepends=True))))


def test_unknown_records_and_a_line_still_being_written_change_nothing(played, cli, home):
    did = played("basic")
    (rollout,) = rollouts_in(home)
    unknown = b'{"type":"novel","payload":7}\n{"type":"event_msg","payload":{"type":"item_completed","item":[]}}\n[]\n'
    change_lines(rollout, lambda line: line + unknown)
    rollout.write_bytes(rollout.read_bytes() + b'{"timestamp":"20')
    assert cli.json("sessions", "--agent", "codex")[0]["unreadable_lines"] == 0
    assert cli.json("restore", did.main, 1, "--yes")["warnings"] == []
    assert tree_of(did.shop) == did.before["Raise the tax"]


def test_a_torn_patch_is_reported_and_its_file_held_back(played, cli, home):
    did = played("basic")
    (rollout,) = rollouts_in(home)
    change_lines(rollout, lambda line: line[:200] if b"FileChange" in line and b"TAX = 7" in line else line)
    assert cli.json("sessions", "--agent", "codex")[0]["unreadable_lines"] == 1
    report = cli.json("restore", did.main, 1, "--yes")
    assert "1 line of the transcript could not be read" in report["warnings"][0]
    assert [Path(skip["path"]).name for skip in report["skipped"]] == ["cart.py"]
    assert (did.shop / "gone.txt").exists()


def test_a_task_whose_prompt_is_lost_keeps_its_checkpoint(played, cli, home):
    did = played("basic")
    (rollout,) = rollouts_in(home)
    change_lines(rollout, lambda line: b"" if b"UserMessage" in line and b"Tidy up" in line else line)
    assert cli.json("checkpoints", did.main)[3]["prompt"] == "(went on without a prompt)"
    cli.json("restore", did.main, 4, "--yes")
    assert tree_of(did.shop) == did.before["Tidy up"]


def test_a_packed_rollout_that_is_damaged_is_counted(played, cli, home):
    did = played("branches")
    last = [path for path in rollouts_in(home) if did.main in path.name][-1]
    last.write_bytes(last.read_bytes()[:-40])
    listed = {session["id"]: session for session in cli.json("sessions", "--agent", "codex")}
    assert listed[did.main]["unreadable_lines"] == 1
    assert cli.json("checkpoints", did.main)[0]["prompt"] == "One"


def mangled(value, chance):
    if chance.random() < 0.03:
        return chance.choice([None, 7, -1, 10**30, "", "\ud800\0", "file://%ff", [], [None], {}, True])
    if isinstance(value, dict):
        return {key: mangled(inner, chance) for key, inner in value.items()}
    return [mangled(inner, chance) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("scenario", ["basic", "commands", "subagents", "legacy"])
def test_fields_of_any_type_crash_nothing(cli, home, scenario, monkeypatch):
    session = unpack(scenario, home)["sessions"]["main"]
    monkeypatch.chdir(home / "shop")
    whole = {path: path.read_bytes().splitlines() for path in rollouts_in(home)}
    for seed in range(3):
        chance = random.Random(seed)
        for path, lines in whole.items():
            path.write_text("".join(json.dumps(mangled(json.loads(line), chance)) + "\n" for line in lines))
        for command in ("sessions --agent all", "checkpoints {} --steps", "export {}", "restore {} 1 --dry-run", "log"):
            ran = cli.run(*command.format(session).split())
            assert ran.status in (0, 1, PARTIAL) and "Traceback" not in ran.err and "bug" not in ran.err, seed


LINES = st.lists(st.sampled_from(["a\n", "b\r\n", "c\r", "\n", "@@ -1 +1 @@\n", "\\ x\n", "\f\u2028\n"]), max_size=4)


@settings(max_examples=60)
@given(LINES, LINES, st.sampled_from(["", "end"]))
def test_a_diff_plays_both_ways_to_the_byte(old, new, unended):
    old, new = ["k\n", *(f"-{line}" for line in old), *filter(None, [unended])], ["k\n", *(f"+{line}" for line in new)]
    body = "".join([" k\n", *(f"-{line}" for line in old[1:]), "\n\\ No newline at end of file\n" if unended else ""])
    hunks = hunks_of(f"@@ -1,{len(old)} +1,{len(new)} @@\n{body}{''.join(f'+{line}' for line in new[1:])}")
    before, after = "".join(old).encode(), "".join(new).encode()
    assert play_exactly(before, hunks, backwards=False) == (after, False)
    assert play_exactly(after, hunks, backwards=True) == (before, False)


def test_a_hunk_that_has_moved_is_followed_only_if_it_is_there_once():
    hunks = hunks_of("@@ -1,2 +1,2 @@\n a\n-old\n+new\n")
    assert play_exactly(b"x\na\nnew\n", hunks, backwards=True) == (b"x\na\nold\n", True)
    assert play_exactly(b"x\na\nnew\na\nnew\n", hunks, backwards=True) is None
    assert hunks_of("@@ -1,3 +1,2 @@\n a\n-old\n+new\n") is None
