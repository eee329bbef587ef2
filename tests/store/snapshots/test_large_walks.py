"""Walks that are shared among processes, or cut short."""

import os
import time

import pytest

from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.base.settings import Settings
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.evidence.snapshots import series
from ckpt_tui.store.history.project import History
from ckpt_tui.store.snapshots import scan, workers
from ckpt_tui.store.snapshots.copies import FolderCopy
from ckpt_tui.store.snapshots.shelf import Shelf, prompt_key
from ckpt_tui.store.snapshots.trees import read_manifest
from tests.support import posix_only
from tests.trees import tree_of

pytestmark = posix_only
FOLDERS = 30


@pytest.fixture
def wide(shop):
    for number in range(FOLDERS):
        (shop / f"part-{number}/deeper").mkdir(parents=True)
        (shop / f"part-{number}/deeper/a.txt").write_text(f"file {number}")
    time.sleep(0.06)


def take(places, shop, workers=1, settings=None, **facts):
    shelf = Shelf(places.data, str(shop))
    path, _ = shelf.take(settings or Settings(), str(places.client), 20, {"event": "stop", **facts}, None, workers)
    return read_manifest(path)


def take_cut_short(places, shop, folders, **facts):
    """Time runs out after so many folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan.Scan, "is_out_of_time", property(lambda self: len(self.cache) >= folders))
        manifest = take(places, shop, **facts)
    assert manifest.shortfall == scan.OUT_OF_BUDGET
    return manifest


@pytest.fixture
def read(monkeypatch):
    paths, capture = [], scan.Scan._capture
    monkeypatch.setattr(scan.Scan, "_capture", lambda *given: paths.append(given[1]) or capture(*given))
    return paths


def test_workers_save_what_one_process_would(wide, shop, places, cli, read):
    shared = take(places, shop, workers=3)
    assert len(read) == FOLDERS // 3
    assert (cli.json("point", "save", "alone", "--yes")["incomplete"], take(places, shop).tree) == (None, shared.tree)


def test_the_share_of_a_worker_that_dies_is_done_again(wide, shop, places, monkeypatch):
    whole, start = take(places, shop).tree, workers._start
    os.unlink(Shelf(places.data, str(shop)).caches[0])
    monkeypatch.setattr(workers, "_start", lambda work, number: start(lambda number: os._exit(1), number))
    assert take(places, shop, workers=2).tree == whole


@pytest.mark.parametrize(("megabytes", "is_whole"), [(0.0105, True), (0.009, False)])
def test_the_room_is_for_all_workers_together(wide, shop, places, megabytes, is_whole):
    (shop / "part-3/deeper/large").write_bytes(b"x" * 10_000)
    settings = Settings()
    settings.snapshots_max_total_mb = megabytes
    assert (take(places, shop, workers=2, settings=settings).shortfall == "") == is_whole


def test_later_hooks_finish_a_first_snapshot_and_a_short_one_forgets_nothing(wide, shop, places, read):
    take_cut_short(places, shop, FOLDERS + 11)
    take_cut_short(places, shop, 2)
    assert (take(places, shop).shortfall, len(read), len(set(read))) == ("", FOLDERS, FOLDERS)


def test_what_is_known_of_missed_folders_goes_with_the_snapshot_that_saved_it(wide, shop, places, cli):
    first = take(places, shop)
    take_cut_short(places, shop, 2)
    os.unlink(first.path)
    cli.json("collect", "--yes")
    assert FolderCopy(places, take(places, shop)).state(str(shop / "part-9/deeper/a.txt")).read() == b"file 9"


def test_a_plan_from_an_incomplete_snapshot_is_about_what_changed(wide, hooked, shop, places, cli):
    first = take_cut_short(places, shop, 2, event="prompt", session=hooked.id, prompt=prompt_key("Change one"))
    hooked.prompt("Change one")
    hooked.sh("echo new > part-7/deeper/a.txt")
    hooked.fire("Stop")
    assert FolderCopy(places, first).changed_paths() == {str(shop / "part-7/deeper/a.txt")}
    assert [skip["path"] for skip in cli.json("diff", hooked.id, 1)["skipped"]] == [str(shop / "part-7/deeper/a.txt")]


def test_a_change_across_an_incomplete_snapshot_is_still_seen(wide, hooked, shop, places, cli):
    hooked.put("tidy.sh", b"rm part-7/deeper/a.txt")
    before = tree_of(shop)
    with hooked.turn("Tidy"):
        take_cut_short(places, shop, 2)
        hooked.sh("sh tidy.sh")
        take_cut_short(places, shop, 2)
    assert [row["path"] for row in cli.json("revert", hooked.id, 1, "--yes")["files"]] == [
        str(shop / "part-7/deeper/a.txt")
    ]
    assert tree_of(shop) == before


def test_in_a_large_project_only_the_files_of_busy_folders_are_held(wide, hooked, shop, places, cli, monkeypatch):
    monkeypatch.setattr(series, "_MOST_FOLDERS_LISTED", FOLDERS)
    before = tree_of(shop)
    hooked.run("mv part-1 part-2; rm -r part-3; sed -i s/file/line/ part-[45]/deeper/*.txt")
    session = load_session(str(hooked.transcript))
    history = History(Project(places, session), [session.turns[0].time])
    files = {path for path, _ in history.snapshots.first_seen() if not path.endswith(os.sep)}
    assert len(files) == 5
    assert (cli.skips("restore", hooked.id, 1, "--yes"), tree_of(shop)) == ({}, before)
