"""What is known of a file at one moment, with its evidence and every reason to doubt it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple

from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.content.text import BOM, decode, encode, flat, is_same_but_for_layout, lossy, shaped_like
from ckpt_tui.store.facts.doubts import RULES, SERIOUS, Doubt, worst

MAX_REBUILT = 32_000_000


class Evidence(StrEnum):
    """Best first. The values are what users and scripts see."""

    SNAPSHOT = "snapshot"
    BACKUP = "backup"
    CREATED = "did not exist"
    JOURNAL = "journal"
    GIT = "git"
    EDITOR = "editor's history"
    EDIT = "recorded edit"
    SUBAGENT_EDIT = "subagent's edit"
    PATCH = "recorded patch"
    SHELL_DIFF = "shell diff"
    COMMAND = "recorded command"
    READING = "the text that the session read"
    DISK = "the file on disk"
    MERGE = "three-way merge"
    # The journal has only the digest of what a restore wrote.
    RESTORED = "an earlier restore"


class Version(NamedTuple):
    """`state` has the bytes. Its mode counts for nothing: `mode` is None if unknown, and git knows only `executable`.

    `doubts` has the command behind each, or "". `written` and `born` are the file's times, where they were seen.
    `known_at` is when it was last seen, or written whole. `placed` is its change time, which a move renews,
    or that of a folder above it that was renamed. `folders_changed` is the latest change time among those.
    """

    state: State
    evidence: Evidence
    mode: int | None = None
    executable: bool | None = None
    doubts: Mapping[Doubt, str] = {}
    rebuilt: bool = False
    written: float | None = None
    born: float | None = None
    known_at: float = 0.0
    placed: float | None = None
    folders_changed: float | None = None

    @classmethod
    def of_state(cls, state: State, evidence: Evidence, written: float | None = None) -> Version:
        return cls(state, evidence, state.mode if state.exists else None, written=written)

    @classmethod
    def of_bytes(cls, data: bytes, evidence: Evidence) -> Version:
        return cls(State.of_bytes(data, 0), evidence, rebuilt=True)

    @classmethod
    def absent(cls, evidence: Evidence) -> Version:
        return cls(ABSENT, evidence)

    @classmethod
    def of_text(cls, text: str, evidence: Evidence, *, mark_known: bool = True) -> Version:
        """A transcript's text, which has lost its CRs. `mark_known` says that it has kept a byte-order mark."""
        version = cls.of_bytes(encode(text), evidence)
        if not mark_known or "\n" in text or text.startswith(BOM):
            version = version.doubted(Doubt.FORM)
        return version.doubted(Doubt.NOT_UTF8) if lossy(text) else version

    @property
    def exists(self) -> bool:
        return self.state.exists

    @property
    def may_be_run(self) -> bool | None:
        return self.executable if self.mode is None else bool(self.mode & 0o100)

    @property
    def is_uncertain(self) -> bool:
        return not SERIOUS.isdisjoint(self.doubts)

    @property
    def is_doubted(self) -> bool:
        return bool(self.doubts.keys() - {Doubt.MAY_BE_EMPTY})

    @property
    def why_unsure(self) -> str:
        doubt = worst(self.doubts)
        return RULES[doubt].words.format(self.doubts[doubt] or "something") if doubt else ""

    def data(self) -> bytes | None:
        """None for anything but a readable file that is small enough to rebuild."""
        if self.state.shape is not Shape.FILE or self.state.size > MAX_REBUILT:
            return None
        try:
            return self.state.read()
        except OSError:
            return None

    def is_only_a_digest(self) -> bool:
        return self.evidence is Evidence.RESTORED and self.state.shape is Shape.FILE and self.data() is None

    def text(self) -> str | None:
        """As a transcript would have it."""
        data = self.data()
        return None if data is None else flat(decode(data))

    def has_the_bytes_of(self, other: Version) -> bool:
        return self.state.digest == other.state.digest and self.state.shape is other.state.shape

    def differs_only_in_layout(self, other: Version | None) -> bool:
        ours, theirs = self.text(), other.text() if other else None
        return ours is not None and theirs is not None and is_same_but_for_layout(ours, theirs)

    def has_any(self, *doubts: Doubt) -> bool:
        return not self.doubts.keys().isdisjoint(doubts)

    def doubted(self, doubt: Doubt, command: str = "") -> Version:
        return self if doubt in self.doubts else self._replace(doubts={**self.doubts, doubt: command})

    def cleared(self, doubts: Collection[Doubt]) -> Version:
        if self.doubts.keys().isdisjoint(doubts):
            return self
        return self._replace(doubts={doubt: why for doubt, why in self.doubts.items() if doubt not in doubts})

    def with_data(self, data: bytes, evidence: Evidence) -> Version:
        """The same file, one change away. The times that were seen belong to the other bytes."""
        return self._replace(state=self.state.changed_to(data), evidence=evidence, rebuilt=True, written=None)

    def with_text(self, text: str, evidence: Evidence, *, line_by_line: bool = False) -> Version:
        """As `with_data`, with the text in this version's encoding and line ends."""
        shaped = shaped_like(flat(text), self.data() or b"", line_by_line=line_by_line)
        version = self.with_data(encode(text) if shaped is None else shaped, evidence)
        return version.doubted(Doubt.FORM) if shaped is None else version
