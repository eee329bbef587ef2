"""The regular expressions of sed and perl, for the part that Python matches in just the same way."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise, permutations
from typing import NamedTuple

from ckpt_tui.store.shell.budget import PER_ITEM, Budget

# About this many steps of matching take as long as handling one byte.
_MATCHING_STEPS = 10
_BEYOND_ASCII = "\x80-\U0010ffff"
_CLASSES = {
    "alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z", "blank": r" \t",
    "space": r" \t\n\r\f\v", "xdigit": "0-9a-fA-F", "punct": r"!-/:-@\[-`{-~",
}  # fmt: skip
CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}
_POSIX_SET = r"\[\^?+\]?+(?:\[:[a-z]+:\]|[^\]])*+\]"
_BASIC_TOKEN = re.compile(rf"{_POSIX_SET}|\\\{{[0-9]+(?:,[0-9]*)?\\\}}|\\?.", re.DOTALL)
_EXTENDED_TOKEN = re.compile(rf"{_POSIX_SET}|\{{[0-9]+(?:,[0-9]*)?\}}|\\?.", re.DOTALL)
_PERL_TOKEN = re.compile(r"\[\^?+\]?+(?:\\.|[^\]])*+\]|\{[0-9]+(?:,[0-9]*)?\}|\(\?:|[*+?]\?|\\?.", re.DOTALL)


class Unsure(Exception):
    """The real program might do something else."""


class Syntax(Enum):
    BASIC = auto()
    EXTENDED = auto()
    PERL = auto()


class Locale(Enum):
    """A command's locale is not recorded, so a result counts only if it is the same in each."""

    BYTES = auto()
    NARROW = auto()  # UTF-8, where no class holds anything beyond ASCII
    WIDE = auto()  # UTF-8, where classes do


class Kind(Enum):
    LETTER = auto()
    ANY_OF = auto()
    ANCHOR = auto()
    REPEAT = auto()
    OPEN = auto()
    CLOSE = auto()
    OR = auto()


_KINDS = {"(": Kind.OPEN, ")": Kind.CLOSE, "|": Kind.OR, "^": Kind.ANCHOR, ".": Kind.ANY_OF}


class Token(NamedTuple):
    """`text` is in Python's syntax, but a letter is itself. `wide` replaces it in that locale."""

    kind: Kind
    text: str
    wide: str | None = None


class Pattern:
    def __init__(self, text: str, syntax: Syntax, *, gnu: bool = True, flags: int = 0) -> None:
        self._tokens = tokens = list(_tokens(text, syntax, gnu))
        _check(tokens)
        self._flags = flags
        self._needed = "" if flags & re.IGNORECASE else _needed_text(tokens)
        repeats = [token.text for token in tokens if token.kind is Kind.REPEAT]
        self._loops = sum(repeat[0] != "?" for repeat in repeats)
        forks = sum(token.kind is Kind.OR for token in tokens)
        self._ways: int = 2 ** (len(repeats) - self._loops + forks)
        repeats_a_group = any(a.kind is Kind.CLOSE and b.kind is Kind.REPEAT for a, b in pairwise(tokens))
        # POSIX takes the longest match and Python the first. With only single characters repeated, those are the same.
        self._may_fall_short = syntax is not Syntax.PERL and (forks > 0 or repeats_a_group)
        has_one_way = syntax is Syntax.PERL or not forks or _has_distinct_choices(tokens)
        self.has_sure_groups = has_one_way and not repeats_a_group
        self.is_anchored = tokens[0] == Token(Kind.ANCHOR, "^") and not forks
        self.groups = tokens.count(Token(Kind.OPEN, "("))
        # Most patterns in a session are never asked to match.
        self._compiled: dict[Locale, re.Pattern[str]] = {}

    def _compile(self, locale: Locale) -> re.Pattern[str]:
        if locale not in self._compiled:
            source = "".join(_source(token, locale) for token in self._tokens)
            flags = self._flags | (re.UNICODE if locale is Locale.WIDE else re.ASCII)
            try:
                self._compiled[locale] = re.compile(source, flags)
            except (re.error, OverflowError) as error:
                raise Unsure from error
        return self._compiled[locale]

    def matches(self, line: str, locale: Locale, budget: Budget) -> Iterator[re.Match[str]]:
        compiled = self._compile(locale)
        budget.spend(len(line) // _MATCHING_STEPS + 1)
        if self._needed not in line:
            return
        starts = 0 if self.is_anchored else 1
        budget.spend(math.comb(len(line) + self._loops + starts, self._loops + starts) * self._ways // _MATCHING_STEPS)
        for found in compiled.finditer(line):
            if self._may_fall_short and found.end() < len(line):
                budget.spend(30 * PER_ITEM)
                longer = re.compile(rf"(?:{compiled.pattern})(?![\s\S]{{{len(line) - found.end()}}})", compiled.flags)
                if longer.match(line, found.start()):
                    raise Unsure
            yield found


def as_seen_in(locale: Locale, text: str) -> str:
    return text.encode().decode("latin-1") if locale is Locale.BYTES else text


def _source(token: Token, locale: Locale) -> str:
    if token.kind is Kind.LETTER:
        return re.escape(as_seen_in(locale, token.text))
    return token.wide if token.wide and locale is Locale.WIDE else token.text


def _tokens(text: str, syntax: Syntax, gnu: bool) -> Iterator[Token]:
    lexer = {Syntax.BASIC: _BASIC_TOKEN, Syntax.EXTENDED: _EXTENDED_TOKEN, Syntax.PERL: _PERL_TOKEN}[syntax]
    pieces = lexer.findall(text)
    if syntax is Syntax.BASIC:
        pieces = [_as_extended(piece, gnu) for piece in pieces]
    for before, piece, after in zip(["(", *pieces], pieces, [*pieces[1:], ")"], strict=False):
        is_misplaced = (piece == "^" and before not in ("(", "(?:", "|")) or (piece == "$" and after not in (")", "|"))
        if is_misplaced and syntax is not Syntax.BASIC:
            raise Unsure
        yield Token(Kind.LETTER, piece) if is_misplaced else _token(piece, syntax, gnu)


def _as_extended(piece: str, gnu: bool) -> str:
    """A backslash has the opposite meaning before these."""
    if piece in ("(", ")", "{", "}", "|", "+", "?"):
        return "\\" + piece
    if piece in (r"\|", r"\+", r"\?") and not gnu:
        raise Unsure
    if piece in (r"\(", r"\)", r"\|", r"\+", r"\?", r"\}") or piece.startswith(r"\{"):
        return piece.replace("\\", "")
    return piece


def _token(piece: str, syntax: Syntax, gnu: bool) -> Token:
    is_perl = syntax is Syntax.PERL
    if piece in ("[", "{", "\\") or (is_perl and piece == "@"):
        raise Unsure
    if piece[0] == "\\":
        return _escape(piece[1], is_perl, gnu)
    if piece[0] == "[":
        return _perl_set(piece) if is_perl else _posix_set(piece)
    if piece[0] in "*+?{":
        return Token(Kind.REPEAT, piece)
    if piece == "$":
        return Token(Kind.ANCHOR, "$" if is_perl else r"\Z")
    return Token(_KINDS.get(piece[0], Kind.LETTER), piece)


def _escape(letter: str, is_perl: bool, gnu: bool) -> Token:
    if letter in r".*[]^$\/(){}|+?" or letter in '"-&,:;=!#@%~ ' or (is_perl and letter in "<>'`"):
        return Token(Kind.LETTER, letter)
    if not gnu:
        raise Unsure
    if letter in CONTROLS:
        return Token(Kind.LETTER, CONTROLS[letter])
    if letter in "wWsS" or (is_perl and letter in "dD"):
        return Token(Kind.ANY_OF, "\\" + letter)
    if letter in "b<>":
        return Token(Kind.ANCHOR, {"b": r"\b", "<": r"\b(?=\w)", ">": r"\b(?<=\w)"}[letter])
    raise Unsure


def _posix_set(piece: str) -> Token:
    negation = "^" if piece[1] == "^" else ""
    members = piece[1 + len(negation) : -1]
    # GNU reads `\n` and `\t` in a set, and BSD does not.
    if not members.isascii() or re.search(r"\\[a-zA-Z0-9\\]|\[[.=]|^:|-.-", members):
        raise Unsure
    narrow = beyond = ""
    for name, low, high, single in re.findall(r"(?s)\[:([a-z]+):\]|(.)-(.)|(.)", members):
        if single:
            narrow += re.escape(single)
            continue
        is_usual_range = any(first <= low <= high <= last for first, last in ("az", "AZ", "09"))
        if name not in _CLASSES and not is_usual_range:
            raise Unsure
        narrow += _CLASSES.get(name, f"{low}-{high}")
        if name in ("space", "blank"):
            beyond += "\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
        elif name != "digit" and not low.isdigit():
            beyond += _BEYOND_ASCII
    return Token(Kind.ANY_OF, f"[{negation}{narrow}]", f"[{negation}{narrow}{beyond}]")


def _perl_set(piece: str) -> Token:
    plain = re.sub(r"\\[wsdWSDntr\W]", "x", piece[1:-1])
    if not piece.isascii() or re.search(r"[\\\[$@]|--|&&|~~|\|\|", plain):
        raise Unsure
    return Token(Kind.ANY_OF, piece)


def _check(tokens: list[Token]) -> None:
    """Refuses what programs read differently, and what could take exponential time."""
    # For each open group, whether it has a choice in it.
    has_choice = [False]
    closed_a_choice = False
    before = Token(Kind.OPEN, "(")
    for token in [*tokens, Token(Kind.CLOSE, ")")]:
        if not has_choice:
            raise Unsure
        if token.kind in (Kind.OR, Kind.CLOSE) and before.kind in (Kind.OPEN, Kind.OR):
            raise Unsure
        if token.kind is Kind.REPEAT:
            if before.kind not in (Kind.LETTER, Kind.ANY_OF, Kind.CLOSE) or re.search("[0-9]{3}", token.text):
                raise Unsure
            if before.kind is Kind.CLOSE and closed_a_choice and token.text != "?":
                raise Unsure
        if token.kind is Kind.OPEN:
            has_choice.append(False)
        elif token.kind is Kind.CLOSE:
            closed_a_choice = has_choice.pop()
        elif token.kind in (Kind.REPEAT, Kind.OR, Kind.ANCHOR):
            has_choice = [True] * len(has_choice)
        before = token


def _needed_text(tokens: list[Token]) -> str:
    """The longest ASCII text that every match holds."""
    runs = [""]
    depth = 0
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        if token.kind in (Kind.OPEN, Kind.CLOSE):
            depth += 1 if token.kind is Kind.OPEN else -1
        if token.kind is Kind.OR and not depth:
            return ""
        is_repeated = after is not None and after.kind is Kind.REPEAT
        if token.kind is Kind.LETTER and token.text.isascii() and not depth and not is_repeated:
            runs[-1] += token.text
        else:
            runs.append("")
    return max(runs, key=len)


def _has_distinct_choices(tokens: list[Token]) -> bool:
    """Whether each `|` stands between plain words of which none begins another, so that only one can match."""
    open_groups: list[list[str]] = [[""]]
    for token in [*tokens, Token(Kind.CLOSE, ")")]:
        if token.kind is Kind.OR:
            open_groups[-1].append("")
        else:
            open_groups[-1][-1] += token.text.lower() if token.kind is Kind.LETTER else ""
            if token.kind not in (Kind.LETTER, Kind.CLOSE):
                open_groups[-1][-1] += "\0"
        if token.kind is Kind.OPEN:
            open_groups.append([""])
        elif token.kind is Kind.CLOSE:
            pairs = permutations(open_groups.pop(), 2)
            if any("\0" in one or one.startswith(other) for one, other in pairs):
                return False
    return True
