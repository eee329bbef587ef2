"""A repository's stories in order, and which of them have anything to say about a file."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from itertools import accumulate, chain

from ckpt_tui.store.evidence.git.story import Story
from ckpt_tui.store.facts.events import BEGINNING, NOW, Fact, Observation
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.trees import names_above


class Stories:
    """Most sessions leave most files alone. Of a run of such stories, only the ends add anything to a file's facts."""

    def __init__(self, stories: list[Story]) -> None:
        self.all = stories
        self._starts = [story.began for story in stories]
        self._showing = [place for place, story in enumerate(stories) if story.shows_files]
        # For each story, when HEAD had last moved before it.
        earlier = [BEGINNING, *(story.last_head_move or BEGINNING for story in stories)]
        self._last_moves = list(accumulate(map(max, earlier, (story.launched_after for story in stories)), max))

    def place_at(self, moment: float) -> int:
        return max(bisect_right(self._starts, moment) - 1, 0)

    def first_surely_after(self, time: float) -> int | None:
        """The first with a whole status that can't be older than the time, since HEAD had moved after that."""
        later = range(bisect_right(self._last_moves, time), len(self.all))
        return next((place for place in later if self.all[place].has_a_whole_status), None)

    @cached_property
    def _naming(self) -> dict[str, list[tuple[int, float]]]:
        places = defaultdict(list)
        for place, story in enumerate(self.all):
            for name, time in story.names_of_note().items():
                places[name].append((place, time))
        return dict(places)

    def _places_naming(self, name: str) -> list[tuple[int, float]]:
        try:
            return [found for one in (name, *names_above(name)) for found in self._naming.get(one, ())]
        except NoGit:
            return [(place, NOW) for place in range(len(self.all))]

    def facts(self, name: str, changed_at: Collection[float], near: Collection[float]) -> list[Fact]:
        """Those of each story that may differ from its neighbours, and out to a firm sighting on either side of it."""
        changes = sorted(changed_at)
        timed = [(self.place_at(time), time) for time in (*changes, *near)]
        # By story, the last time at which anything may have happened to the file.
        latest = dict(sorted([(0, BEGINNING), (len(self.all) - 1, BEGINNING), *self._places_naming(name), *timed]))
        found = {place: self._facts_in(place, name, changes) for place in latest}

        def reach(places: Iterable[int]) -> None:
            for place in places:
                if place in latest:
                    return
                if place not in found:
                    found[place] = self._facts_in(place, name, changes)
                if any(map(_is_firm, found[place])):
                    return

        for place, time in latest.items():
            facts = found[place]
            if place and not (facts and _is_firm(facts[0]) and facts[0].time == self._starts[place]):
                reach(chain([place - 1], self._showing_from(bisect_left, place - 1, -1)))
            if place + 1 < len(self.all) and not (facts and _is_firm(facts[-1]) and facts[-1].time > time):
                reach(chain([place + 1], self._showing_from(bisect_right, place + 1, 1)))
        return [fact for place in sorted(found) for fact in found[place]]

    def _showing_from(self, bisect: Callable[[list[int], int], int], place: int, step: int) -> Iterable[int]:
        cut = bisect(self._showing, place)
        return map(self._showing.__getitem__, range(cut, len(self._showing)) if step > 0 else reversed(range(cut)))

    def _facts_in(self, place: int, name: str, changes: list[float]) -> list[Fact]:
        """A status is taken at launch, so it may be older than a recorded change, unless HEAD has moved since."""
        story = self.all[place]
        may_be_stale = bisect_right(changes, self._last_moves[place]) < bisect_left(changes, story.began)
        try:
            return sorted(story.facts(name, with_the_start=not may_be_stale), key=lambda fact: fact.time)
        except NoGit:
            return story.possible_changes(name)


def _is_firm(fact: Fact) -> bool:
    return isinstance(fact, Observation) and fact.firm
