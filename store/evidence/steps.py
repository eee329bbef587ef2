"""One step through a recorded change: from the version after it to the one before, or the other way."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ckpt_tui.store.client.changes import Change, Edit, Reading, ShellChange, Write
from ckpt_tui.store.evidence.patching import hides_final_newline, leads_to, patch, play, take_back
from ckpt_tui.store.evidence.text import BOM, decode, detab, encode, flat, lossy
from ckpt_tui.store.evidence.version import ABOUT_THE_TEXT, NO_FORM, NOT_UTF8, Doubt, Version, from_text

# The version before the change, as worked out from earlier evidence. It is costly, so it is asked for last.
Earlier = Callable[[], Version | None]
CREATED = "did not exist"


def step_back(change: Change, after: Version | None, earlier: Earlier, source: str) -> Version | None:
    if isinstance(change, Edit):
        return _before_edit(change, after, earlier, source)
    if change.created:
        return Version(None, CREATED)
    if isinstance(change, Write):
        return _before_write(change, after, earlier, source)
    return _before_shell(change, after)


def _within_one_line(edit: Edit) -> bool:
    return all(part.new and "\n" not in part.old + part.new for part in edit.replacements)


def _before_edit(edit: Edit, after: Version | None, earlier: Earlier, source: str) -> Version | None:
    later = after.text if after else None
    if edit.original is not None:
        if after and (later is None or not leads_to(edit, flat(edit.original), later)):
            after = after.doubted(NO_FORM, Doubt.FORM)
        return from_text(edit.original, source, after, line_by_line=_within_one_line(edit))
    if after is None or later is None:
        return None
    text, doubts = take_back(edit, later), after.doubts
    if text is None or doubts:
        known = earlier()
        if known and (known_text := known.text) is not None and leads_to(edit, known_text, later):
            text, doubts = known_text, after.cleared(*ABOUT_THE_TEXT).doubts
    if text is None:
        return None
    before = from_text(text, source, after, line_by_line=_within_one_line(edit), mark_known=False)
    return replace(before, doubts={**doubts, **before.doubts})


def _before_write(write: Write, after: Version | None, earlier: Earlier, source: str) -> Version | None:
    """An overwrite sets new line ends, so the later bytes say nothing of the earlier ones."""
    mode = after.mode if after else None
    if write.original is not None:
        before = replace(from_text(write.original, source, None), mode=mode)
        return before.cleared(Doubt.FORM) if write.original_is_raw and not write.original.startswith(BOM) else before
    if not write.hunks or write.content is None:
        return None
    text = patch(detab(write.content), write.hunks, backwards=True)
    if text is None:
        return None
    known = earlier()
    if known and (known_text := known.text) is not None and detab(known_text) == flat(text):
        return replace(known.cleared(*ABOUT_THE_TEXT), source=source)
    before = replace(from_text(text, source, None), mode=mode)
    indented = text.startswith("  ") or "\n  " in text
    return before.doubted("the recorded diff shows tabs as spaces", Doubt.LOSSY) if indented else before


def _before_shell(change: ShellChange, after: Version | None) -> Version | None:
    if change.deleted:
        after = Version(b"", "")
    if change.hunks is None or after is None or after.data is None or not (change.hunks or change.deleted):
        return None
    later = after.data.decode(errors="replace")
    if (text := patch(later, change.hunks, backwards=True)) is None:
        return None
    before = replace(after, data=encode(text), source="shell diff", rebuilt=True)
    if hides_final_newline(change.hunks, later):
        before = before.doubted("the shell diff does not show whether it ended with a newline", Doubt.ENDING)
    if change.deleted and text and "\n" not in text:
        before = before.doubted("the shell diff does not show whether it was a file or a link", Doubt.UNVERIFIED)
    return before.doubted(NOT_UTF8, Doubt.LOSSY) if lossy(text) else before


def step_forward(change: Change, before: Version | None, source: str) -> Version | None:
    """What the client wrote holds no lost bytes, whatever it had read."""
    if isinstance(change, ShellChange):
        return _after_shell(change, before)
    if isinstance(change, Write):
        if change.content is None:
            return None
        after = Version(encode(change.content), source, before.mode if before else None)
        # Some releases give an overwrite the old file's encoding or line ends.
        old = change.original or (decode(before.data) if before and before.data else "")
        inherited = old.startswith(BOM) or (change.original_is_raw and "\r\n" in old)
        return after.doubted(NO_FORM, Doubt.FORM) if inherited else after
    known = before.text if before else None
    if change.original is not None and known != flat(change.original):
        before, known = None, flat(change.original)
    if (text := play(change, known)) is None:
        return None
    after = from_text(text, source, before, mark_known=False).cleared(Doubt.LOSSY)
    return replace(after, doubts={**before.doubts, **after.doubts}) if before and change.original is None else after


def _after_shell(change: ShellChange, before: Version | None) -> Version | None:
    if change.deleted:
        return Version(None, "shell diff")
    if change.created:
        before = Version(b"", "")
    if change.hunks is None or before is None or before.data is None:
        return None
    if (text := patch(before.data.decode(errors="replace"), change.hunks, backwards=False)) is None:
        return None
    after = replace(before, data=encode(text), source="shell diff", rebuilt=True)
    if not any(line.startswith("\\") for hunk in change.hunks for line in hunk.lines):
        after = after.doubted("the shell diff may not show how it ended", Doubt.ENDING)
    return after.doubted(NOT_UTF8, Doubt.LOSSY) if lossy(text) else after


def as_read(reading: Reading, neighbour: Version | None) -> Version:
    """A whole Read confirms the version next to it, or else is all that is known."""
    if neighbour and neighbour.text == flat(reading.text):
        lifted = [doubt for doubt in (*ABOUT_THE_TEXT, Doubt.ENDING) if doubt is not Doubt.READ_ONLY]
        return neighbour.cleared(*lifted)
    version = from_text(reading.text, "the text that the session read", None, mark_known=False)
    reason = "only the text that the session read is known, not its exact bytes"
    return replace(version, mode=neighbour.mode if neighbour else None).doubted(reason, Doubt.READ_ONLY)
