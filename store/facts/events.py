"""What sources say about a file. Contents are loaded only when the resolver comes to them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from ckpt_tui.store.base.wording import quoted
from ckpt_tui.store.facts.effects import Effect
from ckpt_tui.store.facts.version import Evidence, Version

# Less than the time between two records of a transcript: just before or after one, and before the next.
INSTANT = 2e-6
BEGINNING, NOW = float("-inf"), float("inf")


class Author(StrEnum):
    AGENT = "agent"
    SUBAGENT = "subagent"
    COMMAND = "command"
    OUTSIDE = "outside"
    EARLIER = "earlier"
    UNKNOWN = "unknown"


class Actor(NamedTuple):
    """One tool call, or anyone else who writes, and when it was at work.

    `command` is a shell command's text, and `subagent` the description of the subagent that made the call.
    """

    author: Author
    started: float
    ended: float
    session_id: str | None = None
    prompt_number: int | None = None
    command: str | None = None
    subagent: str | None = None

    @property
    def label(self) -> str:
        return quoted(self.command) if self.command else "an edit"

    @property
    def edit_evidence(self) -> Evidence:
        return Evidence.SUBAGENT_EDIT if self.author is Author.SUBAGENT else Evidence.EDIT


@dataclass(slots=True, eq=False)
class Observation:
    """The file held this. `load` gives None if the copy is gone or unusable.

    One that is not `firm` is only git's copy from about that time. One that `is_whole` is a copy of the bytes.
    One that `is_repeated` is an earlier copy, which the client took to be still good by the file's size and time.
    """

    time: float
    load: Callable[[], Version | None]
    firm: bool = True
    is_whole: bool = False
    is_repeated: bool = False

    @classmethod
    def of(cls, time: float, version: Version) -> Observation:
        return cls(time, lambda: version, is_whole=True)


@dataclass(slots=True, eq=False)
class Change:
    """Someone did this to the file. A move or a copy is the same `Change` in the facts of both of its paths.

    One that is not `certain` may not have run. `restore` marks one of our own, which authors nothing.
    One that the client only `noticed` happened while the actor was at work, and may be anyone's.
    """

    time: float
    actor: Actor
    load: Callable[[], Effect]
    certain: bool = True
    restore: bool = False
    noticed: bool = False
    # The paths of a move or a copy, so that they can be resolved together without loading anything.
    paths: tuple[str, ...] = ()


Fact = Observation | Change


class Reach(Enum):
    """What something that names no file may have written."""

    NAMED_FILES = auto()  # a call whose changes are known; it may also have reached a file through a link or a hook
    NOTHING_LIKELY = auto()  # tests, or a commit: blamed only where the disk shows it
    USERS_HOOK = auto()  # as above, but it may well be a formatter
    UNLISTED_FILES = auto()  # a folder or a pattern, which also takes the files that no source knows of
    EXISTING_FILES = auto()  # a formatter
    ANY_FILE = auto()
    TRACKED_FILES = auto()  # git itself
    UNKNOWN_EDITS = auto()  # records that are lost
    PAUSE = auto()  # the time between two turns, which is a person's

    __hash__ = object.__hash__  # an enum's own is slow, and these are keys in inner loops


class Scope(NamedTuple):
    """The files under `folder`, which may be a file itself; with `endings`, only those whose names end so."""

    folder: str
    endings: tuple[str, ...] = ()
    only_below: bool = False


class Gap(NamedTuple):
    """Something may have written while `actor` was at work. With no `scope`, to any path."""

    actor: Actor
    reach: Reach
    scope: Scope | None = None


class CommandDetails(NamedTuple):
    """What is known of a command besides its own text. `scripts` has the text of each file that it ran, by path."""

    scripts: Mapping[str, str] = {}
    arguments: tuple[str, ...] = ()
    # The files that it may have copied lines from, as `cat a >> b` does.
    inputs: tuple[str, ...] = ()
    output: Callable[[], str] = str
    # It gives a copy the time of its original, as `tar` does.
    copies: bool = False
    # Its text or a script's has code that moves files; that removes them; or it runs something that could.
    may_move: bool = False
    removes: bool = False
    may_remove: bool = False
    # It rewrites files that are there, which renews their times.
    edits: bool = False
