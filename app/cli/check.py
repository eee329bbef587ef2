"""`check`: verifies everything that is stored."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

from ckpt_tui.app.cli.terminal import DONE, FAILED, Terminal
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.retention import check as verification

_MOST_SNAPSHOTS_SHOWN = 3
_HEALING = (
    "A damaged copy heals when its content is saved again: by the next snapshot, by `ckpt-tui point save`, "
    "or for a pin by `ckpt-tui pin`."
)


def check(terminal: Terminal, options: Namespace) -> int:
    checked = verification.check(terminal.places)
    terminal.result(asdict(checked), _lines(checked))
    return FAILED if checked.damaged else DONE


def _lines(checked: verification.Checked) -> Iterator[str]:
    for damage in checked.damaged:
        yield f"{damage.path}: {damage.problem}"
        yield from (f"  {line}" for line in _affected_lines(damage.affects))
    yield (
        f"Checked {count(checked.copies, 'saved item')}, {count(checked.snapshots, 'snapshot')}, "
        f"{count(checked.restores, 'restore')} and {count(checked.pins, 'pin')}."
    )
    if checked.unverified:
        yield f"Not verified: {count(checked.unverified, 'pinned file')} with no digest. Pinning again adds one."
    if checked.damaged:
        yield f"Found {count(len(checked.damaged), 'problem')}. {_HEALING}"
    else:
        yield "No damage was found."


def _affected_lines(affects: list[verification.Affected]) -> Iterator[str]:
    if not affects:
        yield "nothing needs it; `ckpt-tui collect` removes it"
    snapshots = [one for one in affects if one.kind == "snapshot"]
    others = [one for one in affects if one.kind != "snapshot"]
    for one in others + snapshots[:_MOST_SNAPSHOTS_SHOWN]:
        line = f"{one.kind} {one.id}, {one.name}"
        yield f"{line}: {one.file}" if one.file else line
    if len(snapshots) > _MOST_SNAPSHOTS_SHOWN:
        yield f"and {count(len(snapshots) - _MOST_SNAPSHOTS_SHOWN, 'more snapshot')}; --json lists them"
