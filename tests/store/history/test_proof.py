"""The checker and the policy, on tables of facts."""

from dataclasses import replace

import pytest

from ckpt_tui.store.facts.doubts import Certainty, Doubt
from ckpt_tui.store.facts.events import INSTANT, Reach
from ckpt_tui.store.history.policy import Stake, reasons_to_hold
from ckpt_tui.store.history.proof import Proven
from ckpt_tui.store.restore.holds import Reason
from tests.store.fact_tables import (
    alters,
    appends,
    committed,
    edit,
    line_of,
    moves,
    pause,
    removes,
    runs,
    sed,
    seen,
    text_seen,
    today,
    version,
    writes,
)

OLD, NEW = b"old\n", b"new\n"
JUST_BEFORE, TESTS = 10 - INSTANT, Reach.NOTHING_LIKELY
BEFORE, AFTER = pause(2, JUST_BEFORE), pause(20, 30)
REPEATED = replace(seen(JUST_BEFORE, OLD), is_repeated=True)
EDITED = [edit(15, "old", "new"), AFTER, today(NEW, 15, placed=15, folders_changed=15)]

# Whether the facts prove that the file held OLD at time 10.
PROVEN = {
    "seen just then": [BEFORE, seen(JUST_BEFORE, OLD), runs(15), today(NEW)],
    "seen just after": [BEFORE, seen(10.5, OLD), runs(15), today(NEW)],
    "seen on both sides of a wait": [seen(1, OLD), BEFORE, seen(14, OLD), runs(15), today(NEW)],
    "or of tests": [seen(1, OLD), BEFORE, runs(12, reach=TESTS), seen(14, OLD), runs(15), today(NEW)],
    "an edit taken back": [seen(1, OLD), BEFORE, *EDITED],
    "an append taken back": [seen(1, OLD), BEFORE, appends(12, b"x"), seen(13, OLD + b"x"), today(NEW)],
    "played forward": [seen(1, NEW), sed(5, b"new", b"old"), AFTER, today(OLD)],
    "a text between two copies": [seen(1, OLD), BEFORE, text_seen(12, "old\n"), AFTER, today(OLD)],
    "unchanged by its change time": [seen(1, OLD), BEFORE, runs(15), today(OLD, 0, placed=0, folders_changed=15)],
    "and by its folders'": [BEFORE, runs(15), today(OLD, 0, placed=0, folders_changed=0)],
    "a repeated backup that a later copy bears out": [BEFORE, REPEATED, AFTER, seen(31, OLD), today(NEW)],
}
NOT_PROVEN = {
    "other bytes were seen": [seen(JUST_BEFORE, NEW), today(NEW)],
    "an imprecise copy": [seen(JUST_BEFORE, OLD, Doubt.TABS), removes(15), today(None)],
    "git's copy from about then": [committed(JUST_BEFORE, OLD), removes(15), today(None)],
    "a pause before, and nothing after": [seen(1, OLD), BEFORE, removes(15), today(None)],
    "a pause on both sides": [seen(1, OLD), BEFORE, AFTER, today(OLD)],
    "a program on both sides": [seen(1, OLD), runs(5), runs(12), seen(14, OLD), today(NEW)],
    "a wait, with nothing before": [BEFORE, seen(14, OLD), runs(15), today(NEW)],
    "tests, with nothing before": [BEFORE, runs(10.4, reach=TESTS, length=0.2), seen(11, OLD), today(NEW)],
    "a folder that was taken": [seen(1, OLD), BEFORE, runs(12, reach=Reach.UNLISTED_FILES), seen(14, OLD)],
    "lost records": [seen(1, OLD), BEFORE, runs(12, reach=Reach.UNKNOWN_EDITS), seen(14, OLD)],
    "a change that can't be played": [seen(1, OLD), BEFORE, alters(12), seen(14, OLD)],
    "one that may not have run": [seen(1, OLD), BEFORE, appends(12, b"x", certain=False), seen(13, OLD + b"x")],
    "sed may have removed a typed line": [seen(1, OLD), BEFORE, sed(12, b"old", b"new"), seen(13, NEW)],
    "a replay that misses": [seen(1, OLD), BEFORE, edit(12, "old", "new"), seen(13, b"new\nmine\n")],
    "a replay that nothing bears out": [seen(1, NEW), sed(5, b"new", b"old"), removes(15), today(None)],
    "written whole, and never seen": [writes(9.9, OLD), removes(15), today(None)],
    "a text that differs": [seen(1, OLD), BEFORE, text_seen(12, "mine\n"), AFTER, today(OLD)],
    "an old modification time": [BEFORE, runs(15), today(OLD, 0, placed=15, folders_changed=15)],
    "in a folder that may have moved": [BEFORE, runs(15), today(OLD, 0, placed=0, folders_changed=15)],
    "a repeated backup alone": [BEFORE, REPEATED, removes(15), today(None)],
    "or with another": [BEFORE, REPEATED, AFTER, replace(REPEATED, time=31), removes(35), today(None)],
}


def is_proven(timeline, path="/p/a"):
    return isinstance(timeline.checked(path, 10, version(OLD)), Proven)


@pytest.mark.parametrize("case", PROVEN | NOT_PROVEN)
def test_what_counts_as_a_proof(case):
    assert is_proven(line_of(*(PROVEN | NOT_PROVEN)[case])) == (case in PROVEN)


@pytest.mark.parametrize(("found", "expected"), [(OLD, True), (NEW, False)])
def test_a_proof_follows_a_move_forward_and_back(found, expected):
    later, earlier = moves(12, "a", "b"), moves(5, "b", "a")
    assert is_proven(line_of(seen(1, OLD), BEFORE, later, today(None), b=[later, seen(13, found)])) == expected
    assert is_proven(line_of(earlier, AFTER, today(OLD), b=[seen(4, found), earlier])) == expected


def test_the_label_alone_holds_no_file_back_unless_it_is_uncertain():
    written = {(label, stake) for label in Certainty for stake in Stake if not reasons_to_hold(label, stake)}
    free = (Stake.NOTHING, Stake.OWN_WORK, Stake.OLDER_VERSION)
    assert written == {(label, stake) for label in (Certainty.EXACT, Certainty.LIKELY) for stake in free}
    assert {reasons_to_hold(None, stake) for stake in Stake} == {(Reason.NOT_KNOWN,)}
