"""A command line as operations on files, in order. What is not certain to be right is left unknown."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell import utilities
from ckpt_tui.store.shell.actions import Action, Alter, Git, MakeFolder, Operation, RemoveFolder, Unnamed, Write
from ckpt_tui.store.shell.archives import unpacking_of
from ckpt_tui.store.shell.budget import MAX_BYTES, Budget, OverBudget
from ckpt_tui.store.shell.detours import Detours
from ckpt_tui.store.shell.git_calls import git_operations, git_writes
from ckpt_tui.store.shell.in_place import edits_in_place
from ckpt_tui.store.shell.invocations import Invocation, steps_of
from ckpt_tui.store.shell.kinds import UNKNOWN, ShellKind
from ckpt_tui.store.shell.placing import placed
from ckpt_tui.store.shell.programs import effects_of

# By command; see `remembered`.
REMEMBERED: dict[str, tuple[Operation, ...]] = {}


def operations_of(command: str, shell: ShellKind = ShellKind.POSIX) -> tuple[Operation, ...]:
    operations = REMEMBERED.get(command) if shell is ShellKind.POSIX else None
    return _parsed(command, shell) if operations is None else operations


def steps_in(command: str, shell: ShellKind) -> tuple[Invocation, ...]:
    if shell is ShellKind.POSIX:
        return steps_of(command)
    # Its patterns are slow to compile, and most sessions never use it.
    from ckpt_tui.store.shell.powershell.walk import powershell_steps

    return powershell_steps(command, "\r\n" if shell is ShellKind.POWERSHELL_ON_WINDOWS else "\n")


@lru_cache(maxsize=20_000)
def _parsed(command: str, shell: ShellKind) -> tuple[Operation, ...]:
    return operations_in(steps_in(command, shell))


def operations_in(steps: tuple[Invocation, ...]) -> tuple[Operation, ...]:
    """Past the budget, the command may have done anything."""
    operations, budget, sizes = [], Budget(), Counter[str]()
    try:
        for operation in each_operation(steps):
            budget.spend(_bytes_written(operation.action, sizes), steps=1)
            operations.append(operation)
    except OverBudget:
        return (Operation(Unnamed(Reach.ANY_FILE), certain=False, checked=False),)
    return _sharing_the_budget(operations)


def each_operation(steps: tuple[Invocation, ...]) -> Iterator[Operation]:
    """With no budget."""
    detours = Detours()
    for step in steps:
        footing = step.footing
        for operation in detours.straightened(step, _of_step(step)):
            action = _repeated(operation.action) if footing.repeats else operation.action
            certain = operation.certain and footing.certain
            yield from (Operation(part, certain, footing.checked, step.entered) for part in placed(action))


def _bytes_written(action: Action, sizes: Counter[str]) -> int:
    """Each append makes a whole new version. `sizes` has what each file was given so far."""
    if not (isinstance(action, Write) and action.data):
        return 0
    sizes[action.path] = len(action.data) + (sizes[action.path] if action.appends else 0)
    return sizes[action.path]


def _sharing_the_budget(operations: list[Operation]) -> tuple[Operation, ...]:
    """The edits of one file get equal shares, since each may be played at any time, or not at all."""
    edits = Counter(one.action.path for one in operations if isinstance(one.action, Alter))

    def with_its_share(action: Action) -> Action:
        if isinstance(action, Alter) and action.editor and edits[action.path] > 1:
            return replace(action, editor=partial(action.editor, size=MAX_BYTES // edits[action.path]))
        return action

    return tuple(one._replace(action=with_its_share(one.action)) for one in operations) if edits else tuple(operations)


def folders_worked_in(steps: tuple[Invocation, ...]) -> Iterator[str]:
    """Where a program that may write any file ran, or unpacked an archive."""
    for step in steps:
        if any(operation.action == Unnamed(Reach.ANY_FILE) for operation in _of_program(step)):
            unpacking = unpacking_of(step)
            folder = unpacking.folder if unpacking else step.cwd
            if UNKNOWN not in folder:
                yield folder


def is_quiet(command: str, shell: ShellKind) -> bool:
    """Whether nothing is known or likely to come of it."""
    actions = (operation.action for operation in operations_of(command, shell))
    return all(isinstance(action, Unnamed) and action.reach is Reach.NOTHING_LIKELY for action in actions)


def may_write(command: str, shell: ShellKind = ShellKind.POSIX) -> bool:
    """Whether it is likely to have changed a file."""
    return any(writes(operation.action) for operation in operations_of(command, shell))


def writes(action: Action) -> bool:
    """Whether it is likely to change a file."""
    if isinstance(action, Git):
        return git_writes(action)
    if isinstance(action, Unnamed):
        return action.reach is not Reach.NOTHING_LIKELY
    return not isinstance(action, MakeFolder | RemoveFolder)


def _of_step(step: Invocation) -> list[Operation]:
    own = _of_program(step)
    if not step.footing.checked and any(posixpath.dirname(output.path) != step.cwd for output in step.outputs):
        # The shell does not start a program whose output it can't open.
        own = [operation._replace(certain=False) for operation in own]
    redirects = []
    for path, appends, text in step.outputs:
        # Two writers of one file overwrite each other.
        is_shared = any(getattr(operation.action, "path", None) == path for operation in own)
        redirects.append(Operation(Write(path, None if text is None or is_shared else text.encode(), appends)))
    return own + redirects


def _of_program(step: Invocation) -> list[Operation]:
    name, arguments = step.program.name, step.program.arguments
    if arguments[-1:] in (["--version"], ["-version"], ["--help"]) and "--" not in arguments:
        return []
    if name == "git":
        return git_operations(step)
    if name in utilities.UTILITIES and step.program.standard:
        return utilities.UTILITIES[name](step)
    edits = edits_in_place(step)
    return [Operation(action) for action in effects_of(step)] if edits is None else edits


def _repeated(action: Action) -> Action:
    """What is left known of something that ran any number of times."""
    if isinstance(action, Write):
        return replace(action, data=None, appends=True)
    if isinstance(action, Alter):
        return replace(action, editor=None)
    return action
