"""One recorded change, played forward on the version before it."""

from __future__ import annotations

from ckpt_tui.store.agents.changes import Edit
from ckpt_tui.store.content.text import BOM, decode, encode, lossy
from ckpt_tui.store.facts import patching
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.effects import Append, Effect, Patch, Replace, Rewrite, SetMode
from ckpt_tui.store.facts.events import Actor
from ckpt_tui.store.facts.exact_patching import play_exactly
from ckpt_tui.store.facts.version import Evidence, Version

_CURLY, _STRAIGHT = frozenset("“”‘’"), frozenset("\"'")
_BY_A_TOOL = (Evidence.EDIT, Evidence.SUBAGENT_EDIT)


def forward(effect: Effect, actor: Actor, before: Version | None) -> Version | None:
    """None if the change can't be played on that version. A move or a copy is the resolver's to follow."""
    if isinstance(effect, Replace):
        return _replaced(effect.version, before)
    if before is None:
        return None
    if not before.exists:
        if isinstance(effect, Append):
            return before.with_data(effect.data, Evidence.COMMAND).cleared([Doubt.MAY_BE_EMPTY])
        meets_no_file = isinstance(effect, SetMode) or (isinstance(effect, Rewrite) and not effect.found_a_file)
        return before if meets_no_file else None
    if isinstance(effect, SetMode):
        if before.mode is not None:
            return before._replace(mode=effect.apply(before.mode), executable=None)
        assumed = 0o755 if before.executable else 0o644
        return before._replace(executable=bool(effect.apply(assumed) & 0o100))
    if (data := before.data()) is None:
        return None
    if isinstance(effect, Edit):
        return _edited(effect, actor, before)
    if isinstance(effect, Patch) and effect.is_exact:
        played = play_exactly(data, effect.hunks, backwards=False)
        return before.with_data(played.data, Evidence.PATCH) if played and not played.shifted else None
    if isinstance(effect, Patch):
        return _patched(effect, before, data)
    if isinstance(effect, Append):
        return before.with_data(data + effect.data, Evidence.COMMAND) if effect.data else before
    result = effect.apply(data) if isinstance(effect, Rewrite) else None
    return None if result is None else before.with_data(result, Evidence.COMMAND)


def _replaced(after: Version, before: Version | None) -> Version:
    if not (after.exists and before and before.exists):
        return after
    if after.mode is None and after.executable is None:
        after = after._replace(mode=before.mode, executable=before.executable)
    # Some releases give an overwrite the old file's encoding.
    inherits = after.evidence in _BY_A_TOOL and decode((before.data() or b"")[:4]).startswith(BOM)
    return after.doubted(Doubt.FORM) if inherits else after


def _edited(edit: Edit, actor: Actor, before: Version) -> Version | None:
    old = before.text()
    text = patching.play(edit, old)
    if old is None or text is None or (edit.original is None and not patching.fits(edit, old)):
        return None
    # What the client writes holds no lost bytes, whatever it had read.
    after = before.with_text(text, actor.edit_evidence).cleared([Doubt.NOT_UTF8])
    if any(_CURLY.intersection(part.old) and _STRAIGHT.intersection(part.new) for part in edit.replacements):
        return after.doubted(Doubt.QUOTES)
    return after


def _patched(patch: Patch, before: Version, data: bytes) -> Version | None:
    if (text := patching.patch(data.decode(errors="replace"), patch.hunks, backwards=False)) is None:
        return None
    after = before.with_data(encode(text), Evidence.SHELL_DIFF)
    if not patching.marks_the_ending(patch.hunks):
        after = after.doubted(Doubt.ENDING)
    return after.doubted(Doubt.NOT_UTF8) if lossy(text) else after
