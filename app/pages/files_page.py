"""A screen with a plan's files beside the diff, where files and hunks are ticked."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from textual.content import Content

from ckpt_tui.app.dialogs.live_line import LiveLine
from ckpt_tui.app.dialogs.questions import Notice
from ckpt_tui.app.keys import ACTIONS, bind
from ckpt_tui.app.pages.diff_page import LAST_HUNK, DiffPage
from ckpt_tui.app.shared import Shared
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import some
from ckpt_tui.store.content.comparison import Comparison
from ckpt_tui.store.content.diff import lines_changed
from ckpt_tui.store.content.state import ABSENT, Shape, State
from ckpt_tui.store.plans.hunks import Portion, may_divide, with_portions
from ckpt_tui.store.restore.plan import Item, Plan
from ckpt_tui.widgets.file_list import FileList
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.plan_text import brief_cautions, cautions, item_notes
from ckpt_tui.widgets.text import MUTED, WARN, line, lines

_MOST_COUNTED = 300


class FilesPage(DiffPage):
    BINDINGS = [*bind("", "filter_files")]

    def __init__(self, shared: Shared) -> None:
        super().__init__(shared)
        self.files = FileList()
        self._plan: Plan | None = None
        self.diff_title = "What the restore does to"
        self._root = ""
        self._user_ticks: dict[tuple[str, State, State | None], bool] = {}
        self._user_portions: dict[str, Portion] = {}

    @property
    def plan(self) -> Plan | None:
        """As ticked, so a partly ticked file has only those hunks.

        It is None while one is being made, so a stale one can never be applied.
        """
        return self._plan and with_portions(self._plan, self.files.portions)

    @plan.setter
    def plan(self, plan: Plan | None) -> None:
        self._plan = plan

    def show_plan(self, plan: Plan) -> None:
        """A tick that the user set lasts for as long as it is about the very same bytes."""
        self.plan, safe = plan, plan.chosen()
        ticked = {
            i.path
            for i in plan.items
            if not i.blocked and self._user_ticks.get((i.path, i.now, i.target), i.path in safe)
        }
        portions, outdated = self._portions_in(plan)
        self.show_items(plan.items, plan.root, ticked - outdated, self.why_no_files(plan), portions)
        self.show_cautions(plan)
        if outdated:
            names = some([shown(path, plan.root) for path in sorted(outdated)])
            self.complain(f"Unticked, because it has changed since you chose its hunks: {names}.")

    def _portions_in(self, plan: Plan) -> tuple[dict[str, Portion], set[str]]:
        """Those that still hold, and the files that have changed under one. Such a file must not go back whole."""
        portions, outdated = {}, set()
        for item in plan.items:
            portion = self._user_portions.get(item.path)
            if portion is None or item.blocked:
                continue
            if item.now != portion.whole.now or (item.target == portion.whole.target and not may_divide(item)):
                outdated.add(item.path)
                self._user_ticks[item.path, item.now, item.target] = False
                del self._user_portions[item.path]
            elif item.target == portion.whole.target:
                portions[item.path] = replace(portion, whole=item)
        return portions, outdated

    def selected_file(self) -> str | None:
        return self.files.item.path if self.files.item else None

    def why_no_files(self, plan: Plan) -> str:
        return f"Nothing to restore: {plan.why_nothing_to_write()}."

    def show_cautions(self, plan: Plan) -> None:
        rows = brief_cautions(plan)
        if rows:
            rows[0] = line((f"{self.key_for('warnings')} ", f"bold {WARN}"), rows[0])
        self.set_notice("#cautions", [rows[0], *("  " + row for row in rows[1:])] if rows else [])

    def show_items(
        self,
        items: Sequence[Item],
        root: str,
        ticked: set[str],
        if_none: str,
        portions: dict[str, Portion] | None = None,
    ) -> None:
        self._root = root
        if not items:
            self.files.show_message(if_none)
        self.files.counts = {}
        self.files.show_items(items, root, ticked, portions or {})
        self._show_totals()
        self.show_selected()
        self.background("counts", lambda wanted: _line_counts(items, wanted), self._counted)

    def _counted(self, counts: dict[str, tuple[int, int]]) -> None:
        self.files.counts = counts
        self.files.redraw()

    def files_title(self) -> str:
        return "Files"

    def _show_totals(self) -> None:
        self.files.show_totals(self.files_title())

    def on_file_list_ticked(self) -> None:
        self._user_ticks = {(i.path, i.now, i.target): i.path in self.files.ticked for i in self.files.items}
        self._user_portions = dict(self.files.portions)
        self._show_totals()
        self.diff.show_ticks(self._ticked_parts())

    def on_row_list_moved(self, message: RowList.Moved) -> None:
        if message.rows is self.files:
            self.show_selected()

    def show_selected(self) -> None:
        self.refresh_bindings()
        item = self.files.item
        if item is None:
            self.clear_diff()
            return
        name, notes = shown(item.path, self._root), item_notes(item, self._root)
        if item.partial is not None:
            notes.append(
                line((f"Press {self.key_for('save')} to save the text below elsewhere, marked as partial.", WARN))
            )
        if item.target is None and item.partial is not None:
            partial = State.of_bytes(item.partial, 0)
            self.show_diff("Partial text of", name, lambda: (ABSENT, partial, notes), item.path)
        else:
            self.show_diff(
                "Skipped:" if item.blocked else self.diff_title, name, lambda: (item.now, item.target, notes), item.path
            )

    def diff_shown(self) -> None:
        super().diff_shown()
        self.diff.show_ticks(self._ticked_parts())

    def _comparison(self) -> Comparison | None:
        """The pane's, if that is the selected file's change and can be ticked."""
        item, comparison = self.files.item, self.diff.prepared.comparison
        if item and comparison and self.files.tickable and not item.blocked:
            return comparison if (comparison.old, comparison.new) == (item.now, item.target) else None
        return None

    def _ticked_parts(self) -> Collection[int] | None:
        item, comparison = self.files.item, self._comparison()
        if not (item and comparison):
            return None
        if item.path in self.files.portions:
            return self.files.portions[item.path].parts
        return comparison.parts if item.path in self.files.ticked else ()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "tick":
            return self.focused in (self.files, self.diff)
        return super().check_action(action, parameters)

    def keys_that_matter(self, usual: dict[str, str]) -> dict[str, str]:
        usual = {name: label for name, label in usual.items() if name != "tick" or self.files.tickable}
        if self.focused is not self.files:
            return super().keys_that_matter(usual)
        more = {"next_hunk": "Hunks"} if self.diff.prepared.starts else {}
        if self.files.filter or len(self.files.items) > self.files.size.height:
            more["filter_files"] = ACTIONS["filter_files"].label
        if self.files.filter and "keep_all" in usual:
            usual["keep_all"] = "Back"
        labels = list(usual.items())
        return dict([*labels[:2], *more.items(), *labels[2:]])

    def action_tick(self) -> None:
        item = self.files.item
        if not self.files.tickable:
            self.complain(f"This view only shows what happened. Press {self.key_for('did')} to choose files.")
        elif item and item.blocked:
            self.complain(f"It can't be restored: {item.blocked}.")
        elif item and self.focused is self.diff:
            self._tick_hunk(item)
        else:
            self.files.toggle()

    def on_diff_view_box_clicked(self) -> None:
        self.action_tick()

    def _tick_hunk(self, item: Item) -> None:
        comparison, hunk = self._comparison(), self.diff.selected
        if not (comparison and hunk):
            return
        if not (may_divide(item) and comparison.is_divisible):
            self.files.toggle()
            if len(self.diff.prepared.starts) > 1:
                self.say("This file can only go back as a whole.")
            return
        ticked = frozenset(self._ticked_parts() or ())
        parts = ticked.difference(hunk.parts) if ticked.issuperset(hunk.parts) else ticked.union(hunk.parts)
        self.files.tick_portion(Portion(item, comparison, parts, self.diff.prepared.context))

    def step_past_the_end(self, direction: int) -> None:
        if 0 <= self.files.cursor + direction < self.files.rows:
            self.landing = 0 if direction > 0 else LAST_HUNK
            self.files.action_move(direction)
        else:
            super().step_past_the_end(direction)

    def action_filter_files(self, words: str = "") -> None:
        self.set_focus(self.files)
        if words:
            self._filter_by(words)
        else:
            self.app.push_screen(LiveLine("Filter the files:", self.files.filter, self._filter_by))

    def _filter_by(self, words: str) -> None:
        self.files.filter_by(words)
        self._show_totals()
        self.show_selected()

    def action_back(self) -> None:
        if self.files.filter and self.focused is not self.diff:
            self._filter_by("")
        else:
            super().action_back()

    def action_tick_all(self) -> None:
        if self.files.tickable:
            self.files.toggle_all()
            self.files.focus()

    def action_save(self) -> None:
        item = self.files.item
        partial = item.partial if item else None
        if item and partial is not None:
            self.save_elsewhere(item.path, lambda: partial, item.reason)
        elif item and item.target and item.target.shape is Shape.FILE:
            self.save_elsewhere(item.path, item.target.read, item.doubt, item.target.mode)
        else:
            self.complain("There is no earlier text to save for this file." if item else "No file is selected.")

    def more_cautions(self) -> list[Content]:
        return []

    def action_warnings(self) -> None:
        rows = (cautions(self.plan) if self.plan else []) or [line(("This restore has no warnings.", MUTED))]
        self.app.push_screen(Notice("Warnings", lines(*rows, *self.more_cautions())))


def as_item(path: str, old: State | None, new: State | None, doubt: str) -> Item:
    """A change in the shape of a plan that would make it. None is a side that is not known."""
    return Item(path, old or ABSENT, new if old else None, note=f"Not certain: {doubt}." if doubt else "")


def _line_counts(items: Sequence[Item], wanted: StillWanted) -> dict[str, tuple[int, int]]:
    return {
        i.path: lines_changed(i.now, i.target) for i in items[:_MOST_COUNTED] if i.target and not i.reason and wanted()
    }
