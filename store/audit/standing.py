"""Whether a leftover is the user's concern, and the audit's verdict in plain words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from ckpt_tui.store.base.wording import count


class Standing(StrEnum):
    LOST = "lost"
    NOT_RESTORED = "not-restored"
    BY_THE_SESSION = "by-the-session"
    UNEXPLAINED = "unexplained"
    UNCHECKED = "unchecked"
    LEFT_OUT = "left-out"
    KEPT = "kept"
    BY_OTHERS = "by-others"
    RESTORED = "restored"
    EARLIER = "earlier"
    UNCOMMITTED = "uncommitted"

    @property
    def needs_attention(self) -> bool:
        return self in _CONCERNS

    @property
    def words(self) -> str:
        """They fit one path or many, and a narrow row."""
        return _CONCERNS.get(self) or _AS_EXPECTED[self]


_CONCERNS = {
    Standing.LOST: "lost",
    Standing.NOT_RESTORED: "not restored",
    Standing.KEPT: "kept for someone else's changes",
    Standing.BY_THE_SESSION: "changed by this session",
    Standing.UNEXPLAINED: "of unknown cause",
    Standing.UNCHECKED: "not compared",
}
_AS_EXPECTED = {
    Standing.LEFT_OUT: "left out on purpose",
    Standing.BY_OTHERS: "changed outside this session",
    Standing.RESTORED: "restored but not committed",
    Standing.EARLIER: "changed before this prompt",
    Standing.UNCOMMITTED: "not committed",
}


def verdict_on(standings: Iterable[Standing], *, asked_git: bool, unreached: int = 0) -> str:
    counts = Counter(standings)
    concerns = sum(counts[standing] for standing in _CONCERNS)

    def listed(some: Iterable[Standing]) -> str:
        return "; ".join(f"{counts[standing]:,} {standing.words}" for standing in some if counts[standing])

    if concerns:
        subject = "1 path needs" if concerns == 1 else f"{concerns:,} paths need"
        return f"{subject} your attention: {listed(_CONCERNS)}."
    if unreached:
        return f"{count(unreached, 'shell command')} may have changed files that neither git nor a restore can see."
    if not asked_git:
        return "Without git, there is no telling whether anything needs your attention."
    if counts[Standing.UNCOMMITTED]:
        return f"{listed(_AS_EXPECTED)}. Audit a prompt of a session to learn who changed what."
    return f"Nothing needs your attention: {listed(_AS_EXPECTED)}." if counts else "Nothing needs your attention."
