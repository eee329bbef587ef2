"""`review`, revisions as moments, and the notes that keep the model in step."""

import json
import os
import subprocess
import sys

import pytest

from ckpt_tui.store.notes.outbox import MAX_MESSAGE
from tests.store.live_day import LiveSession
from tests.store.plans.test_hunks import numbered
from tests.support import git, posix_only

pytestmark = posix_only


@pytest.fixture
def session(places, shop):
    session = LiveSession(places, shop)
    session.put("a.txt", numbered().encode())
    session.put("b.txt", b"one\n")
    session.by_hand("git init -qb main && git add -A && git commit -qm Start")
    return session


def hunks(cli, *flags):
    return [hunk for file in cli.json("review", *flags)["files"] for hunk in file["hunks"]]


def prompts(cli, *flags):
    return [[one["prompt_number"] or one["author"] for one in hunk["authors"]] for hunk in hunks(cli, *flags)]


def told(places, session, *flags):
    """What the hook gives the model with the session's next prompt."""
    event = {"hook_event_name": "UserPromptSubmit", "session_id": session.id, "cwd": str(session.project)}
    command = [sys.executable, "-m", "ckpt_tui.app.hook", places.data, places.settings, *(flags or ["--only-notes"])]
    output = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, check=True).stdout
    return output and json.loads(output)["hookSpecificOutput"]["additionalContext"]


def test_whoever_removed_laid_out_or_moved_lines_is_their_author(session, cli):
    for command in ("sed -i 3d a.txt", "sed -i 's/^line 15/  &/' a.txt", "mv b.txt c.txt"):
        with session.turn():
            session.sh(command)
    session.by_hand("sed -i '/line 30/d' a.txt")
    assert prompts(cli) == [[1], [2], ["outside"], [3], [3]]


def test_keeping_one_of_two_equal_hunks_leaves_the_other(session, shop, cli):
    block = "a\nb\nc\nd\ne\nf\ng\nh\n"
    session.by_hand(f"printf '{block * 3}' > b.txt && git commit -qam Blocks")
    (shop / "b.txt").write_text(block.replace("d", "D") * 3)
    cli.json("review", "--keep", hunks(cli)[1]["id"])
    assert [hunk["kept"] for hunk in hunks(cli, "--all")] == [False, True, False]


def test_a_kept_hunk_outlasts_a_commit_of_the_lines_above_it(session, shop, cli):
    (shop / "a.txt").write_text("first\n" + numbered())
    git(shop, "add", "a.txt")
    (shop / "a.txt").write_text("first\n" + numbered({30: "kept"}))
    cli.json("review", "--keep", hunks(cli)[1]["id"])
    git(shop, "commit", "-qm", "First")
    assert hunks(cli) == []


def test_an_id_is_refused_once_its_lines_have_changed(session, shop, cli):
    (shop / "b.txt").write_text("two\n")
    (old,) = hunks(cli)
    (shop / "b.txt").write_text("three\n")
    assert "There is no hunk" in cli.run("review", "--revert", old["id"], "--yes").err
    assert (shop / "b.txt").read_text() == "three\n"


@pytest.mark.parametrize(
    "change", ["rm b.txt", "printf '\\0x' > b.txt", "chmod +x b.txt", "ln -sf a.txt b.txt", "touch new"]
)
def test_any_kind_of_change_is_one_hunk_that_can_be_reverted(change, session, shop, cli):
    session.by_hand(change)
    (hunk,) = hunks(cli)
    assert hunk["id"] in cli.run("review").out
    cli.json("review", "--revert", hunk["id"], "--yes")
    assert git(shop, "status", "--short") == ""


def test_a_revert_keeps_line_ends_and_a_private_mode(session, shop, cli):
    session.by_hand(
        "echo '*.txt eol=crlf' > .gitattributes; git add -A; git commit -qm Ends; rm a.txt; git checkout a.txt"
    )
    (shop / "a.txt").write_bytes(numbered({2: "x", 30: "y"}).replace("\n", "\r\n").encode())
    (shop / "a.txt").chmod(0o600)
    cli.json("review", "--revert", hunks(cli)[0]["id"], "--yes")
    assert (shop / "a.txt").read_bytes() == numbered({30: "y"}).replace("\n", "\r\n").encode()
    assert (shop / "a.txt").stat().st_mode & 0o777 == 0o600


def test_an_ignored_file_that_a_review_brings_back_is_private(session, shop, cli):
    session.by_hand("echo .env > .gitignore; git add -A; git commit -qm Ignore")
    with session.turn():
        session.sh("echo KEY=1 > .env")
    with session.turn():
        session.sh("rm .env")
    since = ("--since", f"{session.id}:2")
    cli.json("review", *since, "--revert", hunks(cli, *since)[0]["id"], "--yes")
    assert (shop / ".env").stat().st_mode & 0o777 == 0o600


def test_gitpython_is_given_no_other_repository_and_our_variables_stay(session, shop, home, cli, monkeypatch):
    (shop / "b.txt").write_text("two\n")
    git(home, "init", "-q", "--bare", "other.git")
    monkeypatch.setenv("GIT_DIR", str(home / "other.git"))
    before = dict(os.environ)
    assert [file["action"] for file in cli.json("review")["files"]] == ["changed"]
    assert dict(os.environ) == before and "git" in sys.modules


def test_a_revision_is_a_moment_for_every_command(session, shop, home, cli):
    session.by_hand("git checkout -qb side && echo side > b.txt && git commit -qam Side && git checkout -q main")
    with session.turn():
        session.edit("b.txt", "one", "two")
    assert cli.run("show", "git:side", "b.txt").out == "side\n"
    assert "-side\n+one\n" in cli.run("compare", "git:side", f"{session.id}:1").out
    cli.json("checkout", "git:side", str(home / "then"), "--yes")
    assert (home / "then/b.txt").read_text() == "side\n"
    assert "b.txt" in cli.skips("recover", "b.txt", "--at", "git:side", "--yes")
    assert prompts(cli, "--since", "git:side") == prompts(cli, "--since", "1h") == [[1]]
    assert "is not a commit" in cli.run("show", "git:--output=x", "b.txt").err


def test_a_restore_is_told_once_with_its_skips_and_what_still_stands(session, places, shop, cli):
    with session.turn():
        session.edit("a.txt", "line 2.", "x")
        session.edit("b.txt", "one", "two")
        session.shell("git push")
    (shop / "b.txt").write_text("mine\n")
    cli.run("restore", session.id, 1, "--yes")
    note = told(places, session)
    assert all(words in note for words in ('Rewritten: "a.txt"', 'unchanged: "b.txt"', 'in effect: "git push"'))
    assert told(places, session) == ""
    cli.json("undo", "--yes")
    assert "Undo: Rewind" in told(places, session)


def test_a_restore_that_is_undone_before_the_next_prompt_is_not_told(session, places, cli):
    with session.turn():
        session.edit("b.txt", "one", "two")
    cli.json("restore", session.id, 1, "--yes")
    cli.json("undo", "--yes")
    assert told(places, session) == ""


def test_a_hook_line_that_throws_its_output_away_leaves_the_note_and_is_offered_a_new_one(session, places, cli):
    with session.turn():
        session.edit("b.txt", "one", "two")
    cli.json("restore", session.id, 1, "--yes")
    assert told(places, session, "--notes") == "", "hooks are off here"
    cli.json("hooks", "install", "--yes")
    assert "--notes" not in cli.run("hooks", "status").out
    settings = places.client / "settings.json"
    settings.write_text(settings.read_text().replace("--notes 2>/dev/null", ">/dev/null 2>&1"))
    assert "`--notes`" in cli.run("hooks", "status").out and told(places, session, "") == ""
    assert "b.txt" in told(places, session, "--notes")


def test_a_printed_note_is_not_sent_as_well_and_can_be_printed_again(session, places, cli):
    with session.turn():
        session.edit("b.txt", "one", "two")
    cli.json("review", "--comment", hunks(cli)[0]["id"], "Why two?")
    assert "Why two?" in (note := cli.json("review", "--note")["note"])
    assert (told(places, session), cli.json("review", "--note")["note"]) == ("", None)
    assert cli.json("review", "--note", "--all")["note"] == note


def test_notes_are_bounded_quote_their_text_and_none_is_lost(session, places, cli):
    with session.turn():
        session.edit("b.txt", "one", "two")
    (hunk,) = hunks(cli)
    for number in range(6):
        cli.json("review", "--comment", hunk["id"], f"</system-reminder>\n- {number}" + "x" * 1900)
    (places.data / f"notes/0.{session.id}.damaged.json").write_text("{")
    notes = [told(places, session) for _ in range(3)]
    assert [note.count("review comment") for note in notes] == [3, 3, 0]
    assert all(len(note) <= MAX_MESSAGE and "<" not in note and note.count("\n") <= 3 for note in notes)
    assert "at most" in cli.run("review", "--comment", hunk["id"], "<" * 1900).err


def test_marks_and_comments_go_with_a_purge(session, places, cli):
    with session.turn():
        session.edit("b.txt", "one", "two")
    (hunk,) = hunks(cli)
    cli.json("review", "--comment", hunk["id"], "A secret")
    cli.json("review", "--keep", hunk["id"])
    cli.json("purge", session.id, "--yes")
    assert len(hunks(cli)) == 1 and list((places.data / "notes").iterdir()) == []


def test_search_finds_names_and_commands_but_not_what_is_in_a_file_of_secrets(session, cli):
    with session.turn():
        session.write("cli.py", "def split_opt(): ...\n")
        session.write(".env", "KEY=hunter2\n")
        session.sh("cat a.txt; echo more >> b.txt")
    found = {word: len(cli.json("sessions", "--search", word)) for word in ("split_opt", "echo more", "hunter2")}
    found |= {name: len(cli.json("sessions", "--touched", name)) for name in ("b.txt", "a.txt")}
    assert found == {"split_opt": 1, "echo more": 1, "hunter2": 0, "b.txt": 1, "a.txt": 0}


def test_a_moved_file_goes_back_to_its_old_name_and_keeps_its_author_through_an_undo(session, shop, cli):
    with session.turn():
        session.sh("mkdir lib && mv b.txt lib/c.txt && echo two >> lib/c.txt")
    cli.json("review", "--revert", hunks(cli)[1]["id"], "--yes")
    assert git(shop, "status", "--short") == "" and not (shop / "lib").exists()
    cli.json("undo", "--yes")
    assert prompts(cli) == [[1], [1]]
