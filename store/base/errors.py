"""Failures that a user can act on."""

from __future__ import annotations


class Problem(Exception):
    """An expected failure. It is shown as its message and hint, never as a traceback."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message, self.hint = message, hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


class FolderMoved(Problem):
    """The session's folder is not on this machine, and no new place was given."""


class TooNew(Problem):
    """A later release wrote this file, in a format that this one does not know."""

    def __init__(self, path: str) -> None:
        super().__init__(f"{path} was written by a newer ckpt-tui.", "Upgrade to open it.")


class Damaged(Problem, OSError):
    """Bytes that are not the ones their digest names. Whoever copes with a failed read copes with this too."""


def cause_of(error: Exception) -> str:
    """The system's own words for a failure, without its error number."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror[0].lower() + error.strerror[1:]
    return str(error)


def explain(error: Problem | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {cause_of(error)}."
    return cause_of(error)
