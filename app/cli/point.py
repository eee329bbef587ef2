"""`point`."""

from __future__ import annotations

from argparse import Namespace

from ckpt_tui.app.cli.chronicle import take_root
from ckpt_tui.app.cli.plan_patch import show_plan
from ckpt_tui.app.cli.plans import carry_out, narrowed
from ckpt_tui.app.cli.status_line import planning
from ckpt_tui.app.cli.terminal import DONE, PARTIAL, Terminal, table
from ckpt_tui.store.base.wording import ago, timestamp
from ckpt_tui.store.git.worktrees import project_of
from ckpt_tui.store.plans.points import plan_point
from ckpt_tui.store.queries.moved import follow_points
from ckpt_tui.store.snapshots import points
from ckpt_tui.store.snapshots.trees import Manifest, Tree

_LEFT_OUT_SHOWN = 20


def _point_fields(point: Manifest) -> dict[str, object]:
    fields = {"id": point.id, "name": point.name, "root": point.root, "timestamp": timestamp(point.time)}
    return {**fields, "incomplete": point.shortfall or None}


def point(terminal: Terminal, options: Namespace) -> int:
    folder = take_root(terminal, options)
    follow_points(terminal.places, folder)
    if options.action == "list":
        return _list_points(terminal, folder)
    if options.action == "save":
        return _save_point(terminal, options, project_of(folder))
    chosen = points.find_point(terminal.places, folder, options.name)
    if options.action == "delete":
        if options.dry_run:
            return terminal.result(_point_fields(chosen), [f'Would delete "{chosen.name}".'])
        terminal.confirm(f'Delete the restore point "{chosen.name}"?')
        points.delete_point(chosen)
        return terminal.result(_point_fields(chosen), [f'Deleted "{chosen.name}".'])
    with planning():
        plan = narrowed(plan_point(terminal.places, chosen), options.path)
    if options.action == "diff":
        return show_plan(terminal, plan, raw=options.raw, force=options.force)
    return carry_out(terminal, options, plan)


def _list_points(terminal: Terminal, folder: str) -> int:
    found = points.points_of(terminal.places, folder)
    if not found:
        terminal.warn("No restore points here yet. `ckpt-tui point save NAME` makes one.")
    return terminal.result(list(map(_point_fields, found)), table([(p.id, ago(p.time), p.name) for p in found]))


def _save_point(terminal: Terminal, options: Namespace, root: str) -> int:
    if options.dry_run:
        return terminal.result({"name": options.name, "root": root, "dry_run": True}, [f"Would save a copy of {root}."])
    terminal.confirm(f"Save a copy of {root}?")
    saved = points.save_point(terminal.places, root, options.name)
    left_out = Tree(terminal.places.data, saved).left_out()
    lines = [f'Saved the restore point "{saved.name}" of {saved.root}.']
    lines += [f"  left out {path}: {reason}" for path, reason in left_out[:_LEFT_OUT_SHOWN]]
    if len(left_out) > _LEFT_OUT_SHOWN:
        lines.append(f"  … and {len(left_out) - _LEFT_OUT_SHOWN} more; --json lists them")
    if saved.shortfall:
        lines.append(f"It is incomplete: {saved.shortfall}.")
    terminal.result(_point_fields(saved) | {"left_out": [{"path": p, "reason": r} for p, r in left_out]}, lines)
    return PARTIAL if saved.shortfall else DONE
