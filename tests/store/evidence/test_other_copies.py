"""Copies in git's leftovers and in the transcript, and the words for what has none."""

import pytest

from tests.store.live_day import LiveSession, files_of, install_scripts
from tests.support import posix_only

pytestmark = posix_only
PAY = "".join(f"rate_{number} = {number}\n" for number in range(6))


@pytest.fixture
def session(places, shop, tools):
    install_scripts(tools)
    session = LiveSession(places, shop)
    session.put("pay.py", PAY.encode())
    session.put(".gitignore", b".env\n")
    session.by_hand("git init -qb main && git add -A && git commit -qm Start")
    return session


def ran(session, *commands):
    with session.turn():
        for command in commands:
            assert session.sh(command), session.log


def gone(cli):
    return {file["path"].rpartition("/")[2]: file for entry in cli.json("log", "--deleted") for file in entry["files"]}


@pytest.mark.parametrize(
    "afterwards", ["git stash drop -q", "git stash clear", "git stash drop && git repack -qadk && git prune-packed"]
)
def test_a_stash_that_is_gone_still_has_what_a_person_typed(afterwards, session, shop, cli):
    session.by_hand("echo 'mine = 1' >> pay.py; echo 'two hours' > notes.md")
    ran(session, "git stash -qu", afterwards)
    cli.json("restore", session.id, "1", "--yes")
    assert files_of(shop) == session.befores[0]


def test_what_git_add_left_is_offered_but_not_written_unasked(session, shop, cli):
    session.by_hand("echo 'mine = 1' >> pay.py; echo 'two hours' > notes.md")
    with session.turn():
        session.write("agent.py", "by = 'the agent'\n")
        session.sh("git add -A")
        session.sh("git reset -q --hard")
    skips = cli.skips("restore", session.id, "1", "--yes")
    assert [name for name in sorted(skips) if "no name" in skips[name]] == ["notes.md", "pay.py"]
    cli.json("restore", session.id, "1", "--uncertain", "--yes")
    assert files_of(shop) == session.befores[0]


def test_two_nameless_copies_of_untracked_files_are_given_to_neither(session, shop, cli):
    session.by_hand("echo one > one.md; echo two > two.md")
    ran(session, "git add -A", "git reset -q --hard")
    report = cli.json("restore", session.id, "1", "--uncertain", "--force", "--yes")
    assert (report["restored"], len(report["skipped"])) == ([], 2)
    assert any("JetBrains" in warning for warning in report["warnings"])


@pytest.mark.parametrize("removal", ["git submodule -q deinit -f theme && git rm -qf theme", "rm -rf theme"])
def test_a_submodules_files_come_back_from_its_repository(removal, session, shop, cli):
    session.by_hand("git init -qb main ../theme; cd ../theme; echo red > a.css; git add -A; git commit -qm Theme")
    assert session.by_hand("git -c protocol.file.allow=always submodule -q add ../theme theme; git commit -qm Add")
    ran(session, removal)
    assert gone(cli)["a.css"]["recoverable"]
    cli.json("recover", "theme", "--yes")
    assert (shop / "theme/a.css").read_text() == "red\n"


@pytest.mark.parametrize(
    ("whole", "part"),
    [("cd a && cat .env", "cat b/.env | head -1"), ("sed -n '1,200p' a/.env", "sed -n '1,2p' b/.env")],
)
def test_a_file_that_was_printed_whole_comes_back_and_a_part_does_not(whole, part, session, shop, cli):
    session.by_hand("mkdir a b; printf 'KEY=real\\nMORE=1\\nEND=1\\n' | tee a/.env > b/.env")
    ran(session, whole, part, "rm a/.env b/.env")
    cli.json("recover", "a/.env", "--yes")
    assert (shop / "a/.env").read_text() == "KEY=real\nMORE=1\nEND=1\n"
    assert cli.json("recover", "b/.env", "--yes")["restored"] == []


def test_a_printed_file_with_blank_ends_is_no_sign_of_a_change(session, shop, cli):
    with session.turn():
        session.write("a.txt", "\n\ntext\n\n\n")
    with session.turn():
        session.result(session.call("Bash", {"command": "cat a.txt"}), "text", {})
    assert [entry["author"] for entry in cli.json("log", "a.txt")] == ["agent"]


def test_an_mcp_call_with_a_path_and_a_text_is_a_write(session, shop, cli):
    for text, path in (("good\n", shop / "pay.py"), ("bad\n", shop / "pay.py"), ("elsewhere\n", "pay.py")):
        with session.turn():
            use = session.call("mcp__disk__write_file", {"path": str(path), "content": text})
            if path != "pay.py":
                session.put("pay.py", text.encode())
            session.result(use, "ok")
    assert [entry["prompt_number"] for entry in cli.json("log", "pay.py")] == [2, 1]
    cli.json("restore", session.id, "2", "--yes")
    assert (shop / "pay.py").read_text() == "good\n"


def test_a_memory_note_is_listed_as_gone_and_comes_back(session, places, shop, cli):
    note = session.transcript.parent / "memory/style.md"
    with session.turn():
        session.write(str(note), "Use tabs\n")
    later = LiveSession(places, shop, "later")
    ran(later, f"rm {note}")
    assert gone(cli)["style.md"]["recoverable"]
    cli.json("restore", later.id, "1", "--yes")
    assert note.read_text() == "Use tabs\n"


def test_a_file_of_unknown_bytes_is_listed_as_lost_with_where_else_to_look(session, cli):
    ran(session, "seq 3 > .env")
    session.by_hand("rm .env")
    assert not gone(cli)[".env"]["recoverable"]
    assert "JetBrains" in cli.run("log", "--deleted").err


def test_a_file_that_snapshots_left_out_is_listed_as_lost(session, cli):
    cli.json("hooks", "install", "--yes")
    session.hooks = True
    session.by_hand("echo clips > .gitignore; mkdir clips; head -c 600000 /dev/urandom | tee clips/a.mp4 > clips/b.mp4")
    with session.turn():
        session.sh("chore", "rm clips/a.mp4")
    assert not gone(cli)["a.mp4"]["recoverable"]


@pytest.mark.parametrize(("overwrite", "expected"), [(": > plan.md", PAY), ("echo TODO > plan.md", "TODO\n")])
def test_recover_passes_over_an_emptied_version_and_points_past_an_overwritten_one(
    overwrite, expected, session, shop, cli
):
    with session.turn():
        session.write("plan.md", PAY)
    ran(session, overwrite, "rm plan.md")
    (file,) = cli.json("recover", "plan.md", "--yes")["files"]
    assert (shop / "plan.md").read_text() == expected
    if expected != PAY:
        moment = file["note"].split("--at ")[1].partition("`")[0]
        assert cli.json("show", moment, "plan.md")["text"] == PAY


@pytest.mark.parametrize("how", ["git reset -q --hard HEAD~2", "git checkout -q main && git branch -D topic"])
def test_a_restore_names_the_commit_that_the_session_left_on_no_branch(how, session, cli):
    session.by_hand("git checkout -qb topic; for n in 1 2; do echo $n > new.py; git add -A; git commit -qm $n; done")
    tip = session._run("git rev-parse --short=10 HEAD")[1].strip()
    ran(session, how)

    def named():
        return [one for one in cli.json("restore", session.id, "1", "--dry-run")["warnings"] if "no branch" in one]

    (warning,) = named()
    assert session.by_hand(warning.split("`")[1])
    assert (tip in warning, named()) == (True, [])


def test_a_restore_says_that_a_replaced_repository_was_saved(session, cli):
    cli.json("hooks", "install", "--yes")
    session.hooks = session.around_commands = True
    ran(session, "touch new.py")
    assert not any("recover" in one for one in cli.json("restore", session.id, "1", "--dry-run")["warnings"])
    ran(session, "rm -rf .git && git init -q")
    assert any("recover" in one for one in cli.json("restore", session.id, "2", "--dry-run")["warnings"])
