"""Reasons to doubt a guess at a file's bytes. One with none is still only likely, until the checker proves it."""

from __future__ import annotations

from collections.abc import Collection
from enum import Enum, StrEnum, auto
from typing import NamedTuple


class Certainty(StrEnum):
    EXACT = "exact"
    LIKELY = "likely"
    UNCERTAIN = "uncertain"


class Doubt(Enum):
    """Most serious first."""

    NOT_UTF8 = auto()
    QUOTES = auto()
    TABS = auto()
    READ_ONLY = auto()
    TRIMMED = auto()
    NAMELESS = auto()
    WIPED = auto()
    CONTRADICTED = auto()
    OVERWRITTEN = auto()
    UNRECORDED = auto()
    WRITTEN_LATER = auto()
    MAY_NOT_HAVE_RUN = auto()
    MAY_HAVE_EXISTED = auto()
    MAY_BE_A_LINK = auto()
    ENDING = auto()
    FORM = auto()
    ADJACENT = auto()
    CHANGED_AROUND = auto()
    MOVED_OVER = auto()
    FORM_BORROWED = auto()
    BY_A_SERVER = auto()
    COMMITTED = auto()
    DISCARDED = auto()
    GIT_RAN = auto()
    LOST_RECORDS = auto()
    PROGRAM_RAN = auto()
    PAUSE = auto()
    EDITS_STAY = auto()
    MAY_BE_EMPTY = auto()

    __hash__ = object.__hash__  # an enum's own is slow, and these are keys in inner loops


class Rule(NamedTuple):
    """A second version with the same text lifts the doubt, unless that one has a doubt of `kept_by` itself."""

    certainty: Certainty
    kept_by: tuple[Doubt, ...]
    words: str


_UNCERTAIN, _LIKELY = Certainty.UNCERTAIN, Certainty.LIKELY
_FORMS = (Doubt.FORM, Doubt.FORM_BORROWED)
# A version with one of these only stands in for one that is not known.
STAND_INS = (Doubt.UNRECORDED, Doubt.WRITTEN_LATER)
_AT_ODDS = (Doubt.WIPED, Doubt.CONTRADICTED)
_BY_GIT = (Doubt.DISCARDED, Doubt.GIT_RAN, Doubt.COMMITTED)

# The words say what raised the doubt. {} stands for a command.
RULES = {
    Doubt.NOT_UTF8: Rule(_UNCERTAIN, (Doubt.NOT_UTF8,), "it was not UTF-8, and the recorded text has lost bytes"),
    Doubt.QUOTES: Rule(_UNCERTAIN, (Doubt.QUOTES,), "the transcript does not show its curly quotes"),
    Doubt.TABS: Rule(_UNCERTAIN, (Doubt.TABS,), "the recorded diff shows tabs as spaces"),
    Doubt.READ_ONLY: Rule(
        _UNCERTAIN, (Doubt.READ_ONLY,), "only the text that the session read is known, not its exact bytes"
    ),
    Doubt.TRIMMED: Rule(_UNCERTAIN, (Doubt.TRIMMED,), "a command printed it, without the blank space at its ends"),
    Doubt.NAMELESS: Rule(
        _UNCERTAIN, (Doubt.NAMELESS,), "`git add` left this copy with no name, so it may be another file's"
    ),
    Doubt.WIPED: Rule(_UNCERTAIN, _AT_ODDS, "git probably discarded changes to it that nothing recorded"),
    Doubt.CONTRADICTED: Rule(_UNCERTAIN, _AT_ODDS, "the evidence from before and after it disagrees"),
    Doubt.OVERWRITTEN: Rule(
        _UNCERTAIN, (*STAND_INS, Doubt.DISCARDED), "it was there before a patch wrote over it, and no copy was made"
    ),
    Doubt.UNRECORDED: Rule(_UNCERTAIN, (*STAND_INS, Doubt.DISCARDED), "{} changed it, unrecorded"),
    Doubt.WRITTEN_LATER: Rule(_UNCERTAIN, (Doubt.UNRECORDED,), "{} wrote it later, and no copy was made before that"),
    Doubt.MAY_NOT_HAVE_RUN: Rule(
        _UNCERTAIN, (Doubt.MAY_NOT_HAVE_RUN, Doubt.DISCARDED), "{} may or may not have changed it"
    ),
    Doubt.MAY_HAVE_EXISTED: Rule(_UNCERTAIN, (Doubt.MAY_HAVE_EXISTED,), "nothing shows whether it was there before {}"),
    Doubt.MAY_BE_A_LINK: Rule(_UNCERTAIN, (Doubt.MAY_BE_A_LINK,), "nothing shows whether it was a file or a link"),
    Doubt.ENDING: Rule(_UNCERTAIN, (Doubt.ENDING,), "the shell diff does not show whether it ended with a newline"),
    Doubt.FORM: Rule(_UNCERTAIN, (Doubt.FORM,), "the transcript does not record its line ends and encoding"),
    Doubt.ADJACENT: Rule(_LIKELY, (Doubt.ADJACENT,), "a change to the next line stays; check that it still fits"),
    Doubt.CHANGED_AROUND: Rule(_LIKELY, (), "something changed it before or after this prompt, and that change stays"),
    Doubt.MOVED_OVER: Rule(_LIKELY, (Doubt.MOVED_OVER,), "nothing shows whether {} replaced another file"),
    Doubt.FORM_BORROWED: Rule(_LIKELY, _FORMS, "its line ends and encoding are taken from another version"),
    Doubt.BY_A_SERVER: Rule(_LIKELY, (Doubt.BY_A_SERVER,), "an MCP server was given this text to write"),
    Doubt.COMMITTED: Rule(
        _LIKELY, (Doubt.COMMITTED, Doubt.DISCARDED), "this is git's copy, and it may have had uncommitted changes"
    ),
    # Git can take a file away from a state and back to it, so agreeing with git's own work proves nothing.
    Doubt.DISCARDED: Rule(_LIKELY, _BY_GIT, "{} may have discarded changes to it"),
    Doubt.GIT_RAN: Rule(_LIKELY, _BY_GIT, "{} may have changed it, unrecorded"),
    Doubt.LOST_RECORDS: Rule(_LIKELY, (Doubt.DISCARDED,), "a lost part of the transcript may have held an edit"),
    Doubt.PROGRAM_RAN: Rule(_LIKELY, (Doubt.DISCARDED,), "{} may have changed it, unrecorded"),
    Doubt.PAUSE: Rule(_LIKELY, (Doubt.DISCARDED,), "it may also have been edited between prompts"),
    Doubt.EDITS_STAY: Rule(_LIKELY, (Doubt.DISCARDED,), "if it was also edited between prompts, those edits stay"),
    # The client calls a file new that it found empty. That costs nothing until another version shows it.
    Doubt.MAY_BE_EMPTY: Rule(_LIKELY, (Doubt.MAY_BE_EMPTY,), "it may have been there, and empty"),
}
# These say that something may have written. The others say that a record is imprecise.
OF_GAPS = frozenset(
    {Doubt.DISCARDED, Doubt.GIT_RAN, Doubt.LOST_RECORDS, Doubt.PROGRAM_RAN, Doubt.PAUSE, Doubt.EDITS_STAY}
)
SERIOUS = frozenset(doubt for doubt, rule in RULES.items() if rule.certainty is _UNCERTAIN)
OF_FORM = frozenset(_FORMS)


def worst(doubts: Collection[Doubt]) -> Doubt | None:
    return min(doubts, key=lambda doubt: doubt.value) if doubts else None
