"""Finding worktrees from the files that git keeps, without the cost of starting git."""

from __future__ import annotations

import os

from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.paths import lineage, normal

_CLIENTS_WORKTREES = f"{os.sep}.claude{os.sep}worktrees{os.sep}"


def worktree_of(folder: str) -> str:
    """Empty outside a repository."""
    return next((above for above in lineage(folder) if os.path.lexists(os.path.join(above, ".git"))), "")


def client_worktree_of(path: str) -> str:
    """The worktree that Claude Code made for a session or a subagent, if the path is in one."""
    above, marker, rest = path.rpartition(_CLIENTS_WORKTREES)
    return above + marker + rest.partition(os.sep)[0] if marker else ""


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""


def git_folder(worktree: str) -> str:
    pointer = _first_line(os.path.join(worktree, ".git")).removeprefix("gitdir: ")
    return normal(pointer or ".git", worktree)


def common_folder(worktree: str) -> str:
    own = git_folder(worktree)
    return normal(_first_line(os.path.join(own, "commondir")) or ".", own)


def head_of(worktree: str) -> str:
    """The line in HEAD's file."""
    return _first_line(os.path.join(git_folder(worktree), "HEAD"))


def last_head_move(worktree: str) -> float:
    """When HEAD's reflog was last written; infinite if there is no such file to tell."""
    return _written(os.path.join(git_folder(worktree), "logs", "HEAD"), missing=float("inf"))


def first_head_move(folder: str) -> float:
    """When the oldest entry of HEAD's reflog was made; zero if there is no such file to tell."""
    words = _first_line(os.path.join(git_folder(worktree_of(folder)), "logs", "HEAD")).partition("\t")[0].split()
    return float(words[-2]) if len(words) > 2 and words[-2].isdecimal() else 0.0


def last_change_of_local_rules(worktree: str) -> float:
    """Of the attributes and the sparse checkout that no commit holds."""
    own = git_folder(worktree)
    paths = [os.path.join(common_folder(worktree), "info", "attributes")]
    sparse = os.path.join(own, "info", "sparse-checkout")
    if os.path.exists(sparse):
        paths += [sparse, os.path.join(own, "config.worktree")]  # switching it off changes only the second
    return max(_written(path, missing=0.0) for path in paths)


def _written(path: str, *, missing: float) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return missing


def all_worktrees(worktree: str) -> list[str]:
    common = common_folder(worktree)
    folders = [os.path.join(common, "worktrees", name) for name in names_in(os.path.join(common, "worktrees"))]
    pointers = {folder: _first_line(os.path.join(folder, "gitdir")) for folder in folders}
    linked = [normal(pointer, folder) for folder, pointer in pointers.items() if pointer]
    main = [common] if os.path.basename(common) == ".git" else []
    return list(dict.fromkeys([worktree, *(os.path.dirname(dot_git) for dot_git in main + linked)]))


def is_home_or_above(folder: str) -> bool:
    return os.path.dirname(folder) == folder or folder in lineage(os.path.realpath(os.path.expanduser("~")))


def project_of(folder: str) -> str:
    """The worktree, unless that is a home folder kept under git."""
    worktree = worktree_of(folder)
    return worktree if worktree and not is_home_or_above(worktree) else folder
