"""What happens once the picker is up: a crash is dealt with, and the session that was asked for opens."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from ckpt_tui.app.screens.page import Wanted
from ckpt_tui.store.files import names_in
from ckpt_tui.store.index.lookup import matching_transcripts
from ckpt_tui.store.index.scope import EVERYTHING
from ckpt_tui.store.keep.schedule import collect_when_due

if TYPE_CHECKING:
    from ckpt_tui.app.screens.picker import PickerScreen


def carry_out_start(picker: PickerScreen) -> None:
    app, places, start = picker.ckpt, picker.places, picker.ckpt.start

    def find(wanted: Wanted) -> tuple[list[str], bool]:
        with suppress(OSError):
            collect_when_due(str(places.client), str(places.data), str(places.settings))
        here = [row.transcript for row in picker.scope.sessions(app.catalog)] if start.latest or start.session else []
        found = matching_transcripts(places, start.session, app.folder) if start.session else here[:1]
        return found, not set(found) <= set(here)

    def act(answer: tuple[list[str], bool]) -> None:
        found, elsewhere = answer
        if len(found) == 1 and picker.is_active:
            from ckpt_tui.app.screens.rewind import RewindScreen

            app.push_screen(RewindScreen(found[0]))
        elif start.session:
            if elsewhere:
                picker.rescope(EVERYTHING, this_branch=False)
            picker.seek(start.session)
        if names_in(places.unfinished):
            from ckpt_tui.app.flows.restoring import offer_roll_back

            offer_roll_back(picker)

    picker.background("start", find, act)
