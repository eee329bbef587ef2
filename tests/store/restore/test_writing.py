"""What the writer checks at the last moment, files that go together, stopping, and a journal of many pages."""

import os
from dataclasses import replace

import pytest

from ckpt_tui.store.restore.apply import STOPPED, apply
from ckpt_tui.store.restore.journal import Journal
from tests.support import edited, needs_links, plan_of, rewrite

NAMES = ["a.txt", "b.txt", "c.txt"]


def texts(shop):
    return {path.name: path.read_text() for path in shop.iterdir() if path.is_file()}


def reasons(report):
    return {os.path.basename(skip.path): skip.reason for skip in report.skipped}


def once_staged(shop, act):
    """A progress callback that acts after the journal is written and the new bytes lie beside the files."""
    waiting = [act]

    def progress(done, total):
        if waiting and len(list(shop.rglob("*.tmp"))) == total:
            waiting.pop()()
        return True

    return progress


def together(plan, names):
    grouped = [replace(item, together="pair") if os.path.basename(item.path) in names else item for item in plan.items]
    return replace(plan, items=tuple(grouped))


def test_a_file_saved_while_the_restore_runs_is_not_written_over(stage, shop, places):
    plan = plan_of(places, edited(stage, NAMES))
    report = apply(places, plan, plan.chosen(), once_staged(shop, lambda: rewrite(shop / "b.txt", b"NEW\n")))
    assert reasons(report) == {"b.txt": "it changed after the preview"}
    assert texts(shop) == {"a.txt": "old\n", "b.txt": "NEW\n", "c.txt": "old\n"}


def test_a_file_saved_while_the_restore_runs_is_not_deleted(stage, shop, places):
    stage.prompt("Add one")
    stage.write("a.txt", "new\n")
    plan = plan_of(places, stage)

    def progress(done, total):
        if list(places.unfinished.glob("*.json")):
            (shop / "a.txt").write_text("mine\n")
        return True

    assert (apply(places, plan, plan.chosen(), progress).deleted, texts(shop)) == ([], {"a.txt": "mine\n"})


def test_a_file_that_gains_a_hard_link_while_the_restore_runs_stays_one_file(stage, shop, home, places):
    plan = plan_of(places, edited(stage))
    report = apply(places, plan, plan.chosen(), once_staged(shop, lambda: os.link(shop / "a.txt", home / "twin")))
    assert (report.restored, (shop / "a.txt").samefile(home / "twin")) == ([], True)


@needs_links
def test_a_folder_that_becomes_a_link_while_the_restore_runs_is_not_written_through(stage, shop, home, places):
    plan = plan_of(places, edited(stage, ["conf/a.txt"]))

    def relink():
        (shop / "conf").rename(home / "vault")
        (shop / "conf").symlink_to(home / "vault")

    assert reasons(apply(places, plan, plan.chosen(), once_staged(shop, relink))) == {
        "a.txt": "its folder is now a link"
    }
    assert (home / "vault/a.txt").read_text() == "new\n"


@pytest.mark.parametrize("moment", ["before", "while"])
def test_files_that_go_together_all_stay_if_one_changed(stage, shop, places, moment):
    plan = together(plan_of(places, edited(stage, NAMES)), NAMES[:2])

    def change():
        rewrite(shop / "b.txt", b"NEW\n")

    if moment == "before":
        change()
    report = apply(places, plan, plan.chosen(), once_staged(shop, change))
    assert "goes back only with b.txt" in reasons(report)["a.txt"]
    assert texts(shop) == {"a.txt": "new\n", "b.txt": "NEW\n", "c.txt": "old\n"}


def test_a_file_is_taken_back_if_its_companion_fails_after_it(stage, shop, places):
    plan = together(plan_of(places, edited(stage, NAMES[:2])), NAMES)
    report = apply(places, plan, plan.chosen(), once_staged(shop, lambda: next(shop.glob("*-1.tmp")).unlink()))
    assert (report.restored, sorted(reasons(report))) == ([], NAMES[:2])
    assert texts(shop) == {"a.txt": "new\n", "b.txt": "new\n"}


def test_choosing_one_of_a_group_writes_none_and_naming_one_brings_all(stage, shop, places):
    plan = together(plan_of(places, edited(stage, NAMES)), NAMES[:2])
    assert "it was not chosen" in reasons(apply(places, plan, {str(shop / "a.txt")}))["a.txt"]
    assert set(texts(shop).values()) == {"new\n"}
    assert [os.path.basename(item.path) for item in plan.only([str(shop / "a.txt")]).items] == NAMES[:2]


@pytest.mark.parametrize("written", [0, 1, 2])
def test_a_stopped_restore_says_what_it_left_and_can_be_undone(stage, shop, places, cli, written):
    plan = plan_of(places, edited(stage, NAMES))
    report = apply(places, plan, plan.chosen(), lambda done, total: done < written)
    assert (report.stopped, reasons(report)) == (True, dict.fromkeys(NAMES[written:], STOPPED))
    assert texts(shop) == dict.fromkeys(NAMES, "new\n") | dict.fromkeys(NAMES[:written], "old\n")
    assert [entry["interrupted"] for entry in cli.json("history")] == [False] * min(written, 1)
    cli.run("undo", "--yes")
    assert texts(shop) == dict.fromkeys(NAMES, "new\n")


def test_every_path_of_a_large_entry_is_found_and_undone(shop, places, cli):
    paths = [shop / f"{number}é.txt" for number in range(300)]
    cli.json("point", "save", "start", "--yes")
    for path in paths:
        path.write_text(path.stem[:1])
    cli.json("point", "restore", "start", "--yes", "--force")
    journal = Journal(places)
    assert [len(journal.writes_to(str(path))) for path in [*paths, shop / "!", shop / "~"]] == [1] * 300 + [0, 0]
    cli.json("undo", "--yes")
    assert all(path.read_text() == path.stem[:1] for path in paths)


def test_a_restore_that_waits_for_the_lock_can_be_stopped(stage, shop, places):
    plan = plan_of(places, edited(stage))
    with Journal(places).lock():
        report = apply(places, plan, plan.chosen(), lambda done, total: False)
    assert (report.stopped, reasons(report), texts(shop)) == (True, {"a.txt": STOPPED}, {"a.txt": "new\n"})
