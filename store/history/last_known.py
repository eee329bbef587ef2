"""What a file that is gone held last, and what took it away."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ckpt_tui.store.content.state import ABSENT
from ckpt_tui.store.facts.doubts import SERIOUS, Certainty, Doubt
from ckpt_tui.store.facts.effects import Unrecorded
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.answers import Answer, answer_at, answer_of
from ckpt_tui.store.history.infer.resolver import carried_forward
from ckpt_tui.store.history.infer.transitions import removal_since, sides_of
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.since import lines_of
from ckpt_tui.store.history.timeline import Checked, FileTimeline, just_before
from ckpt_tui.store.history.transition import Transition

# A text with only these doubts is right but for its line ends and encoding.
_ONLY_OF_FORM = frozenset({Doubt.FORM, Doubt.READ_ONLY, Doubt.TRIMMED})
# In seconds.
_JUST_BEFORE = 600
_FORM_ASSUMED = "only its text is known, so it comes back as UTF-8 with LF line ends"


class Removal(NamedTuple):
    """If the `last` version had just replaced most of another, that one was there until `fuller_at`."""

    transition: Transition
    last: Answer
    fuller_at: float | None = None

    @property
    def moved_to(self) -> str | None:
        return self.transition.transfer.destination if self.transition.transfer else None


def removal_of(history: History, timeline: FileTimeline, path: str) -> Removal | None:
    """The last time that the path lost its file."""
    transitions = timeline.transitions_of(path)
    transition = next(
        (
            transition
            for transition in reversed(transitions)
            if transition.leaves_no_file and _found_a_file(transition, transitions)
        ),
        None,
    )
    transition = transition or listed_removal(history, timeline, path)
    if transition is None:
        return None
    version = _before(timeline, transition)
    if version is None:
        who = transition.actor.label if transition.actor.command else "something"
        return Removal(
            transition, Answer(None, Certainty.UNCERTAIN, why=f"{who} removed it, and no copy of it is known")
        )
    overwrite = _overwrite_before(transition, transitions)
    if overwrite and overwrite.before and (version.evidence is Evidence.GIT or not version.state.size):
        # An empty file is worth nothing, and git still has its own.
        earlier = into_nothing(timeline.sides_of(overwrite)[0])
        if earlier.state and not earlier.doubt:
            return Removal(transition, earlier)
    last = into_nothing(timeline.checked(path, just_before(transition), version))
    return Removal(transition, last, just_before(overwrite) if overwrite else None)


def _overwrite_before(removal: Transition, transitions: list[Transition]) -> Transition | None:
    """The change just before it, if that left less than half of the file's lines."""
    last = next((one for one in reversed(transitions) if one.time < removal.time), None)
    if last is None or last.is_restore or removal.transfer:
        return None
    one_prompt = [(one.actor.session_id, one.actor.prompt_number) for one in (last, removal)]
    is_recent = removal.earliest - last.time < _JUST_BEFORE or (last.actor.session_id and len(set(one_prompt)) == 1)
    old, new = ((lines_of(version) or set()) - {""} for version in (last.before, last.after))
    return last if is_recent and last.after and 2 * len(old & new) < len(old) else None


def listed_removal(history: History, timeline: FileTimeline, path: str) -> Transition | None:
    """A git status, a snapshot or a command may show that a file was there, and give no version of it."""
    if history.now(path).exists:
        return None
    links = timeline.resolution.lines[path]
    made = (
        link.time for link in links if link.is_certain and isinstance(link.effect, Unrecorded) and link.effect.whole
    )
    times = [*made, history.git.last_listed(path), history.snapshots.last_left_out(path)]
    listed = max(filter(None, times), default=None)
    return None if listed is None else removal_since(links, listed)


def _found_a_file(transition: Transition, transitions: list[Transition]) -> bool:
    """A disk that lacks a file of which nothing was ever known says nothing."""
    if transition.before:
        return transition.before.exists
    return transition.change is not None or transition is not transitions[0]


def _before(timeline: FileTimeline, removal: Transition) -> Version | None:
    links = [link for link in timeline.resolution.lines[removal.path] if link.time < removal.time]
    version = carried_forward(links[-1], removal.time) if links else None
    backed = sides_of(timeline.resolution, replace(removal, before=version))[0]
    if backed and backed.exists and backed.evidence is not Evidence.RESTORED:
        return backed
    # What it held at the very end is not known, or only by its digest. An earlier version is better than none.
    versions = (link.forward_after for link in reversed(links))
    readable = [one for one in versions if one and one.exists and one.evidence is not Evidence.RESTORED]
    same = next((one for one in readable if backed and one.state.digest == backed.state.digest), None)
    if same and backed:
        return backed._replace(state=same.state, evidence=same.evidence)
    return readable[0].doubted(Doubt.UNRECORDED) if readable else None


def into_nothing(version: Checked) -> Answer:
    """Where no file is, a right text in the usual form is worth more than no file."""
    answer = answer_of(version, ABSENT)
    serious = SERIOUS.intersection(version.doubts) if isinstance(version, Version) else None
    if serious and serious <= _ONLY_OF_FORM:
        return replace(answer, certainty=Certainty.LIKELY, why=_FORM_ASSUMED)
    return answer


def best_of(history: History, path: str, moment: float) -> Answer:
    """For whoever wants to see or copy a file, and replaces none."""
    answer = answer_at(history, path, moment)
    version = history.file(path).at(path, moment).version if answer.state and answer.doubt else None
    return into_nothing(version) if version else answer
