"""What modelling one command may cost. A short command can ask for any amount, so past this it is a gap.

Work is counted, never timed, so a command gets the same answer on every machine.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

MAX_BYTES = 32_000_000
MAX_STEPS = 5000
# Handling one word, line or match takes about as long as handling this many bytes.
PER_ITEM = 64
# Replacing every letter costs less than this many times the file.
_MOST_GROWTH = 4 * PER_ITEM


class OverBudget(Exception):
    pass


class Budget:
    def __init__(self, size: int = MAX_BYTES) -> None:
        self._bytes, self._steps = size, MAX_STEPS

    def spend(self, size: int = 0, *, steps: int = 0) -> None:
        """Call it before the work, or the memory is gone by then."""
        self._bytes -= size
        self._steps -= steps
        if self._bytes < 0 or self._steps < 0:
            raise OverBudget


class EditBudget(Budget):
    """For editing one file in place. A pattern may name any number of files, so new text is limited by the file too."""

    def __init__(self, size: int, data: bytes) -> None:
        super().__init__(size)
        self._new_text = Budget(_MOST_GROWTH * max(len(data), 1000))

    def produce(self, size: int) -> None:
        self.spend(size)
        self._new_text.spend(size)


class Variables(Mapping[str, str]):
    """A shell's variables. Each use of a value is paid for."""

    def __init__(self, values: Mapping[str, str], budget: Budget) -> None:
        self._values, self.budget = values, budget

    def __getitem__(self, name: str) -> str:
        value = self._values[name]
        self.budget.spend(len(value))
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
