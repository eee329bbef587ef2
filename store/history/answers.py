"""A file at one moment, as screens and plans need it: a whole state, how sure it is, and the words for any doubt."""

from __future__ import annotations

from dataclasses import dataclass

from ckpt_tui.store.base.system import permissions
from ckpt_tui.store.base.wording import size
from ckpt_tui.store.content.state import ABSENT, UMASK, Shape, State, with_executable
from ckpt_tui.store.facts.doubts import RULES, STAND_INS, Certainty, Doubt
from ckpt_tui.store.facts.events import NOW, Actor, Reach
from ckpt_tui.store.facts.version import MAX_REBUILT, Evidence, Version
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.proof import Proven, seen_today
from ckpt_tui.store.history.timeline import Checked

_NO_EVIDENCE = "no backup was made, and the transcript does not hold its earlier bytes"
_NO_PROOF = "nothing shows that it was otherwise, but no copy was made just then"


@dataclass(frozen=True, slots=True)
class Answer:
    """`state` is None if nothing is known. `why` says what keeps it from being exact."""

    state: State | None
    certainty: Certainty
    evidence: str = ""
    rebuilt: bool = False
    why: str = ""
    mode_is_assumed: bool = False

    @property
    def doubt(self) -> str:
        return self.why if self.certainty is Certainty.UNCERTAIN else ""

    @property
    def warning(self) -> str:
        """The `why`, unless a proof is all that is missing. With no hooks, that is so for most files."""
        return "" if self.why == _NO_PROOF else self.why


def answer_at(history: History, path: str, moment: float) -> Answer:
    now = history.now(path)
    if moment == NOW:
        return answer_of(seen_today(history.today.version(path)), now)
    timeline, moment = history.file(path), history.sources.repositories.start_of(path, moment)
    version, from_later = timeline.at(path, moment)
    if version and from_later and (taker := _taken_unseen_by(history, path, moment, version)):
        return _unknown(f"{taker.label} took its folder away, and nothing shows what was in it")
    is_absent_later = version and from_later and not version.exists
    if is_absent_later and (history.snapshots.left_out(path, moment) or suspected_remover(history, path, moment)):
        version = None  # it was there, and only its absence was saved afterwards
    # A later version stands in for one that is not known, and is no attempt at it if it is what is there now.
    if version is None or (version.has_any(*STAND_INS) and version.state.digest == now.digest):
        return _unknown(_why_unknown(history, path, moment, version))
    was_gone = version.mode is None and any(one.leaves_no_file for one in timeline.transitions_of(path, after=moment))
    return answer_of(timeline.checked(path, moment, version), ABSENT if was_gone else now)


def answer_of(checked: Checked, now: State) -> Answer:
    """`now` lends its mode to a version that has none."""
    if checked is None:
        return _unknown(_NO_EVIDENCE)
    if isinstance(checked, Proven):
        version, certainty, why = checked.version, Certainty.EXACT, ""
    else:
        version, why = checked, checked.why_unsure if checked.is_doubted else _NO_PROOF
        certainty = Certainty.UNCERTAIN if checked.is_uncertain else Certainty.LIKELY
    state = version.state if version.exists else ABSENT
    if state.shape is Shape.FILE:
        mode = _assumed_mode(version, now) if version.mode is None else permissions(version.mode)
        if mode != state.mode:
            state = State(Shape.FILE, state.digest, mode, state.size, state.source, state.modified, state.hard_linked)
    is_assumed = state.shape is Shape.FILE and version.mode is None and now.shape is not Shape.FILE
    return Answer(state, certainty, version.evidence.value, version.rebuilt and version.exists, why, is_assumed)


def _unknown(why: str) -> Answer:
    return Answer(None, Certainty.UNCERTAIN, why=why)


def _assumed_mode(version: Version, now: State) -> int:
    mode = now.mode if now.shape is Shape.FILE else 0o644 & ~UMASK
    return permissions(mode if version.executable is None else with_executable(mode, version.executable))


def _taken_unseen_by(history: History, path: str, moment: float, later: Version) -> Actor | None:
    """That git or a restore found no file after its folder had gone does not show that there was none before."""
    if later.exists or later.evidence not in (Evidence.GIT, Evidence.JOURNAL):
        return None
    gaps = history.file(path).gaps_of(path).between((Reach.UNLISTED_FILES,), moment, later.known_at)
    return next((gap.actor for gap in gaps if history.gaps_of(path).details_of(gap.actor).removes), None)


def suspected_remover(history: History, path: str, since: float) -> Actor | None:
    """Who may have removed a file of which nothing is known but that git's status listed it, and that it went."""
    if history.now(path).exists:
        return None
    timeline = history.file(path)
    first = next((link for link in timeline.resolution.lines[path] if link.forward_after), None)
    if first is None or first.seen is None or first.seen.exists:
        return None
    suspect = timeline.gaps_of(path).first((Reach.ANY_FILE, Reach.UNLISTED_FILES), since, first.time)
    return suspect if suspect and history.git.was_unsaved(path, since) else None


def _why_unknown(history: History, path: str, moment: float, stand_in: Version | None) -> str:
    if unsaved := history.snapshots.why_unsaved(path, moment):
        return f"it was not saved before the command that named it: {unsaved}"
    copy = history.snapshots.copy_at(moment)
    if copy and copy.holds(path) and isinstance(left_out := copy.state(path), str):
        return f"the snapshot left it out: {left_out}"
    if history.now(path).size > MAX_REBUILT:
        return f"it has no backup, and files over {size(MAX_REBUILT)} are not rebuilt"
    if refusal := history.git.refusal:
        return f"git may have a copy, but can't be asked: {refusal.removesuffix('.')}"
    timeline = history.file(path)
    first = next(iter(timeline.since(moment, history.session.id).by_path[path]), None)
    if first and first.actor.command:
        verb = "removed" if first.leaves_no_file else "changed"
        return f"{first.actor.label} {verb} it, and no copy was made before that"
    if remover := suspected_remover(history, path, moment):
        return f"it is gone, perhaps through {remover.label}, and git had no copy of it as it was"
    link = timeline.resolution.link_of(path, first.change) if first and first.change else None
    if link and link.wrote_over_a_file:
        return RULES[Doubt.OVERWRITTEN].words
    unusable = (transcript.backups.why_unusable(path, moment) for transcript in history.sources.naming(path))
    return next(filter(None, unusable), stand_in.why_unsure if stand_in else _NO_EVIDENCE)


def partial_text(history: History, path: str, moment: float) -> bytes | None:
    """The best that is left of a file whose exact bytes are not known."""
    state = answer_at(history, path, moment).state
    if state and state.shape is Shape.FILE:
        return state.read()
    return history.transcript.last_reading(path, moment)
