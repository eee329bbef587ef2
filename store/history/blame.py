"""Who wrote each line of a file. "Unknown" is allowed, and a wrong author is not."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import NamedTuple

from ckpt_tui.store.content.comparison import differing_runs
from ckpt_tui.store.content.splices import shared_ends
from ckpt_tui.store.content.text import split_lines, without_layout
from ckpt_tui.store.facts.effects import Append, Patch, Replace, Rewrite, Transfer
from ckpt_tui.store.facts.events import BEGINNING, NOW, Actor, Author
from ckpt_tui.store.facts.version import Version
from ckpt_tui.store.history.timeline import FileTimeline
from ckpt_tui.store.history.transition import Transition

UNKNOWN = Actor(Author.UNKNOWN, BEGINNING, BEGINNING)
EARLIER = Actor(Author.EARLIER, BEGINNING, BEGINNING)
# A shorter line that turns up elsewhere may as well have been written anew.
_SHORTEST_MOVED = 10
_BRINGS_COMMITS = re.compile(
    r"\bgit +(?:-[Cc] +\S+ +|--\S+ +)*"
    r"(?:merge|pull|rebase|cherry-pick|revert|checkout|switch|restore|reset|stash)(?![\w-])"
)


class Text(NamedTuple):
    digest: str
    data: bytes
    authors: list[Actor]
    # Lines that the file had lost unrecorded under an earlier name.
    put_aside: Mapping[str, Actor] = {}


_EMPTY = Text("", b"", [])
# Given a file that turned up unrecorded between two times, it gives the text of the one that it was renamed from.
Origin = Callable[[str, Version, float, float], Text | None]


def text_removed_by(removal: Transition, timeline: FileTimeline, began: float, origin: Origin) -> Text:
    blame = _Blame(timeline, began, origin)
    for transition in takewhile(lambda transition: transition is not removal, timeline.transitions):
        blame.take(transition)
    return blame.text_at(removal.path, removal.before)._replace(put_aside=blame.put_aside)


def authors_of_lines(timeline: FileTimeline, path: str, began: float, origin: Origin) -> list[Actor]:
    """For today's text. `began` is when the project's first session did."""
    return _Blame(timeline, began, origin).of_today(path)


class Writers(NamedTuple):
    """Who wrote each of today's lines, and who removed each text that the file has lost."""

    of_lines: list[Actor]
    of_removals: Mapping[str, set[Actor]]


def last_writers(timeline: FileTimeline, path: str, began: float) -> Writers:
    """To the letter, as a diff shows it: whoever laid a line out anew or moved it has written it."""
    blame = _ToTheLetter(timeline, began, lambda *turned_up: None)
    return Writers(blame.of_today(path), blame.removers)


class _Blame:
    def __init__(self, timeline: FileTimeline, began: float, origin: Origin) -> None:
        self._timeline, self._began, self._origin = timeline, began, origin
        self._held: dict[str, Text] = {}
        self._leaving = _EMPTY
        # A restore or a checkout writes nobody's lines, so what the files held before is kept for them. A change that
        # nothing recorded may be one too.
        returns = [
            transition
            for transition in timeline.transitions
            if transition.change is None or _authors_nothing(transition)
        ]
        self._remembers = bool(returns)
        self._returned_to = {transition.after.state.digest for transition in returns if transition.after}
        self.put_aside: dict[str, Actor] = {}
        self._by_digest: dict[str, list[Actor]] = {}
        self._by_text: dict[bytes, Actor] = {}

    def of_today(self, path: str) -> list[Actor]:
        for transition in self._timeline.transitions:
            self.take(transition)
        today = self._timeline.resolution.lines[path][-1].seen
        return self.text_at(path, today).authors if today else []

    def take(self, transition: Transition) -> None:
        transfer = transition.transfer
        if transfer and transition.path == transfer.destination:
            moved = self._leaving if transfer.moves else self.text_at(transfer.source, transition.after)
            self._held[transition.path] = moved
            return
        before = self.text_at(transition.path, transition.before)
        if transfer:
            self._leaving, self._held[transition.path] = before, _EMPTY
        elif transition.after is not None:
            is_whole = transition.before is not None or transition.change is not None
            writer = UNKNOWN if _authors_nothing(transition) or not is_whole else self._writer(transition)
            if transition.change is None and transition.after.exists and not before.digest:
                before = self._origin(transition.path, transition.after, *transition.window) or before
            if transition.change is None and transition.after.state.digest in self._by_digest:
                writer = UNKNOWN
            after = self._carried(before, transition.after, writer, _likeness(transition))
            self._hold(
                transition.path,
                self._with_lines_put_back(before, after, writer) if transition.change is None else after,
            )

    def _with_lines_put_back(self, before: Text, after: Text, writer: Actor) -> Text:
        """A line that went unrecorded and came back so, as with a stash or a change of branch, is not a new one."""
        old, new = (split_lines(text.data.decode(errors="surrogatepass")) for text in (before, after))
        self.put_aside.update(before.put_aside)
        authors = [
            self._put_back(text, writer) if author is writer else author
            for text, author in zip(new, after.authors, strict=True)
        ]
        kept = set(new)
        self.put_aside.update((text, by) for text, by in zip(old, before.authors, strict=True) if text not in kept)
        return after._replace(authors=authors)

    def _put_back(self, text: str, writer: Actor) -> Actor:
        first = self.put_aside.get(text, writer)
        if _is_telling(text):
            return first
        return writer if (first.author, first.prompt_number) == (writer.author, writer.prompt_number) else UNKNOWN

    def text_at(self, path: str, version: Version | None) -> Text:
        """The path's text, brought up to a version that no step accounts for."""
        if path not in self._held:
            self._hold(path, self._first(path))
        if version is not None and version.state.digest != self._held[path].digest:
            self._hold(path, self._carried(self._held[path], version, UNKNOWN, None))
        return self._held[path]

    def _hold(self, path: str, text: Text) -> None:
        self._held[path] = text
        if text.digest and text.digest in self._returned_to:
            self._by_digest[text.digest] = text.authors

    def _first(self, path: str) -> Text:
        links = self._timeline.resolution.lines[path]
        first = links[0] if links else None
        if first is None or first.seen is None:
            return _EMPTY
        seen_at = min(first.time, first.seen.written or NOW)
        is_old = seen_at <= self._began or not first.gaps.doubts(self._began, seen_at)
        version = first.forward_after or first.seen
        was_written_since = version.exists and seen_at > self._began and first.seen.written is not None
        if was_written_since and (renamed := self._origin(path, version, BEGINNING, first.time)):
            return self._carried(renamed, version, UNKNOWN, None)
        return self._carried(_EMPTY, version, EARLIER if is_old else UNKNOWN, None)

    def _writer(self, transition: Transition) -> Actor:
        """A change that nothing recorded may be the work of several, of whom a file's time shows only the last."""
        prompts = {(actor.session_id, actor.prompt_number) for actor in (transition.actor, *transition.suspects)}
        return transition.actor if len(prompts) == 1 else UNKNOWN

    def _carried(self, old: Text, version: Version, writer: Actor, alike: Callable[[str], str] | None) -> Text:
        digest, text = version.state.digest, version.text()
        if text is None:
            # A restore is known only by its digest, which an earlier text or the next sighting fills in.
            return old if version.exists else _EMPTY
        data = text.encode(errors="surrogatepass")
        if writer is UNKNOWN and digest in self._by_digest:
            return Text(digest, data, self._by_digest[digest])
        head, gone, come = _middles(old.data, data)
        theirs = old.authors[head : head + len(gone)]
        if self._remembers:
            self._by_text.update((one.encode(errors="surrogatepass"), by) for one, by in zip(gone, theirs, strict=True))
        middle = self._authors_of(come, gone, theirs, writer, alike)
        if writer is UNKNOWN and self._remembers:
            middle = [self._returning(one) if by is UNKNOWN else by for one, by in zip(come, middle, strict=True)]
        return Text(digest, data, [*old.authors[:head], *middle, *old.authors[head + len(gone) :]])

    def _authors_of(
        self, come: list[str], gone: list[str], theirs: list[Actor], writer: Actor, alike: Callable[[str], str] | None
    ) -> list[Actor]:
        return _credited(gone, theirs, come, writer, alike)

    def _returning(self, text: str) -> Actor:
        return self._by_text.get(text.encode(errors="surrogatepass"), UNKNOWN) if _is_telling(text) else UNKNOWN


class _ToTheLetter(_Blame):
    def __init__(self, timeline: FileTimeline, began: float, origin: Origin) -> None:
        super().__init__(timeline, began, origin)
        self.removers: dict[str, set[Actor]] = defaultdict(set)

    def _authors_of(
        self, come: list[str], gone: list[str], theirs: list[Actor], writer: Actor, alike: Callable[[str], str] | None
    ) -> list[Actor]:
        authors: list[Actor] = []
        done = 0
        for start, end, new_start, new_end in differing_runs(gone, come):
            authors += theirs[done:start] + [writer] * (new_end - new_start)
            done = end
            for text in gone[start:end]:
                self.removers[text.removesuffix("\n")].add(writer)
        return authors + theirs[done:]


def _is_telling(text: str) -> bool:
    return len(text.strip()) >= _SHORTEST_MOVED


def _authors_nothing(transition: Transition) -> bool:
    if transition.leaves_no_file:
        return False
    is_modelled = isinstance(transition.effect, Replace | Append | Rewrite | Patch | Transfer)
    return transition.starts_afresh or (
        not is_modelled and _BRINGS_COMMITS.search(transition.actor.command or "") is not None
    )


def _likeness(transition: Transition) -> Callable[[str], str] | None:
    """Laying a line out anew is not writing it. A tool's edit means every character."""
    if transition.actor.author in (Author.AGENT, Author.SUBAGENT) and transition.change:
        return None
    return without_layout if transition.actor.command and transition.change is None else _without_spaces


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _middles(old: bytes, new: bytes) -> tuple[int, list[str], list[str]]:
    """How many lines the two share at the start, and the lines of each between those and the ones shared at the end."""
    head, tail = shared_ends(old, new)
    start = old.rfind(b"\n", 0, head) + 1
    after_a_newline = old.find(b"\n", len(old) - tail) + 1
    tail = len(old) - after_a_newline if after_a_newline else 0
    gone, come = (split_lines(side[start : len(side) - tail].decode(errors="surrogatepass")) for side in (old, new))
    return old.count(b"\n", 0, start), gone, come


def _credited(
    gone: list[str], theirs: list[Actor], come: list[str], writer: Actor, alike: Callable[[str], str] | None
) -> list[Actor]:
    """An author for each line of `come`, given `theirs` for those of `gone`."""
    key = alike or (lambda text: text.removesuffix("\n"))
    old, new = list(map(key, gone)), list(map(key, come))
    runs = differing_runs(old, new)
    moved = {old[place]: theirs[place] for start, end, _, _ in runs for place in range(start, end)}
    authors: list[Actor] = []
    done = 0
    for start, end, new_start, new_end in runs:
        authors += theirs[done:start]
        is_rewrapped = alike is not None and start < end and "".join(old[start:end]) == "".join(new[new_start:new_end])
        if is_rewrapped:
            authors += [theirs[start] if len(set(theirs[start:end])) == 1 else UNKNOWN] * (new_end - new_start)
        else:
            for text in new[new_start:new_end]:
                authors.append(moved.get(text, writer) if _is_telling(text) else writer)
        done = end
    return authors + theirs[done:]
