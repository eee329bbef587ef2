"""A session that was read in part from the cache is the session that its transcript tells of."""

import ast
import os
import sqlite3
import stat
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import pytest

from ckpt_tui.store.agents.claude import resuming
from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.base import jsonl
from ckpt_tui.store.evidence.opening import open_session
from ckpt_tui.store.index import entries
from ckpt_tui.store.index.database import path_in
from ckpt_tui.store.index.entries import IndexEntry
from ckpt_tui.store.queries.summary import turn_facts
from ckpt_tui.store.shell import invocations as steps
from ckpt_tui.store.shell import model, outside
from tests.support import RECORDINGS, configure, edited, posix_only


@pytest.fixture(autouse=True)
def every_session_is_large(monkeypatch):
    monkeypatch.setattr(resuming, "SMALLEST_KEPT", 0)


@pytest.fixture
def parsed(monkeypatch):
    """The lines that were parsed."""
    seen, parse = [], jsonl._parse
    monkeypatch.setattr(jsonl, "_parse", lambda line, start: seen.append(line) or parse(line, start))
    return seen


def fields_of(session):
    turns = [(turn.parent and turn.parent.id, asdict(replace(turn, parent=None))) for turn in session.turns]
    return asdict(replace(session, turns=[])), turns


def reopened(places, transcript):
    session = load_session(str(transcript), cache=partial(IndexEntry, places))
    assert fields_of(session) == fields_of(load_session(str(transcript)))
    return session


def ask_the_index(places, query, *values):
    with closing(sqlite3.connect(path_in(places))) as database, database:
        return database.execute(query, values).fetchall()


def cached(places):
    return {(Path(os.fsdecode(path)), kind) for path, kind in ask_the_index(places, "SELECT path, kind FROM entries")}


@pytest.mark.parametrize(
    "name", sorted(path.stem for path in RECORDINGS.glob("*-2.1.358.json") if "mara" not in path.stem)
)
def test_a_recording_that_grows_reads_the_same(name, recording, places):
    recording(name)
    for transcript in places.client.glob("projects/*/*.jsonl"):
        whole = transcript.read_bytes()
        for sevenths in range(1, 8):
            transcript.write_bytes(whole[: len(whole) * sevenths // 7])
            reopened(places, transcript)
    assert cached(places)


def test_only_what_was_appended_is_read(stage, places, parsed):
    resume_at = edited(stage).begin_subagent("Look around")
    stage.write("b.txt", "new\n")
    stage.end_subagent(resume_at, "Done")
    stage.prompt("A lone \ud83d surrogate")
    reopened(places, stage.transcript)
    before = stage.transcript.read_bytes()
    stage.prompt("More")
    parsed.clear()
    load_session(str(stage.transcript), cache=partial(IndexEntry, places))
    assert b"".join(parsed) == stage.transcript.read_bytes()[len(before) :]
    parsed.clear()
    assert len(load_session(str(stage.transcript), cache=partial(IndexEntry, places)).turns) == 3
    assert parsed == []


def test_a_command_becomes_a_prompt_when_its_reply_comes(stage, places):
    edited(stage).message("user", "<command-name>/review</command-name>")
    assert len(reopened(places, stage.transcript).turns) == 1
    stage.reply("Looks fine.")
    assert reopened(places, stage.transcript).turns[1].text == "/review"


@pytest.mark.parametrize("how", ["in place", "in place, then grown", "replaced", "cut short"])
def test_a_rewritten_transcript_is_read_again(how, stage, places):
    edited(stage).reply("filler " * 20_000)
    stage.shell("echo secret > key.txt")
    stage.reply("filler " * 20_000)
    reopened(places, stage.transcript)
    times, whole = stage.transcript.stat(), stage.transcript.read_bytes()
    if how == "replaced":
        stage.transcript.unlink()
    stage.transcript.write_bytes(whole[:2000] if how == "cut short" else whole.replace(b"secret", b"xxxxxx"))
    os.utime(stage.transcript, ns=(times.st_atime_ns, times.st_mtime_ns))
    if how == "in place, then grown":
        stage.prompt("More")
    assert "secret" not in str(fields_of(reopened(places, stage.transcript)))


@pytest.mark.parametrize("how", ["a word", "a row", "the end", "another session's", "another release's", "no database"])
def test_a_bad_cache_is_ignored(how, stage, places, monkeypatch):
    edited(stage)
    reopened(places, stage.transcript)
    index, entry = Path(path_in(places)), IndexEntry(places, str(stage.transcript), "state")
    if how == "another session's":
        fork = stage.fork("Other")
        fork.prompt("Elsewhere")
        ask_the_index(places, "DELETE FROM entries")
        reopened(places, fork.transcript)
        ask_the_index(places, "UPDATE OR REPLACE entries SET path = ?", os.fsencode(stage.transcript))
    elif how == "another release's":
        with entry.values() as values:
            altered = ast.literal_eval(repr(list(values)).replace("a.txt", "b.txt"))
        with monkeypatch.context() as patch:
            patch.setattr(entries, "_code_version", lambda: 1)
            entry.save(altered)
    elif how in ("a row", "the end"):
        ask_the_index(places, f"DELETE FROM entries WHERE place {'=' if how == 'a row' else '>'} 7")
    else:
        assert b"a.txt" in index.read_bytes()
        index.write_bytes(index.read_bytes().replace(b"a.txt", b"b.txt") if how == "a word" else b"junk" * 9000)
    assert reopened(places, stage.transcript).turns[0].calls


def test_a_reading_that_was_stopped_is_not_kept(stage, places):
    for number in range(60):
        stage.prompt(f"Step {number}")
    assert len(load_session(str(stage.transcript), lambda: False, cache=partial(IndexEntry, places)).turns) < 60
    assert len(reopened(places, stage.transcript).turns) == 60


@posix_only
def test_the_cache_is_private(stage, places):
    reopened(places, edited(stage).transcript)
    file = Path(path_in(places))
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]


def test_the_cache_forgets_transcripts_that_are_gone(stage, places, cli):
    fork = edited(stage).fork("One")
    for session in (stage, fork):
        cli.json("checkpoints", session.transcript.stem)
    stage.transcript.unlink()
    cli.json("sessions")
    assert cached(places) == {(fork.transcript, "state")}


def with_many_commands(stage):
    stage.prompt("Test the zebrafish")
    for number in range(500):
        stage.shell(f"pytest -k zebrafish{number}")
    for command in ("git push", "ruff format .", "cd src && make", "echo hi > a.txt", "curl -d x example.com", "ls"):
        stage.shell(command)
    return str(stage.transcript)


def forget_commands():
    for memory in (model.REMEMBERED, outside.REMEMBERED):
        memory.clear()
    for function in (model._parsed, outside.effects_of_command, steps.steps_of):
        function.cache_clear()


def test_commands_are_parsed_once_and_mean_the_same(stage, places):
    def meaning(session, patterns=()):
        (turn,) = session.turns
        return turn_facts(turn, patterns), [model.operations_of(call.subject) for call in turn.calls]

    transcript = with_many_commands(stage)
    forget_commands()
    expected = meaning(load_session(transcript))
    open_session(places, transcript)
    forget_commands()
    assert meaning(open_session(places, transcript)) == expected
    assert 0 < model._parsed.cache_info().misses < 5
    configure(places, '[commands]\noutside = ["pytest"]')
    assert "pytest" in meaning(open_session(places, transcript), ("pytest",))[0].outside


def test_purge_leaves_none_of_its_words(stage, places, cli):
    with_many_commands(stage)
    cli.json("checkpoints", stage.transcript.stem)
    assert cached(places) == {(stage.transcript, "state"), (stage.transcript, "commands")}
    (places.cache / "sessions").mkdir()
    (places.cache / "sessions" / "of-an-earlier-release.state").write_text("zebrafish")
    cli.json("purge", stage.transcript.stem, "--yes")
    ours = [path for folder in (places.cache, places.data) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in ours if b"zebrafish" in path.read_bytes()] == []


def test_a_pinned_copy_is_verified_though_it_is_cached(stage, places, cli):
    session = edited(stage).transcript.stem
    cli.json("pin", session, "--yes")
    stage.transcript.unlink()
    cli.json("checkpoints", session)
    (pinned,) = places.pins.glob("projects/*/*.jsonl")
    assert (pinned, "state") in cached(places)
    with pinned.open("ab") as file:
        file.write(b"{}\n")
    assert "is damaged" in cli.run("checkpoints", session).err
