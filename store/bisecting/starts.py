"""The moments from which a search can begin, as someone remembers them."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.queries.chronicle import Chronicle

_DAYS_BACK = {"This morning": 0, "Yesterday morning": 1, "A week ago": 7, "A month ago": 30}
_MOST_TESTS = 8
_TEST_WORDS = ("test", "tox", "nox", "jest", "mocha", "rspec", "check", "phpunit")
_TEST_RUN = re.compile(
    r"((?:cd [^\s;&|]+ && )?(?:\w+=[^\s;&|]* )*(?:(?:uv|poetry|pdm|hatch) run |npx |bundle exec |\S*python[\d.]* -m )?"
    r"(?:[\w./-]*/)?(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|make (?:test|check)"
    r"|(?:npm|pnpm|yarn|bun)(?: run)? test|(?:cargo|go|dotnet|mvn|mix|swift|deno|gradlew?) test|node --test)"
    r"\b[^;&|<>`\n]*?)(?: 2>&1)?(?: *\|[^;&\n]*)?"
)


class Start(NamedTuple):
    words: str
    time: float
    prompt: str


def starts_for(chronicle: Chronicle, session: Session, now: float) -> list[Start]:
    """The session's own start, and then each earlier one that takes in more prompts."""
    first = session.turns[0]
    starts = [Start("When this session began", first.time, first.text)]
    prompts = chronicle.activity.prompts
    midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    for words, days in _DAYS_BACK.items():
        since = (midnight - timedelta(days)).timestamp()
        prompt = next((prompt for prompt in prompts if prompt.time >= since), None)
        if prompt and prompt.id != first.id and prompt.time < starts[-1].time:
            starts.append(Start(words, prompt.time, prompt.text))
    return starts


def tests_run_in(chronicle: Chronicle) -> list[str]:
    """The latest first, each without what it was piped to, which would hide its exit status."""
    commands = sorted(chronicle.activity.commands_with(_TEST_WORDS), key=lambda command: -command.time)
    found = (_TEST_RUN.fullmatch(command.text.strip()) for command in commands if not command.is_cut_short)
    return list(dict.fromkeys(match[1].strip() for match in found if match))[:_MOST_TESTS]
