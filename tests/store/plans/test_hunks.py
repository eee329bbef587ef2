"""Writing only some hunks of a file."""

import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ckpt_tui.store.content.comparison import comparison_of, differing_runs, line_after
from ckpt_tui.store.content.diff import laid_out
from ckpt_tui.store.content.state import State
from tests.support import PARTIAL, commit, edited, posix_only
from tests.trees import tree_of

# How a line's text becomes bytes, what the file starts with, and a letter that is hard for that encoding.
ENCODINGS = [
    ("utf-8", b"", "é\u2028\x0c"),
    ("utf-8", b"\xef\xbb\xbf", "é"),
    ("latin-1", b"", "é\x85\xff"),
    ("utf-16-le", b"\xff\xfe", "\u0a0a\u0100\u0a41\u0100\ud800"),
    ("utf-16-be", b"\xfe\xff", "\u0a0a\u0100\u0a41\udc00"),
]
LINES = st.lists(st.tuples(st.sampled_from(["a", "b", "", "x\ry", "{}"]), st.sampled_from(["\n", "\r\n"])), max_size=3)


def as_bytes(encoding, text):
    name, mark, _ = encoding
    return mark + text.encode(name, "surrogatepass")


@settings(max_examples=200)
@given(st.sampled_from(ENCODINGS), st.lists(st.tuples(LINES, LINES, st.booleans()), min_size=1, max_size=5), st.data())
def test_any_subset_of_changes_is_exact(encoding, changes, data):
    """Each change stands between lines that occur once, so the right bytes are known without any diff."""
    ends = [data.draw(st.sampled_from(["", "end", "end\n", "fin\r"])) for _ in range(2)]

    def file(takes):
        text = ""
        for number, (change, take) in enumerate(zip(changes, takes, strict=True)):
            text += "".join(f"fixed {number}.{n}\r\n" for n in range(7))
            text += "".join(words.format(encoding[2]) + end for words, end in change[take])
        return as_bytes(encoding, text + ends[takes[-1]])

    today, target = (State.of_bytes(file([take] * len(changes)), 0o644) for take in (False, True))
    comparison = comparison_of(today, target)
    if today == target:
        return
    assert (comparison.with_only(()), comparison.with_only(comparison.parts)) == (today, target)
    takes, parts = [take for _, _, take in changes], set()
    for part, run in enumerate(comparison.runs, 1):
        fixed_above = sum("fixed" in line for line in comparison.before[: run.old_start])
        if takes[fixed_above // 7 - 1]:
            parts.add(part)
    assert comparison.with_only(parts).read() == file(takes)


@settings(max_examples=200)
@given(st.sampled_from(ENCODINGS), LINES, LINES, LINES, st.integers(0, 3), st.data())
def test_what_is_written_is_what_the_chosen_hunks_show(encoding, one, two, shared, context, data):
    texts = ["".join(words.format(encoding[2]) + end for words, end in (*side, *shared, *side)) for side in (one, two)]
    old, new = (State.of_bytes(as_bytes(encoding, text[: data.draw(st.sampled_from([None, -1]))]), 0) for text in texts)
    comparison = comparison_of(old, new)
    if not comparison.is_divisible:
        return
    diff = laid_out(comparison, context)
    chosen = [hunk for hunk in diff.hunks if data.draw(st.booleans())]
    lines = list(comparison.before)
    for hunk in reversed(chosen):
        heading, *body = (diff.lines[place] for place in hunk.lines)
        start, length = map(int, heading.text.split()[1][1:].split(","))
        start -= bool(length)
        assert lines[start : start + length] == [line.text for line in body if line.sign != "+"]
        lines[start : start + length] = [line.text for line in body if line.sign != "-"]
    written = comparison.with_only({part for hunk in chosen for part in hunk.parts})
    assert written.read() == "".join(lines).encode(*comparison.codec)


def test_two_encodings_are_never_mixed():
    text = "".join(f"{n}\n" for n in range(20))
    sides = (State.of_bytes(data, 0) for data in (text.encode("utf-16"), text.replace("15", "x").encode()))
    assert not comparison_of(*sides).is_divisible


def test_a_line_is_followed_through_a_change():
    runs = differing_runs(list("abcdef"), list("xxabQf"))
    assert [line_after(runs, number) for number in range(1, 7)] == [3, 4, 5, 5, 5, 6]


def numbered(changed=None):
    return "".join(f"{(changed or {}).get(n, f'line {n}.')}\n" for n in range(1, 41))


@pytest.fixture
def session(stage):
    stage.put("a.txt", numbered().encode())
    stage.put("b.txt", b"old\n")
    stage.prompt("Three changes")
    for number in (2, 4, 30):
        stage.edit("a.txt", f"line {number}.", f"new {number}")
    stage.edit("b.txt", "old", "new")
    return stage.id


def ids_of(cli, *command):
    return {Path(file["path"]).name: [hunk["id"] for hunk in file["hunks"]] for file in cli.json(*command)["files"]}


def test_one_hunk_is_written_and_undone(session, shop, cli):
    before, ids = tree_of(shop), ids_of(cli, "diff", session, 1)
    ran = cli.run("restore", session, 1, "--hunk", ids["a.txt"][1], "--yes")
    assert (ran.status, "a.txt  (only 1 of 2 hunks" in ran.out) == (0, True)
    assert (shop / "a.txt").read_text() == numbered({2: "new 2", 4: "new 4"})
    assert (shop / "b.txt").read_text() == "new\n"
    cli.json("undo", "--yes")
    assert tree_of(shop) == before


def test_less_context_splits_a_hunk(session, shop, cli):
    first, _, third = ids_of(cli, "diff", session, 1, "--context", 0)["a.txt"]
    report = cli.json("restore", session, 1, "--hunk", first, "--hunk", third, "--yes")
    assert ((shop / "a.txt").read_text(), report["files"][0]["portion"]) == (numbered({4: "new 4"}), "2 of 3 hunks")


def test_the_patch_names_its_hunks_and_git_takes_it(session, shop, cli):
    patch = cli.run("diff", session, 1).out
    assert all(f"@@ hunk {name}\n" in patch for ids in ids_of(cli, "diff", session, 1).values() for name in ids)
    subprocess.run(["git", "apply"], input=patch.encode(), cwd=shop, check=True)
    assert (shop / "a.txt").read_text() == numbered()


def test_a_hunk_of_a_revert(session, stage, shop, cli):
    stage.prompt("Later")
    stage.edit("a.txt", "line 15.", "later")
    ids = ids_of(cli, "revert", session, 1, "--dry-run")
    assert ids == ids_of(cli, "diff", session, 1, "--revert")
    cli.json("revert", session, 1, "--hunk", ids["a.txt"][0], "--yes")
    assert (shop / "a.txt").read_text() == numbered({15: "later", 30: "new 30"})


def test_a_hunk_of_a_merge(session, shop, cli):
    (shop / "a.txt").write_text((shop / "a.txt").read_text().replace("line 15.", "mine"))
    ids = ids_of(cli, "diff", session, 1, "--merge")
    cli.json("restore", session, 1, "--merge", "--hunk", ids["a.txt"][0], "--yes")
    assert (shop / "a.txt").read_text() == numbered({15: "mine", 30: "new 30"})


def test_a_stale_or_unknown_id_is_refused_and_nothing_is_written(session, shop, cli):
    ids = ids_of(cli, "diff", session, 1)
    (shop / "a.txt").write_text((shop / "a.txt").read_text() + "mine\n")
    before, good = tree_of(shop), ids["b.txt"][0]
    whole = good.partition(":")[0]
    wrong = {ids["a.txt"][0]: "a.txt has changed since", "zebra": "no hunk zebra", "": "no hunk"}
    wrong |= {f"{whole}:{span}": "b.txt has no hunk" for span in ("0", "2", "1-2", "1-0")}
    for name, said in wrong.items():
        ran = cli.run("restore", session, 1, "--hunk", good, "--hunk", name, "--force", "--yes")
        assert (ran.status, said in ran.err, tree_of(shop)) == (1, True, before)


def test_the_rest_of_a_file_can_be_restored_later(session, shop, cli):
    cli.json("restore", session, 1, "--hunk", ids_of(cli, "diff", session, 1)["a.txt"][0], "--yes")
    assert not cli.skips("restore", session, 1, "--yes")
    assert (shop / "a.txt").read_text() == numbered()


@posix_only
def test_a_mode_is_a_hunk_of_its_own(hooked, shop, cli):
    hooked.put("a.txt", b"old\n")
    hooked.prompt("Make it run")
    hooked.edit("a.txt", "old", "new")
    (shop / "a.txt").chmod(0o755)
    mode, lines = cli.json("diff", hooked.id, 1)["files"][0]["hunks"]
    assert (mode["kind"], lines["kind"]) == ("mode", "lines")
    cli.json("restore", hooked.id, 1, "--hunk", lines["id"], "--yes")
    assert ((shop / "a.txt").read_text(), (shop / "a.txt").stat().st_mode & 0o777) == ("old\n", 0o755)


@pytest.fixture
def moved(stage, shop):
    stage.put("a.txt", numbered().encode())
    commit(shop, stage.clock)
    stage.prompt("Rename it")
    stage.edit("a.txt", "line 2.", "new 2")
    stage.shell("mv a.txt b.txt")
    (shop / "a.txt").rename(shop / "b.txt")
    return stage.id


def test_both_ends_of_a_move_go_together(moved, shop, cli):
    (only,) = ids_of(cli, "diff", moved, 1)["b.txt"]
    cli.json("restore", moved, 1, "--hunk", only, "--yes")
    assert ((shop / "a.txt").read_text(), (shop / "b.txt").exists()) == (numbered(), False)


def test_naming_one_end_of_a_move_does_not_force_the_other(moved, shop, cli):
    (shop / "b.txt").write_text((shop / "b.txt").read_text() + "mine\n")
    before, (only,) = tree_of(shop), ids_of(cli, "diff", moved, 1)["a.txt"]
    assert (cli.run("restore", moved, 1, "--hunk", only, "--yes").status, tree_of(shop)) == (PARTIAL, before)


def test_a_hunk_lifts_no_doubt(stage, shop, cli):
    stage.put("a.txt", b"old\n")
    stage.prompt("Look")
    stage.read("a.txt")
    stage.prompt("Remove")
    stage.shell("rm a.txt")
    (shop / "a.txt").unlink()
    (only,) = ids_of(cli, "diff", stage.id, 2)["a.txt"]
    assert list(cli.skips("restore", stage.id, 2, "--hunk", only, "--yes")) == ["a.txt"]
    cli.json("restore", stage.id, 2, "--hunk", only, "--uncertain", "--yes")
    assert (shop / "a.txt").read_text() == "old\n"


@posix_only
def test_a_hunk_lifts_no_block(stage, shop, cli):
    (only,) = ids_of(cli, "diff", edited(stage).id, 1)["a.txt"]
    os.link(shop / "a.txt", shop / "twin.txt")
    assert list(cli.skips("restore", stage.id, 1, "--hunk", only, "--yes")) == ["a.txt"]
    assert (shop / "a.txt").read_text() == "new\n"


@pytest.mark.parametrize("stored", [False, True], ids=["at once", "once its bytes are stored"])
@pytest.mark.parametrize("taken", [(0,), (1,), (1, 2), (1, 3, 4), (2, 3, 4)], ids=str)
def test_a_later_default_restore_keeps_a_persons_lines(stage, shop, cli, taken, stored):
    """The person adds a new line, repeats an old one, and moves a third. Some of that is then taken back."""
    stage.put("a.txt", numbered().encode())
    stage.prompt("Change it")
    stage.edit("a.txt", "line 2.", "new 2")
    text = numbered({2: "new 2", 10: "line 10.\nmine", 15: "line 15.\nline 1.", 20: "line 20.\nline 35."})
    (shop / "a.txt").write_text(text.replace("line 34.\nline 35.\n", "line 34.\n"))
    ids = ids_of(cli, "diff", stage.id, 1, "--context", 0)["a.txt"]
    assert not cli.skips("restore", stage.id, 1, *(f"--hunk={ids[place]}" for place in taken), "--yes")
    left = (shop / "a.txt").read_text()
    if stored:
        cli.json("restore", stage.id, 1, "--force", "--yes")
        cli.json("undo", "--yes")
    assert list(cli.skips("restore", stage.id, 1, "--yes")) == ["a.txt"]
    assert (shop / "a.txt").read_text() == left
