"""Whether two versions are the same, and what each then adds to the other."""

from __future__ import annotations

from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.content.text import BOM, decode, detab, is_text, same_but_for_quotes
from ckpt_tui.store.facts.doubts import OF_FORM, RULES, Doubt
from ckpt_tui.store.facts.version import Evidence, Version

_OF_TEXT = frozenset({Doubt.NOT_UTF8, Doubt.QUOTES, Doubt.TABS, Doubt.ENDING, Doubt.TRIMMED, Doubt.MAY_BE_EMPTY})
_IMPRECISE = _OF_TEXT | OF_FORM
_RANK = {evidence: rank for rank, evidence in enumerate(Evidence)}


def same_text(one: Version, other: Version) -> bool:
    """Whether the texts are equal, leaving aside whatever either version is in doubt about."""
    if one.has_the_bytes_of(other):
        return True
    doubts = {*one.doubts, *other.doubts}
    if not (one.exists and other.exists):
        present = one.state if one.exists else other.state
        return Doubt.MAY_BE_EMPTY in doubts and present.shape is Shape.FILE and not present.size
    if not (one.rebuilt or other.rebuilt or doubts & OF_FORM):
        return False
    ours, theirs = one.text(), other.text()
    if ours is None or theirs is None:
        return False
    if Doubt.ENDING in doubts:
        ours, theirs = ours.removesuffix("\n"), theirs.removesuffix("\n")
    if Doubt.TRIMMED in doubts:
        ours, theirs = ours.strip(), theirs.strip()
    if Doubt.TABS in doubts:
        ours, theirs = detab(ours), detab(theirs)
    return same_but_for_quotes(ours, theirs) if Doubt.QUOTES in doubts else ours == theirs


def agree(one: Version, other: Version) -> bool:
    """Different bytes agree only if one of the two is known to be imprecise."""
    if one.has_the_bytes_of(other):
        return True
    is_precise = _IMPRECISE.isdisjoint(one.doubts) and _IMPRECISE.isdisjoint(other.doubts)
    return not is_precise and same_text(one, other)


def confirmed(version: Version, witness: Version) -> Version:
    """The two agree, so whatever either is sure of holds. `version` has the say on the mode and the times."""
    version, witness = _with_bytes_of(version, witness), _with_bytes_of(witness, version)
    if not (version.doubts or witness.doubts) and (version.mode is not None or not version.exists):
        return version if _RANK[version.evidence] <= _RANK[witness.evidence] else _with_best_evidence(version, witness)
    for garbled, other in ((version, witness), (witness, version)):
        if Doubt.NOT_UTF8 in garbled.doubts and not is_text(other.data() or b""):
            return other  # the text can't vouch for the bytes that it lost
    if not version.doubts and version.has_the_bytes_of(witness):
        return _with_best_evidence(_with_mode_of(version, witness), witness)
    doubts = {
        doubt: command
        for one, other in ((witness, version), (version, witness))
        for doubt, command in one.doubts.items()
        if other.has_any(*RULES[doubt].kept_by)
    }
    surest = _surest_bytes(version, witness)
    if Doubt.FORM not in surest.doubts:
        doubts.pop(Doubt.FORM, None)
    if not version.has_the_bytes_of(witness):
        doubts |= dict.fromkeys(OF_FORM.intersection(surest.doubts), "")
    return _with_best_evidence(_with_mode_of(version._replace(state=surest.state, doubts=doubts), witness), witness)


def _with_mode_of(version: Version, witness: Version) -> Version:
    """Where it has none of its own."""
    mode_differs = witness.mode is not None and version.executable not in (None, bool(witness.mode & 0o100))
    mode = witness.mode if version.mode is None and not mode_differs else version.mode
    executable = witness.executable if version.executable is None else version.executable
    is_news = (mode, executable) != (version.mode, version.executable)
    return version._replace(mode=mode, executable=executable) if is_news else version


def _with_bytes_of(version: Version, other: Version) -> Version:
    """The journal may have only the digest of what a restore wrote."""
    is_lacking = version.is_only_a_digest() and version.has_the_bytes_of(other)
    return version._replace(state=other.state) if is_lacking else version


def _with_best_evidence(version: Version, witness: Version) -> Version:
    if (version.rebuilt, _RANK[version.evidence]) <= (witness.rebuilt, _RANK[witness.evidence]):
        return version
    state = witness.state if witness.has_the_bytes_of(version) else version.state
    return version._replace(state=state, evidence=witness.evidence, rebuilt=witness.rebuilt)


def _surest_bytes(one: Version, other: Version) -> Version:
    """The text of whichever has it more precisely, in the form of whichever knows that better."""
    by_form = min(one, other, key=lambda version: (Doubt.FORM in version.doubts, Doubt.FORM_BORROWED in version.doubts))
    by_text = min(by_form, one, other, key=lambda version: len(_OF_TEXT.intersection(version.doubts)))
    if by_text is by_form or OF_FORM.isdisjoint(by_text.doubts):
        return by_text
    return by_form.with_text(by_text.text() or "", by_text.evidence) if by_form.exists else by_text


def in_the_form_of(text_only: Version, model: Version | None) -> Version:
    """Another version of the same file shows which line ends and encoding it is likely to have had."""
    if Doubt.FORM not in text_only.doubts or model is None or Doubt.FORM in model.doubts:
        return text_only
    theirs, ours = model.data(), text_only.data()
    if theirs is None or ours is None:
        return text_only
    if Doubt.READ_ONLY not in text_only.doubts and decode(theirs).startswith(BOM) != decode(ours).startswith(BOM):
        return text_only
    shaped = model.with_text(decode(ours), text_only.evidence)
    if Doubt.FORM in shaped.doubts:
        return text_only
    return text_only._replace(state=shaped.state).cleared([Doubt.FORM]).doubted(Doubt.FORM_BORROWED)
