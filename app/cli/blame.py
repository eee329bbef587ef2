"""`blame`."""

from __future__ import annotations

from argparse import Namespace

from ckpt_tui.app.cli.authors import author_fields
from ckpt_tui.app.cli.chronicle import open_chronicle, reading
from ckpt_tui.app.cli.terminal import Terminal, table
from ckpt_tui.store.agents.kinds import marked
from ckpt_tui.store.base.wording import one_line, short_id, timestamp
from ckpt_tui.store.queries.blame import Credit
from ckpt_tui.store.queries.blame import blame as blame_lines


def blame(terminal: Terminal, options: Namespace) -> int:
    chronicle, path = open_chronicle(terminal, options, options.path)
    with reading(chronicle):
        lines = blame_lines(chronicle, path)
    terminal.warn(*chronicle.problems)
    credits = {credit for _, credit in lines}
    if terminal.json:
        fields = {credit: _credit_fields(credit) for credit in credits}
        return terminal.result([{"line": n, "text": text, **fields[by]} for n, (text, by) in enumerate(lines, 1)], ())
    columns = {credit: _credit_columns(credit) for credit in credits}
    digits = len(str(len(lines)))
    rows = [(*columns[by], f"{n:>{digits}}) {text}") for n, (text, by) in enumerate(lines, 1)]
    return terminal.result(None, table(rows))


def _credit_fields(credit: Credit) -> dict[str, object]:
    checkpoint = credit.checkpoint
    return {
        **author_fields(credit.actor),
        "agent": credit.session.agent if credit.session else None,
        "checkpoint": checkpoint and checkpoint.name,
        "time": timestamp(credit.actor.ended) if credit.actor.ended > 0 and checkpoint else None,
    }


def _credit_columns(credit: Credit) -> tuple[str, str]:
    if credit.session and credit.checkpoint:
        prompt = marked(credit.checkpoint.turn.text, credit.session.transcript)
        return f"{short_id(credit.session.id)}:{credit.checkpoint.name}", one_line(prompt, 24)
    return "-", credit.outsider
