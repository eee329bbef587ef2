"""What the next start makes of a restore that was cut short at a chosen moment."""

import os

import pytest

from ckpt_tui.store.content.state import State
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.recovery import interrupted_restore, keep_as_it_is
from ckpt_tui.store.restore.undo import plan_undo
from tests.layouts import lay_out, layout_of, plan_for, reasons, restore, when


class Crash(BaseException):
    """Nothing in the engine catches it, so nothing is tidied up."""


def crash(*arguments):
    raise Crash


def cut_short(places, shop, targets, is_due):
    with pytest.raises(Crash):
        restore(places, plan_for(places, shop, targets), when(is_due, crash))


def names(entry):
    return [os.path.basename(change.path) for change in entry.files]


@pytest.fixture
def halfway(places, shop):
    lay_out(shop, {"b": "new"})
    cut_short(places, shop, {"a": "old", "b": "old", "made/c": "old"}, (shop / "a").exists)


def test_it_tidies_up_and_keeps_what_was_written(halfway, places, shop):
    (places.unfinished / ".half.tmp").write_text("a copy")
    entry = interrupted_restore(places)
    assert (names(entry), sorted(os.listdir(shop))) == (["a"], ["a", "b"])
    assert os.listdir(places.unfinished) == [entry.name]


def test_what_the_user_changes_afterwards_is_not_taken_for_its_work(halfway, places, shop):
    interrupted_restore(places)
    (shop / "b").write_text("old")
    assert names(interrupted_restore(places)) == ["a"]
    restore(places, plan_undo(places))
    assert (layout_of(shop), interrupted_restore(places)) == ({"b": "old"}, None)


def test_it_is_offered_until_it_is_kept_and_can_be_undone_even_then(halfway, places, shop):
    plan = plan_for(places, shop, {"b": "other"})
    (shop / "b").write_text("mine")
    assert restore(places, plan).entry_id == ""
    keep_as_it_is(places, interrupted_restore(places))
    assert interrupted_restore(places) is None
    restore(places, plan_undo(places))
    assert layout_of(shop) == {"b": "mine"}


def test_one_that_was_recorded_whole_is_not_offered(places, shop, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Journal, "close", crash)
        restore(places, plan_for(places, shop, {"a": "old"}))
    assert (interrupted_restore(places), os.listdir(places.unfinished)) == (None, [])
    assert not Journal(places).find(None).interrupted


def test_one_that_changed_nothing_leaves_no_entry(places, shop):
    lay_out(shop, {"a/in": "new"})
    cut_short(places, shop, {"a/in": None, "a": "old"}, lambda: list(places.unfinished.glob("*.json")))
    assert (interrupted_restore(places), os.listdir(places.unfinished), Journal(places).entries) == (None, [], [])


def test_a_file_that_had_gone_for_a_folder_comes_back(places, shop, monkeypatch):
    lay_out(shop, {"a": "mine"})
    plan, mkdir = plan_for(places, shop, {"a": State.of_folder(0o755)}), os.mkdir
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(os, "mkdir", lambda path, mode: crash() if path == str(shop / "a") else mkdir(path, mode))
        restore(places, plan)
    assert (reasons(restore(places, plan_undo(places))), layout_of(shop)) == ({}, {"a": "mine"})
