"""More about a command than its text: the scripts that it ran, and what it printed."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ckpt_tui.store.content.state import Shape, look
from ckpt_tui.store.content.text import decode
from ckpt_tui.store.evidence.calls import CommandRun
from ckpt_tui.store.facts.effects import Replace
from ckpt_tui.store.facts.events import Actor, Change, CommandDetails, Fact

_LONGEST_SCRIPT = 200_000


class Details:
    """`facts_of` gives what the sessions recorded of a file, since a script may be gone by now."""

    def __init__(self, runs: Iterable[CommandRun], facts_of: Callable[[str], Iterable[Fact]]) -> None:
        self._runs, self._facts_of = {run.actor: run for run in runs}, facts_of
        self._found: dict[Actor, CommandDetails] = {}

    @property
    def scripts_read(self) -> set[str]:
        return {path for details in self._found.values() for path in details.scripts}

    def of(self, actor: Actor) -> CommandDetails:
        if actor not in self._found:
            self._found[actor] = self._of_run(self._runs[actor]) if actor in self._runs else CommandDetails()
        return self._found[actor]

    def _of_run(self, run: CommandRun) -> CommandDetails:
        # The parser is slow to import, and many sessions run no command.
        from ckpt_tui.store.evidence.commands.locating import Locator
        from ckpt_tui.store.shell.scripts import MOVING_CODE, REMOVING_CODE
        from ckpt_tui.store.shell.traits import traits_of

        command = run.actor.command or ""
        traits = traits_of(command, run.shell)
        locate = Locator(run.cwd, run.locate).path
        scripts = {path: self._text_of(path, run.actor.ended) for path in map(locate, traits.scripts)}
        may_move = traits.moves or any(map(MOVING_CODE.search, scripts.values()))
        removes = may_move or any(map(REMOVING_CODE.search, (command, *scripts.values())))
        inputs = tuple(map(locate, traits.inputs))
        flags = traits.copies, may_move, removes, traits.may_remove, traits.edits
        return CommandDetails(scripts, traits.arguments, inputs, run.output, *flags)

    def _text_of(self, path: str, time: float) -> str:
        """As a session had last written it whole, and as it is today."""
        changes = [fact for fact in self._facts_of(path) if isinstance(fact, Change) and fact.time <= time]
        effects = (change.load() for change in sorted(changes, key=lambda change: -change.time))
        written = next((one.version for one in effects if isinstance(one, Replace) and one.version.exists), None)
        texts = [written.text() or ""] if written else []
        today = look(path)
        if today.shape is Shape.FILE and today.size <= _LONGEST_SCRIPT:
            texts.append(decode(today.read()))
        return "\n".join(dict.fromkeys(texts))
