"""Snapshots on either side of a command, and copies of what it names."""

import json
import os
import re
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from ckpt_tui.app import hook
from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.hooks import entries
from ckpt_tui.store.plans.recover import plan_recover
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.restore.apply import apply
from ckpt_tui.store.shell.model import operations_of
from ckpt_tui.store.shell.reading import names_nothing, only_reads
from ckpt_tui.store.shell.targets import targets_of
from ckpt_tui.store.snapshots import shelf
from ckpt_tui.store.snapshots.trees import all_manifest_paths, read_manifest
from tests.hooked import HookedStage
from tests.store.content.test_stored_bytes import blob, flip
from tests.support import SHELL_PATH, commit, configure, git, posix_only
from tests.trees import tree_of

pytestmark = posix_only
SMALL_SNAPSHOTS = "[snapshots]\nmax_file_mb = 0.001\n"
RANDOM = "head -c 9 /dev/urandom"


@pytest.fixture
def hooked(hooked):
    hooked.around_commands = True
    return hooked


def events(places):
    return [read_manifest(path).event for path in all_manifest_paths(places.data)]


def stored(places):
    return b"".join(path.read_bytes() for path in places.data.rglob("*") if path.is_file())


def test_every_installed_event_is_served():
    assert set(hook.EVENTS) == set(entries.EVENTS)
    kinds = {shelf.START, shelf.PROMPT, shelf.BEFORE, shelf.AFTER, shelf.STOP, shelf.END}
    assert {kind for kind, _ in hook.EVENTS.values()} == kinds


def test_work_made_and_destroyed_inside_one_prompt_comes_back(hooked, shop, cli):
    with hooked.turn("Generate, then tidy"):
        hooked.sh(f"{RANDOM} > key")
        made = (shop / "key").read_bytes()
        hooked.sh("ls | xargs rm")
    report = cli.json("restore", hooked.id, "1.2", "--yes")
    assert ((shop / "key").read_bytes(), [file["certainty"] for file in report["files"]]) == (made, ["exact"])


def test_calls_that_were_asked_for_at_once_are_timed_by_their_snapshots(hooked, shop, cli):
    commands = ["echo 1 >> log", f"{RANDOM} >> log", "echo 3 >> log"]
    seen = []
    with hooked.turn("Three at once"):
        uses = [hooked.call("Bash", {"command": command}) for command in commands]
        for use, command in zip(uses, commands, strict=True):
            hooked.execute(use, command)
            seen.append((shop / "log").read_bytes())
        for use in uses:
            hooked.result(use, "")
    for step in (3, 2):
        assert cli.skips("restore", hooked.id, f"1.{step}", "--yes") == {}
        assert (shop / "log").read_bytes() == seen[step - 2]


def test_what_a_person_saves_or_removes_between_two_commands_is_theirs(hooked, shop, cli):
    for name in ("mine.txt", "dropped.txt"):
        hooked.put(name, b"old\n")
    hooked.put("gen.sh", b"echo made >> made.txt")
    with hooked.turn("Generate"):
        hooked.sh("sh gen.sh")
        hooked.put("mine.txt", b"typed\n")
        (shop / "dropped.txt").unlink()
        hooked.sh("sh gen.sh")
    assert set(cli.skips("restore", hooked.id, 1, "--yes")) == {"mine.txt", "dropped.txt"}
    assert (sorted(os.listdir(shop)), (shop / "mine.txt").read_text()) == (["gen.sh", "mine.txt"], "typed\n")


def test_what_a_person_saves_during_a_command_that_writes_other_files_is_held_back(hooked, shop, cli):
    hooked.put("mine.txt", b"old\n")
    command = "echo made > made.txt; sleep 2"
    about = {"tool_name": "Bash", "tool_input": {"command": command}}
    with hooked.turn("Wait for it"):
        use = hooked.call("Bash", about["tool_input"])
        hooked.fire("PreToolUse", **about, tool_use_id=use)
        subprocess.run(command, shell=True, check=True, cwd=shop, env={"PATH": SHELL_PATH})
        hooked.put("mine.txt", b"typed\n")
        hooked.fire("PostToolUse", **about, tool_use_id=use)
        hooked.result(use, "")
    assert list(cli.skips("restore", hooked.id, 1, "--yes")) == ["mine.txt"]
    assert (os.listdir(shop), (shop / "mine.txt").read_text()) == (["mine.txt"], "typed\n")


def test_other_tools_and_failures_are_saved_around_too(hooked, places):
    hooked.fire("PreToolUse", tool_name="mcp__files__write", tool_input={"command": "ls"}, tool_use_id="one")
    hooked.fire("PostToolUseFailure", tool_name="PowerShell", tool_input={"command": "ls"}, tool_use_id="two")
    hooked.fire("StopFailure")
    assert events(places) == ["before", "after", "stop"]


def test_a_command_that_only_reads_costs_no_walk_and_no_parser(hooked, shop, places):
    message = {"hook_event_name": "PreToolUse", "cwd": str(shop), "tool_name": "Bash"}
    message["tool_input"] = {"command": "git status && grep -rn 'a > b' src | head -5 2>/dev/null"}
    command = [sys.executable, "-X", "importtime", "-m", "ckpt_tui.app.hook", places.data, places.settings]
    done = subprocess.run(command, input=json.dumps(message), capture_output=True, text=True)
    assert "shell.reading" in done.stderr and "tree_sitter" not in done.stderr and "snapshots.scan" not in done.stderr
    assert (events(places), (places.data / "hook-failures.log").exists()) == ([], False)


@pytest.mark.parametrize(
    "command",
    [
        "ls -la; pwd", "cd src && cat a.py | wc -l", "find . -name '*.py' | xargs grep -n TODO", "sed -n '10,20p' a.py",
        "git -C sub log --oneline -5", "git diff HEAD~1 -- a.py 2>&1", 'echo "a; rm b $HOME"', "pip list | sort -u",
        'for f in *.py; do wc -l "$f"; done', "awk -F, '{print $1}' a.csv", "python3 --version", "git branch -a",
        "curl -s localhost:8000/health",
    ],
)  # fmt: skip
def test_plain_reading_is_known_without_the_parser_and_the_parser_agrees(command):
    assert (only_reads(command), operations_of(command)) == (True, ())


@pytest.mark.parametrize(
    "command",
    [
        "ls > out", "ls >/dev/null.txt", "ls; rm a", "ls\nrm a", "cat $(rm a)", 'echo "$(rm a)"', "echo `rm a`",
        "ls & rm a", "find . -delete", "find . '-delete'", "find . $FLAGS", "sed -n -i 1p a", "sed -n '1w b' a",
        "sed -n 1p a -i", "sort -uo a a", "uniq a b", "ls | xargs rm", "git diff --output=a", "git branch -D main",
        "git stash", "git checkout a", "npm audit fix", "./ls", "X=1 make", "cat <<E > a\nE", "cat <(rm a)",
        "awk '{print > \"b\"}' a", "curl -sO host/a", "if true; then rm a; fi", "echo 'a", "ls # '\nrm a # '",
        "sed -n '1p; 2,$w b' a", "sed -n '1p;w b' a", "sed -n '1p\nw b' a", "sed -n '1p;e rm b' a",
        "for f do rm a; done", "deploy --version",
        "git -C 'x status' clean -fd", "git grep -nOrm x", "git stash list --output=a", "uniq -- -a -b",
        "grep --save-config=a", "find . -rm", "lsof -Db a", "curl -T a file:///b", "curl --data x localhost/reset",
        "cargo tree", "poetry env remove 3.12", "go env -w A=1", "pip list --log a", "docker image save -o a b",
        "helm template . --output-dir a", "ls | xargs sort", "printf -v PATH .",
    ],
)  # fmt: skip
def test_anything_else_may_write(command):
    assert not only_reads(command)


@pytest.mark.parametrize(
    "command",
    [
        "rm -r ~/papers",
        "cd ../papers && rm tax/*.txt",
        "find ~/papers -name '*.txt' -delete",
        'for f in ~/papers/tax/*; do rm "$f"; done',
        f"{RANDOM} > ../papers/tax/2026.txt",
        f"{RANDOM} > shortcut",
        "mv ~/papers/tax/2026.txt ~/papers/notes.md",
        "cp -r drafts/tax ~/papers",
        "mv ~/papers ~/archive",
        "mv build ~/papers/ && mv large.bin small.txt",
        "rm large.bin",
        "rm -r drafts build",
        "git clean -fdxq",
        "sed -i s/x/y/ large.bin",
        "sed -n '1p; 1,$w large.bin' .gitignore",
        "sed 's/b/c/w ../papers/notes.md' .gitignore",
        "awk '{ print > \"large.bin\" }' .gitignore",
        "grep -rl tax ~/papers | xargs sed -i s/tax/x/",
        'rm -r "${HOME:?}/papers/tax" "$PWD/large.bin"',
    ],
)
@pytest.mark.slow
def test_what_a_command_names_comes_back_wherever_it_was(hooked, shop, home, places, cli, command):
    configure(places, SMALL_SNAPSHOTS)
    hooked.put(".gitignore", b"build\n*.bin\n")
    for name in ("../papers/tax/2026.txt", "../papers/notes.md", "drafts/tax/2026.txt", "build/report.pdf"):
        hooked.put(name, name.encode())
    for name in ("large.bin", "drafts/large.bin"):
        hooked.put(name, b"x" * 2000)
    (shop / "shortcut").symlink_to("../papers/notes.md")
    (home / "papers/empty").mkdir()
    (home / "papers/tax").chmod(0o700)
    commit(shop)
    time.sleep(0.02)
    before = tree_of(home)
    hooked.run(command)
    after = tree_of(home)
    assert after != before
    assert (cli.skips("restore", hooked.id, 1, "--yes"), tree_of(home)) == ({}, before)
    assert (stat.S_IMODE((home / "papers/tax").stat().st_mode), (home / "papers/empty").is_dir()) == (0o700, True)
    assert (cli.skips("undo", "--yes"), tree_of(home)) == ({}, after)


@pytest.mark.parametrize("action", ["restore", "revert"])
def test_a_new_folder_outside_the_project_is_named_if_it_stays(hooked, home, cli, action):
    hooked.put("drafts/a.txt", b"a\n")
    hooked.put("old/b.txt", b"b\n")
    hooked.run("cp -rL drafts ~/copy && mv old ~/moved")
    warnings = cli.json(action, hooked.id, 1, "--yes")["warnings"]
    assert warnings == [f"Files stay in folders that were made outside the project: {home / 'copy'}."]
    assert ((home / "copy/a.txt").exists(), (home / "moved/b.txt").exists()) == (True, False)


def test_a_revert_takes_back_what_was_named_outside_the_project(hooked, home, cli):
    hooked.put("../notes.txt", b"old\n")
    hooked.run("rm ~/notes.txt")
    assert (cli.skips("revert", hooked.id, 1, "--yes"), (home / "notes.txt").read_text()) == ({}, "old\n")


def test_a_named_file_that_a_person_changed_afterwards_stays(hooked, home, cli):
    hooked.put("../notes.txt", b"old\n")
    hooked.run(f"{RANDOM} > ~/notes.txt")
    hooked.put("../notes.txt", b"typed\n")
    assert list(cli.skips("restore", hooked.id, 1, "--yes")) == ["notes.txt"]
    assert (home / "notes.txt").read_text() == "typed\n"


@pytest.mark.parametrize("command", ["rm -r ~/papers", "find ~/papers -type f -delete"])
def test_past_the_cap_the_command_runs_and_the_loss_is_recorded(hooked, home, places, cli, command):
    configure(places, "[snapshots]\nmax_named_mb = 0.001")
    hooked.put("../papers/small.txt", b"small")
    hooked.put("../papers/large.bin", b"x" * 2000)
    hooked.run(command)
    (reason,) = cli.skips("restore", hooked.id, 1, "--yes").values()
    assert (os.listdir(home / "papers"), "ran out of time or space" in reason) == (["small.txt"], True)
    assert "not all that a command named was saved" in cli.json("hooks", "status")["failures"][0]


def test_what_is_excluded_installed_or_ours_is_not_saved_even_if_it_is_named(hooked, shop, places, cli):
    configure(places, "[snapshots]\nexclude = ['*.pem', 'private/']")
    for name in ("a.pem", "private/b.txt", "../keys/c.pem", "node_modules/d.js", "../.claude/e.txt"):
        hooked.put(name, b"never stored")
    hooked.run("rm -r a.pem private/b.txt ~/keys node_modules ~/.claude/e.txt")
    assert b"never stored" not in stored(places)
    assert "excluded in config.toml" in cli.skips("restore", hooked.id, 1, "--yes")["c.pem"]


def test_a_databases_log_is_saved_with_it(hooked, home, cli):
    database = sqlite3.connect(home / "open.db", isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE rows (n); INSERT INTO rows VALUES (7)")
    for ending in ("", "-wal"):
        shutil.copy(home / f"open.db{ending}", home / f"dev.db{ending}")
    database.close()
    hooked.put("tidy.sh", b"rm ~/dev.db-wal")
    hooked.run("rm ~/dev.db; sh tidy.sh")
    assert cli.skips("restore", hooked.id, 1, "--yes") == {}
    database = sqlite3.connect(home / "dev.db")
    assert database.execute("SELECT n FROM rows").fetchall() == [(7,)]
    database.close()


@pytest.mark.parametrize(
    "command",
    [
        "sh scripts/reset-db.sh",
        f"{sys.executable} -c \"import sqlite3; sqlite3.connect('dev.db').execute('DROP TABLE t')\"",
    ],
    ids=["a task", "inline code"],
)
def test_a_database_that_no_shell_command_names_comes_back(hooked, shop, places, cli, command):
    configure(places, SMALL_SNAPSHOTS)
    hooked.put("scripts/reset-db.sh", b": > dev.db")
    hooked.put("film.bin", b"never stored" * 200)
    database = sqlite3.connect(shop / "dev.db")
    database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (7)")
    database.close()
    before = tree_of(shop)
    hooked.run(command)
    assert tree_of(shop) != before and b"never stored" not in stored(places)
    assert (cli.skips("restore", hooked.id, 1, "--yes"), tree_of(shop)) == ({}, before)


@pytest.mark.parametrize("command", ["git reset --hard", "pytest tests/test_db.py", "python3 report.py dev.db"])
def test_other_tasks_cost_no_search_for_databases(shop, command):
    assert targets_of(command, str(shop)) == {}


def test_collection_check_usage_and_purge_know_named_copies(hooked, places, cli):
    text = b"only in a named copy\n" * 100
    hooked.put("../notes.txt", text)
    hooked.run("rm ~/notes.txt")
    cli.json("collect", "--yes")
    assert cli.json("usage")[0]["snapshots_and_journal"] > len(text)
    flip(blob(places, text))
    (damage,) = json.loads(cli.run("check", "--json").out)["damaged"]
    assert damage["affects"][0]["file"].endswith("home/notes.txt")
    assert "damaged" in cli.skips("restore", hooked.id, 1, "--yes")["notes.txt"]
    cli.json("purge", hooked.id, "--yes")
    assert b"only in a named copy" not in stored(places)


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("echo more >> a.txt; mkdir b; cat a.txt > /dev/null", []),
        ("rm sub; git clean -n; cp $SOME ~/", []),
        ("git clean -fd -enode_modules", ["shop"]),
        ("git clean -fd -e a.txt sub", ["shop/sub"]),
        ("git clean -fx '*.txt'", ["shop"]),
        ("rsync -a --delete ../new/ sub --exclude-from list", ["shop/sub"]),
        ("rm -r link", ["shop/link"]),
        ("rm -r link/", ["shop/sub"]),
        ("mv a.txt sub", ["shop/a.txt", "shop/sub/a.txt"]),
        ("git worktree remove --force ../other", ["other"]),
    ],
)
def test_what_a_command_names(shop, home, command, named):
    (shop / "sub").mkdir()
    (shop / "link").symlink_to("sub")
    (shop / "a.txt").touch()
    assert sorted(targets_of(command, str(shop))) == [str(home / name) for name in named]


@posix_only
@pytest.mark.parametrize(
    ("command", "named"),
    [
        ('rm -r "$PWD/sub" "$PAPERS/b.txt"', "papers/b.txt shop/sub"),
        ('cd sub; rm -r "$(git rev-parse --show-toplevel)/a.db"', "shop/a.db"),
        ('readonly d=~/papers; rm "${d:?}"/* "${UNSET:-a.db}"', "papers/b.txt shop/a.db"),
        ("cd ~/papers || exit; rm b.txt", "papers/b.txt"),
        ("cd ~/papers; cd -; rm a.db", "shop/a.db"),
        ('all=(a.db ~/papers/b.txt); rm "${all[@]}"', "papers/b.txt shop/a.db"),
        ("bash -c 'ls ~/papers/* | xargs rm'", "papers/b.txt"),
        ("xargs rm < list", "papers/b.txt shop/list"),
        ("git ls-files -o | xargs rm", "shop"),
        ("find ~/papers sub -delete", "papers shop/sub"),
        ('find ~/papers | while read f; do rm "$f"; done', "papers"),
        ("find ~/papers -exec truncate -s 0 {} +", "papers"),
        ('for f in ~/papers/*; do : > "$f"; done', "papers/b.txt"),
        ('tidy() { rm -r "$1"; }; tidy sub', "shop/sub"),
        ("python3 -c \"import shutil; shutil.rmtree('sub')\"", "shop/sub"),
        ("gzip a.db; tar cf - --remove-files sub", "shop/a.db shop/sub"),
        ("cp -b list a.db", "shop/a.db"),
        ("exec > a.db", "shop/a.db"),
        ("git -C ~/papers reset --hard", "papers"),
        ("cd ~/papers && git checkout -- b.txt", "papers/b.txt"),
        ("python3 train.py sub > $LOG", ""),
        ("git reset --hard; gzip -k a.db", ""),
        ("grep -rl a . | xargs sed -i s/a/b/", ""),
        ("python3 -c \"import os; os.remove('a.db'); print('sub')\"", "shop/a.db"),
        ('t=$(mktemp -d); cp -r sub "$t"; rm -r "$t" /tmp/build-$$', ""),
        ("find . -name __pycache__ -exec rm -r {} +", ""),
        ("rm -r ~/pap$(date) ~/tmp_$RANDOM out_$$", "papers"),
        ("$PYTHON train.py ~/papers; rm list", "shop/list"),
        ("$DOCKER run --rm -v ~/papers:/data image", ""),
        ("cp ~/Downloads/$name .; echo > ~/$name; rm list", "shop/list"),
        ('for f in $(ls sub); do mv "$f" ~/papers; done', "shop/sub"),
        ("rsync -a list ~/papers/", "papers/list"),
        ("rsync -a ~/papers/ sub", "shop/sub/.git shop/sub/b.txt"),
        ("rsync -a host:papers/ ~/papers", "papers"),
        ("python3 -c \"open('../papers/b.txt', 'w').write(open('a.db').read())\"", "papers/b.txt"),
        ("python3 -c \"print(open('../papers/b.txt').read(), 'a.db')\"", ""),
        ("python3 -c \"import os, glob; [os.remove(f) for f in glob.glob('*.db')]\"", "shop/a.db"),
    ],
)
def test_what_a_command_names_in_a_roundabout_way(shop, home, monkeypatch, command, named):
    for folder in ("shop/sub", "shop/.git", "papers/.git"):
        (home / folder).mkdir(parents=True)
    for name in ("shop/a.db", "shop/list", "papers/b.txt"):
        (home / name).write_text("../papers/b.txt\n")
    monkeypatch.setenv("PAPERS", str(home / "papers"))
    assert not names_nothing(command)
    assert sorted(targets_of(command, str(shop))) == [str(home / name) for name in named.split()]


@pytest.mark.parametrize(
    "command", ["cd ~ && uv run pytest -q 2>&1 | tail", "python3 gen.py a.txt", "git add . && git commit -m 'rm a.txt'"]
)
def test_a_command_that_plainly_names_nothing_needs_no_parser(shop, command):
    assert (names_nothing(command), targets_of(command, str(shop))) == (True, {})
    assert not any(names_nothing(command + more) for more in (" > out", "; rm a", " | tee out", " $(rm a)"))


def test_what_powershell_names(shop, home):
    for name in ("a b.txt", "c.log", "d.txt"):
        (home / name).touch()
    command = "Get-Item ..\\d.txt; Remove-Item -Force '..\\a b.txt', $HOME\\*.log"
    assert sorted(targets_of(command, str(shop), posix=False)) == [str(home / "a b.txt"), str(home / "c.log")]


def test_hooks_that_are_on_for_a_repository_cover_its_worktrees(hooked, shop, home, places, cli, monkeypatch):
    commit(shop)
    git(shop, "worktree", "add", "-q", "../feature")
    elsewhere = HookedStage(places.client, home / "feature", 0, "elsewhere")
    elsewhere.put("notes.txt", b"draft")
    elsewhere.run("rm notes.txt")
    monkeypatch.chdir(home / "feature")
    assert cli.skips("restore", elsewhere.id, 1, "--yes") == {}
    assert ((home / "feature/notes.txt").read_text(), cli.json("hooks", "status")["root"]) == ("draft", os.getcwd())
    assert cli.json("hooks", "uninstall", "--yes")["folders"] == []


def test_work_lost_in_a_worktree_that_the_session_only_visited_comes_back(hooked, shop, cli):
    commit(shop)
    worktree = shop / ".claude/worktrees/agent"
    with hooked.turn("Delegate"):
        git(shop, "worktree", "add", "-q", str(worktree))
        hooked.project = worktree
        hooked.sh(f"{RANDOM} > key")
        made = (worktree / "key").read_bytes()
        hooked.sh(f"{RANDOM} > key")
        hooked.project = shop
    assert (cli.skips("restore", hooked.id, "1.2", "--yes"), (worktree / "key").read_bytes()) == ({}, made)


@pytest.fixture
def feature(hooked, shop, home):
    """Another worktree, with a script that changes, removes and adds a file."""
    hooked.put("go.sh", f"{RANDOM} > notes.txt; rm old.txt; {RANDOM} > new.txt".encode())
    commit(shop)
    git(shop, "worktree", "add", "-q", "-b", "feature", "../my feature")
    hooked.put("../my feature/notes.txt", b"draft")
    hooked.put("../my feature/old.txt", b"old")
    return home / "my feature"


@pytest.mark.parametrize("verb", ["restore", "revert"])
@pytest.mark.parametrize("command", ["cd '../my feature' && sh go.sh", 'to="$HOME/my feature"; (cd "$to"; sh go.sh)'])
def test_what_a_script_did_in_another_worktree_comes_back(hooked, feature, cli, command, verb):
    before = tree_of(feature)
    hooked.run(command)
    (feature / "mine.txt").write_text("typed later")
    report = cli.json(verb, hooked.id, 1, "--yes")
    (feature / "mine.txt").unlink()
    assert (report["skipped"], report["unreached"], tree_of(feature)) == ([], [], before)


def test_a_removed_worktree_comes_back(hooked, feature, cli):
    before = tree_of(feature)
    hooked.run("rm -r '../my feature'")
    assert (list(cli.skips("restore", hooked.id, 1, "--yes")), tree_of(feature)) == ([".git"], before)


def test_a_session_at_work_in_that_worktree_loses_nothing(hooked, feature, places, cli):
    other = HookedStage(places.client, feature, 0, "other")
    command = "cd '../my feature' && sh go.sh"
    about = {"tool_name": "Bash", "tool_input": {"command": command}}
    with other.turn("Write"), hooked.turn("Go"):
        use = hooked.call("Bash", {"command": command})
        hooked.fire("PreToolUse", tool_use_id=use, **about)
        other.write("theirs.txt", "theirs")
        other.edit("notes.txt", "draft", "final")
        (feature / "old.txt").unlink()
        hooked.fire("PostToolUse", tool_use_id=use, **about)
        hooked.result(use, "")
    before = tree_of(feature)
    assert set(cli.skips("restore", hooked.id, 1, "--yes")) == {"theirs.txt", "notes.txt"}
    assert tree_of(feature).items() > before.items(), "a file that is gone comes back, whoever took it"


def test_a_script_that_ran_where_no_snapshot_looks_is_named(hooked, cli):
    hooked.put("../papers/go.sh", b"echo new > notes.txt")
    hooked.put("sub/go.sh", b"echo new > notes.txt")
    with hooked.turn("Go"):
        hooked.sh("cd ~/papers && sh go.sh")
        hooked.sh("cd ~/papers && ls; cd ~/shop/sub && sh go.sh")
    assert [one["command"] for one in cli.json("restore", hooked.id, 1, "--yes")["unreached"]] == [
        "cd ~/papers && sh go.sh"
    ]


@pytest.mark.parametrize(
    "command",
    [
        "tar xzf new.tar.gz -C ../papers",
        "cd ~/papers && tar -x --file ../shop/new.tar.gz",
        "tar -C ~/papers/sub --strip-components=2 -xf new.tar.gz",
        "unzip -qo new.zip -d ../papers",
        "rm -rf link/*",
        "rm -rf link/ || true",
    ],
)
def test_files_outside_that_an_archive_or_a_link_leads_to_come_back(hooked, shop, home, cli, command):
    if command.startswith("unzip") and not shutil.which("unzip", path=SHELL_PATH):
        pytest.skip("unzip is not installed")
    for name in ("new/a.txt", "new/sub/b.txt", "new/c.txt", "../papers/a.txt", "../papers/sub/b.txt"):
        hooked.put(name, name.encode())
        os.utime(shop / name, (1e9, 1e9))
    for form in ("gztar", "zip"):
        shutil.make_archive(str(shop / "new"), form, shop / "new")
    (shop / "link").symlink_to("../papers")
    before = tree_of(home / "papers")
    hooked.run(command)
    assert (cli.skips("restore", hooked.id, 1, "--yes"), tree_of(home / "papers")) == ({}, before)


def test_an_archive_that_cannot_be_read_hides_no_other_path(shop):
    (shop / "a.tgz").write_bytes(b"\x1f\x8b broken")
    assert targets_of("tar xf a.tgz; unzip gone.zip; rm a.tgz", str(shop)) == {str(shop / "a.tgz"): ()}


@pytest.mark.parametrize("was_killed", [False, True])
def test_a_command_that_was_left_running_is_named_as_a_possible_author(hooked, shop, cli, was_killed):
    hooked.put("a.txt", b"old")
    hooked.put("b.txt", b"old")
    about = {"tool_name": "Bash", "tool_input": {"command": "sh go.sh", "run_in_background": not was_killed}}
    hooked.fire("UserPromptSubmit", prompt="Go")
    hooked.prompt("Go")
    use = hooked.call("Bash", about["tool_input"])
    hooked.fire("PreToolUse", tool_use_id=use, **about)
    if not was_killed:
        hooked.fire("PostToolUse", tool_use_id=use, **about)
        hooked.result(use, "", {"backgroundTaskId": "b1"})
    time.sleep(0.05)  # a file's time is coarse
    hooked.put("a.txt", b"by the command")
    if not was_killed:
        news = f"<task-notification><tool-use-id>{use}</tool-use-id><status>completed</status></task-notification>"
        now = datetime.fromtimestamp(hooked.clock, UTC).isoformat()
        hooked.append({"type": "queue-operation", "operation": "enqueue", "timestamp": now, "content": news})
    hooked.run("true")
    hooked.put("b.txt", b"by a person")
    assert cli.skips("restore", hooked.id, 1, "--yes") == {
        "a.txt": "changed since, by `sh go.sh` (which was left running) or someone else",
        "b.txt": "changed since, by something other than this session",
    }
    assert cli.json("blame", "a.txt")[0]["session_id"] is None


def sound_head(folder):
    assert (git(folder, "fsck"), git(folder, "status", "--porcelain")) == ("", "")
    return git(folder, "rev-parse", "HEAD")


def test_a_removed_git_comes_back_with_its_last_commit_and_is_then_left_alone(hooked, shop, cli):
    hooked.put("reset.sh", b"rm -rf .git")
    commit(shop)
    with hooked.turn("Start over"):
        hooked.sh("git -c user.name=a -c user.email=a@b commit -qm Unpushed --allow-empty")
        head = git(shop, "rev-parse", "HEAD")
        hooked.sh("sh reset.sh")
    cli.json("collect", "--yes")
    assert "recover" in cli.json("restore", hooked.id, 1, "--yes")["warnings"][0]
    assert (cli.skips("recover", ".git", "--yes"), sound_head(shop)) == ({}, head)
    assert "is never written" in cli.run("recover", ".git", "--yes", "--force").err
    cli.run("undo", "--yes", "--force")
    assert sound_head(shop) == head


def test_a_git_that_moved_with_its_project_is_not_called_gone(hooked, shop, home, cli, monkeypatch):
    commit(shop)
    hooked.run("touch a")
    monkeypatch.chdir(home)
    shop.rename(home / "moved")
    assert cli.json("restore", hooked.id, 1, "--yes", "--root", "moved")["warnings"] == []


def test_a_repository_that_is_made_after_the_preview_is_not_written(hooked, shop, places):
    commit(shop)
    hooked.run("rm -rf .git")
    plan = plan_recover(Chronicle(places, str(shop)), str(shop / ".git"))
    git(shop, "init", "-q")
    made = sorted((shop / ".git").rglob("*"))
    assert apply(places, plan, {item.path for item in plan.items}).skipped
    assert sorted((shop / ".git").rglob("*")) == made


def test_a_repository_that_a_new_one_replaced_is_pointed_out(hooked, shop, home, cli):
    head = commit(shop)
    hooked.run("rm -rf .git; git init -q")
    hooked.run("touch a; rm a")
    (shop / ".git").rename(home / "new.git")
    moment = re.search("--at (.*)`", cli.json("recover", ".git", "--dry-run")["warnings"][-1])[1]
    assert (cli.skips("recover", ".git", "--at", moment, "--yes"), sound_head(shop)) == ({}, head)


@pytest.mark.parametrize("name", ["shop", "other"])
def test_a_whole_project_comes_back_with_its_git(hooked, home, cli, monkeypatch, name):
    hooked.put(f"../{name}/src/a.txt", b"work")
    head = commit(home / name)
    monkeypatch.chdir(home)
    hooked.run(f"rm -rf ~/{name}")
    assert (cli.skips("recover", name, "--yes"), sound_head(home / name)) == ({}, head)


def test_a_git_that_is_too_large_is_reported(hooked, shop, places, cli):
    configure(places, "[snapshots]\nmax_named_mb = 0.001")
    commit(shop)
    hooked.run("rm -rf .git")
    assert "Only part of" in cli.json("hooks", "status")["warnings"][0]
    assert "Only part of it" in cli.json("recover", ".git", "--dry-run")["warnings"][1]


def test_git_can_be_excluded(hooked, shop, places, cli):
    configure(places, "[snapshots]\nexclude = ['.git']")
    commit(shop)
    hooked.run("rm -rf .git")
    assert b"repositoryformatversion" not in stored(places)
    assert "No copy" in cli.run("recover", ".git", "--yes").err
    assert cli.json("diff", hooked.id, 1)["warnings"] == []


def test_named_copies_leave_room_on_a_disk_that_is_nearly_full(shop, home, places, monkeypatch):
    (home / "large.bin").write_bytes(b"x" * 2000)
    usage = shutil.disk_usage(home)._replace(free=3000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    take = shelf.Shelf(places.data, str(shop)).take
    _, shortfalls = take(Settings(), str(places.client), 10, {"event": "before"}, {str(home / "large.bin"): ()})
    assert list(shortfalls) == ["named"]


def test_hooks_of_parallel_calls_and_two_sessions_all_save(hooked, shop, places, cli):
    commit(shop)
    other = HookedStage(places.client, shop, 0, "other")

    def call(number):
        hooked.put(f"../{number}.txt", b"%d" % number)
        about = {"tool_name": "Bash", "tool_input": {"command": f"rm ~/{number}.txt"}, "tool_use_id": str(number)}
        (hooked, other)[number % 2].fire("PreToolUse", **about)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(call, range(4)))
    manifests = list(map(read_manifest, all_manifest_paths(places.data)))
    assert (len({one.named for one in manifests}), all(one.git for one in manifests)) == (4, True)
    assert (cli.json("hooks", "status")["failures"], cli.json("check")["damaged"]) == ([], [])


def test_a_large_file_that_only_a_script_named_is_reported_as_lost(hooked, places, cli):
    configure(places, SMALL_SNAPSHOTS)
    hooked.put("large.bin", b"x" * 2000)
    hooked.put("tidy.sh", b"rm large.bin")
    hooked.run("sh tidy.sh")
    assert cli.skips("restore", hooked.id, 1, "--yes") == {"large.bin": "the snapshot left it out: over 0.001 MB"}
