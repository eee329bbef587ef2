"""What an undo takes for its own, and what the journal remembers for it."""

import os
import time
from dataclasses import replace

import pytest

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.content.disk import current
from ckpt_tui.store.content.state import ABSENT, State
from ckpt_tui.store.restore.entries import Written
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Purpose
from ckpt_tui.store.restore.undo import plan_undo
from tests.layouts import lay_out, layout_of, plan_for, reasons, restore


def put(places, shop, targets, **more):
    return restore(places, replace(plan_for(places, shop, targets), **more)).entry_id


def test_undos_and_redos_alternate_and_stay_with_their_checkpoint(places, shop):
    put(places, shop, {"a": "old"}, title="Back: to it", session_id="s", checkpoint_id="c")
    for verb in ["Undo", "Redo", "Undo", "Redo"]:
        plan = plan_undo(places)
        assert (plan.title, plan.is_redo) == (f"{verb}: Back: to it", verb == "Redo")
        assert (plan.root, plan.session_id, plan.checkpoint_id, plan.session) == (str(shop), "s", "c", None)
        restore(places, plan)


def test_a_later_restore_is_no_conflict_but_a_persons_edit_is(places, shop):
    lay_out(shop, dict.fromkeys("abc", "first"))
    entry = put(places, shop, dict.fromkeys("abc", "second"))
    put(places, shop, {"a": "third"})
    (shop / "b").write_text("mine")
    (shop / "c").write_text("first")
    plan = plan_undo(places, entry)
    assert [(os.path.basename(item.path), bool(item.holds)) for item in plan.items] == [("a", False), ("b", True)]


def test_a_link_that_someone_made_since_is_never_replaced(places, shop):
    lay_out(shop, {"hard": "new", "soft": "new", "locked": "new"})
    put(places, shop, {"hard": "old", "soft": "old", "locked": State.of_bytes(b"old", 0o444)})
    os.link(shop / "hard", shop / "twin")
    (shop / "soft").unlink()
    (shop / "soft").symlink_to("twin")
    assert [bool(item.blocked) for item in plan_undo(places).items] == [True, False, True]


def test_a_file_that_is_now_behind_a_link_is_named(places, shop, home):
    put(places, shop, {"conf/a": "old"})
    (shop / "conf").rename(home / "vault")
    (shop / "conf").symlink_to(home / "vault")
    assert reasons(restore(places, plan_undo(places))) == {"conf/a": "its folder is now a link"}
    assert layout_of(home / "vault") == {"a": "old"}


def test_an_undo_leaves_a_log_that_is_older_than_its_restore(places, shop):
    lay_out(shop, {"d.db": "new"})
    put(places, shop, {"d.db": "old"})
    (shop / "d.db-wal").write_text("log")
    os.utime(shop / "d.db-wal", (5, 5))
    assert reasons(restore(places, plan_undo(places))) == {}


def test_an_entry_gives_back_all_that_it_was_given(places, shop):
    put(places, shop, {"a": "old"})
    journal = Journal(places)
    state = replace(journal.saved(State.of_bytes(b"new", 0o640)), modified=5, hard_linked=True)
    files = [Written(f"/{299 - place:03}", state, ABSENT, place % 2 == 0, "/Z", "group") for place in range(300)]
    entry = replace(journal.find(None), files=files, made_folders=["/made"], folder_modes={"/emptied": 0o750})
    journal.record(entry)
    journal = Journal(places)
    found = journal.find(entry.id[:4])
    assert found == entry
    assert {repr(change.before) + change.before.source for change in found.files} == {repr(state) + state.source}
    assert list(journal.changes(entry)) == files[::-1]
    assert [journal.writes_to(change.path)[0][1] for change in files] == files


def test_the_latest_is_the_last_written_even_if_the_clock_went_back(places, shop, monkeypatch):
    ids = [put(places, shop, {"a": "first"})]
    monkeypatch.setattr(time, "time_ns", lambda: 5)
    ids += [put(places, shop, {"a": text}) for text in ("second", "third", "fourth")]
    journal = Journal(places)
    assert [heading.id for heading in journal.headings] == [
        heading.id for heading, _ in journal.writes_to(str(shop / "a"))
    ]
    assert [heading.id for heading in journal.headings] == ids
    assert journal.find(None).id == journal.latest().id == ids[-1]


@pytest.mark.parametrize(("kept", "whole"), [(-5, [True, False]), (20, [True])], ids=["a page", "its heading"])
def test_a_damaged_latest_entry_never_sends_an_undo_to_the_one_before(places, shop, kept, whole):
    first, _ = put(places, shop, {"a": "first"}), put(places, shop, {"a": "second"})
    last = max(places.data.glob("journal/*.json"))
    last.write_bytes(last.read_bytes()[:kept])
    with pytest.raises(Problem, match="name the one to undo"):
        plan_undo(places)
    journal = Journal(places)
    assert [journal.is_whole(heading) for heading in journal.headings] == whole
    assert [heading.id for heading, _ in journal.writes_to(str(shop / "a"))] == [first]
    assert len(journal.unreadable) == 1


@pytest.mark.parametrize("line", [1, 2], ids=["its folders", "a page"])
def test_damage_in_a_large_entry_is_noted_and_hides_no_other_entry(places, shop, line):
    first = put(places, shop, {"a": "old"})
    journal = Journal(places)
    small = journal.find(None)
    files = [small.files[0]._replace(path=str(shop / f"b{number}")) for number in range(200)]
    large = replace(small, id="large", sequence=small.sequence + 1, files=small.files + files)
    journal.record(large)
    assert (journal.writes_to(str(shop / "b")), journal.unreadable) == ([], [])
    lines = (places.data / "journal" / large.name).read_bytes().splitlines(keepends=True)
    lines[line] = b"?" + lines[line][1:]
    (places.data / "journal" / large.name).write_bytes(b"".join(lines))
    journal = Journal(places)
    writers = [heading.id for heading, _ in journal.writes_to(str(shop / "a"))]
    assert (writers, len(journal.unreadable)) == (([first, "large"], 0) if line == 1 else ([first], 1))
    assert not journal.is_whole(large)


def test_an_id_that_fits_several_entries_undoes_none(places, shop):
    put(places, shop, {"a": "old"})
    journal = Journal(places)
    entry = journal.find(None)
    for name in ("same1", "same2"):
        journal.record(replace(entry, id=name))
    with pytest.raises(Problem, match="several restores"):
        plan_undo(places, "same")


def test_only_a_restore_is_the_author_of_what_it_wrote(places, shop):
    def origin():
        state, by_a_restore = Journal(places).origin(str(shop / "a"), current(str(shop / "a")))
        return state.read(), state.modified == 5, by_a_restore

    lay_out(shop, {"a": "mine"})
    os.utime(shop / "a", (5, 5))
    put(places, shop, {"a": "restored"})
    assert origin() == (b"restored", False, True)
    restore(places, plan_undo(places))
    assert origin() == (b"mine", True, False)
    put(places, shop, {"a": "reverted"}, purpose=Purpose.REVERT)
    assert origin() == (b"mine", True, False)
    put(places, shop, {"a": "restored"})
    (shop / "a").write_text("edited")
    assert origin() == (b"edited", False, False)
