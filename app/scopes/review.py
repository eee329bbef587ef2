"""A review: all that changed, in one diff, with the prompt behind each hunk."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.questions import Ask
from ckpt_tui.app.pages.diff_page import DiffPage
from ckpt_tui.app.scopes.scope import Scope
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import count, one_line
from ckpt_tui.store.content.comparison import Comparison
from ckpt_tui.store.content.diff import Diff, Hunk, laid_out
from ckpt_tui.store.hooks.status import wiring_of
from ckpt_tui.store.notes import outbox
from ckpt_tui.store.notes.wording import MAX_COMMENT
from ckpt_tui.store.queries.blame import Credit
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import moment_of
from ckpt_tui.store.review import actions
from ckpt_tui.store.review.authors import Labels, labels_of
from ckpt_tui.store.review.changes import ChangedFile, Review, ReviewHunk, review_of
from ckpt_tui.store.review.marks import change_marks, kept_in
from ckpt_tui.widgets.diff_layout import Excerpt, Prepared, joined
from ckpt_tui.widgets.file_list import FileRow
from ckpt_tui.widgets.review_labels import label_of
from ckpt_tui.widgets.text import ACCENT, MUTED, STRONG, line

_FOLLOW_SECONDS, _LABEL_SECONDS = 3, 0.15


class _Found(NamedTuple):
    review: Review
    diffs: dict[ChangedFile, Diff]
    seconds: float


class _Shown(NamedTuple):
    hunks: list[ReviewHunk]
    prepared: Prepared
    kept: set[ReviewHunk]
    notes: int
    tells_the_model: bool


class ReviewScope(Scope):
    keys = "tick revert comment open note since kept undo back"
    labels = {"tick": "Keep", "open": "Why"}
    share_of_lists = 0.28

    def __init__(self, page: DiffPage, folder: str, since: str) -> None:
        super().__init__(page)
        self.root, self._since, self._shows_kept = folder, since, False
        self._found: _Found | None = None
        self._hunks: list[ReviewHunk] = []
        self._kept: set[ReviewHunk] = set()
        self._labels: Labels = {}
        self._next_look = 0.0

    def start(self) -> None:
        self.page.diff.label_of, self.page.show_again = self._label, self.reload
        self.page.set_focus(self.page.diff)
        self.page.set_heading((os.path.basename(self.root), STRONG), " › review")
        self.page.diff.show_message("Looking for changes…")
        self.page.set_interval(_FOLLOW_SECONDS, self._follow)
        self.reload()

    # Finding the changes, and then who made them.

    def reload(self) -> None:
        self.page.cancel("follow")
        self.page.background("rows", self._find, self._take, self._failed)

    def _find(self, wanted: StillWanted) -> _Found:
        began, context = time.monotonic(), self.page.context_lines
        since = moment_of(self.places, self._since, self.root) if self._since else None
        review = review_of(self.places, self.root, since, wanted, context)
        diffs = {file: laid_out(file.comparison, context) for file in review.files}
        return _Found(review, diffs, time.monotonic() - began)

    def _follow(self) -> None:
        """A large review is made again less often, so following it never takes over."""

        def looked(found: _Found) -> None:
            self._next_look = time.monotonic() + 10 * found.seconds
            if self._found and _states(found.review) != _states(self._found.review) and self.page.is_active:
                self._take(found)

        is_idle = not any(map(self.page.is_busy, ("rows", "diff", "labels", "follow", "command")))
        if self._found and is_idle and self.page.is_active and time.monotonic() > self._next_look:
            self.page.background("follow", self._find, looked, lambda error: None)

    def _failed(self, error: Problem | OSError) -> None:
        self._found, self._hunks = None, []
        self.files.show_files((), self.root, "", "")
        self.page.set_heading((os.path.basename(self.root), STRONG), " › review")
        self.page.refresh_bindings()
        self.page.diff.show_message(f"{explain(error)} Press {self.page.key_for('since')} to choose one.")

    def _take(self, found: _Found) -> None:
        known = {(hunk.file.comparison.new, hunk.id): credits for hunk, credits in self._labels.items()}
        named = ((hunk, (hunk.file.comparison.new, hunk.id)) for hunk in found.review.hunks)
        self._labels = {hunk: known[name] for hunk, name in named if name in known}
        self._found, self.root = found, found.review.root
        self._next_look = time.monotonic() + 10 * found.seconds
        self.page.cancel("labels")
        self._show()

    def _find_labels(self) -> None:
        """From the cursor on."""
        place = self.page.diff.hunk
        unlabelled = (hunk.file for hunk in (*self._hunks[place:], *self._hunks[:place]) if hunk not in self._labels)
        files = list(dict.fromkeys(unlabelled))

        def work(wanted: StillWanted) -> Labels:
            chronicle, found, shown_at = Chronicle(self.places, self.root), Labels(), 0.0
            chronicle.progress = lambda done, total: wanted()
            for labels in labels_of(chronicle, (file for file in files if wanted())):
                found |= labels
                if time.monotonic() - shown_at > _LABEL_SECONDS:
                    self.page.report_progress(partial(self._show_labels, found))
                    found, shown_at = {}, time.monotonic()
            return found

        if files and not self.page.is_busy("labels"):
            self.page.background("labels", work, self._show_labels)

    def _show_labels(self, labels: Labels) -> None:
        self._labels |= labels
        self.page.diff.redraw_headings()

    # Showing them.

    def _show(self) -> None:
        found, shows_kept, context = self._found, self._shows_kept, self.page.context_lines
        assert found

        def work(wanted: StillWanted) -> _Shown:
            root = found.review.root
            marks, notes = (
                kept_in(self.places, root),
                outbox.waiting(self.places.data, lambda note: inside(note.root, root)),
            )
            kept = {hunk for hunk in found.review.hunks if hunk.is_among(marks)}
            hunks = [hunk for hunk in found.review.hunks if shows_kept or hunk not in kept]
            prepared = joined(_excerpts(hunks, found.diffs, notes), context)
            return _Shown(
                hunks, prepared, kept, len(notes), bool(notes) and wiring_of(self.places, root).tells_the_model
            )

        self.page.background("diff", work, self._shown)

    def _shown(self, now: _Shown) -> None:
        """The cursor stays on its hunk, or else goes to the next."""
        assert self._found
        review, diff = self._found.review, self.page.diff
        places = {hunk.id: place for place, hunk in enumerate(now.hunks)}
        onwards = (places[hunk.id] for hunk in self._hunks[diff.hunk :] if hunk.id in places)
        place = places.get(self.hunk.id) if self.hunk else 0
        place = min(next(onwards, len(now.hunks)), diff.hunk) if place is None else place
        self._hunks, self._kept = now.hunks, now.kept
        rows = (FileRow(file.path, file.action) for file in dict.fromkeys(hunk.file for hunk in now.hunks))
        self.files.counts = {file.path: (one.added, one.removed) for file, one in self._found.diffs.items()}
        self.files.show_files(rows, self.root, "Files", "")
        if now.hunks:
            diff.hunk = 0
            diff.show_diff(now.prepared)
            diff.go_to_hunk(place)
        else:
            all_kept = f"You have kept every hunk. {self.page.key_for('kept')} shows them."
            diff.show_message(all_kept if now.kept else f"Nothing has changed since {review.since}.")
        totals = f"  {len(review.hunks) - len(now.kept):,} new" + (f", {len(now.kept):,} kept" if now.kept else "")
        self.page.set_heading(
            (os.path.basename(self.root), STRONG), f" › review since {review.since}", (totals, ACCENT)
        )
        self.page.set_notice("#advice", [self._way_to_the_model(now)] if now.notes else [])
        self.page.refresh_bindings()
        self._find_labels()

    def _way_to_the_model(self, now: _Shown) -> Content:
        keys = f"{self.page.key_for('resume')} resumes with them, {self.page.key_for('note')} copies them"
        way = "they go with each session's next prompt" if now.tells_the_model else keys
        return line((f"✎ {count(now.notes, 'note')} for the model", ACCENT), (f": {way}", MUTED))

    def _label(self, number: int) -> tuple[str, Content]:
        hunk = self._hunks[number]
        return shown(hunk.file.path, self.root), label_of(self._labels.get(hunk), is_kept=hunk in self._kept)

    # The cursors.

    @property
    def hunk(self) -> ReviewHunk | None:
        return self._hunks[self.page.diff.hunk] if self.page.diff.hunk < len(self._hunks) else None

    def hunk_moved(self) -> None:
        if self.hunk:
            self.files.point_at(self.hunk.file.path)

    def file_moved(self) -> None:
        path = self.selected_file()
        if path and self.page.focused is self.files and self.hunk and self.hunk.file.path != path:
            self.page.diff.go_to_hunk(next(n for n, hunk in enumerate(self._hunks) if hunk.file.path == path))

    def file_in_view(self) -> tuple[str, Comparison | None] | None:
        return (self.hunk.file.path, self.hunk.file.comparison) if self.hunk else None

    @property
    def _credit(self) -> Credit | None:
        """The last session's that wrote in the cursor's hunk."""
        credits = self._labels.get(self.hunk, []) if self.hunk else []
        return next((credit for credit in reversed(credits) if credit.session), None)

    def transcript(self) -> str:
        return self._credit.session.transcript if self._credit and self._credit.session else ""

    def _under_the_cursor(self) -> list[ReviewHunk]:
        """In the list of files, all that is shown of the file."""
        if self.page.focused is self.files:
            return [hunk for hunk in self._hunks if hunk.file.path == self.selected_file()]
        return [self.hunk] if self.hunk else []

    def awaited_jobs(self, only_moving: bool) -> tuple[str, ...]:
        return ("rows", "diff")

    def can(self, action: str) -> bool:
        is_loading = self.page.is_busy("rows") or self.page.is_busy("diff")
        return action not in ("tick", "revert", "comment", "open", "read") or is_loading or bool(self._hunks)

    # Actions.

    def action_tick(self) -> None:
        self.page.run_flow(partial(self._keep, self._under_the_cursor()))

    async def _keep(self, hunks: list[ReviewHunk]) -> None:
        if not (self._found and hunks):
            return
        review, labels = self._found.review, {hunk: self._labels.get(hunk, []) for hunk in hunks}
        if self._kept.issuperset(hunks):
            marks = [mark for hunk in hunks for mark in hunk.marks]
            await self.page.change(lambda wanted: change_marks(self.places, review.root, {}, marks))
        else:
            await self.page.change(lambda wanted: actions.keep(self.places, review, labels))
        self._show()

    def action_revert(self) -> None:
        if self._found and (hunks := self._under_the_cursor()):
            review, labelled = self._found.review, partial(actions.labelled, self.places, known=dict(self._labels))
            plan = partial(actions.plan_reverting, self.places, review)
            self.page.request(requests.RestorePiece(lambda wanted: plan(labelled(review, hunks))))

    def action_comment(self) -> None:
        self.page.run_flow(self._comment)

    async def _comment(self) -> None:
        found, hunk = self._found, self.hunk
        if not (found and hunk):
            return
        about = f"On {shown(hunk.file.path, self.root)}. It goes to the session that wrote these lines."
        if words := await self.page.ask(Ask("Comment", about, verb="save", most=MAX_COMMENT)):
            credits = await self._credits_of(found.review, hunk)
            await self.page.change(lambda wanted: actions.comment(self.places, found.review, hunk, credits, words))
            self._show()

    async def _credits_of(self, review: Review, hunk: ReviewHunk) -> list[Credit]:
        known = dict(self._labels)
        self._labels |= await self.page.work(lambda wanted: actions.labelled(self.places, review, [hunk], known))
        return self._labels[hunk]

    def action_read(self) -> None:
        self.page.run_flow(self._read)

    action_open = action_read

    async def _read(self) -> None:
        if self._found and self.hunk:
            await self._credits_of(self._found.review, self.hunk)
        credit = self._credit
        if credit and credit.session and credit.checkpoint:
            session, turn = credit.session, credit.checkpoint.turn
            self.page.request(requests.OpenReader(session.transcript, session.title, turn.id, credit.actor.ended))
        else:
            self.page.complain("No session is known to have written this, so there is no conversation.")

    def action_kept(self) -> None:
        if self._found:
            self._shows_kept = not self._shows_kept
            self._show()

    def action_since(self, moment: str = "") -> None:
        self.page.run_flow(partial(self._choose_since, moment))

    async def _choose_since(self, typed: str) -> None:
        about = "A span such as 2h, a time such as 14:05, or git:main. With none, since the last commit."
        since = typed or await self.page.ask(Ask("Review since", about, self._since, "review"))
        if since:
            await self.page.work(lambda wanted: moment_of(self.places, since, self.root))  # a slip changes nothing
        if since is not None:
            self._since = since
            self.reload()


def _states(review: Review) -> list[object]:
    return [(file.path, file.comparison.old, file.comparison.new) for file in review.files]


def _excerpts(hunks: list[ReviewHunk], diffs: dict[ChangedFile, Diff], notes: Sequence[outbox.Note]) -> list[Excerpt]:
    comments = defaultdict(list)
    for note in notes:
        comments[note.about].append(f"✎ {one_line(note.comment)}")
    drawn = {(file, one.parts): one for file, diff in diffs.items() for one in diff.hunks}
    excerpts = []
    for hunk in hunks:
        file = hunk.file
        doubt = [f"Not certain: {file.doubt}."] if file.doubt and file.known else []
        theirs = [comment for mark in hunk.marks for comment in comments.get(mark, ())]
        lines = drawn.get((file, hunk.parts), Hunk(hunk.parts))
        excerpts.append(Excerpt(os.path.basename(file.path), diffs[file], lines, doubt + theirs))
    return excerpts
