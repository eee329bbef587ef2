"""Files that go together: their order, their batches, and their undo."""

import itertools
import os
import shutil
from contextlib import suppress

import psutil
import pytest

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.restore.undo import plan_undo
from tests import faults
from tests.layouts import MOVES, lay_out, layout_of, moves_back, plan_for, reasons, restore
from tests.support import posix_only


def layouts(moves):
    return {new: f"text of {new}" for new in moves}, {old: f"text of {new}" for new, old in moves.items()}


@pytest.mark.parametrize("moves", MOVES)
def test_moves_go_back_and_forth_whatever_is_in_whose_way(places, shop, moves):
    new, old = layouts(moves)
    lay_out(shop, new)
    assert (reasons(restore(places, moves_back(places, shop, moves))), layout_of(shop)) == ({}, old)
    assert (reasons(restore(places, plan_undo(places))), layout_of(shop)) == ({}, new)


@pytest.mark.slow
@pytest.mark.parametrize("moves", MOVES)
def test_a_failure_at_any_step_leaves_each_moved_file_in_one_place(places, shop, moves):
    new, _ = layouts(moves)
    for step in itertools.count():
        shutil.rmtree(places.data, ignore_errors=True)
        lay_out(shop, new)
        plan = moves_back(places, shop, moves)
        report = None
        with faults.fault_at(step, faults.disk_full) as reached, suppress(Problem):
            report = restore(places, plan)
        now = layout_of(shop)
        assert sorted(now.values()) == sorted(new.values())
        if report:
            assert sorted(map(str, map(shop.joinpath, new.keys() - now.keys()))) == report.deleted
            assert len(report.restored + report.deleted + report.skipped) == len(plan.items)
        if len(reached) <= step:
            break


def test_a_move_whose_deletion_fails_twice_keeps_a_copy_and_says_so(places, shop, monkeypatch):
    lay_out(shop, {"new": "text"})
    plan = moves_back(places, shop, {"new": "old"})
    unlink = os.unlink
    monkeypatch.setattr(os, "unlink", lambda path: unlink(path) if path.endswith(".tmp") else faults.no_permission())
    report = restore(places, plan)
    assert (report.restored, list(reasons(report))) == ([str(shop / "old")], ["new"])
    assert layout_of(shop) == {"new": "text", "old": "text"}


@posix_only
def test_a_moved_file_is_written_before_it_is_deleted(places, shop):
    for step in itertools.count():
        lay_out(shop, {"a": "text"})
        plan = moves_back(places, shop, {"a": "b"})
        killed = faults.killed_at(step, lambda plan=plan: restore(places, plan))
        assert {"a", "b"} & layout_of(shop).keys()
        shutil.rmtree(places.data, ignore_errors=True)
        if not killed:
            break


@posix_only
def test_a_later_log_never_lies_beside_an_earlier_database(places, shop):
    for step in itertools.count():
        lay_out(shop, {"dev.db": "new", "dev.db-wal": "new"})
        plan = plan_for(places, shop, {"dev.db": "old", "dev.db-wal": None})
        killed = faults.killed_at(step, lambda plan=plan: restore(places, plan))
        assert (shop / "dev.db").read_text() == "new" or not (shop / "dev.db-wal").exists()
        shutil.rmtree(places.data, ignore_errors=True)
        if not killed:
            break
    assert layout_of(shop) == {"dev.db": "old"}


def test_many_moves_share_their_syncs_and_scan_no_processes(places, shop, monkeypatch):
    moves = {f"{number}.{'az'[number % 2]}": f"{number}.m" for number in range(30)}
    new, old = layouts(moves)
    lay_out(shop, new)
    monkeypatch.delattr(psutil, "process_iter")
    staged_at_first_write = []

    def progress(done, total):
        if done and not staged_at_first_write:
            staged_at_first_write.append(len(list(shop.glob(".*.tmp"))))
        return True

    restore(places, moves_back(places, shop, moves), progress=progress)
    assert (staged_at_first_write, layout_of(shop)) == ([29], old)


def test_a_database_and_the_moves_of_its_files_are_one_group(places, shop):
    lay_out(shop, {"dev.db": "rows", "dev.db-wal": "log", "other": "text"})
    plan = moves_back(places, shop, {"dev.db": "one", "dev.db-wal": "two", "other": "three"})
    named = {os.path.basename(item.path) for item in plan.only([str(shop / "one")]).items}
    assert named == {"dev.db", "dev.db-wal", "one", "two"}


def test_an_undo_keeps_the_groups_of_its_restore(places, shop):
    lay_out(shop, {"new": "text"})
    restore(places, moves_back(places, shop, {"new": "old"}))
    (shop / "new").write_text("mine")
    assert "goes back only with new" in reasons(restore(places, plan_undo(places)))["old"]
    assert layout_of(shop) == {"new": "mine", "old": "text"}
