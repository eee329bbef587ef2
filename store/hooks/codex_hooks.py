"""Whether our hooks run in Codex. It skips those that the user has not trusted, and only the user may trust them."""

from __future__ import annotations

import os
import time
import tomllib
from collections.abc import Sequence
from typing import NamedTuple

from ckpt_tui.store.agents.codex.layout import threads_in
from ckpt_tui.store.agents.codex.rollouts import head_of
from ckpt_tui.store.agents.codex.threads import id_time
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.errors import Problem, explain
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import ago
from ckpt_tui.store.hooks.entries import CODEX_EVENTS, HOW_TO_TRUST, ClientSettings, can_run, hooks_in, is_ours
from ckpt_tui.store.snapshots.trees import Manifest

_DAY = 86400


class CodexHooks(NamedTuple):
    """The hooks are `trusted` if Codex has a note of trust for each. Only Codex can tell whether that still holds."""

    installed: bool
    trusted: bool
    last_run: float | None
    trouble: str | None

    @property
    def line(self) -> str:
        if self.trouble:
            return self.trouble
        if self.last_run:
            return f"In Codex, the hooks last ran {ago(self.last_run)}."
        return "In Codex, the hooks have not run here yet; they start with its next session."


def codex_hooks(places: Places, root: str, on_since: float, manifests: Sequence[Manifest]) -> CodexHooks:
    """`manifests` are the folder's snapshots, and `on_since` is when they were switched on."""
    threads = threads_in(places.codex)
    theirs = [manifest for manifest in manifests if manifest.session in threads]
    last_run = max((manifest.time for manifest in theirs), default=None)
    try:
        settings = ClientSettings(places, Agent.CODEX)
        lines = settings.our_lines()
    except (Problem, OSError) as error:
        return CodexHooks(False, False, last_run, explain(error))
    if lines.keys() != set(CODEX_EVENTS) or not all(can_run(line) for some in lines.values() for line in some):
        return CodexHooks(False, False, last_run, "Codex takes no snapshots yet; `ckpt-tui hooks install` adds them.")
    trusted = _is_trusted(places, settings)
    since = max(on_since, os.path.getmtime(settings.path))
    if not trusted and (last_run or 0) < since:
        return CodexHooks(True, False, last_run, f"Codex skips the hooks until you trust them. {HOW_TO_TRUST}")
    missed = _missed_session(threads, root, max(since, last_run or 0, _trust_changed(places), time.time() - _DAY))
    trouble = f"The hooks did not run for a session of Codex {ago(missed)}. {HOW_TO_TRUST}" if missed else None
    return CodexHooks(True, trusted, last_run, trouble)


def _trust_changed(places: Places) -> float:
    config = places.codex / "config.toml"
    return config.stat().st_mtime if config.exists() else 0.0


def _is_trusted(places: Places, settings: ClientSettings) -> bool:
    try:
        notes = tomllib.loads((places.codex / "config.toml").read_text(encoding="utf-8"))["hooks"]["state"]
        keys = [key for key, note in notes.items() if note.get("trusted_hash") and note.get("enabled", True)]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    places_in_files = (key.rsplit(":", 3) for key in keys if key.count(":") >= 3)
    trusted = {
        (event.replace("_", ""), group, hook)
        for file, event, group, hook in places_in_files
        if os.path.realpath(file) == str(settings.path)
    }
    return all(
        (event.lower(), str(group_place), str(place)) in trusted
        for event in CODEX_EVENTS
        for group_place, group in enumerate(settings.fields["hooks"][event])
        for place, hook in enumerate(hooks_in(group))
        if is_ours(hook)
    )


def _missed_session(threads: dict[str, list[str]], root: str, since: float) -> float | None:
    """When the latest session in `root` began, if that was after `since`."""
    later = (paths[0] for thread, paths in threads.items() if id_time(thread) > since)
    heads = (head for head in map(head_of, later) if not head.is_subagent and head.cwd)
    return max((head.time for head in heads if inside(os.path.realpath(head.cwd), root)), default=None)
