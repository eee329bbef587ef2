"""What happened in a project: every session's prompts, outside changes, restores and restore points."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from ckpt_tui.store.agents.kinds import Agent, agent_of, marked
from ckpt_tui.store.agents.session import Session, Turn
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.wording import local_time, one_line
from ckpt_tui.store.evidence.journal import is_about
from ckpt_tui.store.facts.events import BEGINNING, INSTANT, Actor, Author
from ckpt_tui.store.history.answers import Answer
from ckpt_tui.store.index.activity import Prompt
from ckpt_tui.store.queries.checkpoints import Checkpoint, steps_in
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import POINT, name_of_time
from ckpt_tui.store.queries.past import all_changes
from ckpt_tui.store.queries.recent import Histories
from ckpt_tui.store.queries.touches import Touch, deletions, net_touches, sides_of_touch, touches_of_file
from ckpt_tui.store.restore.entries import Heading
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.snapshots.points import points_of

# Each look further back takes in this many times as many prompts.
_WIDENING = 8


class Kind(StrEnum):
    PROMPT = "prompt"
    STEP = "step"
    OUTSIDE = "outside"
    RESTORE = "restore"
    POINT = "point"
    GIT = "git"


@dataclass(slots=True, eq=False)
class Entry:
    """`before` and `after` are the names of moments. `id` is a prompt's, a restore's or a point's.

    `checkpoint` is as its session names it, and `is_dated` is false if only the latest possible time is known.
    """

    kind: Kind
    time: float
    author: Author
    title: str
    before: str
    after: str
    files: list[Touch] = field(default_factory=list)
    id: str = ""
    session_id: str | None = None
    session_title: str = ""
    transcript: str = ""
    prompt_number: int | None = None
    checkpoint: str = ""
    command: str | None = None
    is_dated: bool = True
    # Each change by itself, where `files` has only what came of them.
    touches: list[Touch] = field(default_factory=list)

    @property
    def when(self) -> str:
        return local_time(self.time) if self.is_dated else f"by {local_time(self.time)}"

    @property
    def agent(self) -> Agent | None:
        return agent_of(self.transcript) if self.transcript else None

    @property
    def who(self) -> str:
        if self.session_id:
            return marked(one_line(self.session_title, 24), self.transcript)
        return self.author.value if self.kind is Kind.OUTSIDE else self.kind.value

    @property
    def words(self) -> str:
        """How a title names the moment before this entry."""
        title = f'"{one_line(self.title, 40)}"'
        if self.kind is Kind.POINT:
            return f"the point {title}"
        if self.kind is Kind.GIT:
            return f"before {title}"
        if self.session_id is None:
            return f"before the {'restore' if self.kind is Kind.RESTORE else 'change'} of {local_time(self.time)}"
        return f"before {self.checkpoint} {title}"

    def matches(self, words: str, author: str | None = None) -> bool:
        """Each word may be in its text, its session's title or id, a file's path, or name an author."""
        if not (words or author):
            return True
        authors = {self.author.value, *(touch.actor.author.value for touch in self.files if not touch.is_restore)}
        if author and author not in authors:
            return False
        touches = self.touches or self.files
        paths = (f"{touch.path} {touch.moved_from or ''} {touch.actor.command or ''}" for touch in touches)
        text = " ".join([self.title, self.session_title, self.session_id or "", self.who, *authors, *paths])
        text = f"{text} {self.agent or ''}".casefold()
        return all(word in text for word in words.casefold().split())


def outline(chronicle: Chronicle) -> list[Entry]:
    """Newest first, and with no files. It opens no session, so it comes at once."""
    entries = list(map(_prompt_entry, chronicle.activity.prompts))
    entries += [_restore_entry(one) for one in Journal(chronicle.places).headings if is_about(one, chronicle.root)]
    for point in points_of(chronicle.places, chronicle.root):
        name = POINT + point.id
        entries.append(Entry(Kind.POINT, point.time, Author.OUTSIDE, point.name, name, name, id=point.id))
    return _newest_first(entries)


def _prompt_entry(prompt: Prompt) -> Entry:
    row, name = prompt.session, f"{prompt.session.id}:{prompt.number}"
    entry = Entry(Kind.PROMPT, prompt.time, Author.AGENT, prompt.text, name, f"{name}.end", id=prompt.id)
    entry.session_id, entry.session_title, entry.transcript = row.id, row.title, row.transcript
    entry.prompt_number, entry.checkpoint = prompt.number, str(prompt.number)
    return entry


def _restore_entry(restore: Heading) -> Entry:
    before, after = name_of_time(restore.time - INSTANT), name_of_time(restore.time)
    return Entry(Kind.RESTORE, restore.time, Author.OUTSIDE, restore.title, before, after, id=restore.id)


def _newest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.time)[::-1]


class Log:
    """Entries with their files. It opens the sessions that they need, is for one thread, and ends with `close`."""

    def __init__(self, chronicle: Chronicle, still_wanted: StillWanted = lambda: True) -> None:
        self._chronicle, self._still_wanted = chronicle, still_wanted
        self._histories = Histories(chronicle, still_wanted)
        self._checkpoints: dict[Turn, list[Checkpoint]] = {}
        self._restores = {restore.id: restore for restore in Journal(chronicle.places).headings}

    def close(self) -> None:
        self._histories.close()

    def knows_files_in(self, folder: str) -> bool:
        return any(path != folder for path in self._histories.paths_in(folder))

    def of_folder(self, folder: str, since: float = BEGINNING, *, at_a_glance: bool = False) -> list[Entry]:
        """One entry a prompt. Only the project's own log has those that changed nothing.

        It is whole from the last prompt before `since`. Earlier entries have only what they changed after that.
        `at_a_glance`, it has only the files that calls named, which spares looking at the others.
        """
        entries = outline(self._chronicle)
        by_id = {entry.id: entry for entry in entries}
        times = sorted(entry.time for entry in entries)
        start = max((one.time for one in self._chronicle.activity.prompts if one.time <= since), default=BEGINNING)
        outside: dict[tuple[int, Author, str | None], list[Touch]] = defaultdict(list)
        for touch in self._touches_in(folder, start, at_a_glance=at_a_glance):
            if touch.owner in by_id:
                by_id[touch.owner].touches.append(touch)
            else:
                outside[bisect_right(times, touch.when), touch.actor.author, touch.actor.command].append(touch)
        entries = [entry for entry in entries if entry.time >= start or entry.touches]
        entries += map(_outside_entry, outside.values())
        for entry in entries:
            entry.files = net_touches(entry.touches or entry.files)
        is_whole = folder == self._chronicle.root
        return _newest_first(entry for entry in entries if entry.files or (is_whole and entry.kind is not Kind.OUTSIDE))

    def _touches_in(self, folder: str, start: float, *, at_a_glance: bool) -> list[Touch]:
        histories = self._histories
        if at_a_glance:
            files = histories.changes_since(start, histories.from_prompt(start).named(start))
        elif start == BEGINNING:
            files = all_changes(histories, folder)
        else:
            files = histories.changes_since(start, histories.paths_in(folder, start))
        edited = self._chronicle.activity.edited_files() if folder == self._chronicle.root else set()

        def belongs(path: str | None) -> bool:
            return path is not None and (path in edited or inside(path, folder))

        touches = (touch for path in sorted(files) for touch in files[path].touches if touch.when >= start)
        return [touch for touch in touches if belongs(touch.path) or belongs(touch.moved_from)]

    def latest_in(
        self, folder: str, count: int, is_wanted: Callable[[Entry], bool] = lambda entry: True
    ) -> list[Entry]:
        """The newest entries that are wanted. It looks further back only while it has too few."""
        prompts, reach = self._chronicle.activity.prompts, max(count, 1)
        while reach < len(prompts):
            start = prompts[-reach].time
            entries = [entry for entry in self.of_folder(folder, start) if entry.time >= start and is_wanted(entry)]
            if len(entries) >= count:
                return entries[:count]
            reach *= _WIDENING
        return list(filter(is_wanted, self.of_folder(folder)))[:count]

    def steps_of(self, prompt: Entry) -> list[Entry]:
        """Those that changed a file, oldest first."""
        by_actor: dict[Actor, list[Touch]] = defaultdict(list)
        for touch in sorted(prompt.touches, key=lambda touch: touch.time):
            by_actor[touch.actor].append(touch)
        return [self._entry_of(files) for files in map(net_touches, by_actor.values()) if files]

    def of_file(self, path: str) -> list[Entry]:
        """One entry a change, through the file's renames."""
        return [self._entry_of([touch]) for touch in reversed(touches_of_file(self._histories.since(BEGINNING), path))]

    def deleted(self, folder: str) -> list[Entry]:
        """The files that are still gone, by what removed them."""
        by_actor: dict[object, list[Touch]] = defaultdict(list)
        paths = self._histories.paths_in(folder)
        for touch in deletions(self._histories.since(BEGINNING), paths, self._still_wanted):
            is_undated = touch.actor.session_id is None and not touch.is_restore and not touch.actor.command
            by_actor[touch.time if is_undated else touch.actor].append(touch)
        return _newest_first(map(self._entry_of, by_actor.values()))

    def sides_of(self, touch: Touch) -> tuple[Answer, Answer]:
        """The file before it and after it."""
        return sides_of_touch(self._histories.telling(touch.path, min(touch.when, touch.first - INSTANT)), touch)

    def _checkpoints_of(self, turn: Turn) -> list[Checkpoint]:
        if turn not in self._checkpoints:
            self._checkpoints[turn] = [Checkpoint.before(turn), *steps_in(turn), Checkpoint.after(turn)]
        return self._checkpoints[turn]

    def _entry_of(self, touches: list[Touch]) -> Entry:
        """The touches must all be one actor's."""
        touch = touches[0]
        session_id, number = touch.actor.session_id, touch.actor.prompt_number
        if touch.owner in self._restores:
            entry = _restore_entry(self._restores[touch.owner])
        elif session_id and number and (session := self._chronicle.with_id(session_id)):
            entry = _step_entry(session, self._checkpoints_of(session.turns[number - 1]), touch)
        else:
            entry = _outside_entry(touches)
        entry.files = touches
        return entry


def entries_since(entries: Iterable[Entry], moment: float) -> list[Entry]:
    """An entry that was under way at the moment keeps only its later changes."""
    kept = []
    for entry in entries:
        touches = entry.touches or entry.files
        later = [touch for touch in touches if touch.when > moment]
        if entry.kind in (Kind.PROMPT, Kind.POINT) and entry.time >= moment:
            kept.append(entry)
        elif later or entry.time > moment:
            is_cut = len(later) < len(touches)
            kept.append(replace(entry, files=net_touches(later), touches=later) if is_cut else entry)
    return kept


def _outside_entry(touches: list[Touch]) -> Entry:
    actor = touches[0].actor
    if actor.author is Author.OUTSIDE:
        title = f"You ran {actor.label}" if actor.command else "You, or another program"
    else:
        title = f"{actor.label}, or someone else" if actor.command else "A session, or someone else"
    before = max((touch.known_until for touch in touches), default=BEGINNING)
    after = max(touch.time for touch in touches)
    when = max(touch.when for touch in touches)
    names = name_of_time(before if before > BEGINNING else when - INSTANT), name_of_time(after)
    is_dated = all(touch.actor.command or touch.actor.started == touch.actor.ended for touch in touches)
    return Entry(Kind.OUTSIDE, when, actor.author, title, *names, touches, command=actor.command, is_dated=is_dated)


def _step_entry(session: Session, checkpoints: list[Checkpoint], touch: Touch) -> Entry:
    """Its moments are checkpoints where those hold no other change to the file, and otherwise times."""
    turn = checkpoints[0].turn
    own = next((one for one in checkpoints if one.call and one.is_work_of(touch.actor)), None)
    following = next((one for one in checkpoints if touch.time <= one.time < touch.changed_next), None)
    if own and touch.changed_last <= own.time < touch.time:
        before = f"{session.id}:{own.name}"
    else:
        before = name_of_time(max(touch.changed_last, touch.actor.started))
    after = f"{session.id}:{following.name}" if following else name_of_time(touch.time)
    entry = Entry(Kind.STEP, touch.time, touch.actor.author, one_line(turn.text), before, after, id=turn.id)
    entry.session_id, entry.session_title, entry.transcript = session.id, session.title, session.transcript
    entry.prompt_number, entry.checkpoint = turn.number, (own or checkpoints[0]).name
    entry.command = touch.actor.command
    return entry
