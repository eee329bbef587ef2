"""Programs that rewrite existing files of a few kinds."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.actions import Action, Alter, Unnamed
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.options import possible_values, split
from ckpt_tui.store.shell.words import blurred, place, spelled


class Formatter(NamedTuple):
    """It writes only with one of `needs`, if there are any. With no `endings`, it takes files of any kind."""

    endings: tuple[str, ...]
    needs: tuple[str, ...] = ()


_PYTHON = (".py", ".pyi", ".ipynb")
_SCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro")
_STYLE = (".css", ".scss", ".sass", ".less")
_WEB = (*_SCRIPT, *_STYLE, ".json", ".jsonc", ".json5", ".md", ".mdx", ".html", ".yml", ".yaml", ".graphql", "rc")
_C = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".hh", ".m", ".mm", ".cu", ".proto", ".java")
_RUBY = (".rb", ".rake", ".gemspec", ".ru", "Gemfile", "Rakefile")
_FIX = ("--fix",)
_IN_PLACE = ("-i", "--in-place")
_WRITE = ("-w", "--write")

FORMATTERS = {
    "ruff format": Formatter(_PYTHON),
    "ruff check": Formatter(_PYTHON, ("--fix", "--fix-only", "--add-noqa")),
    "ruff": Formatter(_PYTHON, _FIX),
    "black": Formatter(_PYTHON),
    "isort": Formatter(_PYTHON),
    "pyupgrade": Formatter(_PYTHON),
    "autopep8": Formatter(_PYTHON, _IN_PLACE),
    "yapf": Formatter(_PYTHON, _IN_PLACE),
    "autoflake": Formatter(_PYTHON, _IN_PLACE),
    "docformatter": Formatter(_PYTHON, _IN_PLACE),
    "prettier": Formatter(_WEB, _WRITE),
    "eslint": Formatter(_SCRIPT, _FIX),
    "oxlint": Formatter(_SCRIPT, _FIX),
    "standard": Formatter(_SCRIPT, _FIX),
    "stylelint": Formatter(_STYLE, _FIX),
    "deno fmt": Formatter(_WEB),
    "deno lint": Formatter(_SCRIPT, _FIX),
    "dprint fmt": Formatter(()),
    **{
        f"biome {verb}": Formatter(_WEB, ("--write", "--fix", "--apply", "--apply-unsafe"))
        for verb in ("check", "format", "lint", "ci")
    },
    "gofmt": Formatter((".go",), _WRITE),
    "goimports": Formatter((".go",), _WRITE),
    "gofumpt": Formatter((".go",), _WRITE),
    "go fmt": Formatter((".go",)),
    "go fix": Formatter((".go",)),
    "golangci-lint run": Formatter((".go",), _FIX),
    "rustfmt": Formatter((".rs",)),
    "cargo fmt": Formatter((".rs",)),
    "cargo fix": Formatter((".rs",)),
    "cargo clippy": Formatter((".rs",), _FIX),
    "clang-format": Formatter(_C, _IN_PLACE),
    "clang-tidy": Formatter(_C, ("--fix", "-fix")),
    "rubocop": Formatter(_RUBY, ("-a", "-A", "-x", "--autocorrect", "--autocorrect-all", "--auto-correct")),
    "standardrb": Formatter(_RUBY, _FIX),
    "mix format": Formatter((".ex", ".exs", ".heex")),
    "dart format": Formatter((".dart",)),
    "dotnet format": Formatter((".cs", ".vb")),
    "swiftformat": Formatter((".swift",)),
    "swiftlint": Formatter((".swift",), ("--fix", "--autocorrect")),
    "ktlint": Formatter((".kt", ".kts"), ("-F", "--format")),
    "terraform fmt": Formatter((".tf", ".tfvars", ".hcl")),
    "tofu fmt": Formatter((".tf", ".tfvars", ".hcl")),
    "zig fmt": Formatter((".zig", ".zon")),
    "stylua": Formatter((".lua",)),
    "shfmt": Formatter((), _WRITE),
    "pint": Formatter((".php",)),
    "php-cs-fixer fix": Formatter((".php",)),
    "taplo fmt": Formatter((".toml",)),
    "markdownlint": Formatter((".md",), _FIX),
    "markdownlint-cli2": Formatter((".md",), _FIX),
    "mdformat": Formatter((".md",)),
    "prisma format": Formatter((".prisma",)),
    "sqlfluff fix": Formatter((".sql",)),
    "codespell": Formatter((), ("-w", "--write-changes")),
    "typos": Formatter((), ("-w", "--write-changes")),
    "pre-commit run": Formatter(()),
    "lint-staged": Formatter(()),
}
_ONLY_CHECKS = ("--check", "--check-only", "--diff", "--dry-run", "--verify-no-changes", "--test", "-check", "--lint")


def formatted_by(step: Invocation, formatter: Formatter, operands: list[str]) -> list[Action]:
    words = step.program.arguments
    given = {*words, *split(words).options}
    writes = not formatter.needs or not given.isdisjoint(formatter.needs)
    only_checks = not given.isdisjoint(_ONLY_CHECKS) and "--write" not in given
    if not writes or only_checks:
        return [Unnamed(Reach.NOTHING_LIKELY)]
    if step.program.name in ("cargo", "pre-commit", "lint-staged", "dotnet", "rustfmt"):
        # They find their files themselves.
        return [Unnamed(Reach.EXISTING_FILES, blurred(step.cwd), formatter.endings, project_wide=True)]
    flags = (*formatter.needs, "-q", "--quiet", "--unsafe-fixes", "--unsafe", "--cache", "--")
    found = [_formatted(word, step.cwd, formatter.endings) for word in operands]
    if possible_values(words, flags).issuperset(operands):
        found.append(Unnamed(Reach.EXISTING_FILES, blurred(step.cwd), formatter.endings))
    return found


def _formatted(word: str, cwd: str, endings: tuple[str, ...]) -> Action:
    # A formatter matches quoted patterns itself, and Go writes `./...` for a whole tree.
    path = place(re.sub(r"[*?{].*|\.\.\.$", UNKNOWN, word), cwd)
    if UNKNOWN not in path and "." in posixpath.basename(path) and spelled(path).endswith(endings):
        return Alter(path)
    return Unnamed(Reach.EXISTING_FILES, blurred(path), () if _has_another_ending(path) else endings)


def _has_another_ending(path: str) -> bool:
    """Such a file is formatted too, if it is named."""
    return UNKNOWN not in path and bool(posixpath.splitext(path)[1])
