"""Named restore points, saved by hand."""

from __future__ import annotations

from dataclasses import replace

from ckpt_tui.store.agents.claude.appending import checked_title
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.files import remove
from ckpt_tui.store.base.paths import lineage
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.snapshots.shelf import POINT, Shelf, manifests_in, may_be_a_point, shelves_written_since
from ckpt_tui.store.snapshots.trees import Manifest, read_manifest, readable_manifests

_SECONDS = 300


def save_point(places: Places, root: str, name: str) -> Manifest:
    facts = {"event": POINT, "name": checked_title(name)}
    path, _ = Shelf(places.data, root).take(load_settings(places.settings), str(places.client), _SECONDS, facts)
    return read_manifest(path)


def points_of(places: Places, folder: str) -> list[Manifest]:
    """Newest first, for the folder and those above it."""
    shelves = (Shelf(places.data, one) for above in lineage(folder) for one in places.moves.spellings(above))
    manifests = readable_manifests([path for shelf in shelves for path in shelf.manifests() if may_be_a_point(path)])
    points = (replace(one, root=places.moves.today(one.root)) for one in manifests if one.event == POINT)
    return sorted(points, key=lambda point: -point.time)


def folders_with_points(places: Places) -> list[str]:
    shelves = map(manifests_in, shelves_written_since(places.data, 0))
    newest = [path for paths in shelves for path in list(filter(may_be_a_point, paths))[-1:]]
    return [manifest.root for manifest in readable_manifests(newest)]


def find_point(places: Places, folder: str, reference: str) -> Manifest:
    """By id or by name; of several with one name, the newest."""
    for point in points_of(places, folder):
        if reference in (point.id, point.name):
            return point
    raise Problem(f'No restore point here is called "{reference}".', "`ckpt-tui point list` shows them.")


def delete_point(point: Manifest) -> None:
    remove(point.path)
