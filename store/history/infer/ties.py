"""What ties a change to a call: the call's words, its script, its output, its kind, or a run too short for a save."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from ckpt_tui.store.base.paths import name_of
from ckpt_tui.store.content.comparison import differing_runs
from ckpt_tui.store.content.text import is_same_but_for_layout, with_literals_alike, without_layout
from ckpt_tui.store.facts.clock import leaves_time_to_save
from ckpt_tui.store.facts.events import Actor, CommandDetails, Gap, Reach
from ckpt_tui.store.facts.gaps import FileGaps
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.infer.unexplained import UnexplainedChange

FORMATTING = (Reach.EXISTING_FILES, Reach.USERS_HOOK)
_LONGEST_TEXT = 1_000_000
_LAYOUT_AND_ESCAPES = re.compile(r"\\+[bnt]|[\s\\]+")
_TOKEN = re.compile(r"\w+|\W")
_DELIMITER = "['\"`/|]"
_WORD = re.compile(r"\w+")
# Where a script puts one of its arguments into a text, in any common language.
_PLACEHOLDER = re.compile(r"\$?\{[^{}\n]{0,40}\}|\$\w+|%[sd]")
_MOST_ARGUMENTS = 6
_LOCK_FILE = re.compile(r"[.-]lock(?:b|\.json|\.yaml)?$|^go\.sum$")
_PACKAGE = re.compile(r"(?<!\S)['\"]?(@?[A-Za-z][\w./-]+)")


def is_tied(call: Gap, change: UnexplainedChange, difference: Difference, gaps: FileGaps) -> bool:
    """Whether a write during the call is the call's, and no save by a person."""
    actor = call.actor
    if not leaves_time_to_save(actor.started, actor.ended) or call.reach is Reach.UNLISTED_FILES:
        return True
    if call.reach in FORMATTING:
        return difference.adds_no_word
    if call.reach is Reach.TRACKED_FILES and change.found.evidence is Evidence.GIT:
        return True
    if call.reach not in (Reach.ANY_FILE, Reach.TRACKED_FILES):
        return difference.is_only_layout  # tests name many files, and write none
    # A package manager is known to write only a few kinds of file.
    return bool(call.scope and call.scope.endings) or _names(change.path, actor, gaps.details_of(actor))


def formatters_in(gaps: FileGaps, start: float, end: float) -> list[Actor]:
    """Of the calls that may rewrite existing files, those that keep to a language."""
    calls = gaps.between((Reach.EXISTING_FILES,), start, end)
    return [gap.actor for gap in calls if gap.scope and gap.scope.endings]


def is_a_package_managers(path: str, difference: Difference, call: Gap) -> bool:
    """Whether the call is one, and this is its lock file, or a change to its manifest that the command asks for."""
    if call.reach is not Reach.ANY_FILE or not (call.scope and name_of(path).endswith(call.scope.endings)):
        return False
    packages = _PACKAGE.findall(call.actor.command or "")[2:]
    return _LOCK_FILE.search(name_of(path)) is not None or difference.is_all_about(packages)


def _names(path: str, actor: Actor, details: CommandDetails) -> bool:
    if path in details.scripts:
        return False
    name = re.compile(rf"(?<![\w.-]){re.escape(name_of(path))}(?![\w-]|\.\w)")
    return any(map(name.search, (actor.command or "", *details.scripts.values(), details.output())))


class _Run(NamedTuple):
    """Lines that were replaced, and the nearest ones around them that are not blank."""

    old: list[str]
    new: list[str]
    above: str
    below: str


class Difference:
    """What two versions of a text differ in."""

    def __init__(self, before: Version | None, after: Version) -> None:
        self._before, self._after = before, after

    @cached_property
    def _texts(self) -> tuple[str, str] | None:
        before, after = self._before, self._after
        if before is None or max(before.state.size, after.state.size) > _LONGEST_TEXT:
            return None
        old, new = before.text() if before.exists else "", after.text()
        return None if old is None or new is None else (old, new)

    @cached_property
    def is_only_layout(self) -> bool:
        return self._after.differs_only_in_layout(self._before)

    @cached_property
    def adds_no_word(self) -> bool:
        """As when imports are sorted, or unused ones are dropped."""
        if self._texts is None:
            return self.is_only_layout
        old, new = (Counter(_WORD.findall(with_literals_alike(text))) for text in self._texts)
        return self.is_only_layout or (bool(new) and new <= old)

    @property
    def lays_out_a_line(self) -> bool:
        """Whether some part of it is only layout."""
        return any(set(map(without_layout, run.old)) & set(map(without_layout, run.new)) - {""} for run in self._runs)

    def is_all_about(self, words: list[str]) -> bool:
        """Whether each line that came or went has one of them."""
        sides = ((set(map(without_layout, run.old)), set(map(without_layout, run.new))) for run in self._runs)
        lines = [line for old, new in sides for line in old ^ new if line]
        return bool(lines) and all(any(word in line for word in words) for line in lines)

    def is_in(self, shown: frozenset[str]) -> bool:
        """Whether every new line is one of those."""
        if not (shown and self._texts):
            return False
        old, new = (set(text.split("\n")) for text in self._texts)
        return new - old <= shown

    def spellers(self, suspects: Iterable[Actor], gaps: FileGaps, formatters: Sequence[Actor] = ()) -> list[Actor]:
        """The commands that spell out a part of it, as a patch does; none unless every part is spelled out.

        A part that is only layout is the `formatters`'.
        """
        texts = {one: _text_of(one.command, gaps.details_of(one)) for one in suspects if one.command and self._runs}
        found: list[Actor] = []
        for run in self._runs:
            if formatters and is_same_but_for_layout("\n".join(run.old), "\n".join(run.new)):
                found += formatters
                continue
            # Lines that were added side by side may come from several commands.
            lines = [run._replace(new=[line]) for line in run.new if line.strip()] if not run.old else []
            whole = [actor for actor, text in texts.items() if _is_in(run, text)]
            parts = [whole] if whole else [[a for a, text in texts.items() if _is_in(one, text)] for one in lines]
            if not (parts and all(parts)):
                return []
            found += (actor for part in parts for actor in part)
        return found

    @cached_property
    def _runs(self) -> list[_Run]:
        if self._texts is None:
            return []
        old, new = (text.split("\n") for text in self._texts)
        runs = []
        for start, end, new_start, new_end in differing_runs(old, new):
            above = next((old[n] for n in reversed(range(start)) if old[n].strip()), "")
            below = next((old[n] for n in range(end, len(old)) if old[n].strip()), "")
            runs.append(_Run(old[start:end], new[new_start:new_end], above, below))
        return runs


def _text_of(command: str, details: CommandDetails) -> str:
    """With its scripts, and with their lines as each argument would fill them in."""
    scripts = "\n".join(details.scripts.values())
    templates = [line for line in scripts.split("\n") if _PLACEHOLDER.search(line)]
    filled = (word.join(_PLACEHOLDER.split(line)) for word in details.arguments[:_MOST_ARGUMENTS] for line in templates)
    return "\n".join([command, scripts, *filled])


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
