"""What a file that is gone held last, and what took it away."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ckpt_tui.store.content.state import ABSENT
from ckpt_tui.store.facts.doubts import RULES, Certainty, Doubt
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.infer.resolver import carried_forward
from ckpt_tui.store.history.infer.transitions import Transition, removal_since, sides_of
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.queries.answers import Answer, answer_of
from ckpt_tui.store.queries.history import History

# A text with only these doubts is right but for its line ends and encoding.
_ONLY_OF_FORM = frozenset({Doubt.FORM, Doubt.READ_ONLY})
_FORM_ASSUMED = "only its text is known, so it comes back as UTF-8 with LF line ends"


class Removal(NamedTuple):
    step: Transition
    last: Answer

    @property
    def moved_to(self) -> str | None:
        return self.step.transfer.destination if self.step.transfer else None


def removal_of(history: History, line: FileTimeline, path: str) -> Removal | None:
    """The last time that the path lost its file."""
    steps = line.steps_to(path)
    step = next((step for step in reversed(steps) if step.leaves_no_file and _found_a_file(step, steps)), None)
    step = step or listed_removal(history, line, path)
    if step is None:
        return None
    version = _before(line, step)
    if version is None:
        who = step.actor.label if step.actor.command else "something"
        return Removal(step, Answer(None, Certainty.UNCERTAIN, why=f"{who} removed it, and no copy of it is known"))
    return Removal(step, into_nothing(version))


def listed_removal(history: History, line: FileTimeline, path: str) -> Transition | None:
    """A session's git status proves that a file was there, but gives no version of it, so the line has no step."""
    listed = None if history.now(path).exists else history.git.last_listed(path)
    return None if listed is None else removal_since(line.resolution.lines[path], listed)


def _found_a_file(step: Transition, steps: list[Transition]) -> bool:
    """A disk that lacks a file of which nothing was ever known says nothing."""
    if step.before:
        return step.before.exists
    return step.link is not None or step is not steps[0]


def _before(line: FileTimeline, removal: Transition) -> Version | None:
    links = [link for link in line.resolution.lines[removal.path] if link.time < removal.time]
    version = carried_forward(links[-1], removal.time) if links else None
    backed = sides_of(line.resolution, removal._replace(before=version))[0]
    if backed and backed.exists and backed.evidence is not Evidence.RESTORED:
        return backed
    # What it held at the very end is not known, or only by its digest. An earlier version is better than none.
    versions = (link.forward_after for link in reversed(links))
    readable = [one for one in versions if one and one.exists and one.evidence is not Evidence.RESTORED]
    same = next((one for one in readable if backed and one.state.digest == backed.state.digest), None)
    if same and backed:
        return backed._replace(state=same.state, evidence=same.evidence)
    return readable[0].doubted(Doubt.UNRECORDED) if readable else None


def into_nothing(version: Version) -> Answer:
    """Where no file is, a right text in the usual form is worth more than no file."""
    answer = answer_of(version, ABSENT)
    serious = {doubt for doubt in version.doubts if RULES[doubt].certainty is Certainty.UNCERTAIN}
    if serious and serious <= _ONLY_OF_FORM:
        return replace(answer, certainty=Certainty.LIKELY, why=_FORM_ASSUMED)
    return answer
