"""The sed scripts that agents write every day: `s`, `d`, `a`, `i` and `c`, with simple addresses."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from ckpt_tui.store.base.system import WINDOWS
from ckpt_tui.store.shell.actions import Editor
from ckpt_tui.store.shell.budget import MAX_BYTES, PER_ITEM, EditBudget, OverBudget
from ckpt_tui.store.shell.patterns import Locale, Pattern, Syntax, Unsure, as_seen_in

_ADDRESS = r"[1-9][0-9]{0,8}|\$|/(?:\\.|[^/\\\n])+/"
_HEAD = re.compile(rf"(?:({_ADDRESS})(?:,({_ADDRESS}))?)? *(!?) *([sdaic])")
_BETWEEN = re.compile(r"[ \t\n;]*")
_FLAGS = re.compile(r"([gI]*|i|gi|ig|[1-9][0-9]{0,2}) *(?=[;\n]|\Z)")
_TEXT = re.compile(r"(?:\\\n|\\(?=[ a-zA-Z#/])| *(?=[^\\\s]))((?:\\.|[^\\\n])+)(?=\n|\Z)", re.DOTALL)
_LAST_LINE = -1

Address = int | Pattern
# Text, or a group's number.
Replacement = list[str | int]


class Substitution(NamedTuple):
    """`only` is the number of the one match to replace, or None for all."""

    pattern: Pattern
    replacement: Replacement
    only: int | None

    def apply(self, line: str, locale: Locale, budget: EditBudget, *, is_perl: bool = False) -> str:
        parts: list[str] = []
        done = 0
        previous_end = None
        for number, found in enumerate(self.pattern.matches(line, locale, budget), 1):
            if not found[0] and self.only != 1 and not is_perl:
                if found.start() == previous_end == len(line):
                    break
                if found.end() < len(line) and not self.pattern.is_anchored:
                    raise Unsure  # Seds differ on where to go on after an empty match.
            previous_end = found.end()
            budget.produce(PER_ITEM)
            budget.spend(3 * PER_ITEM)  # a match is slower than most items
            if self.only in (None, number):
                parts.append(line[done : found.start()])
                for part in self.replacement:
                    parts.append(as_seen_in(locale, part) if isinstance(part, str) else found[part] or "")
                    budget.produce(len(parts[-1]))
                done = found.end()
            if self.only == number:
                break
        return "".join(parts) + line[done:]


@dataclass(frozen=True, slots=True)
class _Command:
    letter: str
    first: Address | None
    last: Address | None
    negated: bool
    substitution: Substitution | None = None
    text: str = ""


def sed_editor(script: str, *, extended: bool, gnu: bool) -> Editor | None:
    try:
        commands = _Reader(script, Syntax.EXTENDED if extended else Syntax.BASIC, gnu).commands()
    except Unsure:
        return None

    def edit(data: bytes, size: int = MAX_BYTES) -> bytes | None:
        # Some BSD seds add a missing newline, and those for Windows drop CRs.
        if b"\0" in data or (not gnu and data[-1:] not in b"\n") or (WINDOWS and b"\r" in data):
            return None
        budget = EditBudget(size, data)
        locales = [Locale.NARROW] if data.isascii() and script.isascii() else list(Locale)
        try:
            results = {_Run(commands, locale, budget).over(data) for locale in locales}
        except (Unsure, OverBudget, UnicodeError):
            return None
        return results.pop() if len(results) == 1 else None

    return edit


def checked_replacement(parts: Replacement, pattern: Pattern) -> Replacement:
    highest = max((part for part in parts if isinstance(part, int)), default=0)
    if highest > pattern.groups or (highest and not pattern.has_sure_groups):
        raise Unsure
    return parts


def delimited(script: str, start: int) -> tuple[str, str, int]:
    """The two halves of `/old/new/` with any delimiter, and where they end."""
    delimiter = script[start : start + 1]
    if not delimiter or delimiter not in "/|#@,:;!%~+=_":
        raise Unsure
    half = rf"((?:\\.|[^\\\n{re.escape(delimiter)}])*){re.escape(delimiter)}"
    found = re.compile(half + half, re.DOTALL).match(script, start + 1)
    # An escaped delimiter that is also an operator is read both ways.
    if found is None or (delimiter in "|+" and "\\" + delimiter in found[1]):
        raise Unsure
    return found[1], found[2], found.end()


class _Reader:
    def __init__(self, script: str, syntax: Syntax, gnu: bool) -> None:
        self._script, self._syntax, self._gnu = script, syntax, gnu
        self._position = 0

    def commands(self) -> list[_Command]:
        commands: list[_Command] = []
        while self._take(_BETWEEN).end() < len(self._script):
            command = self._command()
            is_counted = isinstance(command.first, int) and isinstance(command.last, int)
            # A range may miss its first or last line, if an earlier command deletes it.
            if command.last and not is_counted and any(earlier.letter in "dc" for earlier in commands):
                raise Unsure
            commands.append(command)
        return commands

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self._script, self._position)
        if found is None:
            raise Unsure
        self._position = found.end()
        return found

    def _command(self) -> _Command:
        start, end, negation, letter = self._take(_HEAD).groups()
        first, last, negated = self._address(start), self._address(end), bool(negation)
        if isinstance(first, int) and isinstance(last, int) and (first == _LAST_LINE or 0 < last < first):
            raise Unsure  # The range runs backwards.
        if letter == "s":
            return _Command(letter, first, last, negated, self._substitution())
        if letter == "d":
            self._take(re.compile(r" *(?=[;\n]|\Z)"))
            return _Command(letter, first, last, negated)
        if not self._gnu or (letter == "c" and last):
            raise Unsure
        return _Command(letter, first, last, negated, text=self._text())

    def _address(self, text: str | None) -> Address | None:
        if text is None:
            return None
        if text.startswith("/"):
            return self._pattern(text[1:-1])
        return _LAST_LINE if text == "$" else int(text)

    def _pattern(self, text: str, flags: int = 0) -> Pattern:
        if flags and re.search(r"\[:(upper|lower):\]", text):
            raise Unsure
        return Pattern(text, self._syntax, gnu=self._gnu, flags=flags | re.DOTALL)

    def _text(self) -> str:
        text = self._take(_TEXT)[1]
        escapes = {"n": "\n", "t": "\t", "\n": "\n", "\\": "\\"}
        if not escapes.keys() >= set(re.findall(r"(?s)\\(.)", text)) or text.startswith("\\"):
            raise Unsure
        return re.sub(r"(?s)\\(.)", lambda found: escapes[found[1]], text) + "\n"

    def _substitution(self) -> Substitution:
        old, new, self._position = delimited(self._script, self._position)
        flags = self._take(_FLAGS)[1]
        if len(set(flags)) < len(flags) and not flags.isdigit():
            raise Unsure
        pattern = self._pattern(old, re.IGNORECASE if "i" in flags.lower() else 0)
        number = int(flags) if flags.isdigit() else 1
        parts = [self._part(piece) for piece in re.findall(r"(?s)\\.|&|[^\\&]+", new)]
        return Substitution(pattern, checked_replacement(parts, pattern), None if "g" in flags else number)

    def _part(self, piece: str) -> str | int:
        if piece == "&":
            return 0
        if not piece.startswith("\\"):
            return piece
        letter = piece[1]
        if letter in "123456789":
            return int(letter)
        if letter in "nt" and self._gnu:
            return "\n" if letter == "n" else "\t"
        if letter.isalnum():
            raise Unsure
        return letter


class _Run:
    """One pass over one file."""

    def __init__(self, commands: list[_Command], locale: Locale, budget: EditBudget) -> None:
        self._commands, self._locale, self._budget = commands, locale, budget
        self._in_range: set[int] = set()
        self._number = self._count = 0

    def over(self, data: bytes) -> bytes:
        encoding = "latin-1" if self._locale is Locale.BYTES else "utf-8"
        lines = data.decode(encoding).split("\n")
        last_ending = "" if lines[-1] else "\n"
        if not lines[-1]:
            lines.pop()
        self._count = len(lines)
        self._budget.spend(len(lines) * len(self._commands) * PER_ITEM // 8)
        output = []
        for self._number, line in enumerate(lines, 1):
            output.append(self._cycle(line, "\n" if self._number < self._count else last_ending))
        return "".join(output).encode(encoding)

    def _cycle(self, line: str, ending: str) -> str:
        before = after = ""
        for position, command in enumerate(self._commands):
            if self._selects(position, command, line) == command.negated:
                continue
            self._budget.produce(len(command.text))
            if command.substitution:
                line = command.substitution.apply(line, self._locale, self._budget)
            elif command.letter == "a":
                after += as_seen_in(self._locale, command.text)
            elif command.letter == "i":
                before += as_seen_in(self._locale, command.text)
            else:
                return before + as_seen_in(self._locale, command.text) + after
        return before + line + ("\n" if after else ending) + after

    def _selects(self, position: int, command: _Command, line: str) -> bool:
        first, last = command.first, command.last
        if first is None or last is None:
            return first is None or self._is_at(first, line)
        if isinstance(first, int) and isinstance(last, int):
            return first <= self._number and (last == _LAST_LINE or self._number <= last)
        if position in self._in_range:
            if self._is_at(last, line):
                self._in_range.remove(position)
            return True
        if not self._is_at(first, line):
            return False
        if isinstance(last, int) and 0 < last <= self._number:
            raise Unsure
        self._in_range.add(position)
        return True

    def _is_at(self, address: Address, line: str) -> bool:
        if isinstance(address, int):
            return self._number == (self._count if address == _LAST_LINE else address)
        return any(address.matches(line, self._locale, self._budget))
