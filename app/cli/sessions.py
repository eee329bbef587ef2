"""`sessions`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator

from ckpt_tui.app.cli.status_line import StatusLine
from ckpt_tui.app.cli.terminal import Terminal, table
from ckpt_tui.store.agents.codex.layout import has_threads
from ckpt_tui.store.agents.kinds import Agent, RunningClient
from ckpt_tui.store.agents.running import running_sessions
from ckpt_tui.store.base.wording import age, count, one_line, short_id, timestamp
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.departures import Departure, departures
from ckpt_tui.store.index.search import Hit


def sessions(terminal: Terminal, options: Namespace) -> int:
    catalog = Catalog(terminal.places, list(Agent) if options.agent == "all" else [Agent(options.agent)])
    with StatusLine("Indexing…") as status:

        def progress(done: int, total: int) -> bool:
            status.show_share(min(1.0, done / max(total, 1)))
            return True

        catalog.refresh(progress=progress)
    rows, hits = _find(terminal, catalog, options)
    forks = departures(catalog, rows)
    running = running_sessions(terminal.places)
    for path, cause in catalog.failures():
        terminal.warn(f"{path} can't be read: {cause}.")
    if not rows:
        terminal.warn(_nothing_found(terminal, options))
    if not rows and options.agent == "claude" and has_threads(terminal.places.codex):
        terminal.warn("--agent codex lists the sessions of Codex.")
    document = [_fields(row, forks.get(row.file), running.get(row.id), hits.get(row.file)) for row in rows]
    return terminal.result(document, lambda: _lines(rows, hits, forks, set(running), with_folders=options.all))


def _fields(row: SessionRow, fork: Departure | None, client: RunningClient | None, hit: Hit | None) -> object:
    fields: dict[str, object] = {
        "id": row.id,
        "agent": row.agent,
        "title": row.title,
        "cwd": row.cwd,
        "branch": row.branch or None,
        "last_activity": timestamp(row.last_activity),
        "message_count": row.message_count,
        "parent_id": row.parent_id,
        "forked_after_prompt": fork.after if fork else None,
        "first_own_prompt": fork.prompt if fork else None,
        "running": client is not None,
        "background": row.background or (client is not None and client.background),
        "headless": row.headless,
        "unreadable_lines": row.unreadable,
    }
    if hit:
        fields["match"] = {"in": hit.kind, "line": hit.line, "checkpoint": hit.prompt or None}
    return fields


def _find(terminal: Terminal, catalog: Catalog, options: Namespace) -> tuple[list[SessionRow], dict[int, Hit]]:
    rows: list[SessionRow] | None = None
    hits: dict[int, Hit] = {}
    if not options.all or options.branch:
        from ckpt_tui.store.index import scope

        nearby = scope.WORKTREES if options.worktrees else scope.WORKTREE
        rows = scope.Scope(terminal.folder, scope.EVERYTHING if options.all else nearby, options.branch).sessions(
            catalog
        )
    if options.touched:
        from ckpt_tui.store.queries.touched_by import sessions_touching

        path = os.path.normpath(options.touched)
        found = sessions_touching(catalog, os.path.abspath(path) if path.startswith("..") else path)
        within = None if rows is None else {row.file for row in rows}
        rows = [row for row, _ in found if within is None or row.file in within]
        hits = {row.file: hit for row, hit in found}
    if options.search and options.search.strip():
        found = catalog.search(options.search, rows)
        rows, hits = [row for row, _ in found], {row.file: hit for row, hit in found}
    return catalog.sessions() if rows is None else rows, hits


def _nothing_found(terminal: Terminal, options: Namespace) -> str:
    places = terminal.places
    stores = {"claude": str(places.client), "codex": str(places.codex), "all": f"{places.client} or {places.codex}"}
    store = stores[options.agent]
    if options.agent == "codex" and not places.codex.is_dir():
        return f"There is no Codex store at {store}. Set CODEX_HOME if it is elsewhere."
    if options.agent == "claude" and not (places.client / "projects").is_dir():
        return f"There is no Claude Code store at {store}. Set CLAUDE_CONFIG_DIR if it is elsewhere."
    what = "matching sessions" if options.search or options.touched else "sessions"
    return f"No {what} in {store}." if options.all else f"No {what} for {terminal.folder} in {store}; try --all."


def _lines(
    rows: list[SessionRow], hits: dict[int, Hit], forks: dict[int, Departure], running: set[str], *, with_folders: bool
) -> Iterator[str]:
    from ckpt_tui.store.index.grouping import grouped

    members = [member for group in grouped(rows) for member in group]
    cells = []
    for row, last in members:
        possible = (
            (row.agent, row.agent is Agent.CODEX),
            ("running", row.id in running),
            ("background", row.background),
            ("headless", row.headless),
            (count(row.unreadable, "unreadable line"), row.unreadable),
            (row.cwd, with_folders),
        )
        marks = [mark for mark, applies in possible if applies]
        if fork := forks.get(row.file):
            marks.append(f"forked {fork.where}" + (f": {one_line(fork.prompt, 60)}" if fork.prompt else ""))
        twig = f"{'  ' * (len(last) - 1)}{'└' if last[-1] else '├'} " if last else ""
        title = twig + row.title + (f"  ({', '.join(marks)})" if marks else "")
        cells.append(
            (short_id(row.id), age(row.last_activity), count(row.message_count, "msg"), row.branch or "-", title)
        )
    for line, (row, _) in zip(table(cells), members, strict=True):
        yield line
        if (hit := hits.get(row.file)) and hit.kind != "title":
            yield f"          {hit.kind}: {hit.line}"
