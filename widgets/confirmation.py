"""What is asked before a write. It gives up detail until it fits a small window."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from textual.content import Content

from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import count, one_line, some
from ckpt_tui.store.restore.apply import rehearse
from ckpt_tui.store.restore.plan import LIKELY, Item, Plan, Purpose
from ckpt_tui.widgets.plan_text import by_words
from ckpt_tui.widgets.prose import wrapped
from ckpt_tui.widgets.text import ACCENT, BAD, GOOD, MUTED, STRONG, WARN, line, lines, tail

# Inside the dialog, in a window of 80 by 24.
_WIDTH, _HEIGHT = 72, 18
_VERBS = {"change": ("restore ", WARN), "create": ("recreate", GOOD), "delete": ("delete  ", BAD)}


class _Detail(NamedTuple):
    names: int
    reasons: int
    letters: int


_DETAILS = (_Detail(30, 9, 400), _Detail(8, 5, 260), _Detail(3, 3, 200), _Detail(2, 2, 130), _Detail(1, 1, 65))


def confirmation(plan: Plan, chosen: Collection[str], *, new_session: bool) -> Content:
    writes, skips = [item for item in plan.items if item.path in chosen], rehearse(plan, chosen).skipped
    for detail in _DETAILS:
        body = lines(
            line((one_line(plan.title, detail.letters), STRONG)),
            line((f"in {tail(plan.root, _WIDTH - 3)}", MUTED)),
            *_writes(plan, writes, detail),
            *_grouped(("skip    ", BAD), by_words(skips, plan.root), detail),
            *_session(plan, new_session=new_session),
            *_grouped(("note    ", WARN), by_words(_remarks(plan, writes), plan.root), detail),
            *_warnings(plan, detail),
            _last_words(writes),
        )
        if len(wrapped(body, _WIDTH)) <= _HEIGHT:
            break
    return body


def _writes(plan: Plan, writes: list[Item], detail: _Detail) -> Iterator[Content]:
    if plan.purpose is Purpose.CHECKOUT:
        yield line(f"  {count(len(writes), 'file')}")
        return
    for action, verb in _VERBS.items():
        items = sorted((item for item in writes if item.action == action), key=lambda item: not item.portion)
        names = [shown(one.path, plan.root) + (f" (only {one.portion})" if one.portion else "") for one in items]
        if names:
            yield line("  ", verb, " ", _names(names, detail))


def _names(names: list[str], detail: _Detail) -> str:
    return some([tail(name, detail.letters * 2 // 3) for name in names], detail.names)


def _remarks(plan: Plan, writes: list[Item]) -> Iterator[tuple[str, str]]:
    """Why a file had been held back comes first. Why one is only likely stands above its diff."""
    yield from ((item.path, item.reason) for item in writes if item.reason)
    yield from ((item.path, item.note) for item in writes if item.note and not (item.reason or _is_only_likely(item)))


def _is_only_likely(item: Item) -> bool:
    return item.note.startswith(LIKELY)


def _last_words(writes: list[Item]) -> Content:
    likely = sum(map(_is_only_likely, writes))
    hedge = f"Likely, not certain: {count(likely, 'file')}. " if likely else ""
    return line((f"{hedge}All of this can be undone.", MUTED))


def _grouped(verb: tuple[str, str], names: dict[str, list[str]], detail: _Detail) -> Iterator[Content]:
    groups = list(names.items())
    for words, theirs in groups[: detail.reasons]:
        yield line("  ", verb, " ", _names(theirs, detail), (f": {one_line(words, detail.letters)}", MUTED))
    if others := sum(len(theirs) for _, theirs in groups[detail.reasons :]):
        yield line("  ", verb, f" {count(others, 'more file')}", (", for other reasons", MUTED))


def _session(plan: Plan, *, new_session: bool) -> Iterator[Content]:
    if new_session:
        yield line("  A new session is written; the original stays as it is.")
    elif plan.session and not any(item.blocked for item in plan.session.items):
        going = any(item.action == "delete" for item in plan.session.items)
        yield line(f"  The session {plan.session.id[:8]} is {'removed, unused' if going else 'written again'}.")


def _warnings(plan: Plan, detail: _Detail) -> Iterator[Content]:
    for warning in plan.warnings[: detail.reasons]:
        yield line((f"⚠ {one_line(warning, max(detail.letters, 130))}", WARN))
    if more := len(plan.warnings[detail.reasons :]):
        yield line((f"⚠ … and {count(more, 'more warning')}", WARN))
    if plan.outside:
        labels = list(dict.fromkeys(mention.label for mention in plan.outside))
        yield line((f"⚠ Not taken back: {some(labels, detail.names)}", WARN))
    if plan.unreached:
        commands = [one_line(mention.command, 30) for mention in plan.unreached]
        yield line(("$ May have changed more: ", ACCENT), some(commands, min(detail.names, 3)))
