"""Which files may have changed since some time, and so are worth a question to the history."""

from __future__ import annotations

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.evidence.disk import touched_since
from ckpt_tui.store.evidence.journal import restored_under
from ckpt_tui.store.facts.events import BEGINNING, NOW
from ckpt_tui.store.history.project import History


def changed_by_anyone(history: History, since: float) -> set[str]:
    """Every path that may have been different at some time since, as far as any source knows of it."""
    known = history.named(BEGINNING, since).union(*(source.mentioned() for source in history.sources.transcripts))
    paths = history.snapshots.changed(since, NOW) | history.named(since) | touched_since(known, since)
    paths |= restored_under(history.journal, history.project.root, since)
    return paths | _edited_earlier_and_touched(history, since) | _touched_on_disk(history, since)


def _edited_earlier_and_touched(history: History, since: float) -> set[str]:
    """Many of them were gone long before, and in a copied project all have new times."""
    paths = touched_since(history.edited_files, since)
    unread = [path for path in paths if not history.sources.naming(path)] if history.has_unread_earlier_sessions else []
    return paths - history.git.left_alone(unread, since) if unread else paths


def ran_programs(history: History, since: float) -> bool:
    """Whether the session ran something that may have written files which it does not name."""
    commands = history.sources.commands
    return history.transcript.may_write_unnamed(since) or bool(commands and commands.unnamed(since, history.session.id))


def discovered(history: History, since: float) -> set[str]:
    """Paths that the session's commands may have changed without naming them, where no snapshot shows it."""
    paths = touched_unseen(history, since)
    if not paths:
        return paths
    began, ended, sources = history.session.turns[0].time, history.ended, history.sources
    # What was written and then taken away again leaves no trace in git.
    written = sources.played.paths(began, ended) if sources.played else set()
    written.update(*(one.edited(began, ended) for one in sources.transcripts if one.overlaps(began, ended)))
    return paths - history.git.left_alone(paths - written - history.transcript.mentioned(), began, ended)


def touched_unseen(history: History, since: float) -> set[str]:
    """As `discovered`, with those that others changed after the session."""
    copy = history.snapshots.copy_at(since)
    if (copy and not copy.manifest.shortfall) or not ran_programs(history, since):
        return set()
    # In the folders that it missed, a snapshot goes by files' times too. Only git knows what is gone from them.
    return set() if copy and not history.git.is_there else _touched_on_disk(history, since)


def _touched_on_disk(history: History, since: float) -> set[str]:
    sources, today = history.sources, history.today
    # Git knows nothing of a file that a session made earlier and that has gone, or that it ignores.
    known = {path for source in sources.transcripts for path in source.mentioned()} | sources.saved_lately
    known |= sources.played.paths(BEGINNING, since) if sources.played else set()
    if history.git.is_there:
        found = today.may_differ_since(sources.repositories.changed(since), since)
    else:
        found = today.touched_since(since)
    return {path for path in found | touched_since(known, since) if inside(path, history.project.root)}
