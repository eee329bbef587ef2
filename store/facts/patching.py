"""Playing recorded edits and hunks forward and back. Whatever is ambiguous gives None."""

from __future__ import annotations

from collections.abc import Iterator

from ckpt_tui.store.agents.changes import Edit, Hunk, Replacement
from ckpt_tui.store.content.text import detab, flat, same_but_for_quotes, split_lines

# Past this many possible places, an edit counts as ambiguous without each being tried.
_MAX_PLACES = 4000
_MAX_CHARACTERS_TRIED = 200_000_000
_STRIDE = 4000


def _replace(text: str, replacement: Replacement) -> str | None:
    old, new = flat(replacement.old), flat(replacement.new)
    place = text.find(old) if old else -1
    if place < 0 or (not replacement.everywhere and text.find(old, place + len(old)) >= 0):
        return None
    # Deleting the end of a line takes its newline too.
    if not new and not old.endswith("\n") and old + "\n" in text:
        old += "\n"
    return text[:place] + text[place:].replace(old, new, -1 if replacement.everywhere else 1)


def play(edit: Edit, text: str | None) -> str | None:
    for replacement in edit.replacements:
        text = None if text is None else _replace(text, replacement)
    return text


def leads_to(edit: Edit, before: str, after: str) -> bool:
    played = play(edit, before)
    return played is not None and same_but_for_quotes(played, after)


def fits(edit: Edit, before: str) -> bool:
    """Whether the text has the lines that the edit's hunks show around it."""
    if not edit.hunks:
        return True
    _, region, _, hunks = _around(edit.hunks, before, backwards=False)
    return patch(detab(region), hunks, backwards=False) is not None


def _around(hunks: tuple[Hunk, ...], text: str, *, backwards: bool) -> tuple[str, str, str, tuple[Hunk, ...]]:
    """The text before, from and after the first hunk to the last, and the hunks for that middle part alone.

    A long file may have many edits, so the rest of it is not split into lines.
    """
    sides = [(hunk.new_start, hunk.new_count) if backwards else (hunk.old_start, hunk.old_count) for hunk in hunks]
    if not all(count for _, count in sides):
        return "", text, "", tuple(map(_flat_hunk, hunks))
    skipped = _first_line(*sides[0])
    start = _line_start(text, skipped)
    end = _line_start(text, _first_line(*sides[-1]) + sides[-1][1] - skipped, start)
    moved = (hunk._replace(old_start=hunk.old_start - skipped, new_start=hunk.new_start - skipped) for hunk in hunks)
    return text[:start], text[start:end], text[end:], tuple(map(_flat_hunk, moved))


def _line_start(text: str, lines: int, start: int = 0) -> int:
    """Where the text goes on after so many lines from `start`."""
    while start < len(text) and (within := text.count("\n", start, start + _STRIDE)) < lines:
        lines, start = lines - within, start + _STRIDE
    if start >= len(text):
        return len(text)
    stretch = text[start : start + _STRIDE]
    return start + len(stretch) - len(stretch.split("\n", max(lines, 0))[-1])


def take_back(edit: Edit, after: str) -> str | None:
    """The one text that this edit turns into `after`."""
    if len(edit.replacements) != 1:
        return None
    (replacement,) = edit.replacements
    if not edit.hunks:
        # With nothing to say where they were, deleted text could go anywhere, and any `new` may be an old one.
        if not replacement.new or (replacement.everywhere and after.count(flat(replacement.new)) > 1):
            return None
        return _only({text for text in _undoings(replacement, after) if play(edit, text) == after})
    head, region, tail, hunks = _around(edit.hunks, after, backwards=True)
    wanted = patch(detab(region), hunks, backwards=True)
    if wanted is None:
        return None
    regions = {text for text in _undoings(replacement, region) if detab(text) == wanted}
    if "\t" not in region + replacement.old:
        regions.add(wanted)
    return _only({head + text + tail for text in regions if play(edit, head + text + tail) == after})


def _undoings(replacement: Replacement, text: str) -> Iterator[str]:
    old, new = flat(replacement.old), flat(replacement.new)
    if new and replacement.everywhere:
        yield text.replace(new, old)
    places = text.count(new)
    if places > _MAX_PLACES or places * len(text) > _MAX_CHARACTERS_TRIED:
        return
    place = text.find(new)
    while place >= 0:
        for restored in (old,) if new else (old, old + "\n"):
            yield text[:place] + restored + text[place + len(new) :]
        place = text.find(new, place + 1)


def _only(candidates: set[str]) -> str | None:
    return candidates.pop() if len(candidates) == 1 else None


def _flat_hunk(hunk: Hunk) -> Hunk:
    lines = tuple(line[:1] + flat(line[1:]) for line in hunk.lines)
    return Hunk(hunk.old_start, hunk.old_count, hunk.new_start, hunk.new_count, lines)


def _first_line(start: int, count: int) -> int:
    """From zero. Hunks have context, so only an empty file gives an empty side."""
    return max(start - 1, 0) if count else 0


def _side(hunk: Hunk, sign: str) -> list[str]:
    lines: list[str] = []
    for line, following in zip(hunk.lines, [*hunk.lines[1:], ""], strict=False):
        if line[:1] in (sign, " "):
            lines.append(line[1:] + ("" if following.startswith("\\") else "\n"))
    return lines


def patch(text: str, hunks: tuple[Hunk, ...], *, backwards: bool) -> str | None:
    """Applies hunks at exactly their recorded lines. Context lines keep the text's own ends."""
    lines = split_lines(text)
    result: list[str] = []
    done = 0
    for hunk in hunks:
        old, new = _side(hunk, "-"), _side(hunk, "+")
        if (len(old), len(new)) != (hunk.old_count, hunk.new_count):
            return None
        expected, wanted = (new, old) if backwards else (old, new)
        start = _first_line(hunk.new_start if backwards else hunk.old_start, len(expected))
        found = lines[start : start + len(expected)]
        if start < done or (lines and not expected):
            return None
        if found != expected:
            # Some shell diffs leave out the "no newline" mark.
            if not found or [*found[:-1], found[-1] + "\n"] != expected:
                return None
            wanted = [*wanted[:-1], *(line.removesuffix("\n") for line in wanted[-1:])]
        result += lines[done:start] + wanted
        done = start + len(expected)
    return "".join(result + lines[done:])


def marks_the_ending(hunks: tuple[Hunk, ...]) -> bool:
    """Whether they have the "no newline" mark."""
    return any(line.startswith("\\") for hunk in hunks for line in hunk.lines)


def hides_final_newline(hunks: tuple[Hunk, ...], after: str) -> bool:
    """Whether the hunks leave open how the file ended before them.

    The client makes shell diffs in two ways, and one drops the "no newline" mark. Only in a deletion can the
    two be told apart: the one that keeps the mark starts the empty side at line 1.
    """
    if not hunks or marks_the_ending(hunks):
        return False
    last = hunks[-1]
    if not last.new_count:
        return last.new_start == 0
    at_the_end = last.new_start - 1 + last.new_count >= len(split_lines(after))
    old_signs = [line[:1] for line in last.lines if line[:1] != "+"]
    return at_the_end and old_signs[-1:] == ["-"]
