"""One prompt in a few words, from its own records alone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ckpt_tui.store.agents.session import Act, Turn
from ckpt_tui.store.base.wording import count
from ckpt_tui.store.shell.kinds import shell_of


class TurnFacts(NamedTuple):
    """`files` has the lines added and removed in each. `commands` counts those that may have changed files."""

    files: Mapping[str, tuple[int, int]]
    commands: int
    outside: tuple[str, ...]

    @property
    def added(self) -> int:
        return sum(added for added, _ in self.files.values())

    @property
    def removed(self) -> int:
        return sum(removed for _, removed in self.files.values())

    @property
    def summary(self) -> str:
        parts = []
        if self.files:
            parts.append(f"{count(len(self.files), 'file')} +{self.added} −{self.removed}")
        if self.commands:
            parts.append(count(self.commands, "shell command"))
        return ", ".join(parts) or "no edits"


def turn_facts(turn: Turn, patterns: tuple[str, ...], files: Mapping[str, tuple[int, int]] | None = None) -> TurnFacts:
    """`files` are those that the history knows of, once it has been asked."""
    files = turn.changed_files() if files is None else files
    calls = [call for call in turn.calls if call.act in (Act.SHELL, Act.REMOTE)]
    if not calls:
        return TurnFacts(files, 0, ())
    # The parser is slow to import, and many sessions run no command.
    from ckpt_tui.store.shell.model import may_write
    from ckpt_tui.store.shell.outside import outside_effects

    commands = sum(call.act is Act.SHELL and may_write(call.subject, shell_of(call.tool, call.cwd)) for call in calls)
    labels = [label for call in calls for label in outside_effects(call, patterns)]
    return TurnFacts(files, commands, tuple(dict.fromkeys(labels)))
