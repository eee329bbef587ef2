"""An edit by way of another file, as in `awk … a > tmp && mv tmp a`. It may keep any of the file's lines."""

from __future__ import annotations

from collections.abc import Iterable
from posixpath import normpath

from ckpt_tui.store.shell.actions import Carry, Operation, Remove, Write
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.words import place


class Detours:
    """For one command, whose steps it is given in order."""

    def __init__(self) -> None:
        self._read: set[str] = set()
        self._made: set[str] = set()
        self._copies: set[str] = set()

    def straightened(self, step: Invocation, operations: Iterable[Operation]) -> list[Operation]:
        """A file that is replaced by what was made of it is changed, and does not start afresh."""
        reads = {normpath(place(word, step.cwd)) for word in step.program.arguments} | set(map(normpath, step.inputs))
        reads_a_detour = not (reads.isdisjoint(self._made) and reads.isdisjoint(self._copies))
        found = [part for operation in operations for part in self._parts(operation, reads_a_detour=reads_a_detour)]
        for action in (operation.action for operation in found):
            if isinstance(action, Write) and action.data is None:
                self._made.add(normpath(action.path))
            elif isinstance(action, Carry):
                self._copies.add(normpath(action.destination))
        self._read |= reads
        return found

    def _parts(self, operation: Operation, *, reads_a_detour: bool) -> list[Operation]:
        match action := operation.action:
            case Carry() if normpath(action.source) in self._made and self._was_read(action.destination):
                removal = [operation._replace(action=Remove(action.source))] if action.moves else []
                return [operation._replace(action=Write(action.destination, None, appends=True)), *removal]
            case Write(data=None) if reads_a_detour and self._was_read(action.path):
                return [operation._replace(action=Write(action.path, None, appends=True))]
        return [operation]

    def _was_read(self, path: str) -> bool:
        return normpath(path) in self._read and not path.endswith(("/", "."))
