"""The rewind menu, and its six actions."""

from __future__ import annotations

from ckpt_tui.app.dialogs.progress import Working
from ckpt_tui.app.dialogs.questions import Ask, Choice, Confirm, Menu
from ckpt_tui.app.flows.restore import NONE_TICKED, confirm_and_apply, write
from ckpt_tui.app.pages.page import Page
from ckpt_tui.app.requests import OpenResult, Origin, SayDone
from ckpt_tui.store.agents.kinds import Ability, why_unable
from ckpt_tui.store.base.cancelling import StillWanted
from ckpt_tui.store.base.wording import count, one_line
from ckpt_tui.store.conversation import claude
from ckpt_tui.store.conversation.fork import Split, apply_with_fork, conversation_plan, rewound, split_at, write_fork
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.restore.apply import Progress
from ckpt_tui.store.restore.plan import Plan, Report
from ckpt_tui.widgets.text import lines

BOTH, CONVERSATION, CODE, FROM_HERE, UP_TO_HERE, NEVER_MIND = range(6)
NOT_IN_DEMO = "the demo does not start your real Claude Code"


async def offer_actions(
    page: Page, project: Project, checkpoint: Checkpoint, plan: Plan | None, ticked: set[str], why_no_plan: str
) -> OpenResult | SayDone | None:
    places, session, turn = page.places, project.session, checkpoint.turn
    origin = Origin(project, checkpoint)
    before = f'"{one_line(turn.text, 50)}"'
    if plan is None:
        no_code = why_no_plan
    elif ticked:
        no_code = ""
    else:
        no_code = plan.why_nothing_to_write() or NONE_TICKED

    if checkpoint.part:
        # A conversation can only be cut before a prompt, so there is nothing to choose.
        if plan is None:
            page.complain(why_no_plan)
        return await confirm_and_apply(page, plan, ticked, origin) if plan else None

    def with_conversation(plan: Plan, chosen: set[str], progress: Progress) -> Report:
        return apply_with_fork(places, plan, chosen, rewound(session, turn), progress)

    choices = _choices(page, origin, ticked, no_code)
    action = await page.ask(Menu(f"Before {before}", choices, NEVER_MIND if no_code else CODE))
    if action == BOTH and plan:
        return await confirm_and_apply(page, plan, ticked, origin, with_conversation)
    if action == CODE and plan:
        return await confirm_and_apply(page, plan, ticked, origin)
    if action == CONVERSATION:
        alone = conversation_plan(session, f"up to before {before}", origin.project.root, turn.id)
        return await confirm_and_apply(page, alone, set(), origin, with_conversation)
    if action in (FROM_HERE, UP_TO_HERE):
        return await _summarize(page, origin, up_to=action == UP_TO_HERE)
    return None


def _choices(page: Page, origin: Origin, ticked: set[str], no_code: str) -> list[Choice]:
    no_fork = why_unable(origin.project.session.transcript, Ability.CONVERSATION)
    no_claude = no_fork or (NOT_IN_DEMO if page.shared.start.demo else claude.why_unavailable())
    nothing_before = "nothing comes before this prompt" if origin.turn.parent is None else ""
    files = count(len(ticked), "file")
    return [
        Choice("Restore code and conversation", f"{files}, and a new session that ends here", no_fork or no_code),
        Choice("Restore conversation", "a new session that ends just before this prompt; no file changes", no_fork),
        Choice("Restore code", f"{files}; the conversation stays as it is", no_code),
        Choice("Summarize from here", "a new session with this prompt and all after it summarized", no_claude),
        Choice(
            "Summarize up to here",
            "a new session with all before this prompt summarized",
            no_fork or nothing_before or no_claude,
        ),
        Choice("Never mind"),
    ]


async def _summarize(page: Page, origin: Origin, *, up_to: bool) -> OpenResult | None:
    from ckpt_tui.app.dialogs.summary import SummaryEditor

    title = "Summarize up to here" if up_to else "Summarize from here"
    body = lines(claude.SPENDS_USAGE, "The model gets no tools. You can edit the summary before anything is written.")
    if not await page.ask(Confirm(title, body, "Ask claude")):
        return None
    instructions = await page.ask(Ask(title, "What should the summary dwell on? This is optional.", verb="summarize"))
    if instructions is None:
        return None

    def ask_claude(wanted: StillWanted) -> tuple[Split, str]:
        split = split_at(origin.project.session, origin.turn, up_to=up_to)
        return split, claude.summarize(split, instructions, wanted)

    outcome = await page.ask(Working(title, "Waiting for claude…", ask_claude, cancellable=True))
    if not isinstance(outcome, tuple):
        page.complain(outcome or "Cancelled; nothing was written.")
        return None
    split, draft = outcome
    summary = await page.ask(SummaryEditor(draft))
    if summary is None:
        return None
    return await write(page, lambda progress: write_fork(page.places, split.with_summary(summary)), origin)
