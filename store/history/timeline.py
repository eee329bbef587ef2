"""The answers that a resolution gives about its files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.facts.doubts import OF_GAPS, Certainty, Doubt
from ckpt_tui.store.facts.events import BEGINNING, NOW, Author, Fact
from ckpt_tui.store.facts.gaps import SUSPECTS, Gaps
from ckpt_tui.store.facts.version import Evidence
from ckpt_tui.store.history.infer.authors import MOST_COMMANDS_READ
from ckpt_tui.store.history.infer.resolver import Resolution
from ckpt_tui.store.history.infer.ties import Difference
from ckpt_tui.store.history.infer.transitions import Transition, is_by, steps_of
from ckpt_tui.store.history.infer.weighing import Candidate, version_at
from ckpt_tui.store.history.others import others_work


class FileTimeline:
    """One file's states through time, with those of the files that it was moved or copied from and to."""

    def __init__(
        self, facts: Mapping[str, Sequence[Fact]], gaps: Gaps, still_wanted: StillWanted = lambda: True
    ) -> None:
        self.resolution, self._session_id = Resolution(facts, gaps, still_wanted), gaps.session_id or ""
        self.paths = facts.keys()
        self._verdicts: dict[tuple[str, float], Candidate] = {}

    @cached_property
    def steps(self) -> list[Transition]:
        return steps_of(self.resolution)

    def steps_to(self, path: str, after: float = BEGINNING) -> list[Transition]:
        return [step for step in self.steps if step.path == path and step.time > after]

    def at(self, path: str, moment: float) -> Candidate:
        if (path, moment) not in self._verdicts:
            self._verdicts[path, moment] = self._weighed(path, moment)
        return self._verdicts[path, moment]

    def _weighed(self, path: str, moment: float) -> Candidate:
        """What became of the file next may close a gap, or show that it was more than a gap."""
        version, from_later = verdict = version_at(self.resolution, path, moment)
        if version and version.is_only_a_digest():
            return Candidate(None)
        if version is None or version.certainty is Certainty.EXACT:
            return verdict
        later = self.steps_to(path, after=moment)
        if later and later[0].before and self._is_spelled_out(later[0], moment):
            return Candidate(later[0].before.cleared(OF_GAPS | {Doubt.COMMITTED}))
        if from_later:
            return verdict
        surprises = [step for step in later if step.link is None]
        # Whatever made a file unseen, nothing of that is left to bring back, unless it is what turned up later.
        if not version.exists and not any(step.earliest < moment for step in surprises):
            was_removed = version.evidence is Evidence.COMMAND  # git may have brought it back
            return Candidate(version.cleared(OF_GAPS - {Doubt.GIT_RAN} if was_removed else OF_GAPS))
        if version.certainty is Certainty.LIKELY and any(step.actor.started < moment for step in surprises):
            return Candidate(version.doubted(Doubt.CONTRADICTED))
        return verdict

    def _is_spelled_out(self, step: Transition, moment: float) -> bool:
        """Whether the step's command spells out the whole change, so that nothing else wrote since the moment."""
        if step.link or step.earliest < moment or not (step.actor.session_id and step.actor.command):
            return False
        links = self.resolution.lines[step.path]
        if any(link.change and moment < link.time < step.earliest for link in links):
            return False
        difference, last_seen = Difference(step.before, step.after), step.before.known_at if step.before else BEGINNING
        # A command before the moment may have made the same change, and left this one nothing to do.
        earlier = (link.change for link in links if not link.played and last_seen < link.time <= moment)
        if any(change and difference.is_spelled_out_by(change.actor.command or "") for change in earlier):
            return False
        return difference.is_spelled_out_by(step.actor.command)

    def _is_held_at(self, step: Transition, moment: float) -> bool:
        """Whether the version at the moment has the step in it. Not if another file took its place in between."""
        links = self.resolution.lines[step.path]
        if step.earliest >= moment or any(link.arrives and moment < link.time < step.time for link in links):
            return False
        version, from_later = self.at(step.path, moment)
        return from_later and (version is None or (version.exists and Doubt.UNRECORDED not in version.doubts))

    def since(self, moment: float, session_id: str | None = None) -> Since:
        """A step that can't be dated counts, unless the version at the moment holds it already."""
        later = [step for step in self.steps if step.time > moment]
        steps = [step for step in later if not self._is_held_at(step, moment)]
        unknown = {step.path for step in later if step.actor.author is Author.UNKNOWN and not step.is_restore}
        session_id = session_id or self._session_id
        hiding = {step.path for step in later if step.may_hide_another and not is_by(step, session_id)}
        unknown.update(path for path in hiding if self._was_named(path, moment, session_id))
        return Since(steps, unknown, session_id)

    def _was_named(self, path: str, moment: float, session_id: str) -> bool:
        """Whether a command of unknown effect named the file. It may have made part of a later writer's change."""
        links = self.resolution.lines[path]
        unplayed = (link.change.actor for link in links if link.change and link.time > moment and not link.played)
        if any(actor.session_id == session_id for actor in unplayed):
            return True
        name = path.replace("\\", "/").rpartition("/")[2]
        scripts = links[-1].gaps.latest(SUSPECTS, moment, NOW, MOST_COMMANDS_READ)
        return any(actor.session_id == session_id and name in (actor.command or "") for actor in scripts)


class Since:
    """What going back to some moment takes back. The session may have changed those `of_unknown_author` since."""

    def __init__(self, steps: list[Transition], of_unknown_author: set[str], session_id: str) -> None:
        self.steps, self.of_unknown_author = steps, of_unknown_author
        self.by_path: Mapping[str, list[Transition]] = defaultdict(list)
        for step in steps:
            self.by_path[step.path].append(step)
        self.by_others = others_work(steps, session_id)
