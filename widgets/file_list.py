"""Files in groups. Each reason stands once, above its files, and in a plan each file has a tick box."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from textual.content import Content
from textual.geometry import Region
from textual.message import Message

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count, one_line
from ckpt_tui.store.plans.hunks import Portion
from ckpt_tui.widgets.lines import RowList
from ckpt_tui.widgets.short_paths import short_path
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, WARN, fit, line, line_counts, spread, text

# By what a plan would do, and by what happened.
_MARKS = {
    **dict.fromkeys(("change", "changed"), ("M", WARN)),
    **dict.fromkeys(("create", "created"), ("A", GOOD)),
    **dict.fromkeys(("delete", "deleted"), ("D", BAD)),
    "moved": ("R", ACCENT),
    "skip": ("?", MUTED),
}
_BOX_ENDS = 4
_NEIGHBOURS = 100  # in each direction


class Group(IntEnum):
    NONE, WILL, CHECK, CANNOT = range(4)


_HEADINGS = {
    Group.WILL: ("Will go back", GOOD),
    Group.CHECK: ("Check these", WARN),
    Group.CANNOT: ("Can't go back", BAD),
}
_IN_THE_TITLE = {Group.WILL: "back", Group.CHECK: "to check", Group.CANNOT: "can't"}


class FileRow(NamedTuple):
    """`reason` is why it is in its group. `remark` stands beside its name."""

    path: str
    action: str
    group: Group = Group.NONE
    reason: str = ""
    remark: str = ""


# A file, a group's heading, or a reason.
_Line = FileRow | Group | str


class FileList(RowList):
    """`ticked` has the files that are partly ticked too, and those that the filter hides."""

    class Ticked(Message):
        pass

    files: Sequence[FileRow] = ()
    tickable = False
    filter = ""
    # For the hint on the cursor's group.
    group_key = ""

    def __init__(self) -> None:
        super().__init__(id="files")
        self.ticked: set[str] = set()
        self.portions: dict[str, Portion] = {}
        self.counts: Mapping[str, tuple[int, int]] = {}
        self._listed: list[_Line] = []
        self._totals: Counter[Group] = Counter()
        self._names: dict[str, str] = {}
        self._root = self._pointed_at = self._caption = ""

    @property
    def file(self) -> FileRow | None:
        found = self._listed[self.cursor] if self._listed else None
        return found if isinstance(found, FileRow) else None

    @property
    def listed(self) -> list[FileRow]:
        return [one for one in self._listed if isinstance(one, FileRow)]

    def show_files(self, files: Iterable[FileRow], root: str, title: str, if_none: str) -> None:
        """The cursor stays on a file that the user moved it to."""
        self.files = sorted(files, key=lambda file: (file.group, file.reason))
        self._root, self._names, self._caption = root, {}, title
        self._totals = Counter(file.group for file in self.files)
        super().show_message(if_none)
        self.filter_by(self.filter)

    def show_message(self, message: str | Content) -> None:
        self.files, self._listed = (), []
        self.cursor, self.ticked, self.portions = 0, set(), {}
        super().show_message(message)

    def filter_by(self, words: str) -> None:
        """A file is listed if its path holds every word, in any case."""
        self.filter, files = words.strip(), self.files
        for word in words.casefold().split():
            files = [file for file in files if word in self._name_of(file).casefold()]
        if self.files and not files:
            super().show_message(f"No file matches “{self.filter}”.")
        self._listed = self._with_headings(files)
        self.show_rows(len(self._listed), self._draw_line, self._place_of(self._pointed_at))
        self._show_title()

    @property
    def _is_one_plain_group(self) -> bool:
        """Then the pane's title is its heading."""
        return self._totals.keys() <= {Group.NONE, Group.WILL}

    def _with_headings(self, files: Sequence[FileRow]) -> list[_Line]:
        if self._is_one_plain_group:
            return list(files)
        listed: list[_Line] = []
        last = FileRow("", "")
        for file in files:
            listed += [file.group] if file.group is not last.group else []
            listed += [file.reason] if file.reason and file[2:4] != last[2:4] else []
            listed.append(last := file)
        return listed

    def _place_of(self, path: str) -> int:
        places = {one.path: place for place, one in enumerate(self._listed) if isinstance(one, FileRow)}
        return places.get(path, min(places.values(), default=0))

    def point_at(self, path: str) -> None:
        if not (self.file and self.file.path == path):
            self.move_to(self._place_of(path))

    def _name_of(self, file: FileRow) -> str:
        if file.path not in self._names:
            self._names[file.path] = shown(file.path, self._root)
        return self._names[file.path]

    def _show_title(self) -> None:
        title = line(self._caption)
        if self._totals.keys() == {Group.WILL}:
            title = self._heading(Group.WILL)
        elif not self._is_one_plain_group:
            totals = ((self._totals[group], _IN_THE_TITLE[group], colour) for group, (_, colour) in _HEADINGS.items())
            title = line((" · ", MUTED)).join(line((f"{n:,} {words}", colour)) for n, words, colour in totals if n)
        if self.filter:
            listed = {file.path for file in self.listed}
            ticked = len(self.ticked - listed)
            hidden = f"{len(self.files) - len(listed)} hidden" + (f", {ticked} ticked" if ticked else "")
            title = line((f"“{one_line(self.filter, 10)}” · {hidden}", WARN))
        self.set_title(title, count(len(self.files), "file") if self.files else "")

    def move_to(self, row: int) -> None:
        """Headings are passed over."""
        if not self._listed:
            return
        row, step = max(0, min(row, self.rows - 1)), 1 if row > self.cursor else -1
        places = (*range(row, self.rows if step > 0 else -1, step), *range(row, self.rows))
        row, group = next((n for n in places if isinstance(self._listed[n], FileRow)), 0), self.file and self.file.group
        super().move_to(row)
        self._pointed_at = self.file.path if self.file else ""
        if self.file and self.file.group is not group:
            self.redraw()

    def has_file_beyond(self, direction: int) -> bool:
        beyond = self._listed[self.cursor + 1 :] if direction > 0 else self._listed[: self.cursor]
        return any(isinstance(one, FileRow) for one in beyond)

    def _reveal_cursor(self) -> None:
        top = self.cursor
        while top and self._listed and not isinstance(self._listed[top - 1], FileRow):
            top -= 1
        self.scroll_to_region(Region(0, top, 1, self.cursor - top + 1), animate=False, force=True, immediate=True)

    # Ticks.

    def toggle(self) -> None:
        """A file that is partly ticked becomes wholly so."""
        file = self.file
        if file and file.path in self.portions:
            self.tick_whole({file.path})
        elif file and self.tickable and file.group is not Group.CANNOT:
            self._tick(self.ticked ^ {file.path})

    def toggle_group(self) -> None:
        """The listed files of the cursor's group."""
        if self.file and self.file.group is not Group.CANNOT:
            paths = {file.path for file in self.listed if file.group is self.file.group}
            if paths <= self.ticked:
                self._tick(self.ticked - paths)
            else:
                self._tick(self.ticked | paths)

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
        self._show_title()
        self.redraw()
        self.post_message(self.Ticked())

    def clicked(self, row: int, column: int, clicks: int) -> None:
        if not isinstance(self._listed[row], FileRow):
            return
        if self.tickable and (column <= _BOX_ENDS or clicks == 2):
            self.toggle()
        elif not self.tickable:
            super().clicked(row, column, clicks)

    # Drawing.

    def _heading(self, group: Group) -> Content:
        (words, colour), total = _HEADINGS[group], self._totals[group]
        ticked = sum(file.group is group and file.path in self.ticked for file in self.files)
        is_as_offered = not self.tickable or ticked == (total if group is Group.WILL else 0)
        return line(
            (words, f"bold {colour}"), (f" · {total:,}" if is_as_offered else f" · {ticked:,} of {total:,}", colour)
        )

    def _draw_line(self, row: int, width: int) -> Content:
        one = self._listed[row]
        if isinstance(one, FileRow):
            return self._draw_file(one, row, width)
        if isinstance(one, str):
            return line((one, f"italic {MUTED}"))
        has_hint = self.tickable and one is Group.CHECK and self.file and self.file.group is one
        return spread(self._heading(one), line((f"{self.group_key} ticks" if has_hint else "", MUTED)), width)

    def _draw_file(self, file: FileRow, row: int, width: int) -> Content:
        """Where the name needs the room, only the counts keep theirs."""
        start = text(self._tick_box(file), _MARKS[file.action], " ")
        counts = line_counts(*self.counts.get(file.path, (0, 0)))
        if file.path in self.portions:
            counts = line((self.portions[file.path].words, ACCENT))
        around = self._listed[max(row - _NEIGHBOURS, 0) : row + _NEIGHBOURS]
        others = (self._name_of(one) for one in around if isinstance(one, FileRow))
        room = width - start.cell_length - counts.cell_length - 1
        name = start + line(short_path(self._name_of(file), others, room))
        if file.remark:
            name = line(fit(name, max(name.cell_length, width * 2 // 5)), (f"  {file.remark}", MUTED))
        return spread(name, counts, width, keep=0)

    def _tick_box(self, file: FileRow) -> Content:
        if not self.tickable:
            return text()
        if file.group is Group.CANNOT:
            return text("    ")
        if file.path in self.portions:
            return text(("[~] ", ACCENT))
        return text("[x] " if file.path in self.ticked else "[ ] ")
