"""Who made a change, in JSON."""

from __future__ import annotations

from ckpt_tui.store.facts.events import Actor, Author

_NOBODY_KNOWN = Actor(Author.UNKNOWN, 0, 0)


def author_fields(actor: Actor | None) -> dict[str, object]:
    actor = actor or _NOBODY_KNOWN
    is_of_a_session = actor.author in (Author.AGENT, Author.SUBAGENT, Author.COMMAND)
    return {
        "author": actor.author.value,
        "session_id": actor.session_id if is_of_a_session else None,
        "prompt_number": actor.prompt_number if is_of_a_session else None,
    }
