"""What the client recorded of one call: an edit, a reading, or one file of a command's diff."""

from __future__ import annotations

from functools import cache

from ckpt_tui.store.agents.changes import Change as Record
from ckpt_tui.store.agents.changes import Edit, ShellChange, Write
from ckpt_tui.store.agents.session import Call
from ckpt_tui.store.content.text import BOM, detab, encode, lossy
from ckpt_tui.store.facts import patching
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.effects import Effect, Patch, Replace, Unrecorded
from ckpt_tui.store.facts.events import INSTANT, Actor, Change, Fact, Observation
from ckpt_tui.store.facts.version import Evidence, Version


def edit_facts(call: Call, actor: Actor) -> list[Fact]:
    """An edit with no result may or may not have happened."""
    record, evidence = cache(call.change), actor.edit_evidence
    before = Observation(call.ended - INSTANT, lambda: _before_edit(record(), evidence))
    return [before, Change(call.ended, actor, lambda: _edit(record(), evidence), certain=call.result_spot >= 0)]


def _before_edit(record: Record | None, evidence: Evidence) -> Version | None:
    if isinstance(record, Edit) and record.original is not None:
        return Version.of_text(record.original, evidence)
    if not isinstance(record, Write):
        return None
    if record.created:
        return Version.absent(Evidence.CREATED).doubted(Doubt.MAY_BE_EMPTY)
    if record.original is not None:
        version = Version.of_text(record.original, evidence)
        is_raw = record.original_is_raw and not record.original.startswith(BOM)
        return version.cleared([Doubt.FORM]) if is_raw else version
    if not record.hunks or record.content is None:
        return None
    text = patching.patch(detab(record.content), record.hunks, backwards=True)
    if text is None:
        return None
    version = Version.of_text(text, evidence)
    return version.doubted(Doubt.TABS) if text.startswith("  ") or "\n  " in text else version


def _edit(record: Record | None, evidence: Evidence) -> Effect:
    if isinstance(record, Edit):
        return record
    if not isinstance(record, Write) or record.content is None:
        return Unrecorded()
    version = Version.of_bytes(encode(record.content), evidence)
    if record.is_by_a_server:
        return Replace(version.doubted(Doubt.BY_A_SERVER))
    # Some releases give an overwrite the old file's encoding or line ends.
    old = record.original or ""
    inherits = old.startswith(BOM) or (record.original_is_raw and "\r\n" in old)
    return Replace(version.doubted(Doubt.FORM) if inherits else version)


def reading_fact(call: Call) -> Observation:
    def load() -> Version | None:
        reading = call.reading()
        if reading is None or not reading.whole:
            return None
        return Version.of_text(reading.text, Evidence.READING, mark_known=False).doubted(Doubt.READ_ONLY)

    return Observation(call.ended, load)


def diff_facts(call: Call, actor: Actor, *, may_unignore: bool) -> tuple[Observation, Change]:
    """The diff calls a file new that git had only been ignoring, which `may_unignore` allows for."""
    record = cache(call.change)

    def before() -> Version | None:
        diff = record()
        if not isinstance(diff, ShellChange):
            return None
        if diff.created:
            absent = Version.absent(Evidence.CREATED)
            return absent.doubted(Doubt.MAY_HAVE_EXISTED, actor.label) if may_unignore else absent
        return _whole_side(diff, backwards=True) if diff.deleted else None

    return Observation(call.started + INSTANT, before), Change(call.ended, actor, lambda: _diff(record()))


def _diff(diff: Record | None) -> Effect:
    if not isinstance(diff, ShellChange):
        return Unrecorded()
    if diff.deleted:
        return Replace(Version.absent(Evidence.SHELL_DIFF))
    if diff.created:
        version = _whole_side(diff, backwards=False)
        return Replace(version) if version else Unrecorded()
    return Patch(diff.hunks) if diff.hunks else Unrecorded()


def _whole_side(diff: ShellChange, *, backwards: bool) -> Version | None:
    """A removed file's text, or a new one's."""
    if diff.hunks is None:
        return None
    text = patching.patch("", diff.hunks, backwards=backwards)
    if text is None:
        return None
    version = Version.of_bytes(encode(text), Evidence.SHELL_DIFF)
    marks_the_end = any(line.startswith("\\") for hunk in diff.hunks for line in hunk.lines)
    hides_the_end = patching.hides_final_newline(diff.hunks, "") if backwards else not marks_the_end
    if hides_the_end:
        version = version.doubted(Doubt.ENDING)
    if text and "\n" not in text:
        version = version.doubted(Doubt.MAY_BE_A_LINK)
    return version.doubted(Doubt.NOT_UTF8) if lossy(text) else version
