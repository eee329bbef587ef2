"""One file's versions through time. It is the only way in to the guessing and the checker."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import name_of
from ckpt_tui.store.facts.doubts import OF_GAPS, STAND_INS, Doubt
from ckpt_tui.store.facts.effects import Append, Replace, Unrecorded
from ckpt_tui.store.facts.events import BEGINNING, INSTANT, NOW, Actor, Fact, Reach
from ckpt_tui.store.facts.gaps import WRITERS, FileGaps, Gaps
from ckpt_tui.store.facts.version import Evidence, Version
from ckpt_tui.store.history.infer.resolver import Resolution
from ckpt_tui.store.history.infer.transitions import sides_of, transitions_of
from ckpt_tui.store.history.infer.weighing import Candidate, version_at
from ckpt_tui.store.history.merging import Outcome, without
from ckpt_tui.store.history.proof import Checker, Proven
from ckpt_tui.store.history.since import Since, lines_of
from ckpt_tui.store.history.transition import Transition

# A version that the checker has looked at. None is a file of which nothing is known.
Checked = Proven | Version | None
_UNNAMED = (*WRITERS, Reach.UNLISTED_FILES)


class FileTimeline:
    """With those of the files that it was moved or copied from and to."""

    def __init__(
        self, facts: Mapping[str, Sequence[Fact]], gaps: Gaps, still_wanted: StillWanted = lambda: True
    ) -> None:
        self.resolution, self.paths = Resolution(facts, gaps, still_wanted), facts.keys()
        self._gaps, self._checker = gaps, Checker(self.resolution.lines)
        self._candidates: dict[tuple[str, float], Candidate] = {}

    @cached_property
    def transitions(self) -> list[Transition]:
        return transitions_of(self.resolution)

    def transitions_of(self, path: str, after: float = BEGINNING) -> list[Transition]:
        return [one for one in self.transitions if one.path == path and one.time > after]

    def gaps_of(self, path: str) -> FileGaps:
        return self._gaps.of(path)

    def was_ever_seen(self, path: str) -> bool:
        return any(link.seen and link.seen.exists for link in self.resolution.lines[path])

    def reaches_back_to(self, moment: float) -> float:
        """From when the sessions must be known, for the changes since the moment to be told rightly."""
        firsts = [links[0] if links else None for links in self.resolution.lines.values()]
        if not all(first and first.seen and first.firm and first.time <= moment for first in firsts):
            return BEGINNING
        return min([moment, *(one.window[0] for one in self.transitions if not one.change and one.window[1] > moment)])

    @property
    def is_told_by_records(self) -> bool:
        """Whether each change was recorded under the file's name, and played forward. No later fact alters those."""
        commands = ((link.path, link.change.actor.command) for link in self.resolution.links if link.change)
        is_named = all(command is None or name_of(path) in command for path, command in commands)
        return is_named and all(one.change for one in self.transitions) and not self.resolution.went_back

    def last_fact_before(self, path: str, time: float) -> float:
        links = self.resolution.lines[path]
        place = bisect_left(links, time, key=lambda link: link.time)
        return links[place - 1].time if place else BEGINNING

    def checked(self, path: str, moment: float, version: Version | None) -> Checked:
        if version is None or version.is_uncertain:
            return version
        return self._checker.check(path, moment, version) or version

    def sides_of(self, transition: Transition, *, with_proof: bool = True) -> tuple[Checked, Checked]:
        """The file before it and after it. A proof may replay the file's whole history, and changes no byte."""
        before, after = sides_of(self.resolution, transition)
        if not with_proof:
            return before, after
        path, actor = transition.path, transition.actor
        end = actor.ended if actor.command and actor.session_id else transition.time
        return self.checked(path, just_before(transition), before), self.checked(path, end, after)

    def without(self, transitions: Sequence[Transition], unwanted: Callable[[Transition], bool]) -> dict[str, Outcome]:
        return without(self.resolution, transitions, unwanted)

    def at(self, path: str, moment: float) -> Candidate:
        if (path, moment) not in self._candidates:
            self._candidates[path, moment] = self._weighed(path, moment)
        return self._candidates[path, moment]

    def _weighed(self, path: str, moment: float) -> Candidate:
        """What became of the file next may close a gap, or show that it was more than a gap."""
        version, from_later = candidate = version_at(self.resolution, path, moment)
        if version and version.is_only_a_digest():
            return Candidate(None)
        if version is None or not version.is_doubted:
            return candidate
        later = self.transitions_of(path, after=moment)
        if later and later[0].before and self._accounts_for_all_since(later[0], moment):
            return Candidate(later[0].before.cleared(OF_GAPS | {Doubt.COMMITTED}))
        if from_later:
            return Candidate(self._if_made_later(path, moment, version) or version, from_later)
        unrecorded = [one for one in takewhile(lambda one: not one.arrives, later) if one.change is None]
        # Whatever made a file unseen, nothing of that is left to bring back, unless it is what turned up later.
        if not version.exists and not any(one.earliest < moment for one in unrecorded):
            was_removed = version.evidence is Evidence.COMMAND  # git may have brought it back
            return Candidate(version.cleared(OF_GAPS - {Doubt.GIT_RAN} if was_removed else OF_GAPS))
        began = (one.earliest if one.is_explained else one.actor.started for one in unrecorded)
        if not version.is_uncertain and any(time < moment for time in began):
            return Candidate(version.doubted(Doubt.CONTRADICTED))
        return candidate

    def _if_made_later(self, path: str, moment: float, version: Version) -> Version | None:
        """A file that was born in a program's run is new, unless that program saves by renaming."""
        if version.born is None or version.born <= moment or Doubt.WRITTEN_LATER not in version.doubts:
            return None
        maker = next(
            (gap.actor for gap in self.gaps_of(path).at_work(version.born) if gap.reach is Reach.ANY_FILE), None
        )
        return maker and Version.absent(Evidence.CREATED).doubted(Doubt.MAY_HAVE_EXISTED, maker.label)

    def _accounts_for_all_since(self, transition: Transition, moment: float) -> bool:
        """Whether calls since the moment explain the whole change, so that nothing else wrote."""
        if not transition.is_explained or transition.earliest < moment:
            return False
        links = self.resolution.lines[transition.path]
        return not any(link.change and moment < link.time < transition.earliest for link in links)

    def _name_at(self, path: str, time: float, moment: float) -> str | None:
        """Of the file that had this path at that later time. None if it is a copy that was made since."""
        for other in reversed(self.transitions):
            if other.transfer and other.arrives and other.path == path and moment < other.time < time:
                if not other.transfer.moves:
                    return None
                path, time = other.transfer.source, other.time
        return path

    def _is_held_at(self, transition: Transition, moment: float) -> bool:
        """Whether the version at the moment has the change in it, under whichever name the file had then."""
        path = self._name_at(transition.path, transition.time, moment) if transition.earliest < moment else None
        if path is None:
            return False
        version, from_later = self.at(path, moment)
        if version is None and path != transition.path:
            return False
        return from_later and (version is None or (version.exists and Doubt.UNRECORDED not in version.doubts))

    def _is_lacking_at(self, transition: Transition, moment: float) -> bool:
        """Whether a change that is dated earlier was found later, and the version at the moment lacks its lines."""
        if transition.change or transition.window[1] <= moment:
            return False
        path = self._name_at(transition.path, transition.window[1], moment)
        old, new = lines_of(transition.before), lines_of(transition.after)
        then = lines_of(self.at(path, moment).version) if path else None
        return old is not None and new is not None and then is not None and not new - old <= then

    def since(self, moment: float, session_id: str) -> Since:
        """Going back takes out whatever the version at the moment lacks, however that is dated."""
        taken_out = [
            one
            for one in self.transitions
            if (not self._is_held_at(one, moment) if one.time > moment else self._is_lacking_at(one, moment))
        ]
        return Since(taken_out, session_id)

    def suspect(self, path: str, moment: float, session_id: str) -> Actor | None:
        """A call of the session's, since the moment, whose change may be in the file although none is known."""
        later = [one for one in self.transitions_of(path, after=moment) if not one.is_by(session_id)]
        calls = [call for one in later for call in one.suspects]
        if any(one.before is None or one.leaves_no_file for one in later if not one.is_restore):
            # Whatever came just before such a change has left no trace.
            calls += [link.change.actor for link in self.resolution.lines[path] if link.change and not link.played]
        unwatched = self.gaps_of(path).between(_UNNAMED, moment, self._unwatched_until(path, moment))
        calls += [gap.actor for gap in unwatched]
        # One with no session stands for records that are lost.
        return next((call for call in calls if call.session_id in (session_id, None) and call.ended > moment), None)

    def _unwatched_until(self, path: str, moment: float) -> float:
        """With no evidence from before the moment, a change leaves no transition until the file is first seen."""
        version, from_later = self.at(path, moment)
        if version and not (
            from_later and version.has_any(Doubt.PROGRAM_RAN, Doubt.GIT_RAN, Doubt.MAY_HAVE_EXISTED, *STAND_INS)
        ):
            return moment
        first = next((link for link in self.resolution.lines[path] if link.time > moment), None)
        if first is None or first.time != NOW or first.seen is None:
            return first.time if first else moment
        return max(first.seen.written or moment, first.seen.placed or moment)

    def is_scratch(self, path: str, moment: float = BEGINNING) -> bool:
        """Whether it is a file that a command made for use within one prompt, as far as anything shows."""
        changes = self.transitions_of(path, after=moment)
        is_brief = len({one.actor.prompt_number for one in changes if one.actor.session_id}) <= 1
        return self.began_whole(path, moment) and is_brief and bool(changes[0].actor.command)

    def began_whole(self, path: str, moment: float) -> bool:
        """Whether the first that is known of a file since then is that a call wrote it from its start."""
        first = next(iter(self.transitions_of(path, after=moment)), None)
        link = self.resolution.link_of(path, first.change) if first and first.change else None
        if link is None or link.previous is not None:
            return False
        effect = link.effect
        if isinstance(effect, Replace):
            return effect.version.exists and not effect.by_git
        return link.arrives or isinstance(effect, Append) or (isinstance(effect, Unrecorded) and effect.whole)


def just_before(transition: Transition) -> float:
    """A command's parts have no times of their own, and an edit is made at the end of its call."""
    return (
        min(transition.earliest, transition.actor.started)
        if transition.actor.command
        else transition.earliest - INSTANT / 2
    )
