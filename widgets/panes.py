"""What a screen's panes are laid out in."""

from __future__ import annotations

from collections.abc import Sequence

from textual.containers import Container

from ckpt_tui.widgets.lines import Pager

_BORDERS, _LEAST_ROWS = 2, 3


class Panes(Container):
    # Its panes cover it, and yet Textual would draw it line by line in every frame.
    BLANK = True


class FittingPanes(Panes):
    """One or two lists and a diff. The first row takes the room that its lists need, and the diff gets the rest.

    The row only grows, since a layout that followed every move of a cursor would be slow and restless.
    """

    def __init__(self, lists: Sequence[Pager], diff: Pager, *, has_long_rows: bool, largest_share: float) -> None:
        shape = ("-one-list" if len(lists) == 1 else "-two-lists") + (" -long-rows" if has_long_rows else "")
        super().__init__(*lists, diff, id="workspace", classes=shape)
        self._largest_share = largest_share
        self._lists, self._most_rows, self._height = lists, dict.fromkeys(lists, _LEAST_ROWS), 0

    def on_pager_filled(self) -> None:
        for one in self._lists:
            self._most_rows[one] = max(self._most_rows[one], one.rows_needed)
        is_wide = self.screen.has_class("-wide")
        above_the_diff = (
            self._lists[-1:] if is_wide else self._lists[:1] if self.has_class("-long-rows") else self._lists
        )
        needed = max(self._most_rows[one] for one in above_the_diff) + _BORDERS
        height = min(needed, max(int(self.size.height * self._largest_share), _LEAST_ROWS + _BORDERS))
        if height != self._height:
            self._height, self.styles.grid_rows = height, f"{height} 1fr"

    on_resize = on_pager_filled
