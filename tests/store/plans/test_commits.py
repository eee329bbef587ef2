"""Making commits of a session."""

import pytest

from tests.support import PARTIAL, commit, git, posix_only
from tests.trees import tree_of

pytestmark = posix_only


@pytest.fixture
def worked(stage, shop):
    stage.put("pay.py", b"right\n")
    stage.put(".gitignore", b".env\n")
    commit(shop, stage.clock + 2)
    for number in range(1, 7):
        stage.prompt(f"Step {number}")
        stage.write(f"a{number}.txt", "a\n")
        stage.reply("Done.")
    return stage


def test_commits_leave_everything_else_alone_and_take_nothing_ignored_or_filtered(worked, shop, cli, home):
    (shop / ".git/info/attributes").write_text("*.secret filter=crypt\n*.bat text eol=crlf\n")
    git(shop, "config", "filter.crypt.clean", f"touch {home}/ran; cat")
    (hook := shop / ".git/hooks/reference-transaction").write_text(f"#!/bin/sh\ntouch {home}/ran\n")
    hook.chmod(0o755)
    worked.prompt("Explain it")
    worked.prompt("Configure it\n\nWith care.")
    for name in (".env", "key.secret", 'new "é".bat'):
        worked.write(name, "KEY=1\r\n")
    worked.shell("rm a1.txt")
    (shop / "a1.txt").unlink()
    untouched = [shop / ".git/HEAD", shop / ".git/index"]
    before = tree_of(shop), [path.read_bytes() for path in untouched]
    report = cli.json("commits", worked.id, "--branch", "replay/one", "--yes")
    assert not (home / "ran").exists()
    assert before == (tree_of(shop), [path.read_bytes() for path in untouched])
    subjects = git(shop, "log", "--reverse", "--format=%s", "main..replay/one").split("\n")
    assert subjects == [*(f"Step {number}" for number in range(1, 7)), "Configure it"]
    assert report["commits"][-1]["files"] == ["a1.txt", 'new "é".bat']
    assert git(shop, "cat-file", "-s", 'replay/one:new "é".bat') == "6"
    assert (report["ignored"], len(report["skipped"])) == ([str(shop / ".env")], 1)


@pytest.mark.parametrize(("name", "said"), [("main", "exists already"), ("a..b", "can't be"), ("main/x", "failed")])
def test_a_branch_that_cant_be_made_is_refused(worked, shop, cli, name, said):
    references = git(shop, "show-ref")
    ran = cli.run("commits", worked.id, "--branch", name, "--yes")
    assert (ran.status, said in ran.err, git(shop, "show-ref")) == (1, True, references), ran.err


@pytest.mark.parametrize("is_abandoned", [True, False])
def test_commits_end_without_the_work_that_was_taken_back(stage, shop, cli, is_abandoned):
    commit(shop, stage.clock)
    stage.prompt("Start")
    stage.write("a.txt", "a\n")
    leaf = stage.leaf
    stage.prompt("Go astray")
    stage.write("astray.txt", "no\n")
    (shop / "astray.txt").unlink()
    stage.leaf = leaf if is_abandoned else stage.leaf
    stage.prompt("Go on")
    stage.write("b.txt", "b\n")
    made = cli.json("commits", stage.id, "--branch", "b", "--yes")["commits"]
    assert [one["prompt_number"] for one in made] == ([1, 3] if is_abandoned else [1, 2, 3])
    assert git(shop, "ls-tree", "--name-only", "b").split() == ["a.txt", "b.txt"]


def test_commits_begin_a_history_if_the_session_did(stage, shop, cli):
    git(shop, "init", "-qb", "main")
    stage.prompt("Start")
    began = stage.clock
    stage.write("a.txt", "a\n")
    commit(shop, began)
    report = cli.json("commits", stage.id, "--branch", "b", "--dry-run")
    assert (report["base"], len(report["commits"])) == (None, 1)


# In parts, so that no scanner takes this file for a leak.
KEYS = [
    "sk_live_" + "iK2ZWeqhFWCEPyYngFb51yBM",
    "AKIA" + "HIDZTFLJCFFIQFVI",
    "ghp_" + "NYNvDMbZoOlJLl3fZJZ207qc18Ref3bCaWWr",
]


def all_in_git(shop):
    return git(shop, "log", "-p", "--all")


@pytest.mark.parametrize(
    ("prompt", "secret", "subject"),
    [
        *((f"Pay with `{key}` please", key[-16:], "Pay with [secret] please") for key in KEYS),
        (f"{'Pay now. ' * 7}{KEYS[0]}", "sk_live", f"{'Pay now. ' * 7}[secret]"),
        ("The password is now hunter2, mind", "hunter2", "The password is now [secret] mind"),
        ("Use postgres://me:zebra@db/shop", "zebra", "Use [secret]"),
        ("Connect with local-8f2k", "8f2k", "Connect with [secret]"),
        ("Pay\nThe door code is zebra", "zebra", "Pay"),
        ("Fix the token refresh on 401 in src/auth/useSession.ts", "zebra", None),
    ],
)
def test_a_secret_in_a_prompt_reaches_no_message(worked, shop, cli, prompt, secret, subject):
    worked.prompt(prompt)
    worked.write(".env", "K=local-8f2k\n")
    worked.edit("pay.py", "right", "paid")
    made = cli.json("commits", worked.id, "--branch", "b", "--yes")["commits"]
    assert made[-1]["subject"] == (subject or prompt)
    assert secret not in all_in_git(shop)


def test_the_preview_has_each_commits_whole_message_and_files(worked, shop, cli):
    worked.put("pay.py", b"right\nmine\n")
    worked.prompt("Pay\n\nWith care.")
    worked.edit("pay.py", "right", f"key = '{KEYS[0]}'")
    preview = cli.run("commits", worked.id, "--branch", "b", "--dry-run").out
    cli.json("commits", worked.id, "--branch", "b", "--yes")
    held = git(shop, "log", "--format=%B", "--name-only", "main..b").splitlines()
    assert [row for row in held if row not in preview] == []
    assert "pay.py gains what looks like a key" in preview


@pytest.mark.parametrize("told", ["update-index --skip-worktree", "update-index --assume-unchanged", "rm -q --cached"])
def test_local_changes_that_git_passes_over_stay_out(stage, shop, cli, told):
    stage.put("settings.py", b"PASSWORD = changeme\nDEBUG = 0\n")
    commit(shop, stage.clock + 2)
    git(shop, *told.split(), "settings.py")
    (shop / ".git/info/exclude").write_text("settings.py\n")
    stage.put("settings.py", b"PASSWORD = hunter2\nDEBUG = 0\n")
    stage.prompt("Debug")
    stage.edit("settings.py", "DEBUG = 0", "DEBUG = 1")
    stage.write("a.txt", "a\n")
    ran = cli.run("commits", stage.id, "--branch", "b", "--yes")
    assert (ran.status, "Left out: settings.py" in ran.out, "hunter2" in all_in_git(shop)) == (PARTIAL, True, False)


@pytest.mark.parametrize("name", ["lib/l.py", "../notes.md", ".git/info/exclude", ".env"])
def test_whatever_is_left_out_is_named(worked, shop, cli, name):
    (shop / "lib").mkdir()
    git(shop / "lib", "init", "-q")
    worked.prompt("Elsewhere")
    worked.write(name, "new\n")
    ran = cli.run("commits", worked.id, "--branch", "b", "--yes")
    (left_out,) = [row for row in ran.out.splitlines() if row.startswith("Left out")]
    assert (ran.status, name.removeprefix("..") in left_out) == (PARTIAL, True)
