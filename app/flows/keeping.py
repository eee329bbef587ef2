"""Commands on what is kept: snapshots, pins and purging."""

from __future__ import annotations

from ckpt_tui.app.screens.dialogs import Choice, Confirm, Menu
from ckpt_tui.app.screens.page import Wanted
from ckpt_tui.app.screens.session_page import SessionPage
from ckpt_tui.store.client.session import Session
from ckpt_tui.store.keep import pins, usage
from ckpt_tui.store.keep.expiry import pinned_transcripts
from ckpt_tui.store.snapshots.install import HookChange, HookStatus, hook_status, plan_hooks
from ckpt_tui.widgets.text import BAD, GOOD, MUTED, lines

_WHY_SNAPSHOTS = "With snapshots on, every prompt's state of the folder can come back, even what `rm` removed."


def switch_hooks(page: SessionPage, folder: str) -> None:
    places = page.places

    def offer(status: HookStatus) -> None:
        on, everywhere = bool(status.root), status.switch.everywhere
        ways = [(False, everywhere)] if on else [(True, False)]
        ways += [(True, False)] * (on and bool(status.trouble)) + [(True, True)] * (not everywhere)
        choices = [
            Choice(f"Switch {'on' if on else 'off'} for {'every' if wide else 'this'} folder") for on, wide in ways
        ]

        def chosen(place: int | None) -> None:
            if place is not None and place < len(ways):
                on, wide = ways[place]
                page.background("command", lambda wanted: plan_hooks(places, folder, on=on, everywhere=wide), confirm)

        about = lines(*status.lines(), (_WHY_SNAPSHOTS, MUTED), "")
        page.app.push_screen(Menu("Snapshots", [*choices, Choice("Never mind")], about=about), chosen)

    def confirm(change: HookChange) -> None:
        def apply(wanted: Wanted) -> str:
            change.apply()
            return " ".join(hook_status(places, folder).lines()[:2])

        def answered(agreed: bool | None) -> None:
            if agreed:
                page.background("command", apply, page.say)

        body = lines(*((row, {"+": GOOD, "-": BAD}.get(row[:1], "")) for row in change.preview))
        page.app.push_screen(Confirm("Snapshots", body, "Change it"), answered)

    page.background("command", lambda wanted: hook_status(places, folder), offer)


def _done(page: SessionPage, message: str) -> None:
    page.say(message)
    page.reload()


def toggle_pin(page: SessionPage, session: Session) -> None:
    places = page.places

    def unpin(agreed: bool | None) -> None:
        if agreed:
            page.background("command", lambda wanted: pins.unpin(places, session.id), lambda _: _done(page, "Unpinned"))

    if (pinned := pinned_transcripts(places).get(session.id)) is None:
        kept = "Pinned: it will outlast Claude Code's cleanup"
        page.background("command", lambda wanted: pins.pin(places, session.transcript), lambda _: _done(page, kept))
    else:
        only_copy = "Ours is the only copy left, so the session will be gone for good."
        about = only_copy if pinned == session.transcript else "Our copy goes; Claude Code's stays until its cleanup."
        page.app.push_screen(Confirm("Unpin?", lines(about), "Unpin"), unpin)


def purge(page: SessionPage, session: Session) -> None:
    app, places = page.ckpt, page.places

    def gone(_: None) -> None:
        while len(app.screen_stack) > 1:
            app.pop_screen()
        _done(page, "Removed")

    def confirm(plan: usage.Purge) -> None:
        def answered(agreed: bool | None) -> None:
            if agreed:
                page.background("command", lambda wanted: usage.purge(places, plan), gone)

        body = lines(*plan.preview, ("This can't be undone.", BAD))
        app.push_screen(Confirm(f'Remove "{session.title}" for good?', body, "Remove"), answered)

    page.background("command", lambda wanted: usage.plan_purge(places, app.catalog.sessions([session.id])), confirm)
