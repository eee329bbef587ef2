"""Which facts a question needs: those since the file was last seen whole, and the same for what was moved onto it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace

from ckpt_tui.store.facts.events import Change, Fact, Observation


def gather(path: str, since: float, facts_of: Callable[[str], list[Fact]]) -> dict[str, list[Fact]]:
    """`facts_of` gives all of a file's facts in order of time."""
    gathered: dict[str, list[Fact]] = {}
    limits, waiting = {path: since}, [path]
    while waiting:
        path = waiting.pop()
        gathered[path] = _window(facts_of(path), limits[path])
        for change in (fact for fact in gathered[path] if isinstance(fact, Change)):
            limit = min(since, change.time)
            for other in change.paths:
                if other != path and (other not in limits or limit < limits[other]):
                    limits[other] = limit
                    waiting.append(other)
    return gathered


def _window(facts: list[Fact], since: float) -> list[Fact]:
    for place in reversed(range(bisect_right(facts, since, key=lambda fact: fact.time))):
        if copy := _copy_in(facts[place]):
            return [copy, *facts[place + 1 :]]
    return facts


def starts_at_a_copy(facts: list[Fact], since: float) -> bool:
    """For facts that have been gathered."""
    return _copy_in(facts[0]) is not None and facts[0].time <= since


def _copy_in(fact: Fact) -> Observation | None:
    """The same fact with its contents loaded, if those are beyond doubt."""
    if not (isinstance(fact, Observation) and fact.is_whole and fact.firm):
        return None
    version = fact.load()
    return replace(fact, load=lambda: version) if version and not version.doubts else None
