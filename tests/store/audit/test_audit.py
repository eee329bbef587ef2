"""The audit, against real repositories."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from tests.support import commit, edited, git, needs_birth_times, new_stage, posix_only
from tests.trees import tree_of


def leftovers(cli, *arguments):
    return {
        Path(left["path"]).name: (left["status"], left["cause"]) for left in cli.json("audit", *arguments)["differs"]
    }


@pytest.fixture
def base(stage, shop):
    for name in ("a.txt", "README.md", "src/pay.py"):
        stage.put(name, b"old\n")
    stage.put(".gitignore", b"*.log\n")
    return commit(shop, when=stage.clock - 100)


def test_after_a_whole_restore_it_says_that_nothing_differs(base, stage, cli):
    edited(stage).put("ignored.log", b"")
    cli.json("restore", stage.id, 1, "--yes")
    assert cli.run("audit", stage.id, 1).out.splitlines() == [
        "Nothing needs your attention.",
        f"Against {base[:7]}, HEAD at this checkpoint: nothing differs",
    ]


def test_the_baseline_is_where_head_was_then_and_a_flag_takes_todays(base, stage, shop, cli):
    edited(stage)
    later = commit(shop, when=stage.clock + 100)
    then, today = cli.json("audit", stage.id, 1), cli.json("audit", stage.id, 1, "--head")
    assert (then["baseline"], len(then["differs"]), today["baseline"], today["differs"]) == (base, 1, later, [])


def test_each_leftover_has_its_likely_cause(base, stage, shop, places, cli):
    stage.put("notes.txt", b"never committed\n")
    edited(stage).shell("rm README.md notes.txt")
    (shop / "README.md").unlink()
    (shop / "notes.txt").unlink()
    agent = stage.begin_subagent("Review")
    stage.edit("src/pay.py", "old", "new")
    stage.end_subagent(agent, "Done.")
    rival = new_stage(places, shop, seed=1, hours_ago=5)
    rival.prompt("Other work")
    rival.write("theirs.txt", "x")
    for name in ("a.txt", "stray.txt"):
        (shop / name).write_text("by hand\n")
    cli.json("restore", stage.id, 1, "--yes", "--path", "a.txt")
    cli.json("restore", stage.id, 1, "--yes", "--path", "a.txt", "--path", "src")
    found = leftovers(cli, stage.id, 1)
    assert found.pop("a.txt")[1].startswith("skipped: changed since")
    assert found == {
        "README.md": ("deleted", "shell: rm README.md notes.txt (prompt 1)"),
        "notes.txt": ("lost", "shell: rm README.md notes.txt (prompt 1); not in git"),
        "theirs.txt": ("added", 'another session: "Other work"'),
        "stray.txt": ("added", "unknown"),
    }
    cli.json("undo", "--yes")
    assert leftovers(cli, stage.id, 1)["pay.py"] == ("modified", 'subagent "Review" (prompt 1)')


def remove_by_shell(stage, name):
    stage.prompt("Tidy up")
    stage.shell(f"rm -r {name}")
    (shutil.rmtree if (stage.project / name).is_dir() else os.unlink)(stage.project / name)


@pytest.mark.parametrize("removed", ["drafts", "drafts/plan.txt"])
@pytest.mark.parametrize(
    "kept_in", [pytest.param("the index", marks=needs_birth_times), "a later commit", "a commit before its deletion"]
)
def test_a_removed_file_that_the_baseline_lacks_comes_back_from_elsewhere_in_git(
    base, stage, shop, cli, kept_in, removed
):
    stage.put("drafts/plan.txt", b"my plan\r\n")
    git(shop, "add", "drafts")
    where = kept_in if kept_in == "the index" else commit(shop)[:7]
    remove_by_shell(stage, removed)
    if kept_in == "a later commit":
        git(shop, "read-tree", base)
    elif kept_in != "the index":
        commit(shop)
    cause = f"shell: rm -r {removed} (prompt 1); git has a copy in {where}"
    assert leftovers(cli, stage.id, 1) == {"plan.txt": ("deleted", cause)}
    cli.json("audit", stage.id, 1, "--put-back", removed, "--yes")
    assert (shop / "drafts/plan.txt").read_bytes() == b"my plan\r\n"


def test_a_file_that_git_was_only_told_of_is_lost(base, stage, shop, cli):
    stage.put("plan.txt", b"my plan\n")
    git(shop, "add", "-N", "plan.txt")
    remove_by_shell(stage, "plan.txt")
    assert leftovers(cli, stage.id, 1)["plan.txt"][0] == "lost"


@pytest.mark.parametrize("removed", ["drafts", "drafts/plan.txt"])
def test_a_file_that_an_earlier_session_wrote_can_come_back(stage, shop, places, cli, removed):
    earlier = new_stage(places, shop, seed=1, hours_ago=50)
    earlier.prompt("Draft a plan")
    earlier.write("drafts/plan.txt", "one\n")
    earlier.edit("drafts/plan.txt", "one", "two")
    earlier.write("drafts-kept.txt", "no part of that folder\n")
    remove_by_shell(stage, removed)
    cause = f"shell: rm -r {removed} (prompt 1); a restore brings it back"
    assert leftovers(cli, stage.id, 1) == {"plan.txt": ("deleted", cause)}
    assert cli.json("save", stage.id, 1, "drafts/plan.txt", "saved.txt")["certainty"] == "likely"
    assert (shop / "saved.txt").read_text() == "two\n"


def test_a_leftover_is_put_back_through_the_journal_and_git_is_untouched(base, stage, shop, cli):
    edited(stage)
    (shop / "README.md").unlink()
    (shop / "src/pay.py").touch()
    files, repository = tree_of(shop), tree_of(shop / ".git")
    assert "-old\n+new\n" in cli.run("audit", stage.id, 1, "--diff").out
    cli.json("audit", stage.id, 1, "--put-back", "README.md", "--yes")
    assert ((shop / "README.md").read_text(), set(leftovers(cli))) == ("old\n", {"a.txt"})
    cli.json("undo", "--yes")
    assert (tree_of(shop), tree_of(shop / ".git")) == (files, repository)


def test_putting_back_a_file_that_someone_typed_in_says_that_their_lines_go(base, stage, shop, cli):
    edited(stage)
    (shop / "a.txt").write_text("new\nmine\n")
    report = cli.json("audit", stage.id, 1, "--put-back", "a.txt", "--dry-run")
    assert report["warnings"] == ["Whatever you or others changed in a.txt goes too."]


def test_what_is_staged_does_not_count(base, shop, cli):
    (shop / "a.txt").write_text("staged\n")
    git(shop, "add", "a.txt")
    git(shop, "rm", "-q", "--cached", "README.md")
    (shop / "a.txt").write_text("old\n")
    assert leftovers(cli) == {}


@posix_only
def test_modes_links_and_odd_names(base, shop, cli):
    odd = os.fsdecode(b"caf\xe9\n*.txt") if sys.platform == "linux" else "two\n*.txt"
    (shop / odd).write_text("old\n")
    (shop / "link").symlink_to("a.txt")
    commit(shop)
    committed = tree_of(shop)
    (shop / odd).write_text("new\n")
    (shop / "a.txt").chmod(0o755)
    (shop / "link").unlink()
    (shop / "link").symlink_to("README.md")
    assert set(leftovers(cli)) == {odd, "a.txt", "link"}
    cli.json("audit", "--put-back", ".", "--yes")
    assert tree_of(shop) == committed


def test_a_file_that_git_keeps_through_a_filter_is_not_put_back(base, shop, cli):
    (shop / ".gitattributes").write_text("a.txt filter=lfs\n")
    (shop / "a.txt").unlink()
    assert '"lfs" filter' in cli.skips("audit", "--put-back", "a.txt", "--yes")["a.txt"]


def test_from_a_subfolder_of_a_worktree_with_a_detached_head(base, shop, home, cli, monkeypatch):
    git(shop, "worktree", "add", "-q", "--detach", home / "side")
    (home / "side/a.txt").write_text("new\n")
    monkeypatch.chdir(home / "side/src")
    found = cli.json("audit")
    assert (found["baseline"], [left["path"] for left in found["differs"]]) == (base, [str(home / "side/a.txt")])


def test_before_the_first_commit_every_file_is_added(stage, shop, cli):
    git(shop, "init", "-q")
    edited(stage)
    assert "had no commit" in cli.run("audit", stage.id, 1).out
    commit(shop)
    assert (cli.json("audit", stage.id, 1)["baseline"], leftovers(cli, stage.id, 1)["a.txt"][0]) == (None, "added")


def test_with_no_repository_it_says_so(stage, cli):
    assert "not in a git repository" in cli.json("audit", edited(stage).id, 1)["problem"]


def test_with_no_git_it_says_so_and_restores_still_work(base, stage, shop, home, cli, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    assert cli.json("audit", edited(stage).id, 1)["problem"] == "Git is not installed."
    assert cli.json("restore", stage.id, 1, "--yes")["restored"] == [str(shop / "a.txt")]


@pytest.mark.parametrize("mode", ["--dry-run", "--yes"])
def test_a_restore_names_later_commits_and_another_branch(base, stage, shop, cli, mode):
    edited(stage)
    git(shop, "switch", "-qc", "hotfix")
    commit(shop)
    said = cli.run("restore", stage.id, 1, mode).out
    assert "ran on branch main; you are now on hotfix" in said and "1 commit since this prompt will stay" in said


def test_the_placeholder_in_a_reftable_repository_is_no_branch(base, stage, shop, cli):
    edited(stage)
    (shop / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    assert "ran on branch" not in cli.run("restore", stage.id, 1, "--dry-run").out


def standings(cli, *arguments):
    found = cli.json("audit", *arguments)
    assert found["needs_attention"] == any(left["needs_attention"] for left in found["differs"])
    return {Path(left["path"]).name: left["standing"] for left in found["differs"]}, found["verdict"]


def test_what_was_left_out_on_purpose_needs_no_attention(base, stage, cli):
    stage.put("README.md", b"mine\n")
    edited(stage, ["a.txt", "src/pay.py"]).edit("README.md", "mine", "theirs")
    assert standings(cli, stage.id, 1)[1] == "3 paths need your attention: 3 changed by this session."
    cli.json("restore", stage.id, 1, "--path", "a.txt", "--path", "README.md", "--yes")
    assert standings(cli, stage.id, 1) == (
        {"pay.py": "left-out", "README.md": "restored"},
        "Nothing needs your attention: 1 left out on purpose; 1 restored but not committed.",
    )
    assert "(left out on purpose; edited by this session (prompt 1))" in cli.run("audit", stage.id, 1).out


def test_a_change_that_came_after_the_restore_was_not_left_out(base, stage, cli):
    edited(stage)
    cli.json("restore", stage.id, 1, "--yes")
    stage.clock = time.time() + 60
    stage.prompt("Again")
    stage.edit("src/pay.py", "old", "new")
    assert standings(cli, stage.id, 1)[0] == {"pay.py": "by-the-session"}


def test_what_did_not_come_back_is_listed_first(base, stage, shop, cli):
    stage.put("notes.txt", b"mine\n")
    edited(stage, ["a.txt", "src/pay.py"]).shell("rm notes.txt")
    (shop / "notes.txt").unlink()
    (shop / "a.txt").write_bytes(b"new\nby hand\n")
    (shop / "README.md").write_bytes(b"by hand\n")
    cli.json("restore", stage.id, 1, "--yes")
    found, verdict = standings(cli, stage.id, 1)
    assert list(found.items()) == [("a.txt", "kept"), ("notes.txt", "lost"), ("README.md", "by-others")]
    assert verdict == "2 paths need your attention: 1 lost; 1 kept for someone else's changes."
    assert cli.run("audit", stage.id, 1).status == 0


def test_with_no_git_it_does_not_say_that_all_is_well(stage, cli):
    assert standings(cli, edited(stage).id, 1)[1].startswith("Without git, there is no telling")


@posix_only
@pytest.mark.parametrize("by_the_command", [True, False])
def test_a_link_is_the_work_of_the_command_that_ran_at_its_time(by_the_command, base, stage, shop, cli):
    stage.prompt("Share it")
    stage.shell("mv src ../shared && ln -s ../shared src")
    (shop / "src").rename(shop.with_name("shared"))
    (shop / "src").symlink_to("../shared")
    if by_the_command:
        os.utime(shop / "src", (stage.clock - 1, stage.clock - 1), follow_symlinks=False)
    assert leftovers(cli, stage.id, 1)["src"][1].endswith("ln -s ../shared src (prompt 1)") == by_the_command
