"""A command line's syntax, with the shell's own precedence.

Tree-sitter hangs a redirect on a whole `a && b`, and the rest of a line on its heredoc. So each
statement is laid out flat in source order, and grouped again.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_COMMAND = 1_000_000
_BASH = Language(tree_sitter_bash.language())
_KEYWORDS = "if|then|elif|else|fi|for|select|while|until|do|done|case|in|esac|function|time|coproc"
_DECLARATIONS = "export|declare|typeset|local|readonly|unset|unsetenv"
_BARE_WORDS = re.compile(rf"(?!(?:{_KEYWORDS}|{_DECLARATIONS})\b)[\w./-]+(?: [\w./:-]+){{0,30}}", re.ASCII)
_JOINED = frozenset({"list", "pipeline", "redirected_statement", "negated_command"})
_REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})
_REDIRECT = re.compile(r"(\d*)(&>>|&>|>>|>&|>\||<<<|<&|<>|>|<)[ \t]*")
_WORD = re.compile(r"""(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^ \t\n\\'"])+""", re.DOTALL)
_LEADING_BACKSLASH = re.compile(rb"\n\\(?=[A-Za-z])")
# Tree-sitter takes these for blanks or a comment, and the shell for part of a word.
_DROPPED_BY_PARSER = re.compile(rb"(?:[ \t]|\\\n)*(?:\\[ \t\r\v\f]|[\r\v\f])|(?:\\\n)*#")
_DESCRIPTOR = re.compile(r"[0-9]+|\{\w+\}")
_SUBSTITUTION = re.compile(
    r"\\.|\$\(\([^()`]*\)\)|\$\((?P<plain>[^()]*)\)|`(?P<ticked>[^`\\]*)`|(?P<nested>\$\(|`)", re.DOTALL
)
_WORDS = frozenset(
    {"word", "number", "string", "raw_string", "concatenation", "ansi_c_string", "simple_expansion", "expansion"}
)


class Unreadable(Exception):
    """The shell may have read the command in another way."""


class Redirect(NamedTuple):
    """`target` is a word as it was typed, or a heredoc's body. `literal` marks a quoted heredoc."""

    descriptor: int | None
    operator: str
    target: str
    literal: bool = False


@dataclass(slots=True)
class Stage:
    """One part of a pipeline: words as they were typed, or a compound such as a loop."""

    words: list[str] = field(default_factory=list)
    compound: Node | None = None
    redirects: list[Redirect] = field(default_factory=list)
    assignments: list[str] = field(default_factory=list)
    # Nodes that may hold a `$(...)`, which runs first.
    parts: list[Node] = field(default_factory=list)
    # The same from a heredoc's body, as text.
    scripts: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Pipeline:
    """`joint` is the `&&` or `||` before it."""

    joint: str | None = None
    stages: list[Stage] = field(default_factory=lambda: [Stage()])
    negated: bool = False


class Source:
    def __init__(self, command: str) -> None:
        self._bytes = command.encode(errors="replace") + b"\n"
        self.may_substitute = "(" in command or "`" in command
        # Many commands are one program with bare words, which need no parser.
        self.bare_words = command.split(" ") if _BARE_WORDS.fullmatch(command) else None

    @cached_property
    def root(self) -> Node:
        # Tree-sitter joins a line that starts with a backslash to the one before, so it is shown a letter there.
        return Parser(_BASH).parse(_LEADING_BACKSLASH.sub(b"\n_", self._bytes)).root_node

    def text_of(self, node: Node) -> str:
        return self._bytes[node.start_byte : node.end_byte].decode(errors="replace")

    def chain(self, statement: Node) -> list[Pipeline]:
        chain = [Pipeline()]
        previous_end = statement.start_byte
        for node in _flat(statement):
            stage, kind = chain[-1].stages[-1], node.type
            between = self._bytes[previous_end : node.start_byte].replace(b"\\\n", b"")
            previous_end = _end_of_head(node)
            if _DROPPED_BY_PARSER.match(self._bytes, node.end_byte):
                raise Unreadable
            if stage.words:
                stage.words += _dropped_words(between)
            if kind in ("&&", "||"):
                chain.append(Pipeline(kind))
            elif kind in ("|", "|&"):
                chain[-1].stages.append(Stage())
            elif kind == "!":
                chain[-1].negated = True
            elif kind == "heredoc_redirect":
                self._add_heredoc(stage, node)
            elif kind in _REDIRECTS:
                self._add_redirect(stage, node)
            elif kind == "variable_assignment" and not stage.words:
                if self._bytes.startswith(b"\\\n", node.end_byte):
                    raise Unreadable
                stage.assignments.append(self.text_of(node))
                stage.parts.append(node)
            elif kind == "command_name" or stage.words:
                self._add_word(stage, node, is_joined=bool(stage.words) and not between)
            elif kind in _WORDS:
                raise Unreadable
            else:
                stage.compound = node
        return chain

    def _add_word(self, stage: Stage, node: Node, *, is_joined: bool) -> None:
        text = self.text_of(node)
        is_descriptor = self._touches_a_redirect(node) and _DESCRIPTOR.fullmatch(text)
        # After `==`, tree-sitter may take the rest of the line for a regular expression.
        if text.startswith("\n") or is_descriptor or node.type == "regex":
            raise Unreadable
        if is_joined:
            # Tree-sitter splits some words that the shell does not.
            stage.words[-1] += text
        else:
            stage.words.append(text)
        stage.parts.append(node)

    def _touches_a_redirect(self, node: Node) -> bool:
        return self._bytes.startswith((b"<", b">"), node.end_byte)

    def _add_redirect(self, stage: Stage, node: Node) -> None:
        text = self.text_of(node)
        start = _REDIRECT.match(text)
        if start is None:
            raise Unreadable
        rest = text[start.end() :]
        # Words after the target are the command's, as in `echo > file text`.
        if re.search(r"[$<>]\(|`", re.sub(r"'[^']*'", "", rest)):
            words = [rest]
        elif "\n" in _WORD.sub("", rest):
            raise Unreadable
        else:
            words = [word for word in _WORD.findall(rest) if word != "\\\n"]
        if not words or (self._touches_a_redirect(node) and _DESCRIPTOR.fullmatch(words[-1])):
            raise Unreadable
        stage.redirects.append(Redirect(int(start[1]) if start[1] else None, start[2], words[0]))
        stage.words += words[1:]
        stage.parts.append(node)

    def _add_heredoc(self, stage: Stage, node: Node) -> None:
        parts = {child.type: child for child in node.children}
        if "heredoc_start" not in parts or "heredoc_end" not in parts:
            raise Unreadable
        opening = self.text_of(parts["heredoc_start"])
        delimiter = re.sub(r"""['"\\]""", "", opening)
        if re.search(r"[;&|<>()]", delimiter):
            raise Unreadable
        # The body's node lacks its leading blanks, so the lines are taken from the source.
        head = [child for child in node.children if child.type not in ("heredoc_body", "heredoc_end")]
        start = self._bytes.find(b"\n", head[-1].end_byte) + 1
        end = self._bytes.find(b"\n", parts["heredoc_end"].end_byte)
        if b"\n\\" in self._bytes[node.start_byte : start]:
            raise Unreadable  # The body's first line was taken for a part of the command.
        lines = self._bytes[start:end].decode().split("\n")
        if "<<-" in parts:
            lines = [line.lstrip("\t") for line in lines]
        if lines.pop() != delimiter or delimiter in lines:
            raise Unreadable
        descriptor = int(self.text_of(parts["file_descriptor"])) if "file_descriptor" in parts else None
        body = "".join(f"{line}\n" for line in lines)
        stage.redirects.append(Redirect(descriptor, "<<", body, literal=opening != delimiter))
        if opening != delimiter:
            return
        # Lines are joined first, which can hide the delimiter, make one, or keep a tab.
        joined = body.replace("\\\n", "")
        if joined != body and ("<<-" in parts or body.endswith("\\\n") or delimiter in joined.split("\n")):
            raise Unreadable
        stage.scripts += _scripts_in(body)


def _dropped_words(between: bytes) -> list[str]:
    """Tree-sitter has no node for the dash in `python - <<END`."""
    if not between.strip(b" \t"):
        return []
    if not re.fullmatch(rb"[ \t]+-[ \t]+", between):
        raise Unreadable
    return ["-"]


def _end_of_head(node: Node) -> int:
    """The rest of a heredoc's line comes after its delimiter, and before its body."""
    if node.type != "heredoc_redirect":
        return node.end_byte
    return next((child.end_byte for child in node.children if child.type == "heredoc_start"), node.end_byte)


def _flat(statement: Node) -> Iterator[Node]:
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        if node.type in _JOINED or node.type in ("command", "variable_assignments"):
            waiting += reversed(node.children)
        elif node.type == "heredoc_redirect":
            yield node
            own = ("heredoc_", "<<", "file_descriptor")
            waiting += [child for child in reversed(node.children) if not child.type.startswith(own)]
        elif node.type != "comment":
            yield node


def _scripts_in(body: str) -> list[str]:
    """What a heredoc that is not quoted runs. Tree-sitter overlooks some of it."""
    scripts: list[str] = []
    for found in _SUBSTITUTION.finditer(body):
        if found["nested"]:
            return [*scripts, "$unknown"]
        scripts.append(found["plain"] or found["ticked"] or "")
    return list(filter(None, scripts))


def substitutions(nodes: list[Node]) -> Iterator[Node]:
    """The outermost `$(...)` and `<(...)` in them."""
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in ("command_substitution", "process_substitution"):
            yield node
        else:
            waiting += reversed(node.named_children)
