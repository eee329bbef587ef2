"""Whether a command's own text spells out a change, as a patch or a script that replaces one text by another does.

Such a change is that command's work and nobody else's, although the command can't be played.
"""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from ckpt_tui.store.content.comparison import differing_runs
from ckpt_tui.store.facts.version import Version

_LONGEST_TEXT = 1_000_000
_LAYOUT_AND_ESCAPES = re.compile(r"\\+[bnt]|[\s\\]+")
_TOKEN = re.compile(r"\w+|\W")
_DELIMITER = "['\"`/|]"


class _Run(NamedTuple):
    """Lines that were replaced, and the nearest ones around them that are not blank."""

    old: list[str]
    new: list[str]
    above: str
    below: str


class Difference:
    def __init__(self, before: Version | None, after: Version | None) -> None:
        self._sides = before, after

    def is_spelled_out_by(self, command: str) -> bool:
        return bool(self._runs) and all(_is_in(run, command) for run in self._runs)

    @cached_property
    def _runs(self) -> list[_Run]:
        texts = [side.text() if side and side.state.size <= _LONGEST_TEXT else None for side in self._sides]
        if texts[0] is None or texts[1] is None:
            return []
        old, new = texts[0].split("\n"), texts[1].split("\n")
        runs = []
        for start, end, new_start, new_end in differing_runs(old, new):
            above = next((old[n] for n in reversed(range(start)) if old[n].strip()), "")
            below = next((old[n] for n in range(end, len(old)) if old[n].strip()), "")
            runs.append(_Run(old[start:end], new[new_start:new_end], above, below))
        return runs


def _is_in(run: _Run, command: str) -> bool:
    signed = [*(f"\n-{line}\n" for line in run.old), *(f"\n+{line}\n" for line in run.new)]
    if all(line in command for line in signed):
        return True
    script = _script(command)
    old, new = _squeezed("".join(run.old)), _squeezed("".join(run.new))
    if old != new and old in script and _is_placed(new or old, run, script):
        return True
    pairs = zip(run.old, run.new, strict=True)
    return len(run.old) == len(run.new) and all(_is_substituted(*pair, script) for pair in pairs)


def _is_placed(block: str, run: _Run, script: str) -> bool:
    """A line of the script's own code, such as an import, may be in the file by chance."""
    above, below = _squeezed(run.above), _squeezed(run.below)
    if (above and above + block in script) or (below and block + below in script):
        return True
    return _is_quoted(block, script)


def _is_substituted(old_line: str, new_line: str, script: str) -> bool:
    old, new = _TOKEN.findall(old_line), _TOKEN.findall(new_line)
    for start, end, new_start, new_end in differing_runs(old, new):
        was, now = _squeezed("".join(old[start:end])), _squeezed("".join(new[new_start:new_end]))
        if was == now:
            return False
        if all(_is_quoted(part, script) for part in (was, now) if part):
            continue
        # The script may have some of what stands beside it, on both sides of its replacement.
        left, right = _through_a_word(new[:new_start][::-1])[::-1], _through_a_word(new[new_end:])
        around = [(_squeezed("".join(left)), ""), ("", _squeezed("".join(right)))]
        if not any(a + was + b in script and a + now + b in script for a, b in around if a or b):
            return False
    return True


def _through_a_word(tokens: list[str]) -> list[str]:
    return tokens[: next((place for place, token in enumerate(tokens, 1) if token[0].isalnum()), len(tokens))]


def _is_quoted(text: str, script: str) -> bool:
    return text in script and re.search(_DELIMITER + re.escape(text) + _DELIMITER, script) is not None


def _squeezed(text: str) -> str:
    return _LAYOUT_AND_ESCAPES.sub("", text)


_script = lru_cache(maxsize=256)(_squeezed)
