"""`doctor`: one look at everything that the tool relies on."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from ckpt_tui.app.cli.terminal import DONE, FAILED, Terminal, table
from ckpt_tui.app.keys import checked_keymap, outdated_keys
from ckpt_tui.store.agents.claude.releases import cautions
from ckpt_tui.store.agents.codex.layout import has_threads
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.base.wording import count, days, size
from ckpt_tui.store.conversation.claude import claude_release
from ckpt_tui.store.evidence.editor import local_histories
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.hooks.status import hook_status
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.restore.journal import Journal
from ckpt_tui.store.retention.expiry import cleanup_days
from ckpt_tui.store.retention.usage import bytes_in

OK, NOTE, PROBLEM = "ok", "note", "problem"
Finding = tuple[str, str]


def _store(terminal: Terminal) -> Iterator[Finding]:
    places = terminal.places
    if not (places.client / "projects").is_dir():
        yield NOTE, f"There is none at {places.client}. Set CLAUDE_CONFIG_DIR if it is elsewhere."
        return
    catalog = Catalog(places, [Agent.CLAUDE])
    catalog.refresh()
    rows = catalog.sessions()
    yield OK, f"{places.client}: {count(len(rows), 'session')}, each kept for {days(cleanup_days(places))}"
    unreadable = sum(row.unreadable for row in rows)
    yield NOTE if unreadable else OK, count(unreadable, "unreadable line")
    yield from _transcripts(catalog, rows)


def _codex(terminal: Terminal) -> Iterator[Finding]:
    if not has_threads(terminal.places.codex):
        return
    catalog = Catalog(terminal.places, [Agent.CODEX])
    catalog.refresh()
    rows = catalog.sessions()
    yield OK, f"{terminal.places.codex}: {count(len(rows), 'session')}"
    yield from _transcripts(catalog, rows)


def _transcripts(catalog: Catalog, rows: list[SessionRow]) -> Iterator[Finding]:
    damaged = [row for row in rows if row.unreadable]
    yield from ((NOTE, f"{row.transcript}: {count(row.unreadable, 'unreadable line')}") for row in damaged[:10])
    yield from ((PROBLEM, f"{path} can't be read: {cause}") for path, cause in catalog.failures())
    if rows and rows[0].release:
        yield OK, f"the latest session was written by {rows[0].agent.product} {rows[0].release}"


def _client(terminal: Terminal) -> Iterator[Finding]:
    if release := claude_release():
        yield OK, f"Claude Code {release}"
        yield from ((NOTE, caution) for caution in cautions(release))
    else:
        yield NOTE, "No working `claude` is on PATH, so resuming and summarizing are unavailable."


def _hooks(terminal: Terminal) -> Iterator[Finding]:
    status = hook_status(terminal.places, terminal.folder)
    in_codex = status.codex.trouble if status.codex else None
    level = OK
    if status.trouble:
        level = PROBLEM
    elif status.failures or status.over_quota or status.warnings or in_codex or not status.wiring.root:
        level = NOTE
    yield from ((level, line) for line in status.lines())


def _git(terminal: Terminal) -> Iterator[Finding]:
    try:
        repository = Repository(terminal.folder)
        yield OK, f"{repository.text('version')}; {repository.root} is at {repository.head[:7] or 'no commit yet'}"
    except Problem as problem:
        yield NOTE, f"{problem} Restores work; the audit does not."


def _editors(terminal: Terminal) -> Iterator[Finding]:
    histories = local_histories(terminal.places)
    for history in histories:
        yield OK, f"{history.folder}: saves of {count(len(names_in(history.folder)), 'file')}"
        yield from ((NOTE, f"{path} is damaged, so its saves go by their own times") for path in history.damaged()[:10])
    if not histories:
        yield OK, "no local history of VS Code or its relatives is on this machine"


def _disk(terminal: Terminal) -> Iterator[Finding]:
    places = terminal.places
    for name, folder in (("snapshots, journal and pins", places.data), ("index", places.cache)):
        yield OK, f"{size(bytes_in(folder))} of {name} in {folder}"


def _journal(terminal: Terminal) -> Iterator[Finding]:
    journal = Journal(terminal.places)
    yield OK, count(sum(map(journal.is_whole, journal.headings)), "restore")
    yield from ((PROBLEM, str(problem)) for problem in journal.unreadable)


def _settings(terminal: Terminal) -> Iterator[Finding]:
    path = terminal.places.settings
    checked_keymap(keys := load_settings(path).keys, path)
    yield from ((NOTE, words) for words in outdated_keys(keys))
    yield OK, str(path) if path.exists() else f"the defaults; {path} would change them"


def doctor(terminal: Terminal, options: Namespace) -> int:
    findings = []
    for check in (_store, _client, _codex, _hooks, _git, _editors, _disk, _journal, _settings):
        topic = check.__name__.strip("_")
        try:
            findings += [(level, topic, detail) for level, detail in check(terminal)]
        except (Problem, OSError) as error:
            findings.append((PROBLEM, topic, explain(error)))
    terminal.result([{"status": s, "topic": topic, "detail": detail} for s, topic, detail in findings], table(findings))
    return FAILED if any(level == PROBLEM for level, _, _ in findings) else DONE
