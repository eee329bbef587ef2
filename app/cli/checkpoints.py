"""`checkpoints`, `diff`, `changes`, `versions` and `save`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping
from contextlib import closing

from ckpt_tui.app.cli.patches import show_diffs
from ckpt_tui.app.cli.plan_patch import show_plan
from ckpt_tui.app.cli.plans import caution_lines, item_fields, narrowed, open_project, resolve
from ckpt_tui.app.cli.status_line import planning
from ckpt_tui.app.cli.terminal import DONE, PARTIAL, Terminal, table
from ckpt_tui.store.agents.claude.cleared import previous_session
from ckpt_tui.store.agents.claude.releases import cautions
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.agents.session import Act, Turn
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, moved, shown
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.wording import ago, count, one_line, short_id, size, timestamp
from ckpt_tui.store.content.diff import compare, unified
from ckpt_tui.store.content.state import Shape
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.history.answers import answer_at, partial_text
from ckpt_tui.store.history.project import History
from ckpt_tui.store.plans.mentions import with_git_warnings
from ckpt_tui.store.plans.revert import plan_revert
from ckpt_tui.store.plans.rewind import plan_changes, plan_rewind
from ckpt_tui.store.queries.checkpoints import Checkpoint, checkpoint_in, steps_in, summary_of
from ckpt_tui.store.queries.summary import TurnFacts, turn_facts
from ckpt_tui.store.queries.work import Work, file_versions, what_it_did, work_of


def checkpoints(terminal: Terminal, options: Namespace) -> int:
    project = open_project(terminal, options)
    session, patterns = project.session, load_settings(terminal.places.settings).commands_outside
    with planning():
        work = work_of(project)
        turns = [(turn, turn_facts(turn, patterns, work.by_prompt[turn.id])) for turn in session.turns]
    if previous := previous_session(terminal.places.client, session):
        terminal.warn(f"/resume {previous} (previous session)")
    if session.unreadable_at:
        terminal.warn(f"{count(len(session.unreadable_at), 'line')} of the transcript could not be read.")
    if terminal.json:
        document = [_turn_fields(turn, facts, session.full_text(turn)) for turn, facts in turns]
        if options.steps:
            for fields, turn in zip(document, session.turns, strict=True):
                fields["steps"] = [_step_fields(step, work, session.root) for step in steps_in(turn)]
        return terminal.result(document, ())
    if session.release:
        known_faults = cautions(session.release) if session.agent is Agent.CLAUDE else []
        terminal.warn(" ".join([f"Written by {session.agent.product} {session.release}.", *known_faults]))
    rows: list[tuple[str, ...]] = []
    for turn, facts in turns:
        marks = [mark for mark, applies in (("abandoned", turn.abandoned), ("compacted", turn.compacted)) if applies]
        marks += [f"⚠ {flag}" for flag in facts.outside]
        prompt = one_line(turn.text, 80) + "".join(f"  [{mark}]" for mark in marks)
        rows.append((str(turn.number), short_id(turn.id), ago(turn.time), facts.summary, prompt))
        if options.steps:
            rows += [_step_row(step, work, session.root) for step in steps_in(turn)]
    return terminal.result(None, table(rows))


def _turn_fields(turn: Turn, facts: TurnFacts, text: str) -> dict[str, object]:
    return {
        "id": turn.id,
        "number": turn.number,
        "prompt": text,
        "timestamp": timestamp(turn.time),
        "parent": turn.parent and turn.parent.id,
        "abandoned": turn.abandoned,
        "compacted": turn.compacted,
        "release": turn.release or None,
        "files": _file_fields(facts.files),
        "shell_commands": facts.commands,
        "outside_effects": list(facts.outside),
    }


def _file_fields(files: Mapping[str, tuple[int, int]]) -> list[dict[str, object]]:
    return [{"path": path, "added": added, "removed": removed} for path, (added, removed) in files.items()]


def _step_fields(step: Checkpoint, work: Work, root: str) -> dict[str, object]:
    assert step.call
    return {
        "checkpoint": step.name,
        "tool": step.call.tool,
        "summary": summary_of(step.call, root),
        "subagent": step.call.source.agent or None,
        "timestamp": timestamp(step.time),
        "files": _file_fields(work.of_step(step)),
    }


def _step_row(step: Checkpoint, work: Work, root: str) -> tuple[str, ...]:
    assert step.call
    by = f"  [subagent: {one_line(step.call.source.agent, 30)}]" if step.call.source.agent else ""
    what = f"  {step.call.tool}  {one_line(summary_of(step.call, root), 70)}{by}"
    return step.name, "", "", TurnFacts(work.of_step(step), 0, ()).summary, what


def diff(terminal: Terminal, options: Namespace) -> int:
    project = open_project(terminal, options)
    checkpoint = checkpoint_in(project.session, options.checkpoint)
    if options.did:
        return _did(terminal, options, project, checkpoint)
    plan = plan_revert(project, checkpoint) if options.revert else plan_rewind(project, checkpoint, merge=options.merge)
    plan = narrowed(with_git_warnings(plan, project, checkpoint.turn), options.path)
    return show_plan(
        terminal, plan, raw=options.raw, force=options.force, uncertain=options.uncertain, context=options.context
    )


def _did(terminal: Terminal, options: Namespace, project: Project, checkpoint: Checkpoint) -> int:
    found = what_it_did(project, checkpoint)
    wanted = [resolve(typed, project.root, (did.path for did in found)) for typed in options.path]
    found = [did for did in found if not wanted or any(inside(did.path, path) for path in wanted)]
    pairs = [(did.path, did.before.state, did.after.state) for did in found if did.before.state and did.after.state]
    doubts = {did.path: did.before.doubt or did.after.doubt for did in found}
    if terminal.json:
        patches = {
            path: unified(shown(path, project.root), old, new, compare(old, new, context=options.context))
            for path, old, new in pairs
        }
        files = [{"path": path, "diff": patches.get(path), "doubt": doubt or None} for path, doubt in doubts.items()]
        return terminal.result({"files": files}, ())
    show_diffs(terminal, project.root, pairs, raw=options.raw, context=options.context)
    terminal.warn(*(f"Not certain: {shown(path, project.root)}: {doubt}" for path, doubt in doubts.items() if doubt))
    commands = turn_facts(checkpoint.turn, ()).commands
    if commands and not checkpoint.call:
        terminal.warn(f"It also ran {count(commands, 'shell command')} that may have changed files.")
    return DONE


def changes(terminal: Terminal, options: Namespace) -> int:
    project = open_project(terminal, options)
    plan = plan_changes(project)
    document = [item_fields(item) | {"change": item.what_happened} for item in plan.items]
    rows = [
        (item.what_happened, shown(item.path, plan.root) + (f"  ({item.reason})" if item.reason else ""))
        for item in plan.items
    ]
    terminal.result(document, table(rows))
    terminal.warn(*caution_lines(plan))
    return DONE


def _file(project: Project, typed: str) -> str:
    session = project.session
    used = {call.subject for turn in session.turns for call in turn.calls if call.act not in (Act.SHELL, Act.REMOTE)}
    used.update(backup.path for snapshot in session.snapshots[-1:] for backup in snapshot.backups)
    return resolve(typed, project.root, (moved(path, session.root, project.root) for path in used))


def versions(terminal: Terminal, options: Namespace) -> int:
    project = open_project(terminal, options)
    path = _file(project, options.file)
    if not (found := file_versions(project, path)):
        raise Problem(f"This session holds no version of {path}.")
    document, rows = [], []
    for version in found:
        turn, answer, state = version.turn, version.answer, version.answer.state
        document.append(
            {
                "checkpoint": turn.id,
                "number": turn.number,
                "exists": state and state.exists,
                "size": state and state.size,
                "evidence": answer.evidence or None,
                "rebuilt": answer.rebuilt,
                "doubt": answer.doubt or None,
                "certainty": answer.certainty.value,
            }
        )
        extent = "unknown"
        if state is not None:
            extent = size(state.size) if state.exists else "no file"
        about = f"{one_line(turn.text, 50)}  ({answer.doubt or answer.evidence})"
        rows.append((f"before {turn.number}", extent, about))
    return terminal.result(document, table(rows))


def save(terminal: Terminal, options: Namespace) -> int:
    from ckpt_tui.store.conversation.export import save_new

    project = open_project(terminal, options)
    moment = checkpoint_in(project.session, options.checkpoint).time
    with closing(History(project, [moment])) as history:
        path = history.placing.place(history.placing.recorded(_file(project, options.file)))
        answer = answer_at(history, path, moment)
        doubt, is_file = answer.doubt, answer.state and answer.state.shape is Shape.FILE
        data = partial_text(history, path, moment) if doubt or is_file else None
    if data is None:
        raise Problem(f"Nothing of {path} can be saved: {doubt or 'it was not a file before that prompt'}.")
    saved = save_new(options.to, [data], answer.state.mode if answer.state and is_file else None)
    remark = ""
    if doubt:
        remark = f" It is PARTIAL: {doubt}."
    elif answer.why:
        remark = f" It is likely, not certain: {answer.why}."
    certainty = Certainty.UNCERTAIN if doubt else answer.certainty
    document = {"saved": saved, "partial": bool(doubt), "reason": doubt or None, "certainty": certainty.value}
    terminal.result(document, [f"Saved {saved}.{remark}"])
    return PARTIAL if doubt else DONE
