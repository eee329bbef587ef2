"""`commits`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from ckpt_tui.app.cli.plans import open_project
from ckpt_tui.app.cli.status_line import planning
from ckpt_tui.app.cli.terminal import DONE, PARTIAL, Terminal
from ckpt_tui.store.plans.commits import Branch, plan_branch


def commits(terminal: Terminal, options: Namespace) -> int:
    project = open_project(terminal, options)
    with planning():
        branch = plan_branch(project, options.branch)
    ids: list[str | None] = [None] * len(branch.commits)
    if options.dry_run:
        closing = "Dry run: nothing was written."
    else:
        terminal.confirm(f"Make the branch {branch.name}?", _branch_lines(branch, ids))
        ids = list(branch.make())
        closing = f"Made the branch {branch.name}. HEAD, the index and your files are as they were."
    made = [
        {
            "id": commit_id,
            "prompt_number": one.turn.number,
            "subject": one.subject,
            "message": one.commit.message,
            "files": sorted(one.commit.files),
        }
        for commit_id, one in zip(ids, branch.commits, strict=True)
    ]
    document = {"branch": branch.name, "base": branch.base or None, "commits": made, "ignored": sorted(branch.ignored)}
    skipped = {"skipped": [skip._asdict() for skip in branch.skipped], "warnings": branch.warnings}
    terminal.result(document | skipped, [*_branch_lines(branch, ids), closing])
    return PARTIAL if branch.skipped or branch.ignored else DONE


def _branch_lines(branch: Branch, ids: list[str | None]) -> Iterator[str]:
    for commit_id, one in zip(ids, branch.commits, strict=True):
        yield f"{commit_id[:7] if commit_id else one.turn.number}  {one.subject}"
        yield from (f"     {row}" for row in one.contents)
    yield from branch.remarks
