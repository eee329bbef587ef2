"""The folders that a hook saves: the session's own, and any other with snapshots on in which the work happens."""

from __future__ import annotations

import os
import re
import stat

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.git.worktrees import all_worktrees, worktree_of
from ckpt_tui.store.shell.reading import path_like
from ckpt_tui.store.snapshots.switch import Switch

_WORKTREES = f"{os.sep}.claude{os.sep}worktrees{os.sep}"
_ENTERED = r"""(?:\b(?:cd|pushd)|\s-C)\s+(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"';&|()<>]+))"""
_MOST_ENTERED = 50


def folders_to_save(switch: Switch, launched_in: str, cwd: str, command: str) -> list[str]:
    """The session's own comes first. `cwd` follows the shell, `/cd` and a call's `workdir`."""
    own = switch.root_for(cwd if _WORKTREES in cwd else launched_in)
    current = switch.root_for(cwd) if not own or not inside(cwd, own) else ""
    found = [own, current if current and not _is_shared(current) else ""]
    if command:
        worktree = worktree_of(own) if own else ""
        worktrees = all_worktrees(worktree) if worktree else []
        found += sorted({_reached(switch, path, own, worktrees) for path in [cwd, *_paths_in(command, cwd)]})
    return list(dict.fromkeys(filter(None, found)))


def _paths_in(command: str, cwd: str) -> set[str]:
    def resolved(word: str, folder: str) -> str:
        return os.path.realpath(os.path.join(folder, os.path.expanduser(os.path.expandvars(word))))

    paths, here = {resolved(word, cwd) for word in path_like(command)}, cwd
    for quoted in re.findall(_ENTERED, command.replace("\0", " "))[:_MOST_ENTERED]:
        here = resolved("".join(quoted), here)
        paths.add(here)
    return paths


def _reached(switch: Switch, path: str, own: str, worktrees: list[str]) -> str:
    """The folder to save for a path in a command. Only a folder that someone works in counts, not a tool's."""
    nearest = max((one for one in worktrees if inside(path, one)), key=len, default="")
    if nearest and not inside(own, nearest):
        return nearest if os.path.isdir(nearest) and switch.root_for(nearest) == nearest else ""
    root = "" if inside(path, own) else switch.root_for(path)
    if not (root and os.path.isdir(root)):
        return ""
    return root if switch.covering(path) or (worktree_of(root) == root and not _is_a_tools(root)) else ""


def _is_a_tools(repository: str) -> bool:
    """As ~/.pyenv, ~/.nvm and Homebrew's folder are."""
    is_hidden = os.path.basename(repository).startswith(".")
    return is_hidden or os.path.join(repository, "bin") in map(os.path.realpath, os.get_exec_path())


def _is_shared(folder: str) -> bool:
    """As /tmp is."""
    return not os.path.isdir(folder) or bool(os.stat(folder).st_mode & stat.S_ISVTX)
