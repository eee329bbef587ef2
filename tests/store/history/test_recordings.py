"""Every prompt of every recording of the real client, against the files that were really there."""

import re
from pathlib import Path

import pytest

from tests.support import PARTIAL, RECORDINGS, needs_birth_times
from tests.trees import differing, tree_of

NAMES = sorted(path.stem for path in RECORDINGS.glob("*.json"))
_CUT_FROM_THE_DIFF = {"bin.dat", "latin1.txt", "long.txt", "fail.txt", "mode.txt", *(f"m{n}.txt" for n in range(6, 13))}
# Files whose exact earlier bytes the store does not hold, and links, which are never written.
OUT_OF_REACH = {
    "shell": {"notes.txt", "README.md", ".env", "basket.py", "bundle.js", "pay.py"},
    "shell_diffs": {".env"},
    "links": {"soft.txt", "hard.txt", "app.txt", "conf"},
    "no_backups_bytes": {"latin1.txt", "utf16.txt"},
    "no_backups_bytes-2.0.76": {"latin1.txt", "utf16.txt", "sums.ipynb"},
    "exact_bytes-2.0.76": {"latin1.txt", "utf16.txt"},
    "agents": {"agent_shell.txt"},
    "awkward_edits-2.0.76": {"mixed.txt", "mostly_lf.txt"},
    "awkward_edits-2.1.211": {"mixed.txt", "mostly_lf.txt"},
    "awkward_shell": _CUT_FROM_THE_DIFF | {"link", "made_link"},
}


def own_changes(truth, prompt):
    later = truth["prompts"][truth["prompts"].index(prompt) :]
    changed = [differing(p["before"], p["after"]) for p in later if p["session"] == prompt["session"]]
    return set().union(*changed) & differing(prompt["before"], truth["final"])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
def test_every_prompt_comes_back_exactly_or_is_out_of_reach(name, recording, cli, home):
    truth, scenario = recording(name), name.rpartition("-")[0]
    out_of_reach = OUT_OF_REACH.get(name) or OUT_OF_REACH.get(scenario, set())
    store = [tree_of(home / ".claude" / part) for part in ("projects", "file-history")]
    for prompt in truth["prompts"]:
        report = cli.json("restore", prompt["session"], prompt["uuid"], "--yes", "--force")
        now, before = tree_of(home), prompt["before"]
        touched, wanted = differing(now, truth["final"]), own_changes(truth, prompt)
        missed = wanted & differing(now, before)
        reported = {Path(path).relative_to(home).as_posix() for path in report["restored"] + report["deleted"]}
        assert {path for path in touched if now.get(path) != before.get(path)} == set(), "wrong bytes"
        assert {path for path in reported if ".claude" not in path} == touched
        assert {Path(path).name for path in missed} <= out_of_reach
        assert scenario == "links" or not missed - differing(prompt["native"]["tree"], before), "the client does better"
        assert not missed or report["skipped"] or report["unreached"], "a miss went unmentioned"
        if reported:
            cli.json("undo", "--yes")
            assert tree_of(home) == truth["final"]
    assert store == [tree_of(home / ".claude" / part) for part in ("projects", "file-history")]


@pytest.mark.parametrize("name", NAMES)
def test_sessions_parents_and_prompts_are_listed(name, recording, cli):
    truth = recording(name)
    sessions = {prompt["session"] for prompt in truth["prompts"]}
    assert {s["id"]: s["parent_id"] for s in cli.json("sessions")} == {s: truth["parents"].get(s) for s in sessions}
    for session in sessions:
        offered = {checkpoint["id"]: checkpoint["prompt"] for checkpoint in cli.json("checkpoints", session)}
        assert {p["uuid"]: p["text"] for p in truth["prompts"] if p["session"] == session}.items() <= offered.items()


@pytest.mark.parametrize(
    "name", [n for n in NAMES if re.match("basic|exact|compacted|marathon|subagent|no_backups-", n)]
)
@pytest.mark.slow
def test_the_sessions_own_work_is_no_conflict(name, recording, cli, home):
    truth = recording(name)
    for prompt in truth["prompts"]:
        skipped = cli.skips("restore", prompt["session"], prompt["uuid"], "--dry-run")
        assert set(skipped) <= OUT_OF_REACH.get(name, set())
    assert tree_of(home) == truth["final"]


@pytest.mark.parametrize("name", [name for name in NAMES if name.startswith(("links", "concurrent"))])
def test_links_and_other_peoples_work_are_skipped_and_logged(name, recording, cli, home):
    truth = recording(name)
    first = truth["prompts"][0]
    expected = {"soft.txt": "symbolic link", "hard.txt": "hard-linked", "app.txt": "folder is now a link"}
    if name.startswith("concurrent"):
        expected = {"cart.py": 'changed since, by "Lower free shipping"', "pay.py": "changed since"}
    ran = cli.run("restore", first["session"], first["uuid"], "--yes")
    log = (home / ".claude/debug" / f"{first['session']}.txt").read_text()
    assert ran.status == PARTIAL
    assert ran.out.startswith(f"Restored the code, but skipped {len(expected)} files\n")
    assert len(differing(tree_of(home), truth["final"])) == 1
    for file, reason in expected.items():
        assert re.search(f"{file}: .*{reason}", ran.out) and re.search(f"{file}: .*{reason}", log)


@pytest.mark.parametrize("release", ["2.1.211", "2.1.358"])
def test_a_session_that_moved_into_a_worktree_restores_each_tree_from_its_own_backups(release, recording, cli, home):
    session = recording(f"typed-{release}")["prompts"][0]["session"]
    side = home / "shop/.claude/worktrees/side"
    prompts = [checkpoint["prompt"] for checkpoint in cli.json("checkpoints", session)]
    assert prompts == ["Raise the tax", "/tidy", "Wait a bit", "Also be careful", "Move over", "Again"]
    assert cli.json("sessions")[0]["cwd"] == str(side)
    report = cli.json("restore", session, 6, "--yes")
    assert report["restored"] == [str(home / "lib/x.txt"), str(side / "src/cart.py")]
    assert (side / "src/cart.py").read_text() == "TAX = 5\nFREE_FROM = 40\n"
    assert (home / "shop/src/cart.py").read_text() == "TAX = 7\nFREE_FROM = 50\n"


def test_a_folder_added_with_add_dir_lists_the_session(recording, cli, home, monkeypatch):
    session = recording("typed-2.1.358")["prompts"][0]["session"]
    monkeypatch.chdir(home / "lib")
    assert [row["id"] for row in cli.json("sessions")] == [session]


def test_abandoned_and_compacted_prompts_are_marked(recording, cli):
    root = recording("branches-2.1.358")["prompts"][0]["session"]
    assert [c["abandoned"] for c in cli.json("checkpoints", root)] == [False, True, True, False]


def test_prompts_before_a_compaction_are_marked_and_not_abandoned(recording, cli):
    found = cli.json("checkpoints", recording("compacted-2.1.358")["prompts"][0]["session"])
    assert [c["compacted"] for c in found] == [True] * 5 + [False]
    assert not any(c["abandoned"] for c in found)


@pytest.mark.parametrize("release", ["2.1.211", "2.1.358"])
def test_a_cleared_session_names_the_one_before_it_but_is_no_fork(release, recording, cli):
    *_, before, cleared = (prompt["session"] for prompt in recording(f"branches-{release}")["prompts"])
    assert f"/resume {before} (previous session)" in cli.run("checkpoints", cleared).err
    assert "/resume" not in cli.run("checkpoints", before).err


def test_a_branch_that_lacks_checkpoints_borrows_its_parents(recording, cli):
    child = recording("branches-2.1.211")["prompts"][4]["session"]
    evidence = {Path(f["path"]).name: f["evidence"] for f in cli.json("diff", child, 1)["files"]}
    assert evidence["cart.py"] == "backup"


@needs_birth_times
def test_a_turn_that_worked_only_through_the_shell_says_so(recording, cli, home):
    session = recording("shell-2.1.358")["prompts"][0]["session"]
    ran = cli.run("restore", session, 4, "--yes")
    assert "skipped  bundle.js: nothing shows whether it was there before `echo built > bundle.js`" in ran.out
    assert "git push" in ran.out and "roll forward in git" in ran.out
    assert "1 shell command" in cli.run("checkpoints", session).out.splitlines()[1]


def test_a_removed_file_that_was_read_can_be_saved_as_partial(recording, cli, home):
    session = recording("shell-2.1.358")["prompts"][0]["session"]
    ran = cli.run("save", session, 2, "notes.txt", home / "back.txt")
    assert (ran.status, (home / "back.txt").read_text()) == (PARTIAL, "never committed\n")
    assert "PARTIAL" in ran.out and not (home / "shop/notes.txt").exists()
    assert "exists already" in cli.run("save", session, 2, "notes.txt", home / "back.txt").err


@pytest.mark.parametrize(("release", "said"), [("2.1.211", "writes through links"), ("2.1.358", "forked skills")])
def test_the_release_and_its_weak_points_are_named(release, said, recording, cli):
    told = cli.run("checkpoints", recording(f"basic-{release}")["prompts"][0]["session"]).err
    assert release in told and said in told and "prunes" in told
