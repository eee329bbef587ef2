"""Whether a script that stands in the command itself may write."""

from __future__ import annotations

import ast
import re
import sys
import warnings

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.kinds import UNKNOWN

# In any common language.
MOVING_CODE = re.compile(r"\bmv\b|\b(?:move|rename|renameSync|moveSync)\s*\(|\bos\.replace\b|--remove-source-files")
REMOVING_CODE = re.compile(r"\b(?:rm|rmSync|rmtree|rimraf|unlink|unlinkSync|os\.remove|clean|stash)\b|-delete\b")
_WRITING_CODE = re.compile(
    r"(?<!stdout\.)(?<!stderr\.)write|append_?file|unlink|rename|\brm|remove|copy|\bcp|mkdir|truncate|chmod|link|"
    r"\bexec|spawn|system|child_process|\bopen|\beval|save|put_contents|fileutils",
    re.IGNORECASE,
)
_WRITING_NAME = re.compile(
    r"write(?!r).*|(?:save|dump|export|extract|unpack|download|urlretrieve|spawn|exec|rm|copy|to_(?!dict|list|str)).*"
    r"|remove(?:dirs)?|unlink|renames?|move|touch|truncate|l?chmod|(?:sym|hard)?link(?:_to)?|system|popen|eval|"
    r"__import__|getattr|make_archive|imwrite|FileIO|FileHandler"
)
_WRITING_MODULES = frozenset(
    "subprocess shutil fileinput sqlite3 dbm shelve runpy ctypes pty zipfile tarfile venv".split()  # noqa: SIM905
)


def reach_of_script(language: str, script: str) -> Reach | None:
    """None if it only reads and prints."""
    if UNKNOWN in script:
        return Reach.ANY_FILE
    if language == "python":
        return _of_python(script)
    runs_commands = language in ("ruby", "perl", "php") and "`" in script
    return Reach.ANY_FILE if runs_commands or _WRITING_CODE.search(script) else Reach.NOTHING_LIKELY


def _of_python(script: str) -> Reach | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(script)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Reach.ANY_FILE
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module or "." for node in nodes if isinstance(node, ast.ImportFrom)}
    packages = {module.partition(".")[0] for module in modules}
    if packages & _WRITING_MODULES or any(map(_writes, nodes)):
        return Reach.ANY_FILE
    # What the project's own code does when it is tried out is as unknown as in a test.
    return None if packages <= sys.stdlib_module_names else Reach.NOTHING_LIKELY


def _writes(node: ast.AST) -> bool:
    if isinstance(node, ast.alias):
        return node.name == "replace" or _WRITING_NAME.fullmatch(node.name) is not None
    if not isinstance(node, ast.Call):
        return False
    owner, _, name = _called(node.func).rpartition(".")
    if name == "open":
        # As in `path.open("w")`, or else `open(path, "w")`.
        modes = node.args[:1] if owner and len(node.args) == 1 else node.args[1:2]
        modes += [keyword.value for keyword in node.keywords if keyword.arg in ("mode", None)]
        return not all(isinstance(mode, ast.Constant) and mode.value in ("r", "rb", "rt") for mode in modes)
    if name == "replace":
        # A text's takes two arguments, and a path's one.
        return owner == "os" or len(node.args) < 2
    if owner in ("stdout", "stderr") or name == "dumps" or (name == "dump" and owner in ("json", "ast")):
        return False
    return _WRITING_NAME.fullmatch(name) is not None


def _called(function: ast.expr) -> str:
    """The last two names, as in `stdout.write`."""
    if isinstance(function, ast.Attribute):
        owner = getattr(function.value, "id", None) or getattr(function.value, "attr", "?")
        return f"{owner}.{function.attr}"
    return function.id if isinstance(function, ast.Name) else ""
