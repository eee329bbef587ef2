"""One recorded change, taken back from the version after it."""

from __future__ import annotations

from ckpt_tui.store.agents.changes import Edit
from ckpt_tui.store.content.text import BOM, decode, encode, lossy
from ckpt_tui.store.facts import patching
from ckpt_tui.store.facts.clock import during, is_before
from ckpt_tui.store.facts.doubts import OF_FORM, OF_GAPS, Doubt
from ckpt_tui.store.facts.effects import Append, Effect, Patch, Replace, Rewrite, SetMode, Transfer
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.facts.exact_patching import play_exactly
from ckpt_tui.store.facts.playing import forward
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.infer.agreement import agree, confirmed


def backward(effect: Effect, actor: Actor, after: Version | None, earlier: Version | None) -> Version | None:
    """The version before the change, from later evidence. `earlier` is what earlier evidence makes of it."""
    if isinstance(effect, Replace):
        return _before_replacing(effect, actor, after, earlier)
    if isinstance(effect, Transfer):
        if effect.renames:
            # The file brings its own birth time along.
            return None if earlier else Version.absent(Evidence.CREATED).doubted(Doubt.MOVED_OVER, actor.label)
        return _if_it_was_new(actor, after, earlier)
    if after is None:
        return None
    if isinstance(effect, SetMode):
        return after._replace(mode=None, executable=None)
    if isinstance(effect, Append):
        return _before_appending(effect, actor, after, earlier)
    if not (isinstance(effect, Patch) and effect.is_exact):
        after = after._replace(born=None)  # the file may have been replaced by a new one
    if isinstance(effect, Edit | Patch | Rewrite) and earlier:
        played = forward(effect, actor, earlier)
        if played and agree(played, after):
            return _proven(earlier, played, after)
    if isinstance(effect, Edit):
        return _before_editing(effect, actor, after)
    if isinstance(effect, Patch):
        return _unpatched(effect, after) if effect.is_exact else _before_patching(effect, after)
    return _stand_in(after, actor)


def _stand_in(after: Version, actor: Actor) -> Version:
    return after._replace(written=None).doubted(Doubt.UNRECORDED, actor.label)


def _proven(earlier: Version, played: Version, after: Version) -> Version:
    """The replay lands on the later version, so that one vouches for what it was played on."""
    landed = confirmed(after, played)
    before = earlier._replace(doubts=landed.doubts, mode=landed.mode, written=None, born=after.born)
    if not OF_FORM.isdisjoint(earlier.doubts) and earlier.exists:
        before = landed.with_text(earlier.text() or "", earlier.evidence)
    # The change may have removed the very part that was imprecise.
    for doubt in (Doubt.NOT_UTF8, Doubt.QUOTES, Doubt.TABS, Doubt.ENDING):
        before = before.doubted(doubt) if doubt in earlier.doubts else before.cleared([doubt])
    return before


def _before_replacing(effect: Replace, actor: Actor, after: Version | None, earlier: Version | None) -> Version | None:
    if effect.by_git:
        if after and after.written is not None and is_before(after.written, actor.started):
            return after
        seems_left_alone = after and earlier and agree(earlier, effect.version)
        return after.doubted(Doubt.DISCARDED, actor.label) if after and seems_left_alone else None
    wrote_blindly = effect.version.evidence in (Evidence.COMMAND, Evidence.PATCH) and effect.version.exists
    return _if_it_was_new(actor, after, earlier) if wrote_blindly else None


def _if_it_was_new(actor: Actor, after: Version | None, earlier: Version | None) -> Version | None:
    """A command or a patch writes in place, so a file's birth time tells whether it made the file."""
    if earlier and earlier.exists:
        return None
    born = after.born if after else None
    if born is not None and during(actor, born):
        return Version.absent(Evidence.CREATED)
    if after and born is not None and born < actor.started:
        stand_in = _stand_in(after, actor)
        return stand_in if actor.command else stand_in.doubted(Doubt.OVERWRITTEN)
    return None if earlier else Version.absent(Evidence.CREATED).doubted(Doubt.MAY_HAVE_EXISTED, actor.label)


def _before_appending(append: Append, actor: Actor, after: Version, earlier: Version | None) -> Version | None:
    data = after.data()
    if data is None or not data.endswith(append.data):
        return _stand_in(after, actor)
    rest = data[: len(data) - len(append.data)]
    if not rest and not (earlier and earlier.exists):
        return _if_it_was_new(actor, after, earlier)
    return after.with_data(rest, Evidence.COMMAND) if append.data else after._replace(written=None)


def _before_editing(edit: Edit, actor: Actor, after: Version) -> Version | None:
    later = after.text()
    if later is None:
        return None
    if edit.original is not None and patching.leads_to(edit, decode(encode(edit.original)).removeprefix(BOM), later):
        text: str | None = edit.original
        after = after.cleared(OF_GAPS | {Doubt.WRITTEN_LATER})
    else:
        text = patching.take_back(edit, later)
    if text is None:
        return None
    within_lines = all(part.new and "\n" not in part.old + part.new for part in edit.replacements)
    before = after.with_text(text, actor.edit_evidence, line_by_line=within_lines)
    return before.doubted(Doubt.NOT_UTF8) if lossy(text) else before


def _unpatched(patch: Patch, after: Version) -> Version | None:
    """Only the patch's own lines come out, so whatever a person wrote in the meantime stays."""
    data = after.data()
    played = None if data is None else play_exactly(data, patch.hunks, backwards=True)
    if played is None:
        return None
    before = after.with_data(played.data, Evidence.PATCH)
    if Doubt.PAUSE in before.doubts:
        before = before.cleared([Doubt.PAUSE]).doubted(Doubt.EDITS_STAY)
    return before.doubted(Doubt.WRITTEN_LATER) if played.shifted else before


def _before_patching(patch: Patch, after: Version) -> Version | None:
    if (data := after.data()) is None:
        return None
    later = data.decode(errors="replace")
    if (text := patching.patch(later, patch.hunks, backwards=True)) is None:
        return None
    before = after.with_data(encode(text), Evidence.SHELL_DIFF)
    if patching.hides_final_newline(patch.hunks, later):
        before = before.doubted(Doubt.ENDING)
    return before.doubted(Doubt.NOT_UTF8) if lossy(text) else before
