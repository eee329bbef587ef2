"""The steps of a PowerShell command, in order. Any part that is not understood may have written any file."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from functools import lru_cache

from ckpt_tui.store.shell.budget import OverBudget
from ckpt_tui.store.shell.invocations import ANY_NUMBER, Footing, Invocation, cut_short
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.parse import MAX_COMMAND, Unreadable
from ckpt_tui.store.shell.powershell import harmless
from ckpt_tui.store.shell.powershell.cmdlets import CMDLETS, Use
from ckpt_tui.store.shell.powershell.parameters import FALSE, TRUE, Signature, bind
from ckpt_tui.store.shell.powershell.parse import VARIABLE, Command, Kind, Statement, Word, name_of, parse
from ckpt_tui.store.shell.powershell.values import Argument, arguments_of, as_path, text_of
from ckpt_tui.store.shell.state import Shell
from ckpt_tui.store.shell.streams import Output
from ckpt_tui.store.shell.words import HOME, RESERVED, place
from ckpt_tui.store.shell.wrappers import ANY_PROGRAM, NO_PROGRAM, Program, run_for_each, unwrap

_AT_THE_START = {"home": HOME, "env:userprofile": HOME, "env:temp": "/tmp", "true": TRUE, "false": FALSE}
_KEYWORDS = frozenset({"if", "elseif", "else", "foreach", "for", "while", "do", "try", "catch", "finally"})
_LEAVING = frozenset({"exit", "return", "throw", "break", "continue"})
_ENTERING = {"set-location": "cd", "sl": "cd", "cd": "cd", "chdir": "cd", "push-location": "pushd", "pushd": "pushd"}
_FOLDER = Signature("path", "literalpath", "")
# After these, a name, a variable or a parameter's default may mean something else.
_CHANGES_THE_RULES = re.compile(
    r"\.|function|filter|trap|iex|invoke-expression|(?:set|new|remove|clear)-(?:alias|variable)|sal|sv|set|.*\.ps1"
)
_SETS_DEFAULTS = re.compile(r"\$(?:whatifpreference|psdefaultparametervalues|ofs)\b", re.IGNORECASE)
_CHANGED = re.compile(rf"({VARIABLE})\s*(?:[-+*/]?=|\+\+|--|in\b|,)", re.IGNORECASE)
_STARTS_AN_EXPRESSION = re.compile(r"[-+!\[]|\d[\d.]*$")
# It would be read as a number, and might be written in another way.
_NUMBER = re.compile(r"[-+.]*\d\S*")


@lru_cache(maxsize=20_000)
def powershell_steps(command: str, newline: str) -> tuple[Invocation, ...]:
    """`newline` is that of the system where it ran."""
    walk = _Walk(command, newline)
    try:
        if len(command) > MAX_COMMAND or RESERVED.search(command) or _SETS_DEFAULTS.search(command):
            raise Unreadable
        walk.block(parse(command), Footing())
    except (Unreadable, OverBudget, RecursionError):
        return cut_short(walk.steps)
    return tuple(walk.steps)


class _Walk:
    def __init__(self, command: str, newline: str) -> None:
        self.steps: list[Invocation] = []
        self._newline = newline
        self._changes = Counter(name_of(variable) for variable in _CHANGED.findall(command))
        self._shell = Shell(variables={name: text for name, text in _AT_THE_START.items() if name not in self._changes})
        self._has_read = self._ran_a_program = False

    def block(self, statements: tuple[Statement, ...], footing: Footing) -> None:
        for statement in statements:
            self._statement(statement, footing if statement is statements[-1] else footing.unchecked())

    def _statement(self, statement: Statement, footing: Footing) -> None:
        if statement.assigns or any(pipeline.joint == "||" for pipeline in statement.pipelines):
            footing = footing.unchecked()
        output: list[str] | None = None
        for pipeline in statement.pipelines:
            if self._shell.astray or (pipeline.joint and not self._is_checked(footing)):
                footing = footing.doubtful()
            output = None
            for command in pipeline.commands:
                output = self._command(command, footing, output)
        is_known = statement.operator == "=" and footing.certain and self._changes[statement.assigns] == 1
        if is_known and output and len(output) == 1:
            self._shell.variables[statement.assigns] = output[0]

    def _is_checked(self, footing: Footing) -> bool:
        """The call's status may be that of the last program, whatever a cmdlet did after it."""
        return footing.checked and not self._ran_a_program

    def _step(self, program: Program, footing: Footing) -> Invocation:
        return Invocation(program, self._shell.cwd, footing, entered=self._shell.entered)

    def _command(self, command: Command, footing: Footing, piped: list[str] | None) -> list[str]:
        """Returns what it puts out."""
        self._shell.budget.spend(len(self._shell.cwd) * len(command), steps=1)
        if len(command) > 2 and command[0][0].kind is Kind.VARIABLE and command[1][0].text.lower() == "in":
            command = command[2:]
        words, outputs = self._without_redirects(command)
        if not words:
            raise Unreadable
        self._groups(words)
        # PowerShell does not start a command whose output it can't open.
        may_not_start = not footing.checked and any(posixpath.dirname(one.path) != self._shell.cwd for one in outputs)
        output = self._run(words, footing.doubtful() if may_not_start else footing, piped)
        if outputs:
            self.steps.append(self._step(NO_PROGRAM, footing.unchecked())._replace(outputs=outputs))
        redirects_it = any(word[0].kind is Kind.REDIRECT for word in command)
        return [UNKNOWN] if redirects_it else output

    def _without_redirects(self, command: Command) -> tuple[list[Word], tuple[Output, ...]]:
        words, outputs, rest = [], [], iter(command)
        for word in rest:
            if word[0].kind is not Kind.REDIRECT:
                words.append(word)
            elif "&" not in word[0].text:
                target = next(rest, None)
                if target is None or any(piece.kind is Kind.GROUP for piece in target):
                    raise Unreadable
                if target[0].text.lower() not in ("$null", "nul", "/dev/null"):
                    path = place(as_path(text_of(target, self._shell.values), literal=False), self._shell.cwd)
                    outputs.append(Output(path, appends=word[0].text.endswith(">>") or self._has_read))
        return words, tuple(outputs)

    def _groups(self, words: list[Word]) -> None:
        """What is between brackets may run any number of times."""
        for word in words:
            if harmless.calls_a_method(word):
                self.steps.append(self._step(ANY_PROGRAM, ANY_NUMBER))
            for piece in word:
                self.block(piece.inside, ANY_NUMBER)

    def _run(self, words: list[Word], footing: Footing, piped: list[str] | None) -> list[str]:
        first = words[0][0]
        is_called = first.kind is Kind.BARE and first.text == "&"
        if is_called and len(words) > 1:
            words = words[1:]
        elif first.kind is not Kind.BARE or _STARTS_AN_EXPRESSION.match(first.text):
            return self._expression(words)
        name = text_of(words[0], self._shell.values).replace("\\", "/").lower()
        arguments = arguments_of(words[1:], self._shell.values)
        texts = [item for argument in arguments for item in argument.items]
        if first.text.lower() in _KEYWORDS and piped is None:
            return [UNKNOWN]
        if name in ("echo", "write-output") and piped is None:
            return [UNKNOWN if _NUMBER.fullmatch(text) or text[:1] == "-" else text for text in texts] or [UNKNOWN]
        if name in CMDLETS:
            self._cmdlet(name, arguments, footing, piped)
        elif name in _ENTERING or name in ("pop-location", "popd"):
            self._enter(name, arguments, footing)
        elif name in _LEAVING:
            self._shell.astray = True
        elif name in harmless.READS_A_FILE:
            self._has_read = True
        elif name in ("foreach-object", "foreach", "%"):
            if not all(word[0].text == "{" for word in words[1:]):  # `% Delete` calls that method of each
                self.steps.append(self._step(ANY_PROGRAM, footing))
        elif not harmless.only_reads(name, texts):
            self._program(name, texts, footing)
        return [UNKNOWN]

    def _expression(self, words: list[Word]) -> list[str]:
        bare = " ".join(piece.text for word in words for piece in word if piece.kind is Kind.BARE)
        # Setting a property, such as a file's `IsReadOnly`.
        if "=" in bare and not bare.lower().startswith("[console]::"):
            self.steps.append(self._step(ANY_PROGRAM, ANY_NUMBER))
        arguments = arguments_of(words, self._shell.values)
        return arguments[0].items if len(arguments) == 1 and not bare else [UNKNOWN]

    def _cmdlet(self, name: str, arguments: list[Argument], footing: Footing, piped: list[str] | None) -> None:
        cmdlet = CMDLETS[name]
        bound = bind(arguments, cmdlet.signature)
        if bound is None or "confirm" in bound:
            moves = cmdlet in (CMDLETS["move-item"], CMDLETS["rename-item"])
            self.steps.append(self._step(Program("mv", [UNKNOWN]) if moves else ANY_PROGRAM, footing))
            return
        if "whatif" in bound or any(path.lower().startswith("env:") for path in bound.get("path", [])):
            return
        if "value" in bound:
            bound["value"] = [UNKNOWN if _NUMBER.fullmatch(item) else item for item in bound["value"]]
        if not self._is_checked(footing) or not bound.keys().isdisjoint(("erroraction", "ea")):
            footing = footing.unchecked()
        self.steps += cmdlet.steps(Use(bound, self._step(NO_PROGRAM, footing), piped, self._newline, self._has_read))

    def _enter(self, name: str, arguments: list[Argument], footing: Footing) -> None:
        if not footing.certain:
            raise Unreadable
        bound = bind(arguments, _FOLDER) or {}
        folder = Use(bound, self._step(NO_PROGRAM, footing), None, self._newline, self._has_read).paths()[0]
        program = Program(_ENTERING[name], [folder]) if name in _ENTERING else Program("popd", [])
        self._shell.run_builtin(program, checked=self._is_checked(footing))

    def _program(self, name: str, texts: list[str], footing: Footing) -> None:
        """Judged by the same tables as in the shell. But nothing is known of the bytes that it writes."""
        words = [text.replace("\\", "/") if re.fullmatch(r"[\w.\\/:~ -]+", text) else text for text in texts]
        program = unwrap([name.removesuffix(".bat"), *words])._replace(standard=False, wrapped=True)
        # In Windows' own release, `curl` and `wget` are `Invoke-WebRequest`.
        has_an_out_file = name in ("curl", "wget") and any(word.lower().startswith("-ou") for word in words)
        is_activation = name.endswith("/activate.ps1")
        if _CHANGES_THE_RULES.fullmatch(name) and not is_activation:
            self._shell.astray, self._shell.cwd, self._shell.variables = True, UNKNOWN, {}
            program = ANY_PROGRAM
        elif has_an_out_file or run_for_each(program, UNKNOWN):
            program = ANY_PROGRAM
        step = self._step(NO_PROGRAM if is_activation else program, footing)
        self.steps.append(step._replace(cwd=place(program.folder, step.cwd)) if program.folder else step)
        self._ran_a_program = True
