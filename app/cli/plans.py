"""What the commands share: opening a session, and showing, confirming and reporting a plan."""

from __future__ import annotations

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from ckpt_tui.app.cli.authors import author_fields
from ckpt_tui.app.cli.signals import Connection, endings_go_to
from ckpt_tui.app.cli.status_line import StatusLine
from ckpt_tui.app.cli.terminal import DONE, PARTIAL, Terminal
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import count, one_line, short_id, some
from ckpt_tui.store.evidence import opening
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.facts.doubts import Certainty
from ckpt_tui.store.index.activity import follow_if_gone
from ckpt_tui.store.index.lookup import find_transcript
from ckpt_tui.store.restore.apply import Progress, apply, rehearse
from ckpt_tui.store.restore.plan import ROLL_FORWARD, Item, Plan, Purpose, Report
from ckpt_tui.store.restore.skip_rows import skip_rows
from ckpt_tui.store.retention.schedule import collect_when_due

_MOST_COMMANDS_LISTED = 10
MOST_ON_SCREEN = 200


def open_session(terminal: Terminal, options: Namespace) -> Session:
    with StatusLine("Reading the session…") as status:
        transcript = find_transcript(terminal.places, options.session, terminal.folder)
        session = opening.open_session(terminal.places, transcript, progress=status.show_share)
        follow_if_gone(terminal.places, session.root, terminal.folder)
        return session


def with_its_title(terminal: Terminal, session: Session) -> Session:
    """For commands that write the title somewhere. It may take indexing the project."""
    if not session.is_named:
        from ckpt_tui.store.index.catalog import Catalog

        catalog = Catalog(terminal.places)
        with StatusLine("Looking for its title…"):
            catalog.refresh(only=[os.path.basename(os.path.dirname(session.transcript))])
        opening.take_title_from_index(catalog, session)
    return session


def open_project(terminal: Terminal, options: Namespace) -> Project:
    root = os.path.expanduser(getattr(options, "root", None) or "")
    return Project(terminal.places, open_session(terminal, options), root)


def refuse_in_a_copy(terminal: Terminal, options: Namespace, project: Project) -> None:
    """Whoever tries a restore in a copy of the project means to leave the original alone. A dry run only says so."""
    if copy := project.copy_around(terminal.folder):
        problem = Problem(
            f"You are in {copy}, a copy of {project.root}, where this session worked.",
            f"Say which to write: --root {shlex.quote(copy)} or --root {shlex.quote(project.root)}.",
        )
        if not options.dry_run:
            raise problem
        terminal.warn(str(problem))


def resolve(typed: str, root: str, known: Iterable[str]) -> str:
    """A relative path is taken from the current folder, from the project's, or else as the end of a known one."""
    typed = os.path.expanduser(typed)
    candidates = [os.path.abspath(typed), os.path.normpath(os.path.join(root, typed))]
    paths = list(known)
    fallback = candidates[0] if inside(os.getcwd(), root) else candidates[1]
    if found := next((one for one in candidates if any(inside(path, one) for path in paths)), ""):
        return found
    endings = sorted({path for path in paths if path.endswith(os.sep + os.path.normpath(typed))})
    if not endings or any(map(os.path.lexists, candidates)):
        return fallback
    if len(endings) > 1:
        raise Problem(f"{typed} could be {some([shown(path, root) for path in endings])}.", "Give more of its path.")
    return endings[0]


def narrowed(plan: Plan, typed: list[str]) -> Plan:
    return plan.only(resolve(one, plan.root, (item.path for item in plan.items)) for one in typed) if typed else plan


def item_fields(item: Item) -> dict[str, object]:
    return {
        "path": item.path,
        "action": item.action,
        "evidence": item.evidence or None,
        "rebuilt": item.rebuilt,
        "skipped": item.reason or None,
        "needs": item.needs,
        "note": item.note or None,
        "partial": item.partial is not None,
        "portion": item.portion or None,
        "certainty": (item.certainty if item.target else Certainty.UNCERTAIN).value,
        **author_fields(item.author),
    }


def report_fields(report: Report, more: Callable[[Item], dict[str, object]] = lambda item: {}) -> dict[str, object]:
    """`more` adds to each file's fields."""
    plan = report.plan
    return {
        "restored": report.restored,
        "deleted": report.deleted,
        "skipped": [skip._asdict() for skip in report.skipped],
        "session_id": report.session_id or None,
        "id": report.entry_id or None,
        "stopped": report.stopped,
        "files": [
            item_fields(item) | {"outside": not inside(item.path, plan.root)} | more(item) for item in plan.items
        ],
        "warnings": [*plan.warnings, *report.warnings],
        "unreached": [mention._asdict() for mention in plan.unreached],
        "outside_effects": [mention._asdict() for mention in plan.outside],
    }


def file_lines(report: Report, verbs: tuple[str, str, str], most: int | None = None) -> Iterator[str]:
    """`most` limits the files that are listed under each of the first two verbs."""
    plan, items = report.plan, {item.path: item for item in report.plan.items}
    for verb, paths in zip(verbs, (report.restored, report.deleted), strict=False):
        for item in map(items.__getitem__, paths[:most]):
            line = f"  {verb:<9}{shown(item.path, plan.root)}  ({_provenance(item, plan.root)})"
            yield _on_one_row(f"{line}  {item.note}".rstrip())
        if most is not None and len(paths) > most:
            yield f"  {verb:<9}… and {count(len(paths) - most, 'more file')}"
    rows = skip_rows(report)
    for skip, subject in rows:
        held = items.get(skip.path)
        ways = _ways_to_include(held, plan) if held and held.reason == skip.reason else []
        line = _on_one_row(f"  {verbs[2]:<9}{subject}: {skip.reason}")
        yield f"{line} ({'; '.join(ways)})" if ways else line
    if len(rows) < len(report.skipped):
        yield "  --json names every skipped file."


def _on_one_row(line: str) -> str:
    """A newline in a file's name must not look like another file."""
    return line.replace("\n", "␊")


def _provenance(item: Item, root: str) -> str:
    facts = [f"only {item.portion}"] if item.portion else []
    if item.evidence:
        facts.append(item.evidence)
    if item.certainty is Certainty.LIKELY and not item.note:
        facts.append("likely")
    if item.rebuilt:
        facts.append("rebuilt")
    if not inside(item.path, root):
        facts.append("outside the project")
    return ", ".join(facts)


def _ways_to_include(item: Item, plan: Plan) -> list[str]:
    ways = [f"{flag} includes it" for flag in item.needs]
    if item.mergeable and not item.blocked:
        ways = ["--merge keeps their changes", f"{' with '.join(item.needs)} overwrites them"]
    if item.partial is not None and plan.purpose is Purpose.REWIND:
        ways.append("`ckpt-tui save` gives its partial text")
    return ways


def caution_lines(plan: Plan) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in plan.warnings)
    if plan.unreached:
        yield f"Not reached: {count(len(plan.unreached), 'shell command')} since then may have changed other files."
        for mention in plan.unreached[:_MOST_COMMANDS_LISTED]:
            yield f"  prompt {mention.prompt}: {one_line(mention.command, 100)}"
        if len(plan.unreached) > _MOST_COMMANDS_LISTED:
            yield "  … --json lists them all"
        where = f"{short_id(plan.session_id)} {short_id(plan.checkpoint_id)}"
        yield f"  `ckpt-tui audit {where}` shows what differs, and its --put-back takes a file from git."
    if plan.outside:
        yield f"Effects beyond the working tree. {ROLL_FORWARD}"
        yield from (f"  prompt {m.prompt}: {m.label}: {one_line(m.command, 100)}" for m in plan.outside)


def preview_lines(report: Report, most: int | None = None) -> list[str]:
    plan = report.plan
    session = [f"  session  {plan.session.id}"] if plan.session else []
    files = list(file_lines(report, ("restore", "delete", "skip"), most))
    if plan.checkpoint_id and not (plan.items or plan.session):
        files = [f"  No code to restore: {plan.why_nothing_to_write()}."]
    return [f"{plan.title}, in {plan.root}", *files, *session, *caution_lines(plan)]


def carry_out(
    terminal: Terminal,
    options: Namespace,
    plan: Plan,
    *,
    writer: Callable[[Plan, set[str], Progress], Report] | None = None,
    afterwards: Callable[[Report], Iterable[str]] = lambda report: (),
    extra: dict[str, object] | None = None,
) -> int:
    """`writer` replaces the plain one where a new session goes with the plan."""
    places = terminal.places
    force, uncertain = getattr(options, "force", False), getattr(options, "uncertain", False)
    whole_items = plan.items
    if getattr(options, "hunk", None):
        from ckpt_tui.store.plans.hunks import only_hunks

        plan, chosen = only_hunks(plan, options.hunk, force=force, uncertain=uncertain)
    else:
        chosen = plan.chosen(force=force, uncertain=uncertain)

    def preview(rehearsed: Report, most: int | None) -> Iterator[str]:
        yield from preview_lines(rehearsed, most)
        if writer:
            yield "A new session is written; the original stays as it is."

    if options.dry_run:
        report = rehearse(plan, chosen)
        document = _dry_run_fields(report, whole_items) if terminal.json else None
        terminal.result(document, lambda: [*preview(report, None), "Dry run: nothing was written."])
        return PARTIAL if report.skipped else DONE
    if terminal.will_ask and (chosen or plan.session or writer):
        terminal.confirm("Go ahead?", preview(rehearse(plan, chosen), MOST_ON_SCREEN))
    report = _write_until_stopped(partial(writer or partial(apply, places), plan, chosen))

    def lines() -> Iterator[str]:
        yield report.headline
        yield from file_lines(
            report, ("restored", "deleted", "skipped"), MOST_ON_SCREEN if sys.stdout.isatty() else None
        )
        yield from (f"Warning: {warning}" for warning in report.warnings)
        yield from caution_lines(plan)
        yield from afterwards(report)
        if report.entry_id:
            yield f"`ckpt-tui undo {report.entry_id}` takes this back."

    terminal.result(report_fields(report) | (extra or {}) if terminal.json else None, lines)
    with suppress(OSError):
        collect_when_due(str(places.client), str(places.data), str(places.settings))
    return PARTIAL if report.skipped else DONE


def _dry_run_fields(report: Report, whole_items: Iterable[Item]) -> dict[str, object]:
    """A file lists all of its hunks, whichever were chosen."""
    whole = {item.path: item for item in whole_items}
    from ckpt_tui.app.cli.hunks import hunk_fields

    return report_fields(report, lambda item: {"hunks": hunk_fields(whole[item.path])}) | {"dry_run": True}


def _write_until_stopped(write: Callable[[Progress], Report]) -> Report:
    """A signal that would end us stops the restore at the next file instead."""
    connection, status = Connection(), StatusLine("Ctrl+C stops")
    stopping = False

    def stop(number: int) -> None:
        nonlocal stopping
        stopping, status.words = True, "Stopping…"

    def progress(done: int, total: int) -> bool:
        status.done, status.total = done, total
        return not stopping

    try:
        with endings_go_to(stop), status:
            return write(progress)
    finally:
        connection.drop_if_gone()
