"""A transcript's records, whatever state the file is in."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ckpt_tui.store.agents.claude.records import Kind, Record
from ckpt_tui.store.base.jsonl import Lines

_RECORD_START = re.compile(r'\{\s*"(?:parentUuid|type)"\s*:')
_MAX_LOOKAHEAD = 64


class Transcript(Lines[Record]):
    def __init__(self, path: str, offset: int = 0, stop: float = float("inf")) -> None:
        super().__init__(path, Record, _RECORD_START, offset, stop)
        self.held: list[Record] = []

    def __iter__(self) -> Iterator[Record]:
        yield from self.settled()
        held, self.held = self.held, []
        yield from held

    def settled(self) -> Iterator[Record]:
        """A slash command counts as a prompt only if a reply follows it, so it is `held` back until that is known."""
        held, command = self.held, Kind.COMMAND
        for record in self.records():
            if held and (record.kind not in (Kind.NOTE, Kind.OTHER, Kind.SNAPSHOT) or len(held) > _MAX_LOOKAHEAD):
                if record.kind is Kind.REPLY:
                    held[0].kind = Kind.PROMPT
                yield from held
                held.clear()
            if held or record.kind is command:
                held.append(record)
            else:
                yield record


def records_at(path: str, spots: list[int]) -> Iterator[Record]:
    """Reads records again. One that is no longer there comes back empty."""
    transcript = Transcript(path)
    with open(path, "rb") as file:
        for spot in spots:
            yield transcript.record_in(file, spot)


def record_at(path: str, spot: int) -> Record:
    (record,) = records_at(path, [spot])
    return record
