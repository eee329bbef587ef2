"""What a session is called. Best first: its name, the client's title, a summary of it, and its first prompt."""

from __future__ import annotations

import re

from ckpt_tui.store.base.wording import one_line

SUMMARY_RANK = 1
NO_PROMPTS = "(no prompts yet)"
_PLAN_WRAPPER = re.compile(r"Implement the following plan:\s*")
_HEADING = re.compile(r"#{1,6}[ \t]+(?:Plan:[ \t]+)?(\S.*)")


def title_of_prompt(text: str) -> str:
    """Every plan begins with the same words, so it goes by its heading."""
    wrapper = _PLAN_WRAPPER.match(text)
    plan = text[wrapper.end() :] if wrapper else text
    heading = _HEADING.match(plan)
    return one_line(heading[1] if heading else plan or text)
