"""The scopes that show a plan, in which files and hunks are ticked."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from textual.content import Content

from ckpt_tui.app import requests
from ckpt_tui.app.dialogs.questions import Notice
from ckpt_tui.app.pages.diff_page import DiffPage, Sides
from ckpt_tui.app.requests import Origin
from ckpt_tui.app.scopes.scope import Scope
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.content.comparison import Comparison
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.plans.hunks import Portion, may_divide, with_portions
from ckpt_tui.store.restore.plan import Item, Plan
from ckpt_tui.widgets.file_list import FileRow, Group
from ckpt_tui.widgets.plan_text import brief_cautions, cautions, item_notes
from ckpt_tui.widgets.text import MUTED, WARN, line, lines


class PlanScope(Scope):
    def __init__(self, page: DiffPage) -> None:
        super().__init__(page)
        # None while one is being made, so that a stale one can never be applied.
        self.whole_plan: Plan | None = None
        self._items: dict[str, Item] = {}
        self._user_ticks: dict[tuple[str, State, State | None], bool] = {}
        self._user_portions: dict[str, Portion] = {}

    @property
    def origin(self) -> Origin | None:
        raise NotImplementedError

    @property
    def plan(self) -> Plan | None:
        """As ticked, so a partly ticked file has only those hunks."""
        return self.whole_plan and with_portions(self.whole_plan, self.files.portions)

    @property
    def item(self) -> Item | None:
        return self._items.get(self.files.file.path) if self.files.file and self.files.tickable else None

    def show_plan(self, plan: Plan, if_none: str = "") -> None:
        """A tick that the user set lasts for as long as it is about the very same bytes."""
        self.whole_plan, self._items, safe = plan, {item.path: item for item in plan.items}, plan.chosen()
        items = [item for item in plan.items if not item.blocked]
        ticked = {item.path for item in items if self._user_ticks.get(_key(item), item.path in safe)}
        portions, outdated = self._portions_in(items)
        self.files.tickable, self.files.ticked, self.files.portions = True, ticked - outdated, portions
        if_none = f"Nothing to restore: {plan.why_nothing_to_write()}.{if_none}"
        self.files.show_files((_row(item, safe) for item in plan.items), plan.root, "", if_none)
        self.count_lines([(item.path, item.now, item.target) for item in items])
        self.show_cautions(plan)
        self.file_moved()
        if outdated:
            names = some([shown(path, plan.root) for path in sorted(outdated)])
            self.page.complain(f"Unticked, because it has changed since you chose its hunks: {names}.")

    def _portions_in(self, items: Sequence[Item]) -> tuple[dict[str, Portion], set[str]]:
        """Those that still hold, and the files that have changed under one. Such a file must not go back whole."""
        portions, outdated = {}, set()
        for item in items:
            portion = self._user_portions.get(item.path)
            if portion is None:
                continue
            if item.now != portion.whole.now or (item.target == portion.whole.target and not may_divide(item)):
                outdated.add(item.path)
                self._user_ticks[_key(item)] = False
                del self._user_portions[item.path]
            elif item.target == portion.whole.target:
                portions[item.path] = replace(portion, whole=item)
        return portions, outdated

    def show_cautions(self, plan: Plan) -> None:
        rows = brief_cautions(plan)
        if rows:
            rows[0] = line((f"{self.page.key_for('warnings')} ", f"bold {WARN}"), rows[0])
        self.page.set_notice("#cautions", [rows[0], *("  " + row for row in rows[1:])] if rows else [])

    def ticks_changed(self) -> None:
        self._user_ticks = {_key(item): path in self.files.ticked for path, item in self._items.items()}
        self._user_portions = dict(self.files.portions)
        self.diff_shown()

    def file_moved(self) -> None:
        page, item = self.page, self.item
        page.refresh_bindings()
        if item is None or self.whole_plan is None:
            page.clear_diff()
            return
        name, notes = shown(item.path, self.whole_plan.root), item_notes(item, self.whole_plan.root)
        if item.partial is not None:
            notes.append(line((f"Press {page.key_for('save')} to save the text below elsewhere.", WARN)))
        if item.target is None and item.partial is not None:
            partial = State.of_bytes(item.partial, 0)
            page.show_diff("Partial text of", name, lambda: Sides(ABSENT, partial, notes), item.path)
        else:
            title = "Skipped:" if item.blocked else "What the restore does to"
            page.show_diff(title, name, lambda: Sides(item.now, item.target, notes), item.path)

    def diff_shown(self) -> None:
        self.page.diff.show_ticks(self._ticked_parts())

    def _comparison(self) -> Comparison | None:
        """The pane's, if that is the selected file's change and can be ticked."""
        item, comparison = self.item, self.page.diff.prepared.comparison
        if item and comparison and not item.blocked:
            return comparison if (comparison.old, comparison.new) == (item.now, item.target) else None
        return None

    def _ticked_parts(self) -> Collection[int] | None:
        item, comparison = self.item, self._comparison()
        if not (item and comparison):
            return None
        if item.path in self.files.portions:
            return self.files.portions[item.path].parts
        return comparison.parts if item.path in self.files.ticked else ()

    def _hunk_of(self, item: Item) -> Portion | None:
        """The cursor's, if the file can go back in parts."""
        diff, comparison = self.page.diff, self._comparison()
        if self.page.focused is diff and diff.selected and comparison and may_divide(item) and comparison.is_divisible:
            return Portion(item, comparison, frozenset(diff.selected.parts), diff.prepared.context)
        return None

    def action_tick(self) -> None:
        item = self.item
        if item and item.blocked:
            self.page.complain(f"It can't go back: {item.blocked}.")
        elif item and (hunk := self._hunk_of(item)):
            ticked = frozenset(self._ticked_parts() or ())
            parts = ticked - hunk.parts if ticked >= hunk.parts else ticked | hunk.parts
            self.files.tick_portion(replace(hunk, parts=parts))
        elif item:
            self.files.toggle()
            if self.page.focused is self.page.diff and len(self.page.diff.prepared.starts) > 1:
                self.page.say("This file can only go back as a whole.")

    def action_tick_all(self) -> None:
        if self.files.tickable:
            self.files.toggle_group()
            self.files.focus()

    def action_revert(self) -> None:
        item, plan = self.item, self.whole_plan
        if not (item and plan):
            self.page.complain("That needs a file, and none is selected.")
            return
        title = f"{plan.title}; just {shown(item.path, plan.root)}" if len(plan.items) > 1 else plan.title
        piece, hunk = replace(plan.only([item.path]), title=title), self._hunk_of(item)
        if hunk and len(hunk.parts) < len(hunk.comparison.parts):
            piece, self.page.landing = with_portions(piece, {item.path: hunk}), self.page.diff.hunk
        self.page.request(requests.RestorePiece(lambda wanted: piece, origin=self.origin))

    def action_save(self) -> None:
        item = self.item
        partial = item.partial if item else None
        if item and partial is not None:
            self.page.save_elsewhere(item.path, lambda: partial, item.reason)
        elif item and item.target and item.target.shape is Shape.FILE:
            self.page.save_elsewhere(item.path, item.target.read, item.doubt, item.target.mode)
        else:
            self.page.complain("There is no earlier text to save for this file." if item else "No file is selected.")

    def more_cautions(self) -> list[Content]:
        return []

    def action_warnings(self) -> None:
        rows = (cautions(self.plan) if self.plan else []) or [line(("This restore has no warnings.", MUTED))]
        self.page.app.push_screen(Notice("Warnings", lines(*rows, *self.more_cautions())))


def _key(item: Item) -> tuple[str, State, State | None]:
    return item.path, item.now, item.target


def _row(item: Item, safe: Collection[str]) -> FileRow:
    if item.blocked:
        return FileRow(item.path, item.action, Group.CANNOT, item.blocked)
    if item.path in safe:
        return FileRow(item.path, item.action, Group.WILL)
    return FileRow(item.path, item.action, Group.CHECK, item.reason or "it goes back only with another file")
