"""Commands on what is kept: snapshots, pins and purging."""

from __future__ import annotations

from typing import NamedTuple

from ckpt_tui.app.dialogs.questions import Choice, Confirm, Menu
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.requests import BackToPicker
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.hooks.install import plan_hooks
from ckpt_tui.store.hooks.status import HookStatus, hook_status
from ckpt_tui.store.retention import pins
from ckpt_tui.store.retention import purge as purging
from ckpt_tui.store.retention.expiry import pinned_transcripts
from ckpt_tui.widgets.text import BAD, GOOD, MUTED, lines

_DIFF_COLOURS = {"+": GOOD, "-": BAD}
_WHY_SNAPSHOTS = "With snapshots on, every prompt's state of the folder can come back, even what `rm` removed."


class _Switch(NamedTuple):
    on: bool
    everywhere: bool
    renews: bool = False

    @property
    def label(self) -> str:
        if self.renews:
            return "Install the hooks again"
        return f"Switch {'on' if self.on else 'off'} for {'every' if self.everywhere else 'this'} folder"


def _switches(status: HookStatus) -> list[_Switch]:
    wiring, switches = status.wiring, []
    if wiring.is_switched_on:
        switches.append(_Switch(on=False, everywhere=wiring.switch.everywhere))
    if not wiring.root or status.trouble or wiring.is_outdated:
        switches.append(_Switch(on=True, everywhere=False, renews=wiring.is_switched_on))
    if not wiring.switch.everywhere:
        switches.append(_Switch(on=True, everywhere=True))
    return switches


async def switch_hooks(page: Page, folder: str) -> None:
    places = page.places
    status = await page.work(lambda wanted: hook_status(places, folder))
    switches = _switches(status)
    choices = [*(Choice(switch.label) for switch in switches), Choice("Never mind")]
    about = lines(*status.lines(), (_WHY_SNAPSHOTS, MUTED), "")
    place = await page.ask(Menu("Snapshots", choices, about=about))
    if place is None or place == len(switches):
        return

    on, everywhere, _ = switches[place]
    change = await page.work(lambda wanted: plan_hooks(places, folder, on=on, everywhere=everywhere))
    preview = lines(*((row, _DIFF_COLOURS.get(row[:1], "")) for row in change.preview))
    if not await page.ask(Confirm("Snapshots", preview, "Change it")):
        return

    def apply(wanted: StillWanted) -> HookStatus:
        change.apply()
        return hook_status(places, folder)

    status = await page.change(apply)
    page.say(" ".join(status.lines()[: 3 if status.codex else 2]))


async def toggle_pin(page: Page, session: Session) -> None:
    places = page.places
    pinned = pinned_transcripts(places).get(session.id)
    if pinned is None:
        await page.change(lambda wanted: pins.pin(places, session.transcript))
        page.say("Pinned: it will outlast Claude Code's cleanup")
        page.reload()
        return

    if pinned == session.transcript:
        about = "Ours is the only copy left, so the session will be gone for good."
    else:
        about = "Our copy goes; Claude Code's stays until its cleanup."
    if await page.ask(Confirm("Unpin?", lines(about), "Unpin")):
        await page.change(lambda wanted: pins.unpin(places, session.id))
        page.say("Unpinned")
        page.reload()


async def purge(page: Page, session: Session) -> BackToPicker | None:
    places, catalog = page.places, page.shared.catalog
    plan = await page.work(lambda wanted: purging.plan_purge(places, catalog.sessions([session.id])))
    body = lines(*plan.preview, ("This can't be undone.", BAD))
    if not await page.ask(Confirm(f'Remove "{session.title}" for good?', body, "Remove")):
        return None
    done = await page.change(lambda wanted: purging.purge(places, plan))
    if done.damaged:
        page.complain(done.damage_notice)
    else:
        page.say("Removed")
    page.reload()
    return BackToPicker()
