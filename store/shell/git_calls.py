"""Git in a command: `mv` and `rm` are modelled here, and what else may write is left to the source that reads git."""

from __future__ import annotations

from ckpt_tui.store.shell import utilities
from ckpt_tui.store.shell.actions import Git, Operation, Write
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import GIT_THAT_SPARES_FILES, UNKNOWN
from ckpt_tui.store.shell.options import split
from ckpt_tui.store.shell.words import blurred, place
from ckpt_tui.store.shell.wrappers import git_subcommand

_READING_GIT = frozenset(
    """annotate blame branch cat-file check-attr check-ignore cherry config count-objects describe diff diff-files
    diff-index diff-tree fetch for-each-ref fsck gc grep hash-object help log ls-files ls-remote ls-tree merge-base
    merge-tree name-rev notes push range-diff reflog remote rev-list rev-parse shortlog show show-branch show-ref
    status tag var verify-commit verify-tag version whatchanged""".split()  # noqa: SIM905
)
_GIT_WITH_VERBS = frozenset({"stash", "worktree", "submodule", "lfs", "sparse-checkout", "bisect"})
_READING_VERBS = frozenset({"list", "show", "status", "log", "ls-files", "summary"})


def git_operations(step: Invocation) -> list[Operation]:
    subcommand, rest, folder = git_subcommand(step.program.arguments)
    inner = step._replace(program=step.program._replace(arguments=rest), cwd=place(folder, step.cwd))
    if subcommand == "mv":
        return utilities.git_mv(inner)
    if subcommand == "rm":
        return utilities.git_rm(inner)
    if subcommand in _READING_GIT or (subcommand in _GIT_WITH_VERBS and _READING_VERBS.intersection(rest[:1])):
        valued = ("--output", "--file", "-f") if subcommand == "config" else ("--output",)
        outputs = split(rest, valued).values(*valued)
        return [Operation(Write(place(path, inner.cwd), None, appends=True)) for path in outputs]
    if not subcommand:
        return []
    words = tuple(UNKNOWN if UNKNOWN in blurred(word) else word for word in rest)
    return [Operation(Git(blurred(inner.cwd), subcommand, words))]


def git_writes(git: Git) -> bool:
    starts_a_branch = git.subcommand in ("checkout", "switch") and git.arguments[:-1] in (("-b",), ("-c",))
    return git.subcommand not in GIT_THAT_SPARES_FILES and not starts_a_branch
