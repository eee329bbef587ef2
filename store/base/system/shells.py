"""A line for the user to type, as each kind of shell reads it: go to a folder and, if that works, run a program."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence

_PLAIN = re.compile(r"[A-Za-z0-9_-]+")


def for_posix(folder: str, words: Sequence[str], variables: Mapping[str, str]) -> str:
    settings = ["env", *(f"{name}={value}" for name, value in variables.items())] if variables else []
    return f"cd {shlex.quote(folder)} && {shlex.join([*settings, *words])}"


def for_powershell(folder: str, words: Sequence[str], variables: Mapping[str, str]) -> str:
    """Windows' own release has no `&&`."""
    settings = [f"$env:{name} = {_single_quoted(value)}" for name, value in variables.items()]
    program = " ".join(word if _PLAIN.fullmatch(word) else _single_quoted(word) for word in words)
    return f"cd -LiteralPath {_single_quoted(folder)}; if ($?) {{ {'; '.join([*settings, program])} }}"


def _single_quoted(text: str) -> str:
    """Typographic quotes end a string too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def for_cmd(folder: str, words: Sequence[str], variables: Mapping[str, str]) -> str:
    """Unlike `cd`, `pushd` changes the drive, and can enter a share."""
    settings = [f"set {_double_quoted(f'{name}={value}')}" for name, value in variables.items()]
    program = " ".join(word if _PLAIN.fullmatch(word) else _double_quoted(word) for word in words)
    return " && ".join([f"pushd {_double_quoted(folder)}", *settings, program])


def _double_quoted(text: str) -> str:
    """No name on Windows holds a double quote."""
    return '"' + text.replace('"', "") + '"'
