"""Files that a command printed whole."""

from __future__ import annotations

import re

from ckpt_tui.store.agents.session import Call
from ckpt_tui.store.base.paths import normal
from ckpt_tui.store.facts.doubts import Doubt
from ckpt_tui.store.facts.events import Observation
from ckpt_tui.store.facts.version import Evidence, Version

_NAME = r"""(?:[\w./@+][\w./@+-]*|'[^'\n]+'|"[^"$`\\\n]+")"""
_PRINTER = r"cat(?: --)?|sed -n '?1,(?P<limit>\d{1,9})p'?"
_ONLY_PRINTS = re.compile(rf"(?:cd (?P<folder>{_NAME}) && )?(?:{_PRINTER}) (?P<name>{_NAME})(?: 2>/dev/null| 2>&1)?")
_BLANK_LINES = 5
# What the agents put in place of an output, or of a part of one.
_NOT_THE_TEXT = re.compile(
    r"<persisted-output>|truncated|completed with no output|Shell cwd was reset|<system-reminder>"
)


def path_printed_by(call: Call) -> str | None:
    """As the transcript would have it."""
    found = _ONLY_PRINTS.fullmatch(call.subject) if call.succeeded else None
    if found is None:
        return None
    folder, name = (word.strip("'\"") for word in (found["folder"] or ".", found["name"]))
    return normal(name, normal(folder, call.cwd))


def printed_fact(call: Call) -> Observation:
    """It is not firm, so whatever else is known of the file outranks it."""

    def load() -> Version | None:
        text, command = call.output(), _ONLY_PRINTS.fullmatch(call.subject)
        # A few lines more may have been blank, and trimmed.
        may_go_on = command and command["limit"] and text.count("\n") + _BLANK_LINES >= int(command["limit"])
        if may_go_on or not text.strip() or "\0" in text or _NOT_THE_TEXT.search(text):
            return None
        version = Version.of_text(text.removesuffix("\n") + "\n", Evidence.READING, mark_known=False)
        return version.doubted(Doubt.READ_ONLY).doubted(Doubt.TRIMMED)

    return Observation(call.ended, load, firm=False)
