"""The guessing, on tables of facts, with no disk, git or clock."""

import random

import pytest

from ckpt_tui.app.demo.stage import hunks
from ckpt_tui.store.agents.changes import Edit, Hunk, Replacement
from ckpt_tui.store.content.state import Shape, State
from ckpt_tui.store.facts import patching
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.effects import Patch, Replace, Rewrite, SetMode
from ckpt_tui.store.facts.events import INSTANT, NOW, Author, Reach
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.infer.ties import Difference
from ckpt_tui.store.history.infer.windows import gather
from ckpt_tui.store.history.merging import Obstacle
from tests.store.fact_tables import (
    THEM,
    US,
    alters,
    appends,
    checks_out,
    command,
    committed,
    does,
    edit,
    line_of,
    link_seen,
    moves,
    pause,
    removes,
    restores,
    runs,
    sed,
    seen,
    text_seen,
    today,
    told,
    version,
    writes,
)  # fmt: skip
from tests.support import needs_modes

SURE, LIKELY, UNCERTAIN = "undoubted", "likely", "uncertain"
OLD, NEW, MINE = b"old\n", b"new\n", b"old\nmine\n"
PATCH = Patch((Hunk(1, 1, 1, 1, ("-old", "+new")),))
MARKED_PATCH = Patch((Hunk(1, 1, 1, 1, ("-old", "\\ No newline at end of file", "+new")),))
LONG_PATCH = Patch((Hunk(1, 2, 1, 2, ("-old", "+new", " \ufffd", "\\ No newline at end of file")),))
BOM, WRITTEN = b"\xef\xbb\xbf", Version.of_bytes(NEW, Evidence.EDIT)
DIGEST_ONLY = Version(State(Shape.FILE, "0" * 64, 0o644, 4, "/nowhere"), Evidence.RESTORED)
SCRIPT = "python -c \"swap('old', 'new')\""
FORMAT, TESTS, GIT = Reach.EXISTING_FILES, Reach.NOTHING_LIKELY, Reach.TRACKED_FILES

# What the file held at time 10.
AT_TEN = {
    "seen just then": ([seen(10 - INSTANT, OLD), runs(15), today(NEW, 15)], (OLD, SURE)),
    "no gap since it was seen": ([seen(1, OLD), removes(15), today(None)], (OLD, SURE)),
    "a pause since": ([seen(1, OLD), pause(2, 9), removes(15), today(None)], (OLD, LIKELY)),
    "a program since": ([seen(1, OLD), runs(5), removes(15), today(None)], (OLD, LIKELY)),
    "git since": ([seen(1, OLD), runs(5, reach=GIT), removes(15), today(None)], (OLD, LIKELY)),
    "lost records": ([seen(1, OLD), runs(5, reach=Reach.UNKNOWN_EDITS), removes(15), today(None)], (OLD, LIKELY)),
    "tests are no gap": ([seen(1, OLD), runs(5, reach=TESTS), removes(15), today(None)], (OLD, SURE)),
    "a later gap": ([seen(1, OLD), runs(12), removes(15), today(None)], (OLD, SURE)),
    "both sides agree": ([seen(1, OLD), runs(5), runs(12), seen(14, OLD), today(NEW, 30)], (OLD, SURE)),
    "an old time": ([runs(15), pause(16, 20), today(OLD, 5)], (OLD, SURE)),
    "written later": ([runs(15), today(NEW, 15)], (NEW, UNCERTAIN)),
    "only gone": ([runs(15), today(None)], None),
    "a replay that lands": ([seen(1, OLD), pause(2, 9), sed(15, b"old", b"new"), today(NEW, 15)], (OLD, SURE)),
    "a replay that misses": ([seen(1, OLD), pause(2, 9), sed(15, b"old", b"new"), today(b"x", 15)], (OLD, UNCERTAIN)),
    "sed can't be undone": ([sed(15, b"old", b"new"), today(NEW, 15)], (NEW, UNCERTAIN)),
    "played forward": ([seen(1, OLD), sed(3, b"o", b"b"), appends(5, b"x"), removes(15)], (b"bld\nx", SURE)),
    "unrecorded before": ([seen(1, OLD), alters(5), removes(15), today(None)], (OLD, UNCERTAIN)),
    "replaced unrecorded before": ([seen(1, OLD), alters(5, whole=True), removes(15), today(None)], None),
    "an append is undone": ([appends(15, b"mine\n"), today(MINE, 15)], (OLD, SURE)),
    "an append that is not there": ([appends(15, b"other\n"), today(MINE, 15)], (MINE, UNCERTAIN)),
    "an append made it": ([appends(15, NEW), today(NEW, 15, born=15)], (None, SURE)),
    "or found it empty": ([seen(1, b""), pause(2, 9), appends(15, NEW), today(NEW, 15)], (b"", SURE)),
    "an append to nothing": ([seen(1, None), appends(5, NEW), removes(15)], (NEW, SURE)),
    "sed on nothing": ([seen(1, None), sed(5, b"", b"x"), writes(15, NEW)], (None, SURE)),
    "born in the command": ([writes(15, NEW), today(NEW, 15, born=15)], (None, SURE)),
    "born before it": ([writes(15, NEW), today(NEW, 15, born=3)], (NEW, UNCERTAIN)),
    "no birth time": ([writes(15, NEW), today(NEW, 15)], (None, UNCERTAIN)),
    "a birth proves nothing against a sighting": ([seen(1, OLD), writes(15, NEW), today(NEW, 15, 15)], (OLD, SURE)),
    "nor after a rewrite": ([writes(15, OLD), sed(15.2, b"old", b"new"), today(NEW, 15, 15)], (None, UNCERTAIN)),
    "absent across a pause": ([seen(1, None), pause(2, 9), writes(15, NEW), today(NEW, 15)], (None, SURE)),
    "but born in that pause": ([seen(1, None), pause(2, 9), writes(15, NEW), today(NEW, 15, born=5)], None),
    "but there to remove": ([seen(1, None), pause(2, 9), removes(15, found_a_file=True), today(None)], None),
    "but there to format": ([seen(1, None), pause(2, 9), runs(15, reach=FORMAT), today(NEW, 15, 15)], (None, LIKELY)),
    "an edit is undone": ([edit(15, "old", "new"), today(NEW, 15)], (OLD, SURE)),
    "in the file's line ends": ([edit(15, "old", "new", "old\n"), today(b"new\r\n", 15)], (b"old\r\n", SURE)),
    "with its mark": ([edit(15, "old", "new"), today(b"\xef\xbb\xbfnew\n", 15)], (b"\xef\xbb\xbfold\n", SURE)),
    "with mixed line ends": ([edit(15, "old", "new"), today(b"new\r\nx\n", 15)], (b"old\r\nx\n", SURE)),
    "mixed, and a line more": ([edit(15, "old", "a\nb"), today(b"a\r\nb\nx\n", 15)], (b"old\nx\n", UNCERTAIN)),
    "an ambiguous edit": ([edit(15, "old", "new"), today(b"new new\n", 15)], None),
    "an ambiguous edit of all": ([edit(15, "old", "new", everywhere=True), today(b"new new\n", 15)], None),
    "a deletion with no place": ([edit(15, "old", ""), today(b"x\n", 15)], None),
    "an edit of lost bytes": ([edit(15, "old", "new"), today(b"new\xff\n", 15)], (b"old\xef\xbf\xbd\n", UNCERTAIN)),
    "an edit that does not fit": ([seen(1, OLD), pause(2, 9), edit(15, "x", "y"), removes(17)], (OLD, UNCERTAIN)),
    "curly quotes": ([seen(1, "“a”".encode()), edit(5, "“a”", '"b"'), removes(15)], (b'"b"', UNCERTAIN)),
    "only a text": ([text_seen(12, "old\n"), removes(15), today(None)], (OLD, UNCERTAIN)),
    "a text and the same bytes": ([seen(1, b"old\r\n"), pause(2, 9), text_seen(12, "old\n")], (b"old\r\n", SURE)),
    "a text and other bytes": ([text_seen(12, "old\n"), runs(15), today(b"x\r\n", 15)], (b"old\r\n", LIKELY)),
    "two texts": ([text_seen(1, "old\n"), text_seen(12, "old\n")], (OLD, UNCERTAIN)),
    "a text without its tabs": ([seen(1, b"\tx\n"), runs(5), text_seen(12, "  x\n", Doubt.TABS)], (b"\tx\n", SURE)),
    "a garbled text": ([seen(1, b"\xff\n"), runs(5), text_seen(12, "\ufffd\n")], (b"\xff\n", LIKELY)),
    "an empty file called new": ([seen(1, b""), runs(5), seen(12, None, Doubt.MAY_BE_EMPTY)], (b"", SURE)),
    "a diff hides the last newline": ([does(15, PATCH), today(NEW, 15)], (OLD, UNCERTAIN)),
    "or shows it": ([does(15, MARKED_PATCH), today(NEW, 15)], (b"old", SURE)),
    "a diff played forward": ([seen(1, OLD), does(5, PATCH), removes(15)], (NEW, UNCERTAIN)),
    "a marked diff played forward": ([seen(1, b"old"), does(5, MARKED_PATCH), removes(15)], (NEW, SURE)),
    "a diff that does not fit": ([does(15, PATCH), today(MINE, 15)], None),
    "may not have run": ([seen(1, OLD), writes(5, NEW, certain=False), removes(15)], (NEW, UNCERTAIN)),
    "but did": ([seen(1, OLD), writes(5, NEW, certain=False), today(NEW, 5)], (NEW, SURE)),
    "and did not": ([seen(1, OLD), removes(5, certain=False), today(OLD, 0)], (OLD, SURE)),
    "may not have run later": ([appends(15, b"mine\n", certain=False), today(MINE, 15)], (OLD, UNCERTAIN)),
    "taken back by hand": ([seen(1, OLD), writes(5, NEW), pause(12, 20), today(OLD, 15)], (NEW, SURE)),
    "git's copy": ([committed(1, OLD), removes(15), today(None)], (OLD, LIKELY)),
    "git's copy yields": ([committed(1, OLD), pause(2, 12), seen(14, MINE)], (MINE, SURE)),
    "a stale commit": ([seen(1, NEW), committed(5, OLD), removes(15)], (NEW, SURE)),
    "a commit after a gap": ([seen(1, OLD), runs(3), committed(5, NEW), removes(15)], (NEW, LIKELY)),
    "typed before the moment": ([seen(1, OLD), pause(2, 9), seen(12, MINE)], (MINE, SURE)),
    "typed after it": ([seen(1, OLD), pause(11, 13), seen(14, MINE)], (OLD, SURE)),
    "no gap explains it": ([seen(1, OLD), seen(14, MINE)], (MINE, UNCERTAIN)),
    "typed on either side": ([seen(1, OLD), pause(2, 9), pause(11, 13), seen(14, MINE)], (MINE, LIKELY)),
    "a program after it": ([seen(1, OLD), pause(2, 9), runs(12), seen(14, NEW)], (OLD, LIKELY)),
    "programs on both sides": ([seen(1, OLD), runs(5), runs(12), seen(14, NEW)], (NEW, LIKELY)),
    "never so as to delete": ([seen(1, OLD), runs(5), runs(12), seen(14, None)], (OLD, UNCERTAIN)),
    "a hook after it": ([seen(1, OLD), pause(2, 9), runs(12, reach=TESTS), seen(14, b" old\n")], (OLD, UNCERTAIN)),
    "a first backup after a program": ([runs(12), seen(14, NEW)], (NEW, LIKELY)),
    "a restore hides the past": ([restores(15, NEW), today(NEW, 15, 15)], None),
    "git may have discarded work": ([seen(1, OLD), runs(5), checks_out(15, OLD), seen(17, OLD)], (OLD, LIKELY)),
    "git did discard work": ([seen(1, OLD), pause(2, 9), checks_out(15, OLD), today(OLD, 15)], (OLD, UNCERTAIN)),
    "git left it alone": ([seen(1, OLD), pause(2, 9), checks_out(15, OLD), today(OLD, 0)], (OLD, SURE)),
    "git discarded a named change": ([seen(1, OLD), alters(5), checks_out(15, OLD), seen(17, OLD)], (OLD, UNCERTAIN)),
    "git may have brought it back": ([removes(3), runs(5, reach=GIT), writes(15, NEW)], (None, LIKELY)),
    "gone, but since when": ([seen(1, OLD), removes(5, certain=False), runs(15), today(None)], (None, UNCERTAIN)),
    "moved here by a program": ([runs(15), today(OLD, 5, placed=15)], (OLD, UNCERTAIN)),
    "or copied with the project": ([runs(15), today(OLD, 5, placed=25)], (OLD, SURE)),
    "git came first": ([seen(1, OLD), runs(5), checks_out(12, OLD), runs(15, SCRIPT), today(NEW)], (OLD, UNCERTAIN)),
    "a commit adds nothing": ([seen(1, OLD), runs(3), committed(5, OLD), removes(15)], (OLD, LIKELY)),
    "a later commit is no sighting": ([committed(12, OLD), today(NEW, 5)], (NEW, SURE)),
    "a text is confirmed as it is seen": ([seen(1, b"old\r\n"), text_seen(5, "old\n")], (b"old\r\n", SURE)),
    "or by what comes after": ([text_seen(12, "old\n"), today(b"old\r\n", 5)], (b"old\r\n", SURE)),
    "a later time dates a backup": ([runs(12), seen(14, OLD), today(OLD, 5)], (OLD, SURE)),
    "but not if it is later still": ([runs(12), seen(14, OLD), runs(20), today(OLD, 20)], (OLD, LIKELY)),
    "a time that is too old": ([seen(5, OLD), pause(6, 9), pause(12, 20), today(NEW, 2)], (NEW, LIKELY)),
    "sure to have run, so taken back": ([seen(1, OLD), writes(5, NEW), runs(12), seen(14, OLD)], (NEW, SURE)),
    "perhaps run, and written later": ([seen(1, OLD), writes(5, NEW, certain=False), today(OLD, 15)], (NEW, UNCERTAIN)),
    "shown to have run": ([seen(1, OLD), writes(15, NEW, certain=False), today(NEW, 15)], (OLD, SURE)),
    "sed did find a file": ([seen(1, None), does(5, Rewrite(bytes.upper, found_a_file=True))], (None, UNCERTAIN)),
    "an overwrite may keep a mark": ([seen(1, BOM + OLD), does(5, Replace(WRITTEN))], (NEW, UNCERTAIN)),
    "if there was one": ([seen(1, OLD), does(5, Replace(WRITTEN))], (NEW, SURE)),
    "and not by a redirect": ([seen(1, BOM + OLD), writes(5, NEW)], (NEW, SURE)),
    "straight quotes alone": ([seen(1, OLD), edit(5, "old", '"b"'), removes(15)], (b'"b"\n', SURE)),
    "requoted": ([seen(1, "“a”".encode()), pause(2, 9), text_seen(12, '"a"')], (b'"a"', UNCERTAIN)),
    "a diff of lost bytes": ([seen(1, b"old\n\xff"), does(5, LONG_PATCH)], (b"new\n\xef\xbf\xbd", UNCERTAIN)),
    "and back": ([does(15, LONG_PATCH), today(b"new\n\xff", 15)], (b"old\n\xef\xbf\xbd", UNCERTAIN)),
    "a replay gives the line ends": (
        [text_seen(1, "old\n"), edit(15, "old", "new"), today(b"new\r\n", 15)], (b"old\r\n", SURE),
    ),
    "but not what it removed": ([seen(1, OLD, Doubt.TABS), sed(15, b"old", b"new"), today(NEW, 15)], (OLD, UNCERTAIN)),
    "an edit's own record decides": ([edit(15, "a", "b", "a b\n"), today(b"b b\n", 15)], (b"a b\n", SURE)),
    "git's copy is not what it replaced": ([checks_out(15, OLD), today(OLD, 15)], None),
    "nor after other bytes": ([seen(1, NEW), checks_out(15, OLD), today(OLD, 15)], (NEW, SURE)),
    "a pause behind a later change": ([appends(12, b"x"), pause(13, 14), seen(15, b"old x")], (b"old ", LIKELY)),
    "read through a link": ([link_seen(1), pause(2, 9), seen(12, OLD)], (OLD, UNCERTAIN)),
    "tests don't rewrite": ([seen(1, OLD), pause(2, 9), runs(12, reach=TESTS), seen(14, MINE)], (MINE, SURE)),
    "but may remove": ([seen(1, OLD), pause(2, 9), runs(12, reach=TESTS), seen(14, None)], (OLD, UNCERTAIN)),
    "git's copy, and a removal": ([committed(1, OLD), runs(12), seen(14, None)], (OLD, UNCERTAIN)),
    "only a digest": ([does(5, Replace(DIGEST_ONLY)), removes(15)], None),
    "a script spells it out": ([seen(1, OLD), pause(2, 9), runs(15, SCRIPT), today(NEW, 15)], (OLD, SURE)),
    "but not all of it": ([seen(1, OLD), pause(2, 9), runs(15, SCRIPT), today(b"new\nmine\n", 15)], (OLD, LIKELY)),
    "or before the moment": ([seen(1, OLD), pause(2, 3), runs(5, SCRIPT), runs(12), seen(14, NEW)], (NEW, LIKELY)),
}  # fmt: skip


@pytest.mark.parametrize("case", AT_TEN)
def test_a_file_at_a_moment(case):
    facts, expected = AT_TEN[case]
    assert told(line_of(*facts).at("/p/a", 10).version) == expected


MOVE, COPY, NAMED_MOVE = moves(15, "a", "b"), moves(15, "a", "b", copies=True), moves(5, "a", "b", found_a_file=True)
EARLY_COPY = moves(5, "a", "b", copies=True)
EARLY_MOVE, DOUBTFUL_MOVE = moves(5, "a", "b"), moves(5, "a", "b", certain=False)
# The facts of `a` and of `b`, and what each held at time 10.
TWO_AT_TEN = {
    "a move is followed back": ([MOVE, today(None)], [MOVE, today(OLD, 1)], (OLD, SURE), (None, LIKELY)),
    "onto a known absence": ([MOVE], [seen(1, None), MOVE, today(OLD, 2, born=2)], (OLD, SURE), (None, SURE)),
    "over another file": ([MOVE], [seen(1, NEW), MOVE, today(OLD, 1)], (OLD, SURE), (NEW, SURE)),
    "and forward": ([seen(1, OLD), EARLY_MOVE], [EARLY_MOVE, removes(15)], (None, SURE), (OLD, SURE)),
    "a pattern met no file": ([seen(1, None), EARLY_MOVE], [seen(1, NEW), EARLY_MOVE], (None, SURE), (NEW, SURE)),
    "a name did meet one": ([seen(1, None), NAMED_MOVE], [seen(1, NEW), NAMED_MOVE], (None, SURE), None),
    "an unknown file came": ([EARLY_MOVE], [seen(1, NEW), EARLY_MOVE], (None, SURE), None),
    "a copy vouches": ([COPY, removes(17)], [COPY, today(OLD, 15, born=15)], (OLD, SURE), (None, SURE)),
    "a changed copy does not": ([COPY, today(OLD, 1)], [COPY, today(NEW, 19, 15)], (OLD, SURE), (None, SURE)),
    "a copy leaves its source": ([seen(1, OLD), EARLY_COPY], [EARLY_COPY], (OLD, SURE), (OLD, SURE)),
    "a vanished file tells nothing": ([MOVE, today(None)], [MOVE, today(None)], None, (None, LIKELY)),
    "a copy lifts a doubt": (
        [COPY, seen(17, OLD, Doubt.ENDING)], [COPY, today(OLD, 15, 15)], (OLD, SURE), (None, SURE),
    ),
    "a move that failed": (
        [seen(1, OLD), DOUBTFUL_MOVE, today(OLD, 0)], [seen(1, NEW), DOUBTFUL_MOVE, removes(15)],
        (OLD, SURE), (NEW, SURE),
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", TWO_AT_TEN)
def test_two_files_that_a_move_or_a_copy_joins(case):
    a, b, *expected = TWO_AT_TEN[case]
    line = line_of(*a, b=b)
    assert [told(line.at(path, 10).version) for path in ("/p/a", "/p/b")] == expected


@needs_modes
@pytest.mark.parametrize(
    ("facts", "mode"),
    [
        ([seen(1, OLD), does(5, SetMode(lambda mode: mode | 0o111)), removes(15)], 0o755),
        ([seen(1, OLD, mode=0o600), writes(5, NEW), removes(15)], 0o600),
        ([does(15, SetMode(lambda mode: 0o755)), today(OLD, 1, mode=0o755)], None),
        ([text_seen(1, "old\n"), today(OLD, 0, mode=0o700)], 0o700),
        ([seen(1, OLD, mode=0o600), pause(12, 20), today(OLD, 0, mode=0o700)], 0o600),
    ],
)
def test_a_files_mode(facts, mode):
    assert line_of(*facts).at("/p/a", 10).version.mode == mode


# Whose work going back to time 10 would take out of the file. It held OLD just then.
OTHERS = {
    "only ours": ([edit(15, "old", "new"), pause(16, 30), today(NEW, 15)], []),
    "typed since": ([pause(16, 30), today(MINE, 20)], ["outside"]),
    "between edits": ([pause(12, 14), seen(15, MINE), edit(16, "old", "new"), today(b"new\nmine\n", 16)], ["outside"]),
    "typed before sed": ([pause(12, 14), sed(16, b"old", b"new"), today(b"new\nmine\n", 16)], ["outside"]),
    "typed before an append": ([pause(12, 14), appends(16, b"x"), today(MINE + b"x", 16)], ["outside"]),
    "typed before a blind edit": ([pause(12, 14), edit(16, "mine", "x"), today(b"old\nx\n", 16)], ["outside"]),
    "typed within a turn": ([edit(15, "old", "new"), today(b"new\nmine\n", 17)], ["outside"]),
    "typed before an edit within a turn": ([sed(16, b"old", b"new"), today(b"new\nmine\n", 16)], ["outside"]),
    "typed with no time": ([runs(12, reach=TESTS), pause(13, 14), seen(15, MINE), today(MINE)], ["outside"]),
    "typed while tests ran": ([runs(20, reach=TESTS, length=10), today(MINE, 20)], ["unknown"]),
    "a quick hook": ([runs(20, reach=TESTS), today(MINE, 20)], []),
    "a long script": ([runs(20, length=10), today(MINE, 20)], ["unknown"]),
    "that names the file": ([runs(20, "fix /p/a", length=10), today(MINE, 20)], []),
    "or spells out its change": ([runs(20, SCRIPT, length=10), today(NEW, 20)], []),
    "tests that name it": ([runs(20, "pytest a", TESTS, length=10), today(MINE, 20)], ["unknown"]),
    "a long formatter": ([runs(20, reach=FORMAT, length=10), today(b" old\n", 20)], []),
    "typed while one ran": ([runs(20, reach=FORMAT, length=10), today(MINE, 20)], ["unknown"]),
    "a script after long tests": ([runs(14, reach=TESTS, length=5), runs(20), today(NEW, 20)], ["unknown"]),
    "a script": ([runs(15), pause(16, 30), today(NEW, 15)], []),
    "a script with no time": ([runs(15), seen(17, NEW), today(NEW)], []),
    "a script after a pause": ([pause(12, 14), runs(15), today(NEW, 15)], ["unknown"]),
    "a pause after a script, with no time": ([runs(12), pause(13, 14), seen(15, NEW), today(NEW)], ["unknown"]),
    "a named change after a pause": ([pause(12, 14), alters(15), today(NEW, 15)], ["unknown"]),
    "that the client saw": ([pause(12, 14), alters(15, shown=("new",)), today(NEW, 15)], []),
    "but not all of it": ([pause(12, 14), alters(15, shown=("new",)), today(b"new\nmine\n", 15)], ["unknown"]),
    "only the layout": ([pause(12, 14), runs(15, reach=FORMAT), today(b"  old\n", 15)], []),
    "spelled out": ([pause(12, 14), runs(15, SCRIPT), today(NEW, 15)], []),
    "spelled out twice": ([runs(11, SCRIPT), pause(12, 14), runs(15, SCRIPT), today(NEW)], []),
    "twice, with a time": ([runs(11, SCRIPT), pause(12, 14), runs(15, SCRIPT), today(NEW, 15)], []),
    "typed after a script": ([runs(12), pause(13, 30), today(MINE, 20)], ["outside"]),
    "typed after an unknown text": ([alters(12, whole=True), pause(13, 30), today(MINE, 20)], ["outside"]),
    "or perhaps": ([alters(12, whole=True), pause(13, 30), today(MINE)], ["outside"]),
    "just the unknown text": ([alters(12, whole=True), pause(13, 30), today(MINE, 12)], []),
    "an old file took its place": ([runs(12), pause(13, 30), today(MINE, 2)], ["unknown"]),
    "lost records": ([runs(12, reach=Reach.UNKNOWN_EDITS), seen(15, NEW), today(NEW)], ["unknown"]),
    "another session's edit": ([edit(15, "old", "new", session=THEM), today(NEW, 15)], ["agent"]),
    "another session's script": ([runs(15, session=THEM), today(NEW, 15)], ["command"]),
    "two sessions' scripts at once": ([runs(15), runs(15.1, session=THEM), today(NEW, 15)], ["unknown"]),
    "or with no time": ([runs(13), runs(15, session=THEM), seen(17, NEW), today(NEW)], ["unknown"]),
    "typed, and taken back": ([pause(11, 30), seen(15, MINE), today(OLD, 20)], []),
    "typed, and removed by us": ([pause(11, 14), seen(15, MINE), removes(16), writes(17, NEW), today(NEW, 17)], []),
    "typed, and rewound": ([pause(11, 30), seen(15, MINE), restores(16, NEW), today(NEW, 16)], []),
    "and brought back": ([pause(11, 30), seen(15, MINE), restores(16, NEW), restores(17, MINE)], ["outside"]),
    "kept by a merge": ([pause(11, 30), seen(15, MINE), restores(16, b"mine\n"), today(b"mine\n", 16)], ["outside"]),
    "a removal kept by one": ([pause(11, 30), seen(15, b""), restores(16, NEW), today(NEW, 16)], ["outside"]),
    "an undo": ([restores(16, MINE, Author.OUTSIDE, None), today(MINE, 16)], ["outside"]),
    "another session's rewind": ([restores(16, MINE, session=THEM), today(MINE, 16)], ["unknown"]),
    "a restore point": ([restores(16, MINE, session=None), today(MINE, 16)], []),
    "moved here by a script": ([removes(11), runs(15), pause(16, 30), today(NEW, 2, placed=15)], []),
    "written otherwise than recorded": ([writes(15, NEW), today(b"new\r\n!", 15)], []),
    "a formatter's, with no time": ([runs(12), pause(13, 14), seen(15, b" old\n"), today(b" old\n")], []),
    "removed within a turn": ([edit(12, "old", "new"), seen(15, None), today(None)], []),
    "typed within a turn, with no time": ([edit(12, "old", "new"), seen(15, MINE), today(MINE)], ["outside"]),
    "typed and committed": ([pause(11, 14), committed(13, MINE), removes(16), checks_out(17, MINE)], ["outside"]),
    "typed, and discarded by git": ([pause(11, 14), seen(15, MINE), checks_out(17, NEW), today(NEW, 17)], []),
    "dated by a later sighting": ([runs(12), pause(13, 14), seen(15, MINE), today(MINE, 13.5)], ["outside"]),
    "not by other bytes": ([runs(12), pause(13, 14), seen(15, MINE), today(b"x", 12)], ["unknown", "outside"]),
    "typed before an edit that only fits then": (
        [pause(11, 14), edit(16, "mine", "x"), pause(17, 19), appends(20, b"y"), today(b"old\nx\ny", 20)], ["outside"],
    ),
    "typed after a heredoc": ([runs(11), writes(12, NEW), pause(13, 14), seen(15, MINE)], ["outside"]),
    "typed, then kept in bytes unknown": ([pause(11, 14), seen(15, MINE), restores(16, DIGEST_ONLY)], ["outside"]),
    "made by a script": ([removes(11), pause(12, 14), runs(15), today(NEW, 15, born=15)], []),
    "made by hand before one": ([removes(11), pause(12, 14), runs(15), today(NEW, 15, born=13)], ["unknown"]),
    "or before a formatter": ([removes(11), pause(12, 14), runs(15, reach=FORMAT), today(NEW, 15, 15)], ["unknown"]),
}  # fmt: skip


@pytest.mark.parametrize("case", OTHERS)
def test_whose_work_is_in_a_file(case):
    facts, authors = OTHERS[case]
    steps = line_of(seen(10 - INSTANT, OLD), *facts).since(10, US).by_others("/p/a")
    assert [step.actor.author for step in steps] == authors


@pytest.mark.parametrize(("transfer", "left", "holders"), [(MOVE, None, ["/p/b"]), (COPY, MINE, ["/p/a", "/p/b"])])
@pytest.mark.parametrize("sighting", [[], [seen(14, MINE)]])
def test_typed_lines_go_along_with_a_move_or_a_copy(transfer, left, holders, sighting):
    b = [seen(1, None), transfer, today(MINE, 12 if transfer is MOVE else 15)]
    line = line_of(seen(9, OLD), pause(11, 13), *sighting, transfer, today(left, 12), b=b)
    assert [path for path in line.paths if line.since(10, US).by_others(path)] == holders


def test_a_line_typed_after_a_move_to_a_place_that_nothing_knows_is_someone_elses():
    line = line_of(seen(9, OLD), MOVE, today(None), pause(16, 30), b=[MOVE, today(MINE, 20)])
    assert [step.actor.author for step in line.since(10, US).by_others("/p/b")] == ["outside"]


def taken_out(line):
    outcomes = line.without(line.since(10, US).transitions, lambda step: step.is_by(US))
    return {path[3:]: outcome.obstacle or told(outcome.version) for path, outcome in outcomes.items()}


LIST, OURS, BOTH, THEIRS = b"1\n2\n3\n4\n", b"one\n2\n3\n4\n", b"one\n2\n3\nfour\n", b"1\n2\n3\nfour\n"
FIRST = [seen(9, LIST), edit(12, "1", "one"), pause(13, 30)]
# The file without our changes since time 10.
WITHOUT_OURS = {
    "nobody else's": ([*FIRST, today(OURS, 12)], (LIST, SURE)),
    "theirs stays": ([*FIRST, today(BOTH, 20)], (THEIRS, SURE)),
    "already taken back": ([*FIRST, today(LIST, 20)], (LIST, SURE)),
    "the same line": ([*FIRST, today(b"uno\n2\n3\n4\n", 20)], Obstacle.SAME_LINES),
    "the next line": ([*FIRST, today(b"one\ntwo\n3\n4\n", 20)], (b"1\ntwo\n3\n4\n", LIKELY)),
    "a new line above": ([*FIRST, today(b"0\n" + OURS, 20)], (b"0\n" + LIST, LIKELY)),
    "the next line is not forgotten": (
        [*FIRST, edit(31, "4", "x"), today(b"one\n2\n3\nx\n5\n", 40)], (LIST + b"5\n", LIKELY),
    ),
    "a new line where ours took one": (
        [seen(9, LIST), writes(12, b"1\n3\n4\n"), pause(13, 30), today(b"1\nx\n3\n4\n", 20)], Obstacle.SAME_LINES,
    ),
    "a new line after one that had no end": (
        [seen(9, b"1\n2"), writes(12, b"1\n2\n"), pause(13, 30), today(b"1\n2\n3\n", 20)], Obstacle.SAME_LINES,
    ),
    "a conflict is not forgotten": ([*FIRST, edit(31, "4", "x"), today(b"one\n2\n3\ny\n", 40)], Obstacle.SAME_LINES),
    "removed since": ([*FIRST, today(None)], Obstacle.EXISTENCE),
    "binary since": ([*FIRST, today(OURS + b"\0", 20)], Obstacle.NOT_TEXT),
    "ours made it": ([seen(9, None), writes(12, OURS), pause(13, 30), today(BOTH, 20)], Obstacle.EXISTENCE),
    "made, and untouched": ([seen(1, None), pause(2, 9), writes(12, OURS), today(OURS, 12)], (None, SURE)),
    "an unknown past": ([writes(12, OURS), today(OURS, 12, born=1)], Obstacle.UNKNOWN),
    "replaced after a pause": ([seen(1, LIST), pause(2, 9), writes(12, OURS), today(OURS, 12)], (LIST, LIKELY)),
    "a script's change": ([seen(9, LIST), runs(12), seen(13, OURS), pause(14, 30), today(BOTH, 20)], (THEIRS, SURE)),
    "a text, in later line ends": (
        [text_seen(9, "1\n2\n"), edit(12, "1", "one"), today(b"one\r\n2\r\n", 12)], (b"1\r\n2\r\n", SURE),
    ),
    "known only from later": ([appends(12, b"5\n"), today(LIST + b"5\n", 12)], (LIST, SURE)),
    "only a digest": ([does(5, Replace(DIGEST_ONLY)), writes(12, OURS), today(OURS, 12)], Obstacle.UNKNOWN),
    "a link since": ([*FIRST, link_seen(NOW)], Obstacle.NOT_TEXT),
    "an imprecise text": ([seen(9, LIST, Doubt.TABS), writes(12, OURS), today(BOTH, 20)], (THEIRS, UNCERTAIN)),
}  # fmt: skip


@pytest.mark.parametrize("case", WITHOUT_OURS)
def test_taking_our_steps_out_of_a_file(case):
    facts, expected = WITHOUT_OURS[case]
    assert taken_out(line_of(*facts)) == {"a": expected}


THEIR_MOVE = moves(15, "a", "b", session=THEM)
MOVED_BACK = {
    "our move": (MOVE, None, None, {"a": (THEIRS, SURE), "b": (None, SURE)}),
    "over a file": (MOVE, None, NEW, {"a": (THEIRS, SURE), "b": (NEW, SURE)}),
    "its place is taken": (MOVE, MINE, None, {"a": Obstacle.EXISTENCE, "b": Obstacle.EXISTENCE}),
    "their move": (THEIR_MOVE, None, None, {"b": (THEIRS, SURE)}),
    "and their new file": (THEIR_MOVE, MINE, None, {"b": (THEIRS, SURE)}),
}


@pytest.mark.parametrize("case", MOVED_BACK)
def test_taking_our_steps_out_of_a_moved_file(case):
    move, left, replaced, expected = MOVED_BACK[case]
    a = [seen(9, LIST), edit(12, "1", "one"), move, pause(16, 30), today(left, left and 20)]
    assert taken_out(line_of(*a, b=[seen(9, replaced), move, today(BOTH, 20)])) == expected


def test_our_change_to_a_file_that_they_overwrote_is_not_taken_out_of_the_other():
    b = [seen(9, LIST), edit(12, "1", "one"), THEIR_MOVE, today(BOTH, 1)]
    assert taken_out(line_of(seen(9, BOTH), THEIR_MOVE, today(None), b=b)) == {}


@needs_modes
@pytest.mark.parametrize(("now", "expected"), [(0o755, 0o644), (0o700, 0o700)])
def test_a_mode_is_taken_back_unless_someone_set_another(now, expected):
    line = line_of(seen(9, OLD), does(12, SetMode(lambda mode: 0o755)), pause(13, 30), today(OLD, 1, mode=now))
    outcomes = line.without(line.since(10, US).transitions, lambda step: step.is_by(US))
    assert outcomes["/p/a"].version.mode == expected


def test_a_file_that_a_move_replaced_keeps_its_doubts_and_stays_where_it_was():
    b = [seen(9, NEW, Doubt.TABS), MOVE, today(OLD, 1)]
    assert taken_out(line_of(seen(9, OLD), MOVE, today(None), b=b)) == {"a": (OLD, SURE), "b": (NEW, UNCERTAIN)}


@needs_modes
@pytest.mark.parametrize(("after", "mode", "only_the_mode"), [(OLD, 0o755, True), (MINE, 0o755, False)])
def test_a_change_of_mode_is_told_from_one_of_lines(after, mode, only_the_mode):
    (step,) = line_of(seen(9, OLD), pause(11, 30), today(after, 20, mode=mode)).transitions
    assert step.changes_only_the_mode == only_the_mode


@pytest.mark.parametrize("seed", range(4))
def test_an_edit_or_a_diff_is_taken_back_to_the_true_text_or_not_at_all(seed):
    dice, recovered = random.Random(seed), 0
    for _ in range(40):
        before = "\n".join(dice.choices(["x", "y", "\tz", "", "x y", "w"], k=dice.randint(2, 25))) + dice.choice("\nq")
        start = dice.randrange(len(before))
        change = Replacement(before[start : start + 9], dice.choice(["", "x", "v\nv"]), dice.random() < 0.3)
        after = patching.play(Edit((change,), None, ()), before)
        if after in (None, before, ""):
            continue
        shown, exact = (recorded_hunks(before, after, tabs) for tabs in (False, True))
        assert patching.patch(before, exact, backwards=False) == after
        assert patching.patch(after, exact, backwards=True) == before
        assert patching.patch("other\n" * 30, exact, backwards=False) is None
        recorded = Edit((change,), None, shown)
        assert patching.fits(recorded, before) and not patching.fits(recorded, "other\n" * 30)
        assert patching.take_back(recorded, after) in (None, before)
        assert patching.take_back(Edit((change,), None, ()), after) in (None, before)
        recovered += patching.take_back(recorded, after) == before
    assert recovered > 20


def recorded_hunks(before, after, tabs):
    numbers = ("oldStart", "oldLines", "newStart", "newLines")
    return tuple(Hunk(*map(hunk.get, numbers), tuple(hunk["lines"])) for hunk in hunks(before, after, tabs=tabs))


CODE = "import os\n\nTAX = 5\nname = price(5)\n"


@pytest.mark.parametrize(
    ("old", "new", "script", "is_spelled_out"),
    [
        ("TAX = 5", "TAX = 7", "s.replace('TAX = 5', 'TAX = 7')", True),
        ("price", "cost", r"xargs sed -i 's/\bprice\b/cost/g'", True),
        ("price(5)", "price(6)", "s.replace('price(5', 'price(6')", True),
        ("TAX = 5\n", "TAX = 5\nVAT = 1\n", r"s.replace('TAX = 5\n', 'TAX = 5\nVAT = 1\n')", True),
        ("TAX = 5\n", "VAT = 1\nTAX = 5\n", "new = '''VAT = 1\nTAX = 5\n'''", True),
        ("TAX = 5\n", "", "grep -v 'TAX = 5'", True),
        ("TAX = 5", "TAX = 7", "patch <<E\n@@ -3 +3 @@\n-TAX = 5\n+TAX = 7\nE", True),
        ("TAX = 5", "TAX = 8", "patch <<E\n@@ -3 +3 @@\n-TAX = 5\n+TAX = 7\nE", False),
        ("TAX = 5", "TAX = 7", "s.replace('TAX = 6', 'TAX = 7')", False),
        ("TAX = 5", "TAX = 7", "for n in range(5, 7): print(TAX)", False),
        ("price", "cost", "price = cost", False),
        ("price", "cost", "s.replace('price', 'fee')", False),
        ("TAX = 5\n", "TAX = 5\nimport re\n", "python - <<E\nimport re\nfix()\nE", False),
        ("TAX = 5", "TAX=5", "s.replace('TAX = 5', 'TAX = 7')", False),
        ("TAX = 5\n", "TAX = 5\n\n", "s.replace('TAX = 5', '')", False),
        ("", "", "true", False),
    ],
)
def test_a_command_spells_out_a_change_only_if_it_has_both_sides(old, new, script, is_spelled_out):
    difference = Difference(version(CODE.encode()), version(CODE.replace(old, new).encode()))
    gaps = line_of(today(b"")).gaps_of("/p/a")
    assert bool(difference.spellers([command(1, script)], gaps)) == is_spelled_out


def test_a_question_needs_the_facts_since_the_last_whole_copy_and_those_of_what_was_moved_in():
    facts = {
        "/p/a": [seen(1, OLD), seen(2, NEW), seen(3, MINE, Doubt.FORM), EARLY_MOVE, seen(8, None)],
        "/p/b": [seen(1, OLD), seen(4, None), EARLY_MOVE, committed(6, NEW), text_seen(7, "x"), seen(12, NEW)],
    }
    times = {path: [fact.time for fact in theirs] for path, theirs in gather("/p/b", 10, facts.get).items()}
    assert times == {"/p/a": [2, 3, 5, 8], "/p/b": [4, 5, 6, 7, 12]}
