"""The programs that a command line runs, in order: where, with what input, and how surely."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from ckpt_tui.store.shell.budget import PER_ITEM, OverBudget
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.parse import MAX_COMMAND, Pipeline, Source, Stage, Unreadable, substitutions
from ckpt_tui.store.shell.printing import output_of
from ckpt_tui.store.shell.state import Shell
from ckpt_tui.store.shell.streams import Output, Streams
from ckpt_tui.store.shell.words import RESERVED, blurred, is_plain, place
from ckpt_tui.store.shell.wrappers import ANY_PROGRAM, NO_PROGRAM, SHELLS, Program, found_by, run_for_each, unwrap

_BRANCHES = frozenset({"if_statement", "elif_clause", "else_clause", "case_statement", "case_item"})
_LOOPS = frozenset({"while_statement", "c_style_for_statement"})
_STATEMENTS = _BRANCHES | _LOOPS | {
    "command", "list", "pipeline", "redirected_statement", "negated_command", "subshell", "compound_statement",
    "do_group", "for_statement", "test_command", "declaration_command", "unset_command", "variable_assignment",
    "variable_assignments", "function_definition", "ERROR",
}  # fmt: skip
_NOT_IN_EVERY_SH = re.compile(r"echo\s+-|\$'|\{\S*[,.]\S*\}|&>|<<<|\bpushd\b")


class Footing(NamedTuple):
    """What the call's success says of a step. A `checked` one succeeded too. One that `repeats` may run often."""

    certain: bool = True
    checked: bool = True
    repeats: bool = False

    def unchecked(self) -> Footing:
        return self._replace(checked=False)

    def doubtful(self) -> Footing:
        return self._replace(certain=False, checked=False)


ANY_NUMBER = Footing(certain=False, checked=False, repeats=True)


class Invocation(NamedTuple):
    """`cwd` is relative to where the command began. `given` is its input, if known, and `outputs` its redirects."""

    program: Program
    cwd: str
    footing: Footing
    given: str | None = None
    outputs: tuple[Output, ...] = ()
    # As in `Shell`.
    entered: tuple[str, ...] = ()
    # The files that it was given with `<`.
    inputs: tuple[str, ...] = ()


class _Piped(NamedTuple):
    text: str | None = None
    paths: str = UNKNOWN


@lru_cache(maxsize=500)
def steps_of(command: str) -> tuple[Invocation, ...]:
    return steps_from(command, Shell())


def steps_from(command: str, shell: Shell) -> tuple[Invocation, ...]:
    steps: list[Invocation] = []
    if len(command) <= MAX_COMMAND and not RESERVED.search(command):
        try:
            _Walk(command, shell, steps).run(Footing())
            return tuple(steps)
        except (Unreadable, OverBudget, RecursionError):
            pass
    return cut_short(steps)


def cut_short(steps: list[Invocation]) -> tuple[Invocation, ...]:
    """For a command that could not be read to its end: its steps so far are guesses, and anything may follow."""
    return (*_as_guesses(steps), Invocation(ANY_PROGRAM, ".", ANY_NUMBER))


def _as_guesses(steps: list[Invocation]) -> list[Invocation]:
    return [step._replace(footing=ANY_NUMBER) for step in steps]


class _Walk:
    def __init__(self, command: str, shell: Shell, steps: list[Invocation]) -> None:
        self._source = Source(command)
        self._shell = shell
        self._steps = steps

    def run(self, footing: Footing) -> None:
        if words := self._source.bare_words:
            self._shell.budget.spend(sum(map(len, words)))
            self._stage(Stage(words), footing, _Piped())
            return
        self._shell.budget.spend(self._source.root.descendant_count * PER_ITEM)
        self._block(self._source.root, footing)
        if self._source.root.has_error:
            raise Unreadable

    def _block(self, node: Node, footing: Footing) -> None:
        statements = [child for child in node.children if child.type in _STATEMENTS or child.type == "&"]
        for statement, following in zip(statements, [*statements[1:], None], strict=False):
            if following is not None and following.type == "&":
                outer, self._shell = self._shell, self._shell.fork()
                self._statement(statement, footing.doubtful())
                self._shell = outer
            elif statement.type != "&":
                self._statement(statement, footing if following is None else footing.unchecked())

    def _statement(self, statement: Node, footing: Footing) -> None:
        self._shell.budget.spend(statement.end_byte - statement.start_byte)
        chain = self._source.chain(statement)
        if self._shell.accountable and _exits_on_failure(chain[-1]):
            chain.pop()
            footing = footing._replace(checked=footing.certain)
        if any(pipeline.joint == "||" or pipeline.negated for pipeline in chain):
            self._maybe(chain, footing)
            return
        for position, pipeline in enumerate(chain, 1):
            self._pipeline(pipeline, footing)
            if position < len(chain) and not footing.checked and not self._is_dependable(pipeline):
                self._maybe(chain[position:], footing)
                return

    def _is_dependable(self, pipeline: Pipeline) -> bool:
        """Whether it can be taken to have succeeded. Whoever plays the steps checks the folders that were entered."""
        stage = pipeline.stages[0]
        if len(pipeline.stages) > 1 or self._shell.functions:
            return False
        if stage.words[:1] == ["cd"]:
            return UNKNOWN not in self._shell.cwd
        return stage.words[:2] == ["mkdir", "-p"] and all(map(is_plain, self._shell.words(stage.words)))

    def _maybe(self, chain: list[Pipeline], footing: Footing) -> None:
        """Any of these may not have run, but one after `&&` ran only if the one before it did."""
        states = [self._shell.fork()]
        for pipeline in chain:
            if pipeline.joint == "||":
                self._forget_differences(states)
            self._pipeline(pipeline, footing.doubtful())
            if pipeline.joint == "||" or pipeline.negated:
                self._forget_differences(states)
            states.append(self._shell.fork())
        self._forget_differences(states)

    def _forget_differences(self, states: list[Shell]) -> None:
        for state in states:
            self._shell.forget_differences(state)
        states[:] = [self._shell.fork()]  # it stands for them all

    def _pipeline(self, pipeline: Pipeline, footing: Footing) -> None:
        if len(pipeline.stages) == 1:
            self._stage(pipeline.stages[0], footing, _Piped())
            return
        outer = self._shell
        piped = _Piped()
        for stage in pipeline.stages:
            self._shell = outer.fork()
            piped = self._stage(stage, footing if stage is pipeline.stages[-1] else footing.unchecked(), piped)
        # Zsh runs the last stage in the shell itself.
        outer.forget_differences(self._shell)
        outer.astray |= self._shell.astray
        self._shell = outer

    def _stage(self, stage: Stage, footing: Footing, piped: _Piped) -> _Piped:
        shell = self._shell
        shell.budget.spend(len(shell.cwd) * (len(stage.redirects) + 1), steps=1)
        if shell.astray:
            footing = footing.doubtful()
        self._substitute(stage.parts, footing)
        for script in stage.scripts:
            _Walk(script, shell.fork(), self._steps).run(footing.doubtful())
        streams = Streams(stage.redirects, shell.values, shell.cwd, piped.text)
        if streams.read_files and not footing.checked:
            footing = footing.doubtful()
        step = Invocation(
            NO_PROGRAM, shell.cwd, footing, streams.given, streams.outputs(None), shell.entered, streams.read_files
        )
        if step.outputs and stage.words == ["exec"]:
            self._steps.append(step)
            raise Unreadable  # Anything that follows may write to that file.
        if stage.compound is not None:
            if step.outputs:
                self._steps.append(step)
                footing = footing if footing.checked else footing.doubtful()
            self._compound(stage.compound, footing)
            self._close(step)
            return _Piped()
        program = self._program(stage)
        printed = output_of(program.name, program.arguments, streams.given, shell.budget) if program.standard else None
        if not stage.words and streams.has_input:
            printed = None  # Zsh runs `cat` here, and bash nothing.
        first = len(self._steps)
        self._run(step._replace(program=program, outputs=streams.outputs(printed)), piped.paths)
        if len(self._steps) > first + 1:
            self._close(step)
        return _Piped(printed if streams.reaches_pipe else None, found_by(program))

    def _program(self, stage: Stage) -> Program:
        shell = self._shell
        words = shell.words(stage.words)
        if not stage.words:
            shell.assign(stage.assignments)
        elif words and words[0] in shell.functions:
            shell.cwd, shell.variables, shell.astray = UNKNOWN, {}, True
            return ANY_PROGRAM
        shell.astray |= len(words) > 1 and words[0] == "exec"
        program = unwrap(words)
        if program.name == "git" and any(text.startswith("GIT_WORK_TREE=") for text in stage.assignments):
            return program._replace(folder=UNKNOWN)
        return program

    def _close(self, step: Invocation) -> None:
        """A file that was open all the while may have been written after any step."""
        if step.outputs:
            self._steps.append(step._replace(outputs=tuple(output._replace(appends=True) for output in step.outputs)))

    def _run(self, step: Invocation, piped_paths: str) -> None:
        program = step.program
        if program.folder:
            footing = step.footing if step.footing.checked else step.footing.doubtful()
            step = step._replace(cwd=place(program.folder, step.cwd), footing=footing)
        script = _script_of(program, step.given)
        if script is not None:
            self._run_script(step, script)
            return
        self._steps.append(step)
        self._shell.run_builtin(program, checked=step.footing.checked)
        for words in run_for_each(program, piped_paths):
            cwd = UNKNOWN if "-execdir" in program.arguments else step.cwd
            self._run(Invocation(unwrap(words)._replace(wrapped=True), cwd, ANY_NUMBER, entered=step.entered), UNKNOWN)

    def _run_script(self, step: Invocation, script: str) -> None:
        self._steps.append(step._replace(program=NO_PROGRAM))
        first = len(self._steps)
        home = {"HOME": self._shell.variables.get("HOME", UNKNOWN)}
        shell = Shell(step.cwd, home, entered=step.entered, accountable=step.footing.checked, budget=self._shell.budget)
        shell.run_builtin(step.program._replace(name="set"), checked=True)
        _Walk(script, shell, self._steps).run(step.footing)
        if step.program.name in ("sh", "dash") and _NOT_IN_EVERY_SH.search(script):
            self._steps[first:] = _as_guesses(self._steps[first:])

    def _substitute(self, nodes: list[Node], footing: Footing) -> None:
        if self._source.may_substitute:
            for node in substitutions(nodes):
                self._subshell(node, footing.doubtful())

    def _subshell(self, node: Node, footing: Footing) -> None:
        outer, self._shell = self._shell, self._shell.fork(accountable=footing.checked)
        self._block(node, footing)
        self._shell = outer

    def _compound(self, node: Node, footing: Footing) -> None:
        if node.type == "subshell":
            self._subshell(node, footing)
        elif node.type == "do_group" or (node.type == "compound_statement" and node.children[0].type == "{"):
            self._block(node, footing)
        elif node.type == "for_statement":
            self._for(node, footing)
        elif node.type == "function_definition":
            self._define(node)
        elif node.type in _LOOPS:
            self._branch(node, ANY_NUMBER)
        elif node.type in _BRANCHES or node.type == "ERROR":
            self._substitute(node.children_by_field_name("value"), footing)
            self._branch(node, footing.doubtful())
        else:
            self._substitute([node], footing)
            self._declare(node)

    def _declare(self, node: Node) -> None:
        text_of = self._source.text_of
        if node.type == "declaration_command" and re.match(r"export [^-]", text_of(node)):
            assignments = [text_of(child) for child in node.children if child.type == "variable_assignment"]
            if any("$" in text for text in assignments[1:]):
                # Unlike in a plain assignment, a later value does not see an earlier one.
                assignments = [text.partition("=")[0] + "=$?" for text in assignments]
            self._shell.assign(assignments)
        elif node.type != "test_command":
            self._shell.forget(re.findall(r"\w+", text_of(node)))

    def _branch(self, node: Node, footing: Footing) -> None:
        before, text = self._shell.fork(), self._source.text_of(node)
        # An earlier round or another branch may have set them.
        assigned = re.findall(r"\b(\w+)(?:\+?=|\+\+|--)", text)
        self._shell.forget(assigned)
        if node.type != "case_item" and re.search(r"\b(cd|pushd|popd)\b", text):
            self._shell.cwd = UNKNOWN
        self._block(node, footing)
        self._shell.forget_differences(before)

    def _define(self, function: Node) -> None:
        self._shell.functions |= set(map(self._source.text_of, function.children_by_field_name("name")))
        outer, self._shell = self._shell, Shell(UNKNOWN, accountable=False, budget=self._shell.budget)
        self._block(function, ANY_NUMBER)
        self._shell = outer

    def _for(self, node: Node, footing: Footing) -> None:
        values = node.children_by_field_name("value")
        name = "".join(map(self._source.text_of, node.children_by_field_name("variable")))
        self._substitute(values, footing)
        words = self._shell.words(map(self._source.text_of, values))
        is_plain_list = bool(words) and all(map(is_plain, words)) and node.children[0].type == "for"
        for word in words or [UNKNOWN]:
            self._shell.budget.spend(len(node.children) * PER_ITEM)
            self._shell.variables[name] = blurred(word)
            if is_plain_list:
                self._block(node, footing.unchecked())
            else:
                self._branch(node, ANY_NUMBER)


def _exits_on_failure(pipeline: Pipeline) -> bool:
    """After `a || exit 1`, a call that succeeded shows that `a` did."""
    is_alone = pipeline.joint == "||" and len(pipeline.stages) == 1
    return is_alone and re.fullmatch("exit [1-9]", " ".join(pipeline.stages[0].words)) is not None


def _script_of(program: Program, given: str | None) -> str | None:
    """The text that a shell was told to run."""
    if program.name not in SHELLS:
        return None
    arguments = split(program.arguments, ["-o"], in_front=True)
    if not arguments.only("-c -l -e -u -x -o -s -i --login"):
        return None
    if not arguments.has("-c"):
        return None if arguments.operands else given
    if not arguments.operands or not is_plain(arguments.operands[0]):
        return None
    return arguments.operands[0]
