"""Keeping, reverting and commenting on hunks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import folders_above, inside, shown
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import count, some
from ckpt_tui.store.git.gitpython import GitPythonRepository
from ckpt_tui.store.notes.outbox import MAX_MESSAGE, Note, post
from ckpt_tui.store.notes.wording import MAX_COMMENT, comment_words
from ckpt_tui.store.plans.modes import UnrecordedModes
from ckpt_tui.store.plans.sides import Side, minding_spellings, plan_sides
from ckpt_tui.store.queries.blame import Credit
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.revisions import Revision
from ckpt_tui.store.queries.touches import touches_of_file
from ckpt_tui.store.restore.plan import Item, Plan
from ckpt_tui.store.review.authors import Labels, labels_of
from ckpt_tui.store.review.changes import ChangedFile, Review, ReviewHunk
from ckpt_tui.store.review.marks import change_marks


def labelled(places: Places, review: Review, hunks: Sequence[ReviewHunk], known: Labels) -> Labels:
    """The labels of these hunks, with any that are not `known` yet."""
    files = dict.fromkeys(hunk.file for hunk in hunks if hunk not in known)
    labels = dict(known)
    for found in labels_of(Chronicle(places, review.root), files) if files else ():
        labels |= found
    return {hunk: labels[hunk] for hunk in hunks}


def _sessions(credits: Iterable[Credit]) -> list[str]:
    return [credit.session.id for credit in credits if credit.session]


def keep(places: Places, review: Review, labels: Labels) -> None:
    marks = {mark: _sessions(credits) for hunk, credits in labels.items() for mark in hunk.marks}
    change_marks(places, review.root, marks)


def comment(places: Places, review: Review, hunk: ReviewHunk, credits: list[Credit], words: str) -> str:
    """Returns the session that is told: the last that wrote in the hunk, or else the project's latest."""
    text = comment_words(shown(hunk.file.path, review.root), _lines_of(hunk), words)
    if not words.strip() or len(words) > MAX_COMMENT or len(text) > MAX_MESSAGE // 2:
        raise Problem(f"A comment has some words, and at most {MAX_COMMENT:,} plain characters.")
    sessions = _sessions(credits)
    if not sessions:
        rows = Chronicle(places, review.root).activity.sessions
        sessions = [row.id for row in sorted(rows, key=lambda row: row.last_activity)]
    if not sessions:
        raise Problem(f"No session has worked in {review.root}, so there is no model to tell.")
    post(places.data, Note(sessions[-1], hunk.marks[0], review.root, text, words))
    return sessions[-1]


def _lines_of(hunk: ReviewHunk) -> str:
    """In today's file."""
    if not (hunk.runs and hunk.file.comparison.new.exists):
        return ""
    first, last = hunk.runs[0].new_start + 1, hunk.runs[-1].new_end
    return f"lines {first}-{last}" if last > first else f"line {min(first, max(len(hunk.file.comparison.after), 1))}"


def plan_reverting(places: Places, review: Review, labels: Labels) -> Plan:
    """A file that was moved goes back to its old name."""
    sources = _moved_from(places, review, [hunk.file for hunk in labels])
    labels = {file.hunks[0]: list[Credit]() for file in sources} | labels
    by_file: dict[ChangedFile, list[ReviewHunk]] = defaultdict(list)
    for hunk in labels:
        by_file[hunk.file].append(hunk)
    sides = [_side(file, hunks, labels) for file, hunks in by_file.items() if file.known]
    whole = [file for file, hunks in by_file.items() if len(hunks) == len(file.hunks)]
    names = some([shown(file.path, review.root) for file in by_file], 2)
    title = f"Revert {names}" if len(whole) == len(by_file) else f"Revert {count(len(labels), 'hunk')} of {names}"
    plan = plan_sides(places, review.root, title, sides)
    if review.commit and any(item.action == "delete" for item in plan.items):
        with closing(GitPythonRepository(review.root)) as repository:
            plan = minding_spellings(plan, Revision(repository, review.commit).files())
        emptied = folders_above(item.path for item in plan.items if item.action == "delete")
        plan = replace(plan, tidy=tuple(one for one in emptied if one != review.root and inside(one, review.root)))
    if assumed := {file.path for file in by_file if file.mode_is_assumed}:
        with closing(Chronicle(places, review.root).history([review.start])) as history:
            modes = UnrecordedModes(history, review.start)
            items = modes.of_files(replace(item, mode_is_assumed=item.path in assumed) for item in plan.items)
            plan = modes.of_folders(replace(plan, items=tuple(items)))
    unknown = [Item.not_known(file.path, file.comparison.new, file.doubt) for file in by_file if not file.known]
    return replace(plan, items=(*plan.items, *unknown))


def _moved_from(places: Places, review: Review, files: list[ChangedFile]) -> list[ChangedFile]:
    """The deleted files that these created ones were, by a recorded move or by their bytes."""
    created = [file for file in files if file.action == "created"]
    deleted = [file for file in review.files if file.action == "deleted"]
    if not (created and deleted):
        return []
    with closing(Chronicle(places, review.root).history()) as history:
        names = {touch.moved_from for file in created for touch in touches_of_file(history, file.path)}
    contents = {file.comparison.new.digest for file in created if file.comparison.new.size}
    return [file for file in deleted if file.path in names or file.comparison.old.digest in contents]


def _side(file: ChangedFile, hunks: list[ReviewHunk], labels: Labels) -> Side:
    actors = [credit.actor for hunk in hunks for credit in labels[hunk]]
    author = max(actors, key=lambda actor: (bool(actor.session_id), actor.ended), default=None)
    portion = f"{len(hunks):,} of {count(len(file.hunks), 'hunk')}" if len(hunks) < len(file.hunks) else ""
    parts = {part for hunk in hunks for part in hunk.parts}
    if portion and not file.comparison.is_divisible:
        raise Problem(f"{file.path} can only go back as a whole, since its encoding has changed.")
    return Side(file.path, file.comparison, parts, doubt=file.doubt, author=author, portion=portion)
