"""The demo's repository."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ckpt_tui.store.git.gitpython import only_git_variables_of
from ckpt_tui.store.git.program import Git, NoGit
from ckpt_tui.store.git.worktrees import worktree_of

_LONGEST_STATUS = 2000


def commit(project: Path, message: str, moment: float) -> None:
    """Without a working git the demo still runs, and the audit says why it can't."""
    try:
        hardened = Git(str(project), os.curdir)
    except NoGit:
        return
    identity = {"NAME": "demo", "EMAIL": "demo@example.invalid", "DATE": f"@{int(moment)} +0000"}
    variables = {name: value for name, value in hardened.environment.items() if not name.startswith("GIT_CONFIG_")}
    variables |= {f"GIT_{role}_{field}": identity[field] for role in ("AUTHOR", "COMMITTER") for field in identity}
    variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    with only_git_variables_of(variables | {"GIT_PYTHON_GIT_EXECUTABLE": hardened.program}):
        import git

        with suppress(git.GitError):
            commands = git.Git(project)
            commands.update_environment(PATH=variables["PATH"])
            commands.init(initial_branch="main")
            commands.add(all=True)
            commands.commit(message=message)


def git_status(project: Path, branch: str) -> str | None:
    """Laid out as the client records it. None if git can't tell."""
    root = worktree_of(str(project))
    if not root:
        return None
    try:
        git = Git(root, os.curdir).within(str(project))
        status = os.fsdecode(git.run("status", "--short")[1]).rstrip() or "(clean)"
        commits = os.fsdecode(git.run("log", "--oneline", "-5", "--ignore-missing", "HEAD", "--")[1]).rstrip()
    except NoGit:
        return None
    if len(status) > _LONGEST_STATUS:
        status = status[:_LONGEST_STATUS] + "\n\n... (cut short)"
    return f"Current branch: {branch}\n\nStatus:\n{status}\n\nRecent commits:\n{commits}"
