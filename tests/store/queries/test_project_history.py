"""A project across its sessions: log, show, recover, blame, compare and checkout."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from ckpt_tui.store.evidence import sessions as reading
from ckpt_tui.store.queries import chronicle
from tests.hooked import HookedStage
from tests.support import COMMAND, PARTIAL, commit, edited, git, new_stage, posix_only
from tests.trees import tree_of

pytestmark = posix_only


class Shop:
    """Sessions in real time, on a project that begins committed."""

    def __init__(self, places, folder):
        self.places, self.folder, self._sessions = places, folder, 0
        self.type("cart.py", "TAX = 5\nFREE_FROM = 50\n")
        self.type("README.md", "# Shop\n")
        commit(folder)

    def type(self, name, text):
        time.sleep(0.03)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        time.sleep(0.03)

    def session(self, prompt):
        self._sessions += 1
        stage = HookedStage(self.places.client, self.folder, 0, self._sessions)
        stage.prompt(prompt)
        return stage


@pytest.fixture
def day(places, shop):
    return Shop(places, shop)


@pytest.fixture
def two_sessions(day):
    """An edit, a typed line, and then a rename and an edit."""
    one = day.session("Raise the tax")
    one.edit("cart.py", "TAX = 5", "TAX = 7")
    one.reply("Done.")
    day.type("cart.py", "TAX = 7\nFREE_FROM = 50\nMINE = 1\n")
    two = day.session("Rename it")
    two.read("cart.py")
    two.sh("git mv cart.py basket.py")
    two.reply("Done.")
    two.prompt("Add a limit")
    two.edit("basket.py", "MINE = 1", "MINE = 1\nLIMIT = 3")
    two.reply("Done.")
    return one, two


def files_of(entry):
    return [(Path(file["path"]).name, file["action"]) for file in entry["files"]]


def test_the_log_has_prompts_outside_changes_restores_and_points_in_order(two_sessions, cli):
    cli.json("point", "save", "tidy", "--yes")
    cli.json("restore", two_sessions[1].id, 2, "--yes")
    log = cli.json("log")
    assert [(entry["kind"], entry["author"], files_of(entry)) for entry in log] == [
        ("restore", "outside", [("basket.py", "changed")]),
        ("point", "outside", []),
        ("prompt", "agent", [("basket.py", "changed")]),
        ("prompt", "agent", [("basket.py", "moved")]),
        ("outside", "outside", [("cart.py", "changed")]),
        ("prompt", "agent", [("cart.py", "changed")]),
    ]
    assert [entry["title"] for entry in cli.json("log", "--search", "tax raise", "-n", "1")] == ["Raise the tax"]
    assert [entry["title"] for entry in cli.json("log", "--author", "command")] == ["Rename it"]


@pytest.mark.parametrize("name", ["basket.py", "cart.py"])
def test_a_files_log_follows_a_rename_and_each_moment_shows_its_version(two_sessions, cli, name):
    one, two = two_sessions
    log = cli.json("log", name)
    assert [entry["session_id"] for entry in log] == [two.id, two.id, None, one.id]
    typed = "TAX = 7\nFREE_FROM = 50\nMINE = 1\n"
    versions = [typed + "LIMIT = 3\n", typed, typed, "TAX = 7\nFREE_FROM = 50\n", "TAX = 5\nFREE_FROM = 50\n"]
    assert [cli.run("show", entry["after"], "basket.py").out for entry in log] == versions[:-1]
    assert [cli.run("show", entry["before"], "basket.py").out for entry in log] == versions[1:]


def test_the_log_since_a_moment_has_only_what_happened_from_then_on(day, cli, home):
    one = day.session("Start")
    one.write("lib/old.py", "OLD = 1\n")
    one.sh("rm README.md")
    one.reply("Done.")
    day.type("cart.py", "TAX = 6\n")
    one.prompt("Go on")
    one.write("lib/new.py", "NEW = 1\n")
    one.sh("rm lib/old.py")
    one.reply("Done.")
    cli.json("point", "save", "tidy", "--yes")

    def since(moment, *more):
        return [files_of(entry) for entry in cli.json("log", "--since", moment, *more)]

    created, deleted = ("new.py", "created"), ("old.py", "deleted")
    assert since(".:2") == [[], [created, deleted]]
    assert since(".:2", "lib") == [[created, deleted]]
    assert since(".:2", "lib/old.py") == since(".:2", "--deleted") == since(".:2.2", "lib") == [[deleted]]
    assert since(".:1.end", "cart.py") == [[("cart.py", "changed")]]
    assert since(".:2.end") == since("point:tidy") == [[]]
    assert since("now") == since(".:2", "README.md") == []
    assert cli.json("log", "--since", "2001-01-01") == cli.json("log")
    assert "No such change is recorded since now." in cli.run("log", "--since", "now").err
    (other := home / "other").mkdir()
    elsewhere = edited(new_stage(day.places, other, 9))
    errors = {"soon": "is not a moment", "": "is not a moment", "25:00": "is not a time"}
    for moment, words in (errors | {f"{elsewhere.id}:1": "another project"}).items():
        ran = cli.run("log", "--since", moment)
        assert (ran.status, ran.out) == (1, "")
        assert words in ran.err


def test_a_question_opens_no_session_that_was_over_before_the_last_copy(places, shop, cli, monkeypatch):
    sessions = [edited(new_stage(places, shop, n, 10 - n), [f"{n}.txt"]) for n in range(4)]
    opened, open_session = [], reading.open_session
    monkeypatch.setattr(reading, "open_session", lambda *given, **more: opened.append(given[1]) or open_session(*given))
    assert cli.json("show", f"{sessions[2].id}:1", "2.txt")["text"] == "old\n"
    assert opened == [str(session.transcript) for session in sessions[2:]]


def test_a_script_of_a_session_that_never_named_the_file_is_found(day, cli):
    day.type("../tool", "#!/bin/sh\necho 'STYLE = 1' >> cart.py\n")
    (day.folder.parent / "tool").chmod(0o755)
    one = day.session("Raise the tax")
    one.edit("cart.py", "TAX = 5", "TAX = 7")
    one.reply("Done.")
    two = day.session("Run the tool")
    two.sh("../tool")
    two.reply("Done.")
    assert [entry["command"] for entry in cli.json("log", "cart.py")] == ["../tool", None]


def test_deleted_files_say_what_removed_them_and_whether_they_come_back(day, cli):
    day.type("secret.txt", "never read\n")
    one = day.session("Plan")
    one.write("docs/plan.md", "one\n")
    one.edit("docs/plan.md", "one", "two")
    one.reply("Done.")
    two = day.session("Tidy up")
    two.sh("rm -r docs && rm secret.txt && mv README.md NOTES.md")
    two.reply("Done.")
    (entry,) = cli.json("log", "--deleted")
    assert (entry["session_id"], entry["command"][:10]) == (two.id, "rm -r docs")
    assert {Path(file["path"]).name: file["recoverable"] for file in entry["files"]} == {
        "plan.md": True,
        "secret.txt": False,
    }
    assert "no copy of it is known" in cli.skips("recover", "secret.txt", "--yes")["secret.txt"]
    cli.json("recover", "plan.md", "--yes")
    assert (day.folder / "docs/plan.md").read_text() == "two\n"
    cli.json("undo", "--yes")
    cli.json("recover", "docs", "--yes")
    assert (day.folder / "docs/plan.md").read_text() == "two\n"


def test_a_project_comes_back_as_it_last_was_with_no_folder_and_no_git(day, cli, home, monkeypatch):
    one = day.session("Start")
    for name in ("app.py", "old.py", "lib/db.py"):
        one.write(name, f"# {name}\nPORT = 1\n")
    one.read("README.md")
    one.sh("rm old.py && mv lib/db.py lib/store.py")
    one.reply("Done.")
    two = day.session("Go on")
    two.edit("app.py", "1", "2")
    two.reply("Done.")
    wanted = {name: state for name, state in tree_of(day.folder).items() if name != "cart.py"}
    shutil.rmtree(day.folder)
    monkeypatch.setenv("PWD", str(day.folder))
    report = cli.json("recover", ".", "--dry-run")
    os.chdir(home)
    assert "+PORT = 2" in cli.run("diff", two.id, 1, "--did").out
    assert cli.json("recover", day.folder, "--yes")["restored"] == report["restored"]
    assert tree_of(day.folder) == wanted
    assert "1 file removed earlier" in report["warnings"][0]
    assert {Path(file["path"]).name for file in report["files"] if file["certainty"] == "likely"} >= {"README.md"}


def test_with_snapshots_a_removed_project_comes_back_whole(hooked, shop, cli, home):
    hooked.put("private/key.bin", b"\0\xff")
    (shop / "private").chmod(0o700)
    (shop / "link").symlink_to("private/key.bin")
    hooked.run("echo hi > made.txt")
    wanted = tree_of(shop)
    os.chdir(home)
    shutil.rmtree(shop)
    assert cli.skips("recover", shop, "--yes") == {}
    assert (tree_of(shop), (shop / "private").stat().st_mode & 0o777) == (wanted, 0o700)


def test_recovering_an_earlier_version_spares_a_typed_line(two_sessions, shop, cli):
    one, two = two_sessions
    assert "is there" in cli.run("recover", "basket.py", "--yes").err
    before = tree_of(shop)
    assert "basket.py" in cli.skips("recover", ".", "--at", f"{one.id}:1", "--yes")
    assert tree_of(shop) == before
    assert cli.skips("recover", "basket.py", "--at", f"{two.id}:2", "--yes") == {}
    assert (shop / "basket.py").read_text() == "TAX = 7\nFREE_FROM = 50\nMINE = 1\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["log", "baskte.py"], "Did you mean basket.py"),
        (["recover", "nothing/here.txt", "--yes"], "Nothing is recorded of"),
        (["show", "2001-01-01T09:00", "cart.py"], "Its history begins at"),
        (["show", "2999-01-01", "cart.py"], "has not come yet"),
        (["show", "25:61", "cart.py"], "is not a time"),
        (["show", "yesterday", "cart.py"], "A moment is SESSION:CHECKPOINT"),
        (["show", "point:none", "cart.py"], "No restore point"),
        (["show", "now", "cart.py"], "There was no file"),
        (["blame", "."], "not a plain file"),
        (["checkout", "now", "inside", "--yes"], "inside the project"),
        (["checkout", "now", "../.claude", "--yes"], "not an empty folder"),
    ],
)
def test_what_is_not_there_gets_a_message_that_says_what_is(two_sessions, cli, arguments, said):
    ran = cli.run(*arguments)
    assert (ran.status, said in ran.err) == (1, True), ran.err


def authors(cli, name):
    return [(line["author"], line["checkpoint"]) for line in cli.json("blame", name)]


def test_blame_follows_a_rename_and_a_restore_writes_nobodys_lines(two_sessions, cli):
    wanted = [("agent", "1.1"), ("earlier", None), ("outside", None), ("agent", "2.1")]
    assert authors(cli, "basket.py") == wanted
    assert [line["session_id"] for line in cli.json("blame", "basket.py")][::3] == [one.id for one in two_sessions]
    cli.json("restore", two_sessions[0].id, 1, "--yes", "--force")
    cli.json("undo", "--yes")
    cli.json("revert", two_sessions[1].id, 2, "--yes")
    assert authors(cli, "basket.py") == wanted[:3]


def test_a_formatter_keeps_the_authors_and_a_line_that_two_could_have_written_has_none(day, cli):
    day.type("../format", "#!/bin/sh\nsed -i 's/ = /=/' cart.py\n")
    day.type("../stamp", "#!/bin/sh\necho '# stamped by a tool' >> cart.py\n")
    one = day.session("Raise the tax")
    one.edit("cart.py", "TAX = 5", "TAX = 7")
    one.sh("sh ../format")
    one.reply("Done.")
    assert authors(cli, "cart.py") == [("agent", "1.1"), ("earlier", None)]
    one.prompt("Stamp it")
    one.sh("sh ../stamp")
    one.reply("Done.")
    day.type("cart.py", (day.folder / "cart.py").read_text() + "MINE = 1\n")
    assert authors(cli, "cart.py")[2:] == [("unknown", None)] * 2


def test_git_applies_a_comparison_of_any_kind_of_file(hooked, shop, cli):
    files = {"crlf.txt": b"a\r\nb", "bin.dat": b"\0\1", "empty": b"", 'odd "name" é.txt': b"caf\xe9\n", "run": b"x\n"}
    for name, data in files.items():
        hooked.put(name, data)
    (shop / "link").symlink_to("run")
    commit(shop)
    then = tree_of(shop)
    with hooked.turn("Change them all"):
        hooked.sh(r"printf '\0\2' > bin.dat; rm empty link; echo x > link; chmod +x run; : > new")
        hooked.sh('for f in *.txt; do echo + >> "$f"; done')
    patch = subprocess.run([*COMMAND, "compare", "now", f"{hooked.id}:1"], capture_output=True, check=True).stdout
    subprocess.run(["git", "apply"], input=patch, check=True)
    assert tree_of(shop) == then


def test_a_comparison_names_what_it_had_to_leave_out(day, cli):
    day.type("secret.txt", "never read\n")
    one = day.session("Tidy up")
    one.sh("rm secret.txt README.md")
    one.reply("Done.")
    ran = cli.run("compare", f"{one.id}:1", "now")
    assert (ran.status, "-# Shop" in ran.out, "Left out: secret.txt" in ran.err) == (PARTIAL, True, True)


def test_a_checkout_has_the_whole_project_and_leaves_it_alone(two_sessions, day, cli, home):
    day.type("later.txt", "typed afterwards\n")
    project, status = tree_of(day.folder), git(day.folder, "status", "--porcelain")
    report = cli.json("checkout", f"{two_sessions[0].id}:1.end", home / "then", "--yes")
    assert {path.name: path.read_text() for path in (home / "then").iterdir()} == {
        "cart.py": "TAX = 7\nFREE_FROM = 50\n",
        "README.md": "# Shop\n",
    }
    assert {file["certainty"] for file in report["files"]} <= {"exact", "likely"}
    assert (tree_of(day.folder), git(day.folder, "status", "--porcelain")) == (project, status)


def test_a_rewind_takes_what_it_never_saw_from_an_earlier_session(day, cli):
    one = day.session("Build it")
    one.edit("cart.py", "TAX = 5", "TAX = 7")
    for name in ("coupon.py", "docs/plan.md", "docs/old.md"):
        one.write(name, f"# {name}\n")
    one.reply("Done.")
    between = day.session("Drop the old plan")
    between.sh("rm docs/old.md")
    between.reply("Done.")
    wanted = tree_of(day.folder)
    last = day.session("Start clean")
    last.sh("rm -r docs")
    last.sh("git checkout -q . && git clean -qfd")
    last.reply("Done.")
    assert cli.skips("restore", last.id, 1, "--yes") == {}
    assert tree_of(day.folder) == wanted


@pytest.mark.parametrize("has_git", [True, False])
def test_blame_follows_a_rename_that_a_person_made(day, shop, cli, has_git):
    if not has_git:
        shutil.rmtree(shop / ".git")
    one = day.session("Add coupons")
    one.write("coupon.py", "CODES = ['SUMMER']\nDISCOUNT = 10\n")
    one.reply("Done.")
    (shop / "coupon.py").rename(shop / "voucher.py")
    day.type("other.py", "CODES = []\n")
    assert authors(cli, "voucher.py") == [("agent", "1.1")] * 2
    assert authors(cli, "other.py")[0][1] is None


def test_a_rename_that_is_only_staged_is_one_move(day, shop, cli):
    one = day.session("Rename it")
    one.sh("sleep 0.02; git mv cart.py basket.py")
    one.reply("Done.")
    assert [[file["action"] for file in entry["files"]] for entry in cli.json("log")] == [["moved"]]
    assert cli.json("commits", one.id, "--branch", "b", "--dry-run")["commits"][0]["files"] == ["basket.py", "cart.py"]


def test_a_piped_patch_drives_no_terminal_and_applies_where_a_folder_became_a_file(day, shop, cli):
    day.type("docs/a.md", "a\n")
    commit(shop)
    one = day.session("Flatten it")
    one.sh("rm -r docs")
    one.write("docs", "\x1b[2J\n")
    one.reply("Done.")
    patch = cli.run("compare", "now", f"{one.id}:1").out
    assert "\x1b" not in patch
    subprocess.run(["git", "apply"], input=patch.encode(), check=True)
    assert git(shop, "status", "--porcelain") == ""


def test_a_change_of_branch_and_a_merge_write_nobodys_lines(day, shop, cli):
    one = day.session("Add a rate")
    one.edit("cart.py", "TAX = 5", "TAX = 5\nDISCOUNT_RATE = 1")
    one.sh("git -c user.name=a -c user.email=a@b commit -qam rate")
    one.reply("Done.")
    git(shop, "checkout", "-qb", "theirs", "HEAD~1")
    day.type("cart.py", "TAX = 5\nFREE_FROM = 50\nBY_A_COLLEAGUE = 1\n")
    commit(shop)
    git(shop, "checkout", "-q", "main")
    time.sleep(0.03)
    assert authors(cli, "cart.py")[1] == ("agent", "1.1")
    one.prompt("Merge it")
    one.sh("git -c user.name=a -c user.email=a@b merge -q --no-edit theirs")
    one.reply("Done.")
    assert [checkpoint for _, checkpoint in authors(cli, "cart.py")] == [None, "1.1", None, None]


def test_work_that_was_stashed_for_a_prompt_stays_the_sessions(day, shop, cli):
    one = day.session("Add coupons")
    one.write("coupon.py", "DISCOUNT_RATE = 1\nX = 2\n")
    one.reply("Done.")
    (shop / "coupon.py").unlink()
    one.prompt("Something else")
    one.write("other.py", "pass\n")
    one.reply("Done.")
    day.type("coupon.py", "DISCOUNT_RATE = 1\nX = 2\nMINE = 3\n")
    one.prompt("Thanks")
    assert authors(cli, "coupon.py") == [("agent", "1.1"), ("unknown", None), ("outside", None)]
    assert cli.json("commits", one.id, "--branch", "b", "--dry-run")["commits"][1]["files"] == ["other.py"]


def test_a_repository_that_cant_come_back_is_named_as_lost(day, cli):
    one = day.session("Start over")
    one.write("a.py", "pass\n")
    one.sh("rm -rf .git a.py cart.py README.md")
    one.reply("Done.")
    assert cli.skips("recover", ".", "--dry-run")[".git"] == "no copy of the repository was kept"


def test_a_session_that_cant_be_opened_is_named_once(stage, shop, places):
    stage.prompt("Work")
    stage.write("a.txt", "a\n")
    project = chronicle.Chronicle(places, str(shop))
    assert len(project.activity.sessions) == 1
    stage.transcript.unlink()
    project.history().close()
    project.history().close()
    (problem,) = project.problems
    assert "was left out" in problem


@pytest.mark.parametrize("has_a_file_of_yours", [False, True])
def test_a_file_comes_back_where_the_session_made_a_folder_and_only_its_files_are(day, shop, cli, has_a_file_of_yours):
    before = (shop / "cart.py").read_bytes()
    one = day.session("Make it a package")
    one.sh("rm cart.py && mkdir cart.py && echo pass > cart.py/a.py")
    one.reply("Done.")
    if has_a_file_of_yours:
        day.type("cart.py/mine.py", "mine\n")
        assert "cart.py" in cli.skips("restore", one.id, "1", "--yes")
        assert (shop / "cart.py/mine.py").read_text() == "mine\n"
        return
    assert cli.skips("restore", one.id, "1", "--yes") == {}
    assert (shop / "cart.py").read_bytes() == before
    cli.json("undo", "--yes")
    assert (shop / "cart.py/a.py").read_text() == "pass\n"
