"""Rules of the writer that only a badly timed change, a damaged copy or a look mid-way can show."""

import mmap
import os
import stat
import sys
import time
from dataclasses import replace

import psutil
import pytest

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.system import Busy, Lock
from ckpt_tui.store.content.blobs import Blobs
from ckpt_tui.store.content.state import ABSENT, State, look
from ckpt_tui.store.restore import batches
from ckpt_tui.store.restore.apply import STOPPED, apply, rehearse
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.restore.plan import Item, SessionFiles
from ckpt_tui.store.restore.undo import plan_undo
from ckpt_tui.store.restore.writer import CHANGED
from tests import faults
from tests.layouts import lay_out, layout_of, plan_for, reasons, restore, when
from tests.support import needs_links, needs_modes


def mode_of(path):
    return stat.S_IMODE(path.lstat().st_mode)


def begun(places):
    return lambda: list(places.unfinished.glob("*.json"))


def staged(shop, count=1):
    return lambda: len(list(shop.rglob(".*.tmp"))) == count


def relink(folder, elsewhere):
    folder.rename(elsewhere)
    folder.symlink_to(elsewhere)


@needs_links
@pytest.mark.parametrize("target", ["old", None])
def test_nothing_is_staged_or_deleted_behind_a_new_link(places, shop, home, target):
    lay_out(shop, {"conf/a": "new"})
    plan = plan_for(places, shop, {"conf/a": target})
    report = restore(places, plan, when(begun(places), lambda: relink(shop / "conf", home / "vault")))
    assert (reasons(report), layout_of(home / "vault")) == ({"conf/a": "its folder is now a link"}, {"a": "new"})


@needs_links
def test_each_batch_looks_at_its_folder_again(places, shop, home, monkeypatch):
    monkeypatch.setattr(batches, "_MOST_FILES", 1)
    lay_out(shop, {"conf/a": "new", "conf/b": "new"})
    plan = plan_for(places, shop, {"conf/a": "old", "conf/b": "old"})
    first_is_back = lambda: (shop / "conf/a").read_text() == "old"  # noqa: E731
    restore(places, plan, when(first_is_back, lambda: relink(shop / "conf", home / "vault")))
    assert layout_of(home / "vault") == {"a": "old", "b": "new"}


@pytest.mark.parametrize("moment", ["before", "while"])
def test_a_write_that_changes_no_time_is_still_noticed(places, shop, monkeypatch, moment):
    """Through a memory map, only the first write to a page touches the file's times."""
    lay_out(shop, {"a": "new"})
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    with open(shop / "a", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[:1] = b"n"
        plan = plan_for(places, shop, {"a": "old"})
        is_due = staged(shop) if moment == "while" else lambda: True
        report = restore(places, plan, when(is_due, lambda: memory.write(b"MY!")))
    assert (reasons(report), layout_of(shop)) == ({"a": CHANGED}, {"a": "MY!"})


def test_a_file_is_not_replaced_unless_its_very_bytes_were_saved(places, shop, monkeypatch):
    lay_out(shop, {"a": "new"})
    plan, put = plan_for(places, shop, {"a": "old"}), Blobs.put

    def put_during_a_save(blobs, source):
        (shop / "a").write_text("")
        digest = put(blobs, source)
        (shop / "a").write_text("new")
        return digest

    monkeypatch.setattr(Blobs, "put", put_during_a_save)
    assert (reasons(restore(places, plan)), layout_of(shop)) == ({"a": CHANGED}, {"a": "new"})


@pytest.mark.parametrize("size", [10, 32_768, 32_769, 1_000_001])
@pytest.mark.parametrize("harm", ["none", "damaged", "gone"])
def test_a_copy_of_any_size_is_written_only_if_it_is_whole(places, shop, home, size, harm):
    lay_out(shop, {"a": "new"})
    (home / "copy").write_text("x" * size)
    plan = plan_for(places, shop, {"a": look(str(home / "copy"))})
    if harm == "damaged":
        (home / "copy").write_text("x" * size + "y")
    elif harm == "gone":
        (home / "copy").unlink()
    why = reasons(restore(places, plan))
    if harm == "none":
        assert (why, layout_of(shop)) == ({}, {"a": "x" * size})
    else:
        assert harm in why["a"] and layout_of(shop) == {"a": "new"}


@needs_modes
def test_a_folder_that_comes_back_is_private_before_its_files_are_in_it(places, shop):
    plan = replace(
        plan_for(places, shop, {"keys/ssh/id": "secret"}),
        folder_modes=((str(shop / "keys"), 0o500), (str(shop / "keys/ssh"), 0o750)),
    )
    seen = []

    def look_around():
        seen.extend(map(mode_of, [shop / "keys", shop / "keys/ssh", *shop.rglob(".*.tmp")]))

    restore(places, plan, when(staged(shop), look_around))
    assert seen == [0o700, 0o750, 0o600]
    assert (mode_of(shop / "keys"), mode_of(shop / "keys/ssh")) == (0o500, 0o750)


@needs_modes
def test_a_folder_that_was_there_keeps_its_mode(places, shop):
    (shop / "keys").mkdir(0o700)
    restore(places, replace(plan_for(places, shop, {"keys/id": "secret"}), folder_modes=((str(shop / "keys"), 0o755),)))
    assert mode_of(shop / "keys") == 0o700


@needs_modes
def test_a_folders_mode_goes_back_and_its_empty_folders_stay(places, shop):
    (shop / "var/empty").mkdir(parents=True)
    assert reasons(restore(places, plan_for(places, shop, {"var": State.of_folder(0o700)}))) == {}
    assert (mode_of(shop / "var"), os.listdir(shop / "var")) == (0o700, ["empty"])


@needs_modes
def test_an_empty_folder_that_made_way_comes_back_with_an_undo(places, shop):
    (shop / "a").mkdir(0o750)
    restore(places, plan_for(places, shop, {"a": "old"}))
    assert layout_of(shop) == {"a": "old"}
    restore(places, plan_undo(places))
    assert (shop / "a").is_dir() and mode_of(shop / "a") == 0o750


def test_only_the_folders_that_a_restore_emptied_or_made_go(places, shop):
    lay_out(shop, {"new/deep/a": "new", "kept/b": "new"})
    (shop / "mine").mkdir()
    plan = plan_for(places, shop, {"new/deep/a": None, "kept/b": None, "mine/c": "old", "made/in/d": "old"})
    restore(places, replace(plan, tidy=(str(shop / "new"), str(shop / "new/deep"))))
    assert sorted(os.listdir(shop)) == ["kept", "made", "mine"]
    restore(places, plan_undo(places))
    assert (sorted(os.listdir(shop)), os.listdir(shop / "mine")) == (["kept", "mine", "new"], [])


@pytest.mark.skipif(sys.platform != "linux", reason="extended attributes are kept on Linux")
def test_a_replaced_file_keeps_its_extended_attributes(places, shop):
    lay_out(shop, {"a": "new"})
    try:
        os.setxattr(shop / "a", "user.origin", b"mine")
    except OSError:
        pytest.skip("this disk has no extended attributes")
    restore(places, plan_for(places, shop, {"a": "old"}))
    assert os.getxattr(shop / "a", "user.origin") == b"mine"


@needs_modes
def test_staged_bytes_are_private_whatever_mode_they_will_get(places, shop):
    seen = []
    plan = plan_for(places, shop, {"a": "old"})
    restore(places, plan, when(staged(shop), lambda: seen.extend(map(mode_of, shop.iterdir()))))
    assert seen == [0o600]


def test_an_old_spelling_is_never_renamed_over_a_file_of_its_own(places, shop):
    lay_out(shop, {"Pages/a": "new", "Pages/mine": "mine"})
    plan = plan_for(places, shop, {"Pages/a": "old"})
    (shop / "other").mkdir()
    (shop / "other/a").write_text("another file")
    restore(places, replace(plan, items=(replace(plan.items[0], found_as=str(shop / "other/a")),)))
    assert layout_of(shop) == {"Pages/a": "old", "Pages/mine": "mine", "other/a": "another file"}


@needs_modes
def test_a_folder_that_comes_back_empty_stays_though_it_was_made_for_a_file(places, shop):
    plan = plan_for(places, shop, {"var": State.of_folder(0o750), "var/a": "old"})
    restore(places, plan, when(staged(shop), lambda: next(shop.rglob(".*.tmp")).unlink()))
    assert (mode_of(shop / "var"), layout_of(shop)) == (0o750, {})


def test_a_file_is_not_taken_back_through_a_new_link(places, shop, home, monkeypatch):
    lay_out(shop, {"conf/a": "new", "conf/b": "new"})
    plan, rename = plan_for(places, shop, {"conf/a": "old", "conf/b": "old"}, [["conf/a", "conf/b"]]), os.replace

    def fail_for_b(source, path):
        if path == str(shop / "conf/b"):
            relink(shop / "conf", home / "vault")
            faults.disk_full()
        rename(source, path)

    monkeypatch.setattr(os, "replace", fail_for_b)
    assert restore(places, plan).restored == [str(shop / "conf/a")]
    assert (home / "vault/a").read_text() == "old"


def test_a_file_that_the_user_saved_meanwhile_is_not_taken_back(places, shop, monkeypatch):
    lay_out(shop, {"a": "new", "b": "new"})
    plan, rename = plan_for(places, shop, {"a": "old", "b": "old"}, ["ab"]), os.replace

    def fail_for_b(source, path):
        if path == str(shop / "b"):
            (shop / "a").write_text("mine")
            faults.disk_full()
        rename(source, path)

    monkeypatch.setattr(os, "replace", fail_for_b)
    restore(places, plan)
    assert layout_of(shop) == {"a": "mine", "b": "new"}


def test_no_file_is_left_open(places, shop):
    plan = plan_for(places, shop, dict.fromkeys("abcdefgh", "old"))
    count_open = psutil.Process().num_handles if os.name == "nt" else psutil.Process().num_fds
    before = count_open()
    restore(places, plan)
    assert count_open() <= before


def test_a_stop_while_staging_stages_no_more_and_names_every_file(places, shop):
    plan, most = plan_for(places, shop, dict.fromkeys("abc", "old")), []

    def progress(done, total):
        most.append(len(list(shop.glob(".*.tmp"))))
        return max(most) == 0

    report = restore(places, plan, progress)
    assert (reasons(report), max(most), os.listdir(shop)) == (dict.fromkeys("abc", STOPPED), 1, [])


def test_a_database_that_is_started_after_the_preview_stays(places, shop):
    lay_out(shop, {"pg/global/pg_control": "new", "pg/base/1/2": "new"})
    plan = plan_for(places, shop, dict.fromkeys(layout_of(shop), "old"))
    report = restore(places, plan, when(staged(shop, 2), lambda: (shop / "pg/postmaster.pid").write_text("new")))
    assert ["server is running" in reason for reason in reasons(report).values()] == [True, True]
    assert set(layout_of(shop).values()) == {"new"}


def test_no_file_of_a_group_is_touched_if_another_has_changed(places, shop):
    lay_out(shop, {"a": "new", "b": "new"})
    plan = plan_for(places, shop, {"a": "old", "b": "old"}, ["ab"])
    os.utime(shop / "a", (5, 5))
    restore(places, plan, when(staged(shop, 2), lambda: (shop / "b").write_text("mine")))
    assert ((shop / "a").stat().st_mtime, layout_of(shop)) == (5, {"a": "new", "b": "mine"})


def test_a_file_that_can_not_be_taken_back_is_reported_as_written(places, shop):
    lay_out(shop, {"a": "new a", "b": "new b"})
    plan = plan_for(places, shop, {"a": "old", "b": "old"}, ["ab"])

    def harm():
        next(shop.glob(".*-1.tmp")).unlink()
        os.unlink(Blobs(places.data).path(plan.items[0].now.digest))

    report = restore(places, plan, when(staged(shop, 2), harm))
    assert (report.restored, list(reasons(report))) == ([str(shop / "a")], ["b"])
    assert layout_of(shop) == {"a": "old", "b": "new b"}


def test_the_entry_holds_what_was_written_and_no_more(places, shop):
    lay_out(shop, {"a": "new", "b": "new", "c": "new"})
    plan = replace(plan_for(places, shop, {"a": "old", "b": "old", "c": None}), session_id="s", checkpoint_id="c")
    rehearsed = rehearse(plan, plan.chosen())
    assert (rehearsed.restored, rehearsed.deleted) == ([str(shop / "a"), str(shop / "b")], [str(shop / "c")])
    os.utime(shop / "a", (5, 5))
    report = restore(places, plan, when(staged(shop, 2), lambda: (shop / "b").write_text("mine")))
    entry = Journal(places).find(report.entry_id)
    assert (entry.root, entry.session_id, entry.checkpoint_id, entry.new_session_id) == (str(shop), "s", "c", "")
    assert [os.path.basename(change.path) for change in entry.files] == ["c", "a"]
    assert (entry.files[1].before.modified, entry.skipped, report.warnings) == (5, report.skipped, [])
    assert os.listdir(places.unfinished) == []
    assert f"skipped {shop / 'b'}: {CHANGED}" in (places.client / "debug/s.txt").read_text()


@pytest.mark.parametrize("harm", [os.unlink, lambda path: os.truncate(path, 0), lambda path: os.chmod(path, 0o400)])
def test_a_file_that_does_not_stay_as_written_is_warned_of(places, shop, harm):
    plan = plan_for(places, shop, {"a": "old", "b": "old"})
    (warning,) = restore(places, plan, when((shop / "a").exists, lambda: harm(shop / "a"))).warnings
    assert warning.startswith(f"{shop / 'a'} was restored, but")


def test_the_lock_is_the_one_that_earlier_releases_take(places):
    with Journal(places).lock(), pytest.raises(Busy), Lock(str(places.data / "journal/lock"), wait=0):
        pass


def test_a_restore_that_never_gets_the_lock_fails_and_says_so(places, shop, monkeypatch):
    plan, lock = plan_for(places, shop, {"a": "old"}), Journal.lock
    monkeypatch.setattr(Journal, "lock", lambda journal, **more: lock(journal, wait=0, **more))
    with Journal(places).lock(), pytest.raises(Busy):
        restore(places, plan)
    assert layout_of(shop) == {}


def test_an_entry_that_can_not_be_closed_can_still_be_undone(places, shop, monkeypatch):
    lay_out(shop, {"a": "new"})
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "record", lambda journal, entry: faults.disk_full())
        (warning,) = restore(places, plan_for(places, shop, {"a": "old"})).warnings
    assert "no space left" in warning
    restore(places, plan_undo(places))
    assert layout_of(shop) == {"a": "new"}


def with_a_session(places, plan):
    copy = replace(State.of_bytes(b"words", 0o600), modified=5)
    paths = [places.client / "file-history/new/backup", places.client / "projects/shop/new.jsonl"]
    return replace(plan, session=SessionFiles("new", tuple(Item(str(path), ABSENT, copy) for path in paths))), paths


@needs_modes
def test_a_new_session_is_private_and_its_backups_keep_their_times(places, shop):
    plan, (backup, transcript) = with_a_session(places, plan_for(places, shop, {}))
    assert restore(places, plan).session_id == "new"
    assert (mode_of(backup.parent), mode_of(transcript.parent), backup.stat().st_mtime) == (0o700, 0o700, 5)
    assert restore(places, plan_undo(places)).session_id == ""
    assert not backup.exists() and not transcript.exists()


def test_no_code_is_written_if_the_new_session_would_replace_a_file(places, shop):
    plan, (_, transcript) = with_a_session(places, plan_for(places, shop, {"a": "old"}))
    transcript.parent.mkdir(parents=True)
    transcript.write_text("theirs")
    with pytest.raises(Problem, match="The session can't be written"):
        apply(places, plan, plan.chosen())
    assert (transcript.read_text(), layout_of(shop)) == ("theirs", {})


def test_a_session_that_was_not_written_is_not_announced(places, shop):
    plan, (backup, transcript) = with_a_session(places, plan_for(places, shop, {"a": "old"}))
    report = restore(places, plan, when(staged(shop), lambda: transcript.write_text("theirs")))
    assert (report.session_id, backup.exists(), transcript.read_text()) == ("", False, "theirs")


def test_an_undo_leaves_a_session_that_was_used(places, shop):
    plan, (backup, transcript) = with_a_session(places, plan_for(places, shop, {"a": "old"}))
    restore(places, plan)
    transcript.write_text("more words")
    (skip,) = restore(places, plan_undo(places)).skipped
    assert (skip.path, backup.exists(), transcript.read_text()) == (str(transcript), True, "more words")
    assert layout_of(shop) == {}
