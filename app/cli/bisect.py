"""`bisect`."""

from __future__ import annotations

import math
import time
from argparse import Namespace
from collections.abc import Iterator

from ckpt_tui.app.cli.authors import author_fields
from ckpt_tui.app.cli.chronicle import moment_in, take_root
from ckpt_tui.app.cli.plans import open_session
from ckpt_tui.app.cli.signals import endings_go_to
from ckpt_tui.app.cli.status_line import StatusLine
from ckpt_tui.app.cli.terminal import DONE, FAILED, PARTIAL, Terminal
from ckpt_tui.store.agents.session import Session
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.wording import one_line, short_id, some, without_colours
from ckpt_tui.store.bisecting.search import TIMEOUT, Bisection, Outcome, Run, Search, Verdict
from ckpt_tui.store.bisecting.stops import Stop
from ckpt_tui.store.queries.checkpoints import checkpoint_in
from ckpt_tui.store.queries.chronicle import Chronicle
from ckpt_tui.store.queries.moments import SPAN

_LINES_OF_OUTPUT = 5


def bisect(terminal: Terminal, options: Namespace) -> int:
    session = open_session(terminal, options)
    take_root(terminal, options, session.root)
    chronicle = Chronicle(terminal.places, session.cwd)
    start, end = (_time_of(reference, session, chronicle) for reference in (options.good, options.bad))
    timeout = TIMEOUT if options.timeout is None else options.timeout or math.inf
    if start >= end:
        raise Problem(f"{options.good} is not before {options.bad}.")
    search = Search(options.run, session.id, start, end, terminal.folder, timeout)
    if options.dry_run:
        search.look(chronicle)[0].close()
        suspects = search.state.suspects
        lines = [*(stop.words for stop in suspects), *search.state.warnings, "Dry run: nothing was run."]
        return terminal.result(_bisection_fields(search.state) | {"dry_run": True}, lines)
    terminal.confirm(f"Run `{options.run}` several times, in a scratch copy of {chronicle.root}?")
    state = _searched(terminal, search, chronicle)
    is_an_answer = state.outcome in (Outcome.FOUND, Outcome.SEVERAL)
    document = _bisection_fields(state) | ({} if is_an_answer else {"error": state.answer})
    terminal.result(document, _answer_lines(state, chronicle.root))
    if state.first_bad:
        return DONE
    return PARTIAL if is_an_answer else FAILED


def _time_of(reference: str, session: Session, chronicle: Chronicle) -> float:
    """Of one of the session's checkpoints, or of any moment of the project."""
    if ":" in reference or reference == "now" or SPAN.fullmatch(reference):
        return min(moment_in(chronicle, reference).time, time.time())
    return checkpoint_in(session, reference).time


def _searched(terminal: Terminal, search: Search, chronicle: Chronicle) -> Bisection:
    status, endings, printed = StatusLine(""), list[int](), list[list[str]]()

    def wanted() -> bool:
        status.words = search.state.doing
        return not endings

    def ran(run: Run) -> None:
        output = without_colours(run.ended.output).splitlines()[-_LINES_OF_OUTPUT:]
        output = [] if output in printed else output
        printed.append(output)
        why = "" if run.verdict is Verdict.PASSED else f" ({run.why})"
        with status.paused():
            terminal.warn(
                f"{run.verdict.value:<8}{one_line(run.stop.words, 70)}{why}", *(f"  │ {row}" for row in output)
            )

    with endings_go_to(endings.append), status:
        return search.run(chronicle, wanted, ran)


def _stop_fields(stop: Stop) -> dict[str, object]:
    return {
        "checkpoint": stop.checkpoint and stop.checkpoint.name,
        "tool": stop.tool,
        "summary": stop.words,
        "files": list(stop.paths),
        **author_fields(stop.actor),
    }


def _bisection_fields(state: Bisection) -> dict[str, object]:
    runs = [
        {"after": _stop_fields(run.stop) if run.place else None, "verdict": run.verdict.value, **run.ended._asdict()}
        | {"files_written": run.written, "not_rebuilt": run.missing}
        for run in state.runs
    ]
    return {
        "first_bad": state.first_bad and _stop_fields(state.first_bad),
        "outcome": state.outcome and state.outcome.value,
        "suspects": list(map(_stop_fields, state.suspects)),
        "runs": runs,
        "warnings": state.warnings,
    }


def _answer_lines(state: Bisection, root: str) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in state.warnings)
    yield state.answer
    if state.outcome is Outcome.FAILS_AT_START:
        yield "To search earlier sessions too, give a time at which it passed: --good 09:00."
    if state.outcome is Outcome.PASSES_AT_END:
        yield "To search what came later too, add --bad now."
    stop = state.first_bad
    if stop:
        yield f"It changed {some([shown(path, root) for path in stop.paths])}."
    if stop and stop.session and stop.checkpoint:
        where = f"{short_id(stop.session.id)} {stop.checkpoint.name}"
        yield f'That was in prompt {stop.checkpoint.turn.number}, "{one_line(stop.checkpoint.turn.text, 60)}".'
        yield f"`ckpt-tui diff {where} --did` shows it, and `ckpt-tui revert {where}` takes it back."
