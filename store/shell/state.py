"""What a shell remembers from one command to the next, and the builtins that change it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ckpt_tui.store.shell.budget import PER_ITEM, Budget, Variables
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.parse import Unreadable
from ckpt_tui.store.shell.words import HOME, blurred, expand, is_pattern, place, value_of
from ckpt_tui.store.shell.wrappers import Program

_SETS_VARIABLES = frozenset({"read", "mapfile", "readarray", "getopts", "let", "source", ".", "eval"})
_TEMPORARY = re.compile(r'"?\$\(mktemp(?: -d)?\)"?')
_CHANGE_HOW_WORDS_ARE_READ = frozenset({"IFS", "CDPATH", "GLOBIGNORE"})


@dataclass(slots=True)
class Shell:
    """A subshell inherits all of it, and can hand nothing back."""

    cwd: str = "."
    variables: dict[str, str] = field(default_factory=lambda: {"HOME": HOME})
    pushed: tuple[str, ...] = ()
    functions: frozenset[str] = frozenset()
    # Folders that it went into, with nothing to show that it got there.
    entered: tuple[str, ...] = ()
    # Had it exited with an error, the call would have failed.
    accountable: bool = True
    # It may have exited, or do what follows in another way.
    astray: bool = False
    usual_patterns: bool = True
    # That of the whole command, which its subshells and scripts share.
    budget: Budget = field(default_factory=Budget)

    @property
    def values(self) -> Variables:
        return Variables(self.variables, self.budget)

    def fork(self, *, accountable: bool = False) -> Shell:
        self.budget.spend(len(self.variables))
        return replace(self, variables=dict(self.variables), accountable=accountable)

    def words(self, typed: Iterable[str]) -> list[str]:
        words = [word for one in typed for word in expand(one, self.values)]
        # Each may become a path.
        self.budget.spend(len(words) * (len(self.cwd) + PER_ITEM))
        return words if self.usual_patterns else list(map(blurred, words))

    def assign(self, assignments: list[str]) -> None:
        for text in assignments:
            name, _, typed = text.partition("=")
            if name in _CHANGE_HOW_WORDS_ARE_READ:
                raise Unreadable
            if name.isidentifier() and _TEMPORARY.fullmatch(typed):
                self.variables[name] = f"/tmp/{UNKNOWN}"
            elif name.isidentifier():
                self.variables[name] = value_of(typed, self.values)
            else:
                self.forget(re.split(r"\W", name)[:1])

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self.variables.pop(name, None)

    def forget_differences(self, other: Shell) -> None:
        """For when it may just as well be in the `other` state."""
        self.variables = dict(other.variables.items() & self.variables.items())
        if posixpath.normpath(self.cwd) != posixpath.normpath(other.cwd):
            self.cwd = UNKNOWN
        if self.pushed != other.pushed:
            self.pushed = ()

    def run_builtin(self, program: Program, *, checked: bool) -> None:
        name = program.name
        if name in ("cd", "pushd"):
            self._enter(program, checked)
        elif name == "popd":
            self.cwd = self.pushed[-1] if self.pushed and not program.arguments else UNKNOWN
            self.pushed = self.pushed[:-1]
        elif name in _SETS_VARIABLES or (name == "printf" and "-v" in program.arguments):
            self.forget(self.variables.keys() - {"HOME"})
            if name == "eval" and any(re.search(r"\b(cd|pushd|popd)\b", word) for word in program.arguments):
                self.cwd = UNKNOWN
        elif name in ("exit", "return", "break", "continue", "alias"):
            self.astray = True
        elif name in ("shopt", "setopt", "unsetopt"):
            self.astray, self.usual_patterns = True, False
        elif name == "set":
            self._set(program.arguments)

    def _enter(self, program: Program, checked: bool) -> None:
        if program.wrapped:
            # `command cd` is the builtin, and `sudo cd` is not.
            self.cwd = UNKNOWN
            return
        if program.name == "pushd":
            self.pushed += (self.cwd,)
        default = self.variables.get("HOME", UNKNOWN) if program.name == "cd" else UNKNOWN
        folder, *others = split(program.arguments).operands or [default]
        is_known = not others and folder[:1] not in "-+" and not is_pattern(folder) and "-n" not in program.arguments
        self.cwd = place(folder, self.cwd) if is_known else UNKNOWN
        if "PWD" in self.variables:
            now = self.cwd if posixpath.isabs(self.cwd) else UNKNOWN
            self.variables |= {"OLDPWD": self.variables["PWD"], "PWD": now}
        if not checked and UNKNOWN not in self.cwd:
            self.entered += (self.cwd,)

    def _set(self, arguments: list[str]) -> None:
        options = split(arguments, ["-o"])
        given = {*options.options, *options.values("-o")}
        if given & {"-f", "noglob"}:
            self.usual_patterns = False
        stops_unnoticed = not self.accountable and given & {"-e", "-u", "errexit", "nounset"}
        if stops_unnoticed or given & {"-C", "-n", "noclobber", "noexec"}:
            self.astray = True
