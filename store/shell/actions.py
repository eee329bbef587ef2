"""What the parts of a command do to files. A path is a word, from the folder where the command began."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.budget import MAX_BYTES


class Editor(Protocol):
    def __call__(self, data: bytes, size: int = MAX_BYTES) -> bytes | None:
        """The edited bytes; None if they can't be told within a budget of that `size`."""


@dataclass(frozen=True, slots=True)
class Write:
    """Creates the file if need be. `data` is None if it is not known."""

    path: str
    data: bytes | None
    appends: bool = False


@dataclass(frozen=True, slots=True)
class Alter:
    """Changes an existing file; with no `editor`, in an unknown way. `backup` is the ending of a copy made first."""

    path: str
    editor: Editor | None = None
    backup: str = ""


@dataclass(frozen=True, slots=True)
class ChangeMode:
    """`apply` is None if the new mode is not known."""

    path: str
    apply: Callable[[int], int] | None
    recursive: bool = False


@dataclass(frozen=True, slots=True)
class Remove:
    """With `tracked_only`, a folder keeps the files that git does not know."""

    path: str
    recursive: bool = False
    tracked_only: bool = False
    # The call would have failed with no such file.
    must_exist: bool = False


@dataclass(frozen=True, slots=True)
class Carry:
    """A move or a copy. `into` says whether the destination is a folder to go into, if the command shows it."""

    source: str
    destination: str
    moves: bool
    recursive: bool
    keeps_mode: bool
    into: bool | None = None


@dataclass(frozen=True, slots=True)
class MakeFolder:
    path: str
    with_parents: bool = False


@dataclass(frozen=True, slots=True)
class RemoveFolder:
    """Only an empty one."""

    path: str


@dataclass(frozen=True, slots=True)
class Git:
    cwd: str
    subcommand: str
    arguments: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Unnamed:
    """It may have written under `folder`, or with none, anywhere in the project.

    With `project_wide`, a folder inside the project stands for all of it, as for a tool that looks for its workspace.
    """

    reach: Reach
    folder: str | None = None
    endings: tuple[str, ...] = ()
    may_move: bool = False
    project_wide: bool = False


OnPath = Write | Alter | ChangeMode | Remove | MakeFolder | RemoveFolder
Action = OnPath | Carry | Git | Unnamed


class Operation(NamedTuple):
    """If the call succeeded, a `certain` one was tried, and a `checked` one also worked.

    Its paths are right only if the shell found the folders that it `entered`.
    """

    action: Action
    certain: bool = True
    checked: bool = True
    entered: tuple[str, ...] = ()
