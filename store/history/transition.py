"""One change in a file's timeline: who turned which version into which."""

from __future__ import annotations

from dataclasses import dataclass

from ckpt_tui.store.facts.effects import Effect, Replace, Transfer
from ckpt_tui.store.facts.events import BEGINNING, NOW, Actor, Author, Change
from ckpt_tui.store.facts.version import Version


@dataclass(slots=True, eq=False)
class Transition:
    """It happened between `earliest` and `time`. A version is None if it is not known.

    A move or a copy has a transition for each of its paths. `change` and `effect` are None if nothing recorded it.
    """

    path: str
    earliest: float
    time: float
    actor: Actor
    before: Version | None
    after: Version | None
    change: Change | None = None
    effect: Effect | None = None
    # When the file was last known before it, and first after it.
    window: tuple[float, float] = (BEGINNING, NOW)
    # A call that surely had a part in it, although the `actor` may be unknown; and others that may have.
    writer: Actor | None = None
    suspects: tuple[Actor, ...] = ()
    # Whether the calls' own texts, or their kind, account for every line of it.
    is_explained: bool = False
    may_be_moved_in: bool = False
    # Whether the client's diff shows a text that is not like the one before.
    replaces_the_text: bool = False

    @property
    def transfer(self) -> Transfer | None:
        return self.effect if isinstance(self.effect, Transfer) else None

    @property
    def is_move(self) -> bool:
        return bool(self.transfer and self.transfer.moves)

    @property
    def arrives(self) -> bool:
        return bool(self.transfer and self.transfer.destination == self.path)

    @property
    def leaves_no_file(self) -> bool:
        return self.after is not None and not self.after.exists

    @property
    def is_restore(self) -> bool:
        return bool(self.change and self.change.restore)

    @property
    def is_by_git(self) -> bool:
        return isinstance(self.effect, Replace) and self.effect.by_git

    @property
    def is_only_noticed(self) -> bool:
        """Whether nothing recorded how it came about."""
        return self.change is None or self.change.noticed

    @property
    def is_departure(self) -> bool:
        """Whether it may be the first half of a move that nothing recorded."""
        return self.is_only_noticed and self.leaves_no_file and (self.before is None or self.before.exists)

    @property
    def is_arrival(self) -> bool:
        """Whether it may be the second half of one."""
        makes_the_file = bool(self.before and self.after and self.after.exists and not self.before.exists)
        return self.is_only_noticed and (makes_the_file or self.may_be_moved_in or self.replaces_the_text)

    @property
    def starts_afresh(self) -> bool:
        """Whether the new bytes owe nothing to the old."""
        return self.leaves_no_file or self.is_restore or self.is_by_git

    @property
    def changes_only_the_mode(self) -> bool:
        return bool(self.before and self.after and self.before.has_the_bytes_of(self.after) and not self.transfer)

    @property
    def is_only_layout(self) -> bool:
        return self.after is not None and self.after.differs_only_in_layout(self.before)

    def is_by(self, session_id: str) -> bool:
        return self.actor.session_id == session_id and not self.is_restore

    def may_be_by(self, session_id: str) -> bool:
        """Whether its author is not known, and that session may be all there is to it."""
        suspected = any(suspect.session_id in (session_id, None) for suspect in self.suspects)
        return self.actor.author is Author.UNKNOWN and suspected
