"""What a power cut would find: nothing is renamed into place before the disk has it, and has what it replaces."""

import os
import sys

import pytest

from ckpt_tui.store.base import system
from ckpt_tui.store.restore.apply import apply
from ckpt_tui.store.restore.journal import Journal
from tests import faults
from tests.layouts import lay_out, layout_of, moves_back, plan_for, reasons
from tests.support import posix_only

pytestmark = posix_only


class Platter:
    """Watches the real calls. A file counts as on the disk while it is as it was at a sync."""

    def __init__(self, monkeypatch, home):
        self._synced = {}
        self.before_change = lambda path, source: None
        fsync, syncfs, replace, unlink = os.fsync, system._system.sync_file_system, os.replace, os.unlink

        def sync_one(descriptor):
            fsync(descriptor)
            self._note(descriptor)

        def sync_all(folder):
            syncfs(folder)
            for path in [home, *home.rglob("*")]:
                self._note(path)

        def watched_replace(source, path):
            self.before_change(path, source)
            replace(source, path)

        def watched_unlink(path):
            self.before_change(path, None)
            unlink(path)

        monkeypatch.setattr(os, "fsync", sync_one)
        monkeypatch.setattr(system._system, "sync_file_system", sync_all)
        monkeypatch.setattr(os, "replace", watched_replace)
        monkeypatch.setattr(os, "unlink", watched_unlink)

    def _note(self, path):
        self._synced[os.stat(path).st_ino] = self._contents(path)

    def _contents(self, path):
        return sorted(os.listdir(path)) if os.path.isdir(path) else os.stat(path).st_size

    def has(self, path):
        return self._synced.get(os.stat(path).st_ino) == self._contents(path)

    def can_find(self, path, top):
        """Its bytes, and its name in each folder up to `top`."""
        named = [part for part in [path, *path.parents] if top in part.parents]
        return self.has(path) and all(one.name in self._synced.get(one.parent.stat().st_ino, ()) for one in named)


def watch(monkeypatch, home, places, shop):
    """Returns the platter, the project's paths that were changed, and whatever a power cut then would have lost."""
    platter, changed, unsafe = Platter(monkeypatch, home), [], []

    def before_change(path, source):
        if str(path).startswith(str(shop)) and not str(path).endswith(".tmp"):
            (entry,) = places.unfinished.glob("*.json")
            saved = [entry, *(blob for blob in places.data.glob("blobs/v1/*/*"))]
            unsafe.extend(one for one in saved if not platter.can_find(one, places.data))
            unsafe.extend([source] if source and not platter.has(source) else [])
            changed.append(path)

    platter.before_change = before_change
    return platter, changed, unsafe


@pytest.mark.parametrize("files", [1, 40])
def test_the_journal_the_saved_bytes_and_the_new_bytes_are_synced_first(monkeypatch, home, places, shop, files):
    names = [f"kept/{number}" for number in range(files)]
    lay_out(shop, {name: name for name in [*names, "other/going", "other/staying"]})
    plan = plan_for(places, shop, dict.fromkeys([*names, "made/deep/new"], "old") | {"other/going": None})
    platter, changed, unsafe = watch(monkeypatch, home, places, shop)
    report = apply(places, plan, plan.chosen())
    assert (len(changed), unsafe) == (files + 2, [])
    assert [folder for folder in [shop, *shop.rglob("*/")] if not platter.has(folder)] == []
    assert platter.can_find(places.unfinished.parent / Journal(places).find(report.entry_id).name, places.data)


def test_bytes_that_had_to_wait_for_their_place_are_synced_too(monkeypatch, home, places, shop):
    lay_out(shop, {"a": "text"})
    plan = moves_back(places, shop, {"a": "a/index"})
    _, changed, unsafe = watch(monkeypatch, home, places, shop)
    apply(places, plan, plan.chosen())
    assert (len(changed), unsafe) == (2, [])


def test_bytes_that_are_taken_back_are_synced_too(monkeypatch, home, places, shop):
    lay_out(shop, {"a": "new a", "b": "new b"})
    plan = plan_for(places, shop, {"a": "old", "b": "old"}, ["ab"])
    platter, changed, unsafe = watch(monkeypatch, home, places, shop)
    check = platter.before_change
    platter.before_change = lambda path, source: faults.disk_full() if path == str(shop / "b") else check(path, source)
    apply(places, plan, plan.chosen())
    assert (changed, unsafe, layout_of(shop)) == ([str(shop / "a")] * 2, [], {"a": "new a", "b": "new b"})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux syncs a whole file system")
def test_a_batch_whose_sync_fails_is_not_written_and_the_next_is(monkeypatch, places, shop):
    names = [f"{number:02}" for number in range(41)]
    plan = plan_for(places, shop, dict.fromkeys(names, "old"))
    monkeypatch.setattr("ckpt_tui.store.restore.batches._MOST_FILES", 40)
    monkeypatch.setattr(system._system, "sync_file_system", lambda folder: faults.disk_full())
    assert list(reasons(apply(places, plan, plan.chosen()))) == names[:40]
    assert layout_of(shop) == {"40": "old"}
