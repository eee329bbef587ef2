"""A plan: for each path, the bytes it should have, the evidence for them, and any reason not to write."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.content.state import Shape, State
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.restore.holds import Hold, Lift, Reason

LIKELY = "Likely, not certain"
ROLL_FORWARD = "A restore can't take these back; roll forward in git instead. The list is a best effort."


class Purpose(StrEnum):
    REWIND = "rewind"
    REVERT = "revert"
    PUT_BACK = "put-back"
    POINT = "point"
    RECOVER = "recover"
    CHECKOUT = "checkout"
    CONVERSATION = "conversation"
    UNDO = "undo"


def makes_way(now: State, target: State) -> bool:
    """Whether the change clears its path, as a link or a file must for the folder that it had replaced."""
    return not target.exists or (target.shape is Shape.FOLDER and now.exists)


def goes_with(path: str, partner: str, reason: str) -> str:
    """Why a file stays with its partner, which is named with its folder if the two have one name."""
    folder, name = os.path.split(partner)
    if name == os.path.basename(path):
        name = os.path.join(os.path.basename(folder), name)
    return f"it goes back only with {name}: {reason}"


@dataclass(frozen=True, slots=True)
class Item:
    """With any of `holds`, it is not written unasked.

    `author` made the change that would be taken back, and `mergeable` says that others changed the file too.
    `target` is None if the earlier bytes are not known. `partial` is text that can be saved elsewhere.
    Items with the same `together` are written all or not at all. `found_as` is how the disk spells the
    path now, if the file is to be renamed.
    """

    path: str
    now: State
    target: State | None
    evidence: str = ""
    rebuilt: bool = False
    holds: tuple[Hold, ...] = ()
    note: str = ""
    partial: bytes | None = None
    together: str | None = None
    found_as: str | None = None
    # The main file of the database that this is part of.
    database: str | None = None
    certainty: Certainty = Certainty.EXACT
    author: Actor | None = None
    mergeable: bool = False
    # Such as "1 of 3 hunks", if `target` has only some of the change.
    portion: str = ""
    mode_is_assumed: bool = False

    @classmethod
    def not_known(cls, path: str, now: State, why: str, author: Actor | None = None) -> Item:
        """A file whose earlier bytes nothing has."""
        return cls(path, now, None, holds=(Hold(Reason.NOT_KNOWN, why),), certainty=Certainty.UNCERTAIN, author=author)

    def held(self, reason: Reason, words: str) -> Item:
        return replace(self, holds=(*self.holds, Hold(reason, words)))

    def is_held_for(self, reason: Reason) -> bool:
        return any(hold.reason is reason for hold in self.holds)

    def words_for(self, lift: Lift) -> str:
        """Of the first hold that this would lift."""
        return next((hold.words for hold in self.holds if hold.reason.lift is lift), "")

    @property
    def blocked(self) -> str:
        """Why nothing can have it written. A guard comes last, and has the last word."""
        return next((hold.words for hold in reversed(self.holds) if hold.reason.lift is Lift.NOTHING), "")

    @property
    def doubt(self) -> str:
        return self.words_for(Lift.UNCERTAIN)

    @property
    def reason(self) -> str:
        if not self.holds:
            return ""
        return self.blocked or "; ".join(filter(None, map(self.words_for, Lift)))

    @property
    def needs(self) -> list[str]:
        """The flags that would have it written."""
        lifts = {hold.reason.lift for hold in self.holds}
        if Lift.NOTHING in lifts:
            return []
        if Lift.UNCERTAIN in lifts:
            return ["--force", "--uncertain"] if Lift.FORCE in lifts else ["--uncertain"]
        return ["--force"] if lifts else []

    def is_allowed(self, *, force: bool, uncertain: bool) -> bool:
        lifted = {Lift.NOTHING: False, Lift.FORCE: force, Lift.UNCERTAIN: uncertain, Lift.EITHER: force or uncertain}
        return all(lifted[hold.reason.lift] for hold in self.holds)

    @property
    def action(self) -> str:
        if self.target is None:
            return "skip"
        if not self.target.exists:
            return "delete"
        return "change" if self.now.exists else "create"

    @property
    def makes_way(self) -> bool:
        return self.target is not None and makes_way(self.now, self.target)

    @property
    def what_happened(self) -> str:
        """The change that writing the target would take back."""
        if not self.now.exists:
            return "deleted"
        return "added" if self.action == "delete" else "changed"


class Mention(NamedTuple):
    """A command that a restore will not take back."""

    prompt: int
    command: str
    label: str = ""
    agent: str = ""


class SessionFiles(NamedTuple):
    """A session that the plan adds to the client's store, or takes away: all of its files, or none."""

    id: str
    items: tuple[Item, ...]

    @property
    def writable(self) -> tuple[Item, ...]:
        return () if any(item.blocked for item in self.items) else self.items


@dataclass(frozen=True, slots=True)
class Plan:
    purpose: Purpose
    title: str
    root: str
    items: tuple[Item, ...] = ()
    session_id: str = ""
    checkpoint_id: str = ""
    warnings: tuple[str, ...] = ()
    unreached: tuple[Mention, ...] = ()
    outside: tuple[Mention, ...] = ()
    session: SessionFiles | None = None
    undoes: str = ""
    # The sequence of the last restore that it knew of, if it took long enough to make for another to come between.
    knew_of: int | None = None
    is_redo: bool = False
    if_empty: str = "the files are already as they were then"
    # Folders to remove if they end up empty, and the modes of those that may have to be made.
    tidy: tuple[str, ...] = ()
    folder_modes: tuple[tuple[str, int], ...] = ()

    def chosen(self, *, force: bool = False, uncertain: bool = False) -> set[str]:
        allowed = {item.path for item in self.items if item.is_allowed(force=force, uncertain=uncertain)}
        incomplete = self._incomplete_groups(allowed)
        return allowed - {item.path for item in self.items if item.together in incomplete}

    def selection(self, chosen: Collection[str]) -> tuple[list[Item], list[Skip]]:
        """What to write, in order, and what is held back. A file that the user merely unticked is neither."""
        incomplete = self._incomplete_groups(chosen)
        selected = []
        skipped = [Skip(item.path, item.blocked) for item in self.session.items if item.blocked] if self.session else []
        for item in self.items:
            is_chosen = item.path in chosen and item.target is not None
            absentee = incomplete.get(item.together)
            if item.blocked or (item.reason and not is_chosen):
                skipped.append(Skip(item.path, item.reason))
            elif absentee and (is_chosen or absentee.reason):
                reason = goes_with(item.path, absentee.path, absentee.reason or "it was not chosen")
                skipped.append(Skip(item.path, reason))
            elif is_chosen:
                selected.append(item)
        return sorted(selected, key=lambda item: not item.makes_way), skipped

    def _incomplete_groups(self, chosen: Collection[str]) -> dict[str | None, Item]:
        """For each, a member that is left out; one that has a reason, if there is any."""
        absentees = [item for item in self.items if item.together and (item.blocked or item.path not in chosen)]
        return {item.together: item for item in sorted(absentees, key=lambda item: bool(item.reason))}

    def only(self, paths: Iterable[str]) -> Plan:
        """Narrowed to these files, to what is in these folders, and to whatever goes together with those."""
        named: dict[str, Item] = {}
        for path in paths:
            found = [item for item in self.items if inside(item.path, path) or inside(item.found_as or "", path)]
            if not found:
                hint = "--dry-run lists what it would change, and `ckpt-tui audit` what git can put back."
                raise Problem(f"This restore would not change {path}.", hint)
            named |= {item.path: item for item in found}
        groups = {item.together for item in named.values() if item.together}
        return replace(self, items=tuple(item for item in self.items if item.path in named or item.together in groups))

    def why_nothing_to_write(self) -> str:
        """Empty if some file can be written."""
        if any(not item.blocked for item in self.items):
            return ""
        if self.items:
            return f"{count(len(self.items), 'file')} changed, but none can be restored"
        if self.unreached:
            commands = count(len(self.unreached), "shell command")
            return f"no file changes were recorded, but {commands} may have made some"
        return self.if_empty


class Skip(NamedTuple):
    path: str
    reason: str


@dataclass(slots=True)
class Report:
    """What really happened. `entry_id` names the journal entry, if anything was written."""

    plan: Plan
    restored: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    entry_id: str = ""
    session_id: str = ""
    stopped: bool = False

    @property
    def headline(self) -> str:
        plan, wrote_code = self.plan, bool(self.restored or self.deleted)
        written, skipped = count(len(self.restored) + len(self.deleted), "file"), count(len(self.skipped), "file")
        if self.stopped:
            return f"Stopped after {written}, and skipped {skipped}"
        if plan.purpose is Purpose.UNDO:
            done = f"{'Redid' if plan.is_redo else 'Undid'} the restore" if self.entry_id else "Nothing was undone"
        elif wrote_code and plan.purpose in (Purpose.RECOVER, Purpose.CHECKOUT):
            done = f"Recovered {written}" if plan.purpose is Purpose.RECOVER else f"Checked out {written}"
        elif self.session_id and not plan.checkpoint_id:
            done = "Wrote a new session"
        elif self.session_id:
            done = "Restored the code and the conversation" if wrote_code else "Restored the conversation"
        elif wrote_code:
            done = "Restored the code"
        elif self.skipped:
            done = "Restored nothing"
        else:
            return f"Nothing to restore: {plan.why_nothing_to_write() or 'no file was chosen'}"
        if plan.unreached and wrote_code and not self.skipped:
            return f"{done}, but {count(len(plan.unreached), 'shell command')} may have changed more"
        if not self.skipped:
            return done
        return f"{done}, {'but' if self.entry_id else 'and'} skipped {skipped}"
