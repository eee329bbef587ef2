"""For a step that destroys files which the model can't name: the words of the command that may lead to them.

A wrong guess costs only a copy, so these are generous where the model must be exact.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from ckpt_tui.store.base.system import LONGEST_PATH
from ckpt_tui.store.shell.budget import Budget, OverBudget, Variables
from ckpt_tui.store.shell.environment import variables_in
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.placing import CACHE_ENDINGS
from ckpt_tui.store.shell.words import HOME, RESERVED, STAR, expand, place, value_of
from ckpt_tui.store.shell.wrappers import SHELLS


class Harm(Enum):
    REMOVES = auto()
    REWRITES = auto()
    # A redirect, the last operand of `cp`, or code that removes only files.
    SPARES_FOLDERS = auto()


class Clues(NamedTuple):
    """`words` may be paths or patterns, from any of the `folders`, and so may the lines of the `lists`.

    With `is_open`, nothing else shows where the files are.
    """

    harm: Harm
    words: Sequence[str]
    folders: Sequence[str]
    is_open: bool = False
    lists: Sequence[str] = ()


class _Risk(NamedTuple):
    """What one step may do to the files that its `words` stand for. A word may be partly unknown."""

    harm: Harm
    words: tuple[str, ...]
    folder: str


REMOVERS = frozenset({"rm", "unlink", "rimraf", "trash"})
_REWRITERS = frozenset({"truncate", "tee", "sponge", "dos2unix", "unix2dos"})
_IN_PLACE = re.compile(r" -[a-zA-Z]*i| --in-place")
_UNLESS_KEPT = r"^(?!.* -(?:[a-z]*[cklt]|-keep|-stdout))"
# Programs that the model knows nothing of, with what their arguments must have for their operands to go.
_CONSUMING = {
    **dict.fromkeys(("trash-put", "del", "del-cli", "srm", "rename", "mmv"), ""),
    **dict.fromkeys(("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz"), _UNLESS_KEPT),
    "zstd": " --rm",
    "tar": " --remove-files",
    "zip": r" -[a-z]*m\b| --move",
    "rsync": " --remove-source-files",
    "gio": "^ (?:trash|remove|move) ",
    "busybox": "^ (?:rm|mv) ",
    "shx": "^ (?:rm|mv) ",
}
_RUNS_CODE = frozenset({"python", "node", "ruby", "perl", "php", "bun", "deno", "tsx", "eval", "trap", *SHELLS})
_REMOVING_CODE = re.compile(r"(?<![\w-])(?:rm|rmtree|rm_rf?|rmSync|unlink|unlinkSync|os\.remove|removeSync)[ (]")
_REMOVING_FOLDERS = re.compile(r"rmtree|rm_r|removeSync|recursive|\brm\W+-\w*[rR]")
_OVERWRITING_CODE = re.compile(
    r"""['"](?:w[bt+]*|r[bt]?\+b?)['"]
    | \b(?: write_text | write_bytes | writeFile | File\.write | file_put_contents | truncate | to_csv | to_parquet
        | os\.replace | rename | shutil\.(?:move|copy) | copyFile )
    | \b(?i: (?:drop|alter)\ table | delete\ from | update\ \w+\ set )""",
    re.VERBOSE,
)
# As in `read_csv("rows.csv")` or `open("rows.csv")`. Inputs are often large, and are at no risk.
_READ_IN_CODE = re.compile(
    r"""\b(?:read|load)\w*\( ['"][^'"\n]*['"]
    | \bopen\( ['"][^'"\n]*['"] (?:,\ *['"]r[bt]?['"])? \)""",
    re.VERBOSE,
)
_TYPED_WORD = re.compile(r"""(?:[^\s'"`;|&<>()\\]|\\.|'[^']*'|"[^"]*")+""")
_IN_CODE = re.compile(r"""'([^'\n]+)'|"([^"\n]+)"|(?<!\S)([^\s'";]+)""")
_MOST_WORDS = 500


def clues_in(command: str, steps: Sequence[Invocation], cwd: str) -> Iterator[Clues]:
    visited = list(dict.fromkeys([cwd, *_folders(steps)]))
    risks = dict.fromkeys(risk for step in steps for risk in _risks_of(step))
    if _hides_a_removal(command, steps):
        risks[_Risk(Harm.REMOVES, (UNKNOWN,), cwd)] = None
    for risk in risks:
        yield Clues(risk.harm, risk.words, visited if UNKNOWN in risk.folder else [risk.folder])
    # What the shell has yet to fill in may come from any other word of the command.
    for harm in Harm:
        vague = [word for risk in risks if risk.harm is harm for word in risk.words if UNKNOWN in word]
        if not vague:
            continue
        typed: list[str] = []
        with suppress(OverBudget):
            for word in _typed_words(command, variables_in(cwd), Budget()):
                typed.append(word)
        for destination in _moved_into(steps).intersection(typed):
            typed.remove(destination)  # once, since it may also be where the names come from
        is_open = harm is Harm.REMOVES and any(word.startswith(UNKNOWN) for word in vague)
        yield Clues(harm, typed, visited, is_open, list(_lists(steps)) if is_open else [])


def _hides_a_removal(command: str, steps: Sequence[Invocation]) -> bool:
    """Whether a part that could not be followed may remove something. `$PYTHON run.py; rm out` hides nothing."""
    names = [step.program.name for step in steps]
    return UNKNOWN in names and len(_REMOVING_CODE.findall(command)) > sum(name in REMOVERS for name in names)


def _moved_into(steps: Sequence[Invocation]) -> set[str]:
    """The `~/Documents/` of `mv "$name" ~/Documents/`, which is no guess at what `$name` is."""
    moves = (split(step.program.arguments) for step in steps if step.program.name == "mv")
    return {word for move in moves if not move.has("-t", "--target-directory") for word in move.operands[-1:]}


def _lists(steps: Sequence[Invocation]) -> Iterator[str]:
    for step in steps:
        yield from step.inputs
        if step.program.name == "cat":
            yield from (place(word, step.cwd) for word in split(step.program.arguments).operands)


def _folders(steps: Sequence[Invocation]) -> Iterator[str]:
    """Those that the shell may have been in, although a `cd` may have failed or not have run."""
    here = ""
    for step in steps:
        if UNKNOWN not in step.cwd:
            here = step.cwd
            yield here
        if step.program.name in ("cd", "pushd"):
            for word in split(step.program.arguments).operands[:1]:
                yield word if word.startswith("/") else f"{here}/{word}"


def _risks_of(step: Invocation) -> Iterator[_Risk]:
    for output in step.outputs:
        if UNKNOWN in output.path and not output.appends:
            yield _Risk(Harm.SPARES_FOLDERS, (output.path.removeprefix(f"{step.cwd}/"),), step.cwd)
    name, arguments = step.program.name, _joined(step)
    if name in _CONSUMING and re.search(_CONSUMING[name], arguments):
        yield _Risk(Harm.REMOVES, tuple(split(step.program.arguments).operands), step.cwd)
    elif name in _RUNS_CODE:
        yield from _risks_of_code(f"{arguments}\n{step.given or ''}", step.cwd)
    risk = _risk_of_utility(step)
    # Otherwise the model names the files.
    if risk and any(UNKNOWN in word for word in (step.cwd, *risk.words)):
        yield risk


def _joined(step: Invocation) -> str:
    return "".join(f" {word}" for word in step.program.arguments)


def _risk_of_utility(step: Invocation) -> _Risk | None:
    name, arguments = step.program.name, split(step.program.arguments)
    operands = tuple(arguments.operands)
    if name == "cp":
        return _Risk(Harm.SPARES_FOLDERS, operands[-1:], step.cwd)
    if name == "mv":
        sources = operands if arguments.has("-t", "--target-directory") else operands[:-1]
        return _Risk(Harm.REMOVES, sources, step.cwd)
    if name == "rm":
        # The folder of `logs/$name` needs no guess.
        unplaced = (word for word in operands if word.startswith(UNKNOWN) or UNKNOWN in step.cwd)
        return _Risk(Harm.REMOVES, tuple(word for word in unplaced if not word.endswith(CACHE_ENDINGS)), step.cwd)
    if name in REMOVERS or name == "shred":
        return _Risk(Harm.REMOVES, operands, step.cwd)
    if name in _REWRITERS or (name in ("sed", "perl") and _IN_PLACE.search(_joined(step))):
        return _Risk(Harm.REWRITES, operands, step.cwd)
    return None


def _risks_of_code(code: str, cwd: str) -> Iterator[_Risk]:
    if _REMOVING_CODE.search(code):
        harm = Harm.REMOVES if _REMOVING_FOLDERS.search(code) else Harm.SPARES_FOLDERS
        yield _Risk(harm, tuple(_words_of_code(code, with_patterns=True)), cwd)
    elif _OVERWRITING_CODE.search(code):
        yield _Risk(Harm.SPARES_FOLDERS, tuple(_words_of_code(_READ_IN_CODE.sub("(", code))), cwd)


def _words_of_code(code: str, *, with_patterns: bool = False) -> Iterator[str]:
    """Its strings, and its bare words, in case it is for a shell."""
    for found in _IN_CODE.findall(code)[:_MOST_WORDS]:
        word = "".join(found)
        if not word.strip("./*"):
            continue
        if with_patterns:
            word = re.sub(r"\*+", STAR, word)
        yield HOME + word[1:] if word.startswith("~/") else word


def _typed_words(command: str, variables: dict[str, str], budget: Budget, *, is_inner: bool = False) -> Iterator[str]:
    """Every word but the folder of a `cd`. A quoted one may be a list, a substitution or a script in its turn."""
    typed, values = _TYPED_WORD.findall(RESERVED.sub(" ", command))[:_MOST_WORDS], Variables(variables, budget)
    for before, word in pairwise(["", *typed]):
        name, equals, value = word.partition("=")
        if equals and name.isidentifier():
            word, variables[name] = value, value_of(value, values)
        if before not in ("cd", "pushd"):
            words = expand(word, values)
            budget.spend(steps=len(words))
            yield from (one for one in words if len(one) <= LONGEST_PATH)
        if word.startswith(("'", '"')) and (equals or " " in word) and not is_inner:
            yield from _typed_words(word[1:-1], variables, budget, is_inner=True)
