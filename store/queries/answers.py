"""A file at one moment, as screens and plans need it: a whole state, and the words for any doubt."""

from __future__ import annotations

from dataclasses import dataclass

from ckpt_tui.store.base.system import permissions
from ckpt_tui.store.base.wording import size
from ckpt_tui.store.content.state import ABSENT, UMASK, Shape, State, with_executable
from ckpt_tui.store.evidence.disk import version_today
from ckpt_tui.store.facts.doubts import RULES, STAND_INS, Certainty, Doubt
from ckpt_tui.store.facts.events import NOW, Actor
from ckpt_tui.store.facts.version import MAX_REBUILT, Evidence, Version
from ckpt_tui.store.queries.history import History

_NO_EVIDENCE = "no backup was made, and the transcript does not hold its earlier bytes"


@dataclass(frozen=True, slots=True)
class Answer:
    """`state` is None if nothing is known. `why` says what keeps it from being exact."""

    state: State | None
    certainty: Certainty
    evidence: str = ""
    rebuilt: bool = False
    why: str = ""
    mode_is_assumed: bool = False
    # It is today's file less the session's own lines, so writing it costs nobody anything.
    only_takes_back: bool = False

    @property
    def doubt(self) -> str:
        return self.why if self.certainty is Certainty.UNCERTAIN else ""


def find(history: History, path: str, moment: float) -> Answer:
    now = history.now(path)
    if moment == NOW:
        return answer_of(version_today(history.disk, path, now), now)
    line = history.line(path)
    version, from_later = line.at(path, moment)
    if version and from_later and (taker := _taken_unseen_by(history, path, moment, version)):
        why = f"{taker.label} took its folder away, and nothing shows what was in it"
        return Answer(None, Certainty.UNCERTAIN, why=why)
    is_absent_later = version and from_later and not version.exists
    if is_absent_later and (history.snapshots.left_out(path, moment) or history.suspected_remover(path, moment)):
        version = None  # it was there, and only its absence was saved afterwards
    # A later version stands in for one that is not known, and is no attempt at it if it is what is there now.
    is_stand_in = version and version.has_any(*STAND_INS)
    if version and not (is_stand_in and version.state.digest == now.digest):
        was_gone = version.mode is None and any(step.leaves_no_file for step in line.steps_to(path, after=moment))
        return answer_of(version, ABSENT if was_gone else now)
    return Answer(None, Certainty.UNCERTAIN, why=_why_unknown(history, path, moment, version))


def _taken_unseen_by(history: History, path: str, moment: float, later: Version) -> Actor | None:
    """That git or a restore found no file after its folder had gone does not show that there was none before."""
    if later.exists or later.evidence not in (Evidence.GIT, Evidence.JOURNAL):
        return None
    commands = (source.commands for source in history.sources if source.commands)
    return next(filter(None, (one.taker_of_folder_above(path, moment, later.known_at) for one in commands)), None)


def answer_of(version: Version | None, now: State) -> Answer:
    """`now` lends its mode to a version that has none."""
    if version is None:
        return Answer(None, Certainty.UNCERTAIN, why=_NO_EVIDENCE)
    state = version.state if version.exists else ABSENT
    if state.shape is Shape.FILE:
        mode = _assumed_mode(version, now) if version.mode is None else permissions(version.mode)
        if mode != state.mode:
            state = State(Shape.FILE, state.digest, mode, state.size, state.source, state.modified, state.hard_linked)
    is_assumed = state.shape is Shape.FILE and version.mode is None and now.shape is not Shape.FILE
    is_rebuilt = version.rebuilt and version.exists
    only_takes_back = version.doubts.keys() == {Doubt.EDITS_STAY}
    return Answer(
        state, version.certainty, version.evidence.value, is_rebuilt, version.why_unsure, is_assumed, only_takes_back
    )


def _assumed_mode(version: Version, now: State) -> int:
    mode = now.mode if now.shape is Shape.FILE else 0o644 & ~UMASK
    return permissions(mode if version.executable is None else with_executable(mode, version.executable))


def _why_unknown(history: History, path: str, moment: float, stand_in: Version | None) -> str:
    if unsaved := history.snapshots.why_unsaved(path, moment):
        return f"it was not saved before the command that named it: {unsaved}"
    copy = history.snapshots.copy_at(moment)
    if copy and copy.holds(path) and isinstance(left_out := copy.state(path), str):
        return f"the snapshot left it out: {left_out}"
    if history.now(path).size > MAX_REBUILT:
        return f"it has no backup, and files over {size(MAX_REBUILT)} are not rebuilt"
    first = next(iter(history.line(path).since(moment).by_path[path]), None)
    if first and first.actor.command:
        verb = "removed" if first.leaves_no_file else "changed"
        return f"{first.actor.label} {verb} it, and no copy was made before that"
    if remover := history.suspected_remover(path, moment):
        return f"it is gone, perhaps through {remover.label}, and git had no copy of it as it was"
    if first and first.link and first.link.wrote_over_a_file:
        return RULES[Doubt.OVERWRITTEN].words
    unusable = (source.backups.why_unusable(path, moment) for source in history.sources)
    return next(filter(None, unusable), stand_in.why_unsure if stand_in else _NO_EVIDENCE)


def partial_text(history: History, path: str, moment: float) -> bytes | None:
    """The best that is left of a file whose exact bytes are not known."""
    state = find(history, path, moment).state
    if state and state.shape is Shape.FILE:
        return state.read()
    return history.transcript.last_reading(path, moment)
