"""A plan's files, each with a tick box or the reason why it has none."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from textual.content import Content
from textual.message import Message

from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import count, one_line
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.plans.hunks import Portion
from ckpt_tui.store.restore.holds import Lift
from ckpt_tui.store.restore.plan import Item
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.short_paths import short_path
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, line, line_counts, spread, text

MARKS = {"change": ("M", WARN), "create": ("A", GOOD), "delete": ("D", BAD), "skip": ("?", MUTED)}
HAPPENED = {"changed": ("changed", WARN), "added": ("added  ", GOOD), "deleted": ("deleted", BAD)}
_BOX_ENDS = 4
_BORDER_TRIM = 4
_LEAST_FOR_A_TAG = 6
_NEIGHBOURS = 100  # in each direction


class FileList(RowList):
    """`tickable` is off where the list only informs. `as_history` names what happened, not what would.

    `ticked` has the files that are partly ticked too, and those that the filter hides.
    """

    class Ticked(Message):
        pass

    items: Sequence[Item] = ()
    tickable = True
    as_history = False
    filter = ""

    def __init__(self, title: str = "") -> None:
        super().__init__(title, id="files")
        self.ticked: set[str] = set()
        self.portions: dict[str, Portion] = {}
        self.counts: Mapping[str, tuple[int, int]] = {}
        self._listed: Sequence[Item] = ()
        self._names: dict[str, str] = {}
        self._root = self._pointed_at = ""

    @property
    def item(self) -> Item | None:
        return self._listed[self.cursor] if self._listed else None

    def show_items(self, items: Sequence[Item], root: str, ticked: set[str], portions: dict[str, Portion]) -> None:
        """Those that can be written come first. The cursor stays on a file that the user moved it to."""
        self.items = sorted(items, key=lambda item: (bool(item.blocked), bool(item.reason)))
        self._root, self._names, self.ticked, self.portions = root, {}, ticked, portions
        self.filter_by(self.filter)

    def filter_by(self, words: str) -> None:
        """A file is listed if its path holds every word, in any case."""
        self.filter, listed = words.strip(), self.items
        for word in words.casefold().split():
            listed = [item for item in listed if word in self._name_of(item).casefold()]
        if self.items and not listed:
            super().show_message(f"No file matches “{self.filter}”.")
        self._listed = listed
        cursor = next((row for row, item in enumerate(listed) if item.path == self._pointed_at), 0)
        self.show_rows(len(listed), self._draw_item, cursor)

    def _name_of(self, item: Item) -> str:
        if item.path not in self._names:
            self._names[item.path] = shown(item.path, self._root)
        return self._names[item.path]

    def show_totals(self, title: str) -> None:
        blocked = sum(bool(item.blocked) for item in self.items)
        totals = [] if self.tickable else [count(len(self.items), "file")]
        if self.tickable and len(self.items) > blocked:
            totals.append(f"{len(self.ticked)} of {len(self.items) - blocked} ticked")
        if self.tickable and blocked:
            totals.append(f"{blocked} skipped")
        partly = f"{len(self.portions)} partly"
        if self.portions and len(" · ".join([*totals, partly])) <= self.size.width - _BORDER_TRIM:
            totals.insert(1, partly)
        if not self.filter:
            self.set_title(title, " · ".join(totals))
            return
        ticked = len(self.ticked) - sum(item.path in self.ticked for item in self._listed)
        hidden = f"{len(self.items) - len(self._listed)} hidden" + (f", {ticked} ticked" if ticked else "")
        self.set_title(line((f"“{one_line(self.filter, 10)}” · {hidden}", WARN)), " · ".join(totals))

    def move_to(self, row: int) -> None:
        super().move_to(row)
        self._pointed_at = self.item.path if self.item else ""

    def show_message(self, message: str | Content) -> None:
        self.items = self._listed = ()
        self.cursor, self.ticked, self.portions = 0, set(), {}
        super().show_message(message)

    def toggle(self) -> None:
        """A file that is partly ticked becomes wholly so."""
        item = self.item
        if item and item.path in self.portions:
            self.tick_whole({item.path})
        elif item and self.tickable and not item.blocked:
            self._tick(self.ticked ^ {item.path})

    def toggle_all(self) -> None:
        """Of those that are listed. A file that is held back for a reason is only ever ticked by itself."""
        listed = {item.path for item in self._listed}
        if listed & self.ticked:
            self._tick(self.ticked - listed)
        else:
            self.tick_whole({item.path for item in self._listed if not item.reason})

    def tick_whole(self, paths: set[str]) -> None:
        self.portions = {path: portion for path, portion in self.portions.items() if path not in paths}
        self._tick(self.ticked | paths)

    def tick_portion(self, portion: Portion) -> None:
        path = portion.whole.path
        if not portion.parts:
            self._tick(self.ticked - {path})
        elif len(portion.parts) == len(portion.comparison.parts):
            self.tick_whole({path})
        else:
            self.portions[path] = portion
            self._tick(self.ticked | {path})

    def _tick(self, paths: set[str]) -> None:
        self.ticked = paths
        self.portions = {path: portion for path, portion in self.portions.items() if path in paths}
        self.redraw()
        self.post_message(self.Ticked())

    def _clicked(self, column: int, clicks: int) -> None:
        if column <= _BOX_ENDS or clicks == 2:
            self.toggle()

    def _draw_item(self, row: int, width: int) -> Content:
        """Where the name needs the room, only the counts and a warning keep theirs."""
        item = self._listed[row]
        mark = HAPPENED[item.what_happened] if self.as_history else MARKS[item.action]
        start = text(self._tick_box(item), mark, " ")
        counts = line_counts(*self.counts.get(item.path, (0, 0))[:: -1 if self.as_history else 1])
        facts = self._reason_of(item) if item.reason else self._facts_of(item, counts)
        kept = max(width // 4, counts.cell_length) if item.reason or item.note else counts.cell_length
        if item.path in self.portions:
            facts = line((self.portions[item.path].words, ACCENT), " ", facts if item.reason else "")
        room = width - start.cell_length - min(facts.cell_length, kept) - 1
        around = self._listed[max(row - _NEIGHBOURS, 0) : row + _NEIGHBOURS]
        name = start + line(short_path(self._name_of(item), map(self._name_of, around), room))
        is_plain = not (item.reason or item.note or item.path in self.portions)
        if is_plain and width - name.cell_length - counts.cell_length < _LEAST_FOR_A_TAG:
            facts = counts
        return spread(name, facts, width, keep=name.cell_length)

    def _tick_box(self, item: Item) -> Content:
        if not self.tickable:
            return text()
        if item.blocked:
            return text((" ─  ", MUTED))
        if item.path in self.portions:
            return text(("[~] ", ACCENT))
        return text("[x] " if item.path in self.ticked else "[ ] ")

    def _reason_of(self, item: Item) -> Content:
        outside = "" if inside(item.path, self._root) else "outside · "
        if item.blocked:
            return line((f"{outside}skipped: {item.blocked}", BAD))
        conflict = item.words_for(Lift.FORCE)
        if item.doubt and not conflict:
            return line((f"{outside}uncertain: {item.reason}", WARN))
        return line((outside + (conflict or item.reason), WARN))

    def _facts_of(self, item: Item, counts: Content) -> Content:
        tags = []
        if item.note:
            tags.append(line(("likely" if item.certainty is Certainty.LIKELY else "see note", WARN)))
        if not inside(item.path, self._root):
            tags.append(line(("outside", MUTED)))
        if item.evidence:
            tags.append(line((f"rebuilt: {item.evidence}" if item.rebuilt else item.evidence, MUTED)))
        return Content(" ").join(filter(None, (counts, line((" · ", MUTED)).join(tags))))
