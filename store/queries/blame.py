"""Each line of a file, with the session, prompt and step that wrote it."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from functools import cache

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.wording import size
from ckpt_tui.store.content.comparison import MAX_BYTES
from ckpt_tui.store.content.state import Shape, look
from ckpt_tui.store.content.text import decode, flat, split_lines
from ckpt_tui.store.facts.events import NOW, Actor, Author
from ckpt_tui.store.history.blame import authors_of_lines
from ckpt_tui.store.history.project import History
from ckpt_tui.store.history.renames import Renames
from ckpt_tui.store.queries.checkpoints import Checkpoint, checkpoint_before, steps_in
from ckpt_tui.store.queries.chronicle import Chronicle

_NO_SESSION = {Author.OUTSIDE: "you, or a program", Author.EARLIER: "before any session"}


@dataclass(frozen=True, eq=False)
class Credit:
    """`session` and `checkpoint` are None for whoever is no session."""

    actor: Actor
    session: Session | None = None
    checkpoint: Checkpoint | None = None

    @property
    def outsider(self) -> str:
        """What to show in place of a prompt."""
        return _NO_SESSION.get(self.actor.author, "author unknown")


class Credits:
    """Gives an actor's credit."""

    def __init__(self, history: History) -> None:
        self._history, self._steps_of = history, cache(steps_in)

    def __call__(self, actor: Actor) -> Credit:
        session = self._history.session_of(actor.session_id) if actor.prompt_number else None
        if not (session and actor.prompt_number):
            return Credit(actor)
        turn = session.turns[actor.prompt_number - 1]
        return Credit(actor, session, checkpoint_before(actor, turn, self._steps_of(turn)))


def blame(chronicle: Chronicle, path: str) -> list[tuple[str, Credit]]:
    """The lines have no ends."""
    _require_text(path)
    prompts = chronicle.activity.prompts
    with closing(chronicle.history()) as history:
        began = prompts[0].time if prompts else NOW
        renames = Renames(history, began)
        authors = authors_of_lines(history.file(path), path, began, renames.origin)
        texts = split_lines(flat(decode(history.now(path).read())))
        credit_of = Credits(history)
        credits = {actor: credit_of(actor) for actor in set(authors)}
    return [(text.removesuffix("\n"), credits[actor]) for text, actor in zip(texts, authors, strict=True)]


def _require_text(path: str) -> None:
    state = look(path)
    if not state.exists:
        raise Problem(f"There is no file {path}.", "`ckpt-tui log --deleted` lists those that are gone.")
    if state.shape is not Shape.FILE:
        raise Problem(f"{path} is not a plain file that can be read.", "Blame takes one file.")
    if state.size > MAX_BYTES:
        raise Problem(f"{path} is over {size(MAX_BYTES)}, which is too large to blame.")
    if "\0" in decode(state.read()[:8000]):
        raise Problem(f"{path} is binary, so it has no lines.", "`ckpt-tui log` lists who changed it.")
