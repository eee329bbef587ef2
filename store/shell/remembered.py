"""What was worked out about a session's commands, kept between runs, because parsing them takes as long as reading it.

Only commands that name no file to write are kept, such as tests and searches. They are most of any session's.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from typing import Any

from ckpt_tui.store.base.cached import UNUSABLE, CacheEntry
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell import model, outside
from ckpt_tui.store.shell.actions import Operation, Unnamed

_WORTH_SAVING = 20
# Those of the sessions opened before, which a question about a whole project still needs.
_MOST_HELD = 100_000

# A command's operations and its effects outside; None for one that is parsed when it is asked about.
_Outcome = tuple[tuple[Operation, ...], tuple[str, ...]] | None


def study(
    commands: Collection[str],
    patterns: tuple[str, ...],
    entry: CacheEntry,
    still_wanted: StillWanted,
    progress: Callable[[float], object],
) -> None:
    """Afterwards `operations_of` and `outside_effects` answer for those commands without parsing them."""
    outcomes = _load(entry, patterns)
    known = {command for some in outcomes.values() for command in some}
    new = [command for command in commands if command not in known]
    for number, command in enumerate(new):
        if not still_wanted():
            return
        progress(number / len(new))
        operations = model.operations_of(command)
        names_no_file = all(isinstance(operation.action, Unnamed) for operation in operations)
        outcome = (operations, outside.effects_of_command(command, patterns)) if names_no_file else None
        outcomes.setdefault(outcome, []).append(command)
    if len(new) >= _WORTH_SAVING:
        entry.save([patterns, *([_packed(outcome), some] for outcome, some in outcomes.items())])
    if len(model.REMEMBERED) > _MOST_HELD:
        model.REMEMBERED.clear()
        outside.REMEMBERED.clear()
    for outcome, some in outcomes.items():
        if outcome:
            operations, labels = outcome
            model.REMEMBERED.update(dict.fromkeys(some, operations))
            outside.REMEMBERED.setdefault(patterns, {}).update(dict.fromkeys(some, labels))


def _load(entry: CacheEntry, patterns: tuple[str, ...]) -> dict[_Outcome, list[str]]:
    try:
        with entry.values() as values:
            if tuple(next(values)) != patterns:
                return {}
            return {_unpacked(outcome): list(map(sys.intern, commands)) for outcome, commands in values}
    except UNUSABLE:
        return {}


def _packed(outcome: _Outcome) -> object:
    if outcome is None:
        return None
    operations, labels = outcome
    rows = []
    for action, *footing in operations:
        assert isinstance(action, Unnamed)
        rows.append([action.reach.name, action.folder, action.endings, action.may_move, action.project_wide, *footing])
    return rows, labels


def _unpacked(packed: Any) -> _Outcome:
    if packed is None:
        return None
    rows, labels = packed
    operations = []
    for reach, folder, endings, may_move, project_wide, certain, checked, entered in rows:
        action = Unnamed(Reach[reach], folder, tuple(endings), may_move, project_wide)
        operations.append(Operation(action, certain, checked, tuple(entered)))
    return tuple(operations), tuple(labels)
