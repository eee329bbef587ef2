"""Talking to whoever ran the command: results on standard output, everything else on standard error."""

from __future__ import annotations

import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import visible

DONE, FAILED, USAGE, PARTIAL = 0, 1, 2, 3


class Terminal:
    def __init__(self, options: Namespace, places: Places) -> None:
        self.places = places
        self.json: bool = getattr(options, "json", False)
        self._yes: bool = getattr(options, "yes", False)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")
                if not stream.isatty():
                    # Windows would give a pipe its old code page, and turn each line's end, even in a patch.
                    stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")

    @property
    def folder(self) -> str:
        try:
            return os.getcwd()
        except FileNotFoundError as error:
            raise Problem("The current folder no longer exists.", "Change to another one.") from error

    @property
    def will_ask(self) -> bool:
        return not self._yes

    def result(self, document: object, lines: Callable[[], Iterable[str]] | Iterable[str]) -> int:
        if self.json:
            print(json.dumps(document, check_circular=False))
        else:
            for line in lines() if callable(lines) else lines:
                print(visible(line))
        return DONE

    def warn(self, *lines: str) -> None:
        for line in lines:
            print(visible(line), file=sys.stderr)

    def fail(self, message: str) -> None:
        self.warn(f"ckpt-tui: {message}")
        if self.json:
            print(json.dumps({"error": message}))

    def confirm(self, question: str, preview: Iterable[str] = ()) -> None:
        if self._yes:
            return
        if not sys.stdin.isatty():
            raise Problem("This asks first, and there is no terminal to ask on.", "Add --yes to go ahead.")
        self.warn(*preview)
        if not self.agrees(question):
            raise Problem("Never mind; nothing was changed.")

    def agrees(self, question: str) -> bool:
        """Only a typed "y" does, so holding Enter writes nothing."""
        print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Every column but the last is padded, so free text goes last."""
    widths = [max(map(_cells, column)) for column in zip(*(row[:-1] for row in rows), strict=True)]
    padded = ([cell + " " * (width - _cells(cell)) for cell, width in zip(row, widths, strict=False)] for row in rows)
    return ["  ".join([*cells, row[-1]]).rstrip() for cells, row in zip(padded, rows, strict=True)]


@lru_cache(maxsize=1024)
def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
