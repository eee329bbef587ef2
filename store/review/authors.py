"""Which prompt wrote each hunk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing

from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.content.text import flat
from ckpt_tui.store.facts.events import NOW, Actor, Author
from ckpt_tui.store.history.blame import EARLIER, UNKNOWN, Writers, last_writers
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.transition import Transition
from ckpt_tui.store.queries.blame import Credit, Credits
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.review.changes import ChangedFile, ReviewHunk

Labels = dict[ReviewHunk, list[Credit]]


def labels_of(chronicle: Chronicle, files: Iterable[ChangedFile]) -> Iterator[Labels]:
    """One file at a time. A hunk has one credit for each prompt, the latest last."""
    prompts = chronicle.activity.prompts
    began = prompts[0].time if prompts else NOW
    with closing(chronicle.history()) as history:
        credit_of = Credits(history)
        for file in files:
            found = _actors(history, file, began)
            yield {hunk: list(map(credit_of, _one_for_each_prompt(actors))) for hunk, actors in found.items()}


def _actors(history: History, file: ChangedFile, began: float) -> dict[ReviewHunk, set[Actor]]:
    timeline = history.file(file.path)
    changes = timeline.transitions_of(file.path)
    last = _last_change(changes).actor if changes else _by_its_time(history, file, began)
    if not (file.comparison.runs and file.comparison.new.exists):
        return {hunk: {last} for hunk in file.hunks}
    writers = last_writers(timeline, file.path, began)
    if len(writers.of_lines) != len(file.comparison.after) or history.now(file.path) != file.comparison.new:
        return {hunk: {UNKNOWN} for hunk in file.hunks}  # it has changed meanwhile
    moves = {one.actor for one in changes if one.arrives} if file.action == "created" else set()
    found = {hunk: _of_lines(hunk, writers, was_changed=bool(changes)) for hunk in file.hunks}
    if moves:
        return {hunk: {one for one in actors if one.session_id} | moves for hunk, actors in found.items()}
    return {hunk: actors or {UNKNOWN} for hunk, actors in found.items()}


def _last_change(changes: list[Transition]) -> Transition:
    """A restore authors nothing, so one that leaves the file as an earlier change did gives way to that."""
    last = changes[-1]
    alike = (
        one
        for one in reversed(changes)
        if one.after and last.after and one.after.state.digest == last.after.state.digest
    )
    return next((one for one in alike if not one.is_restore), last) if last.is_restore else last


def _by_its_time(history: History, file: ChangedFile, began: float) -> Actor:
    """For a path with no known change. A link has no timeline, but only a command makes one."""
    now = file.comparison.new
    if now.exists and now.modified < began:
        return EARLIER
    at_work = history.gaps_of(file.path).at_work(now.modified) if now.shape is Shape.LINK else []
    commands = {gap.actor for gap in at_work if gap.actor.command}
    return commands.pop() if len(commands) == 1 else UNKNOWN


def _of_lines(hunk: ReviewHunk, writers: Writers, *, was_changed: bool) -> set[Actor]:
    """A text that several have removed tells nothing."""
    actors: set[Actor] = set()
    for run in hunk.runs:
        if run.new_end > run.new_start:
            actors.update(writers.of_lines[run.new_start : run.new_end])
            continue
        gone = (flat(text).removesuffix("\n") for text in hunk.file.comparison.before[run.old_start : run.old_end])
        removers = [writers.of_removals.get(text, set()) for text in gone]
        sure = {actor for some in removers if len(_one_for_each_prompt(some)) == 1 for actor in some}
        is_old = not (any(removers) or was_changed) and set(writers.of_lines) == {EARLIER}
        actors |= sure or {EARLIER if is_old else UNKNOWN}
    return actors


def _one_for_each_prompt(actors: Iterable[Actor]) -> list[Actor]:
    by_prompt: dict[object, Actor] = {}
    for actor in sorted(actors, key=lambda actor: (actor.ended, actor.author)):
        is_of_a_session = actor.author in (Author.AGENT, Author.SUBAGENT, Author.COMMAND)
        by_prompt[(actor.session_id, actor.prompt_number) if is_of_a_session else actor.author] = actor
    return sorted(by_prompt.values(), key=lambda actor: actor.ended)
