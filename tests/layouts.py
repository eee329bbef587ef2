"""Plans made by hand from two layouts of a folder, to try the engine without any evidence."""

import os
import shutil
from dataclasses import replace

from ckpt_tui.store.base.paths import folders_above
from ckpt_tui.store.content.disk import Disk
from ckpt_tui.store.content.state import ABSENT, State
from ckpt_tui.store.restore.apply import apply
from ckpt_tui.store.restore.groups import tie
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.plan import Item, Plan, Purpose

# Each file's place now and before: a plain move, and then paths that are in each other's way.
MOVES = [
    {"new": "old"},
    {"a": "a/index"},
    {"a/index": "a"},
    {"z": "m/one", "b": "z/two", "m": "y"},
    {"a": "b/x", "b": "a/y"},
    {"d/1": "e/1", "d/2": "e/2", "c": "d"},
]


def lay_out(folder, files):
    """Leaves just these texts in the folder."""
    for path in folder.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def layout_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def plan_for(places, folder, targets, groups=()):
    """A target is a text, a state, or None to delete the file. Each of `groups` is names that go together."""
    disk, items = Disk(), []
    for name, target in targets.items():
        state = State.of_bytes(target.encode(), 0o644) if isinstance(target, str) else target or ABSENT
        items.append(Item(str(folder / name), disk.current(str(folder / name)), state))
    items = tie(items, [[str(folder / name) for name in group] for group in groups])
    paths = {item.path for item in items}
    plan = Plan(Purpose.POINT, "By hand", str(folder), guarded(items, places, str(folder), replaceable=paths))
    return replace(plan, tidy=tuple(one for one in folders_above(paths) if one.startswith(f"{folder}{os.sep}")))


def restore(places, plan, progress=lambda done, total: True):
    return apply(places, plan, plan.chosen(), progress)


def when(is_due, act):
    """A progress callback that acts once, between two files."""
    waiting = [act]

    def progress(done, total):
        if waiting and is_due():
            waiting.pop()()
        return True

    return progress


def reasons(report):
    return {os.path.relpath(skip.path, report.plan.root): skip.reason for skip in report.skipped}


def moves_back(places, folder, moves):
    """`moves` has each file's place now, and the place that it goes back to."""
    now = layout_of(folder)
    targets = dict.fromkeys(moves) | {old: now[new] for new, old in moves.items()}
    return plan_for(places, folder, targets, moves.items())
