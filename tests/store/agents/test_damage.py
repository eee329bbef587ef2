"""Transcripts as people really find them."""

import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.base import jsonl
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.conversation.export import exported
from ckpt_tui.store.conversation.reading import read_conversation
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.index.catalog import Catalog
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import Checkpoint
from tests.support import edited, new_stage, rewrite
from tests.trees import tree_of


def at(lines, *marks):
    return next(n for n, line in enumerate(lines) if all(mark in line for mark in marks))


def changed(lines, index, **fields):
    return [*lines[:index], json.dumps(json.loads(lines[index]) | fields).encode(), *lines[index + 1 :]]


def first_prompt(content):
    return lambda ls: changed(ls, at(ls, b'"type":"user"'), message={"role": "user", "content": content})


def glued(lines, torn=None):
    n = at(lines, b"file-history-delta")
    head = [*lines[:n], torn] if torn else lines[:n]
    return [*head[:-1], head[-1] + lines[n], *lines[n + 1 :]]


def cycle(lines):
    return changed(lines, at(lines, b'"type":"user"'), parentUuid=json.loads(lines[at(lines, b'"assistant"')])["uuid"])


SCREENSHOT = {"type": "image", "source": {"type": "base64", "data": "A" * 15_000_000}}
NESTED_IN_A_TORN_RECORD = (
    b'{"type":"progress","data":{"message":{"type":"user","uuid":"x","message":{"content":"Hi"}},"a'
)
FORMS = {
    "crlf": lambda ls: [line + b"\r" for line in ls],
    "bom": lambda ls: [b"\xef\xbb\xbf" + ls[0], *ls[1:]],
    "blank lines": lambda ls: [part for line in ls for part in (line, b"")],
    "spaces after colons": lambda ls: [json.dumps(json.loads(line)).encode() for line in ls],
    "torn last line": lambda ls: [*ls, b'{"parentUuid":"a","type":"assis'],
    "nul padding": lambda ls: [*ls[:-1], ls[-1] + b"\0" * 4096],
    "two records on a line": glued,
    "record after a torn one": lambda ls: glued(ls, b'{"parentUuid":"a","ty'),
    "record nested in a torn one": lambda ls: glued(ls, NESTED_IN_A_TORN_RECORD),
    "unknown record types": lambda ls: [b'{"type":"from-the-future","message":7}', b"[]", *ls, b'{"type":"user"}'],
    "every record twice": lambda ls: ls + ls,
    "missing parent": lambda ls: changed(ls, at(ls, b'"type":"user"', b"Explain the cart"), parentUuid="never"),
    "parent cycle": cycle,
    "lone surrogate": first_prompt("Raise the tax \ud83d"),
    "line separator": lambda ls: [line.replace(b"Raise the tax", "Raise the\u2028tax".encode()) for line in ls],
    "invalid utf-8": lambda ls: [line.replace(b"Raise the tax", b"Raise the \xff tax") for line in ls],
    "markup and escapes": first_prompt("[/tmp/a] [@click=app.quit]x \x1b]52;c;aGk=\x07\x1b[2J"),
    "15 MB screenshot first": first_prompt([SCREENSHOT, {"type": "text", "text": "Raise the tax"}]),
    "deep nesting": lambda ls: [b'{"type":"x","a":' + b"[" * 100_000, *ls],
    "first backup's record lost": lambda ls: [line for line in ls if b"file-history-delta" not in line],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.slow
def test_a_damaged_transcript_rewinds_like_the_clean_one(form, recording, cli, home):
    truth = recording("basic-2.1.358")
    first = truth["prompts"][0]
    transcript = next(home.glob(".claude/projects/*/*.jsonl"))
    transcript.write_bytes(b"\n".join(FORMS[form](transcript.read_bytes().rstrip(b"\n").split(b"\n"))) + b"\n")
    transcript.with_name("00000000-0000-4000-8000-000000000000.jsonl").touch()
    assert [(s["id"], s["message_count"]) for s in cli.json("sessions")] == [(first["session"], 8)]
    for command in (["sessions"], ["checkpoints", first["session"]], ["export", first["session"]]):
        assert "\x1b" not in cli.run(*command).out
    assert [c["id"] for c in cli.json("checkpoints", first["session"])] == [p["uuid"] for p in truth["prompts"]]
    fork = cli.json("restore", first["session"], 4, "--conversation", "--yes")["session_id"]
    assert len(cli.json("checkpoints", fork)) == 3
    cli.json("restore", first["session"], first["uuid"], "--yes")
    assert tree_of(home) == first["before"]


def test_unreadable_lines_are_counted_and_the_plan_says_so(stage, cli):
    edited(stage)
    with stage.transcript.open("ab") as file:
        file.write(b'{"type":"user","mess\nnot json\n{"still being writ')
    assert cli.json("sessions")[0]["unreadable_lines"] == 2
    assert "2 lines of the transcript could not be read" in cli.json("diff", stage.id, 1)["warnings"][0]
    assert "2 unreadable lines" in cli.run("doctor").out


def test_a_line_past_the_limit_is_counted_and_the_rest_is_read(stage, cli, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE", 2000)
    stage.prompt("x" * 5000)
    stage.prompt("Short")
    assert [c["prompt"] for c in cli.json("checkpoints", stage.id)] == ["Short"]
    assert cli.json("sessions")[0]["unreadable_lines"] == 1


def test_one_bad_file_does_not_hide_the_others(stage, cli):
    edited(stage)
    stage.transcript.with_name("folder.jsonl").mkdir()
    stage.transcript.with_name("binary.jsonl").write_bytes(bytes(range(256)) * 100)
    stage.transcript.with_name("dangling.jsonl").symlink_to("nowhere")
    (stage.transcript.parent.parent / "stray").write_text("not a project")
    assert [row["id"] for row in cli.json("sessions")] == [stage.id]
    assert cli.json("restore", stage.id[:4], 1, "--dry-run")["restored"]


ODD_VALUES = st.sampled_from(
    [None, True, -1, 10**30, 1.5, "", "\0", "\ud83d", "../..", "C:\\x", [], [None], [[]], {}, {"type": []}, "9999-99"]
)


def places_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*path, key))


def read_everything(places, transcript):
    catalog = Catalog(places)
    catalog.refresh()
    assert catalog.path.endswith(".sqlite"), "the index gave up on its file"
    session = load_session(str(transcript))
    assert [turn.number for turn in session.turns] == list(range(1, len(session.turns) + 1))
    assert "".join(exported(read_conversation(str(transcript)), "Title", markdown=True)).startswith("# Title")
    try:
        for turn in session.turns:
            plan = plan_rewind(Project(places, session), Checkpoint.before(turn))
            assert all(item.target or item.blocked for item in plan.items)
    except Problem as problem:
        assert "not a folder" in problem.message


@pytest.fixture
def varied(places, shop):
    stage = edited(new_stage(places, shop))
    stage.name("Named")
    stage.keeps_backups = False
    stage.prompt("More")
    stage.read("a.txt")
    stage.edit("a.txt", "new", "newer", large=True)
    stage.write("b.txt", "text\n")
    hunk = {"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 0, "lines": ["-gone"]}
    diff = {"files": [{"filePath": str(shop / "c.txt"), "deleted": True, "hunks": [hunk]}], "changedFiles": ["c.txt"]}
    stage.result(stage.call("Bash", {"command": "rm c.txt"}), "", {"bashEditDiff": diff, "agentId": "a1"})
    metadata = {"preservedSegment": {"headUuid": stage.leaf, "tailUuid": stage.leaf, "anchorUuid": "b"}}
    stage.append({"type": "system", "subtype": "compact_boundary", "uuid": "b", "compactMetadata": metadata})
    return stage.transcript, stage.transcript.read_bytes()


@pytest.mark.slow
@settings(max_examples=300)
@given(st.data())
def test_no_value_of_a_wrong_type_crashes_a_reader(places, varied, data):
    transcript, clean = varied
    records = [json.loads(line) for line in clean.splitlines()]
    for *above, key in data.draw(st.lists(st.sampled_from(list(places_in(records))[1:]), min_size=1, max_size=4)):
        holder = records
        try:
            for step in above:
                holder = holder[step]
            holder[key] = json.loads(json.dumps(data.draw(ODD_VALUES)))
        except (LookupError, TypeError):
            continue
    transcript.write_text("".join(json.dumps(record) + "\n" for record in records))
    read_everything(places, transcript)


@pytest.mark.slow
@settings(max_examples=120)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 300), st.binary(max_size=8)), min_size=1, max_size=6))
def test_no_torn_bytes_crash_a_reader(places, varied, cuts):
    transcript, data = varied
    for where, length, noise in cuts:
        start = int(where * len(data))
        data = data[:start] + noise + data[start + length :]
    transcript.write_bytes(data)
    read_everything(places, transcript)


def test_a_transcript_from_windows_is_one_project_and_needs_a_root(stage, places, shop, cli):
    other = new_stage(places, shop, seed=1)
    other.prompt("Hello")
    edited(stage, ["src/a.txt"])
    for one, drive in ((stage, b"c"), (other, b"C")):
        data = one.transcript.read_bytes().replace(json.dumps(str(shop))[1:-1].encode(), drive + rb":\\p")
        rewrite(one.transcript, data.replace(b"/src/a.txt", rb"\\src\\a.txt").replace(b"src/a.txt", rb"src\\a.txt"))
    assert {row["cwd"] for row in cli.json("sessions", "--all")} == {f"C:{os.sep}p"}
    assert "--root" in cli.run("restore", stage.id, 1, "--yes").err
    assert cli.json("restore", stage.id, 1, "--yes", "--root", shop)["restored"] == [str(shop / "src/a.txt")]
    assert (shop / "src/a.txt").read_text() == "old\n"
