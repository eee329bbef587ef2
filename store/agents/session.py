"""A session, as far as a rewind needs it. File contents stay in the transcript until they are asked for."""

from __future__ import annotations

import os
from bisect import bisect_right
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import attrgetter

from ckpt_tui.store.agents.changes import Change, Reading
from ckpt_tui.store.agents.git_status import GitStart
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.wording import count, short_id

KEPT_PROMPT_LENGTH = 500
# Each record is given a later time than the last, so times alone order a session's events.
TICK = 1e-5


class Act(Enum):
    EDIT = auto()
    READ = auto()
    SHELL = auto()
    SHELL_CHANGE = auto()  # one file of a command's recorded diff
    TOUCHED = auto()  # the client noticed a change that its tools did not make
    HOOK = auto()  # one of the user's own, run as the turn ended
    REMOTE = auto()  # a tool of an MCP server


@dataclass(frozen=True, slots=True)
class Source:
    """The transcript that holds a call; `agent` describes a subagent."""

    transcript: str
    agent: str = ""


@dataclass(slots=True, eq=False)
class Call:
    """`subject` is a path, a command or a tool's name. A call with no result has `result_spot` -1.

    `succeeded` is false if it failed, was interrupted, went on in the background, or has no result that tells.
    """

    act: Act
    subject: str
    source: Source
    started: float
    ended: float
    cwd: str = ""
    use_spot: int = -1
    result_spot: int = -1
    added: int = 0
    removed: int = 0
    succeeded: bool = False
    tool: str = ""
    # Kept only for the calls that hooks run around.
    use_id: str = ""
    # Its command ran on in the background after `ended`: until `finished`, if the client saw that.
    went_on: bool = False
    finished: float = 0.0

    @property
    def changes_file(self) -> bool:
        return self.act in (Act.EDIT, Act.SHELL_CHANGE)

    @property
    def is_typed(self) -> bool:
        """Whether it is a command that the user ran with `!`."""
        return self.act is Act.SHELL and self.use_spot < 0

    # Each agent's reader fetches these from its transcript.
    def change(self) -> Change | None:
        return None

    def reading(self) -> Reading | None:
        return None

    def output(self) -> str:
        return ""

    def snippet(self) -> list[str]:
        """Some lines of a touched file, as they were when the client noticed. They need not be adjacent."""
        return []


@dataclass(slots=True, eq=False)
class PatchCall(Call):
    """One path of a patch. All of its paths have the same times, and a move has a call for each of its two."""

    moved_from: str = ""
    moved_to: str = ""


@dataclass(frozen=True, slots=True)
class Backup:
    """The client's copy of `path`. `name` is None if there was no such file."""

    path: str
    name: str | None
    time: float
    real_parent: str
    folder: str

    @property
    def file(self) -> str:
        """Where the copy should be; empty if the record's name would lead out of the backup folder."""
        name = self.name or ""
        safe = name.isprintable() and name.strip(".") and "/" not in name and "\\" not in name
        return os.path.join(self.folder, name) if safe else ""


@dataclass(slots=True)
class Snapshot:
    """The tracked files at one message. Those in `late` joined afterwards, at their first edit."""

    message_id: str
    time: float
    backups: tuple[Backup, ...]
    late: frozenset[str]


@dataclass(slots=True, eq=False)
class Turn:
    """A prompt and everything up to the next one. Its checkpoint is the moment just before it."""

    id: str
    number: int
    text: str
    time: float
    spot: int
    parent: Turn | None = field(repr=False)
    branch: str
    release: str
    answered: float = 0.0
    ended: float = 0.0
    abandoned: bool = False
    compacted: bool = False
    calls: list[Call] = field(default_factory=list)

    def changed_files(self) -> dict[str, tuple[int, int]]:
        """Lines added and removed, by path."""
        files: dict[str, tuple[int, int]] = {}
        for call in self.calls:
            if call.changes_file:
                added, removed = files.get(call.subject, (0, 0))
                files[call.subject] = (added + call.added, removed + call.removed)
        return files


@dataclass(slots=True, eq=False)
class Session:
    """`root` is where it began; `cwd` differs only if it moved into a worktree."""

    id: str
    transcript: str
    title: str = ""
    root: str = ""
    cwd: str = ""
    release: str = ""
    size: int = 0
    cleared_at: float = 0.0
    git_start: GitStart | None = None
    turns: list[Turn] = field(default_factory=list)
    snapshots: list[Snapshot] = field(default_factory=list)
    unreadable_at: list[float] = field(default_factory=list)
    agents_lost_at: list[float] = field(default_factory=list)
    # A session that is not named may take its title from a summary in another transcript.
    is_named: bool = False
    # Whether its commands have been given the times of the snapshots around them.
    is_fitted: bool = False
    agent: Agent = Agent.CLAUDE

    def hand_out(self, calls: list[Call]) -> None:
        """Gives each call to the turn in which it ended, even if an earlier turn started its background agent."""
        turns = self.turns
        times = [turn.time for turn in turns]
        for call in sorted(calls, key=attrgetter("ended")):
            if place := bisect_right(times, call.ended):
                turns[place - 1].calls.append(call)
                if call.source.agent:
                    turns[place - 1].ended = max(turns[place - 1].ended, call.ended)

    def mark_abandoned(self, live: Turn | None) -> None:
        """Marks every turn but `live`, with which the conversation ends, and those that lead to it."""
        for turn in self.turns:
            turn.abandoned = True
        while live:
            live.abandoned, live = False, live.parent

    def turn(self, reference: str) -> Turn:
        """By uuid, number or unique prefix."""
        found = [turn for turn in self.turns if reference in (turn.id, str(turn.number))]
        # A short number that is out of range is a slip, not the start of a uuid.
        if not found and reference and not (reference.isdecimal() and len(reference) < 4):
            found = [turn for turn in self.turns if turn.id.startswith(reference)]
        if len(found) == 1:
            return found[0]
        hint = f"`ckpt-tui checkpoints {short_id(self.id)}` lists its {count(len(self.turns), 'prompt')}."
        raise Problem(f'"{reference}" matches {count(len(found), "checkpoint") if found else "no checkpoint"}.', hint)

    def turn_at(self, time: float) -> Turn | None:
        """The one that was under way, or had ended last."""
        place = bisect_right(self.turns, time, key=lambda turn: turn.time)
        return self.turns[place - 1] if place else None

    def since(self, turn: Turn) -> list[Turn]:
        """This turn and all that came later in time, on any branch: the disk has only one history."""
        return self.turns[turn.number - 1 :]

    def full_text(self, turn: Turn) -> str:
        is_cut_short = len(turn.text) == KEPT_PROMPT_LENGTH
        return (self._recorded_text(turn) or turn.text) if is_cut_short else turn.text

    def _recorded_text(self, turn: Turn) -> str:
        return turn.text


def skipped_a_part(output: str) -> bool:
    """Zsh and fish don't run a program whose pattern matches nothing, and go on to the next."""
    return "no matches found: " in output or "No matches for wildcard" in output
