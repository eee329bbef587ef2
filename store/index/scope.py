"""Which sessions belong to where the user stands."""

from __future__ import annotations

import os
from functools import cache

from ckpt_tui.store.agents.claude.layout import project_name
from ckpt_tui.store.agents.kinds import Agent
from ckpt_tui.store.base.paths import inside, lineage
from ckpt_tui.store.git.branch import current_branch
from ckpt_tui.store.git.worktrees import all_worktrees, is_home_or_above, project_of, worktree_of
from ckpt_tui.store.index.catalog import Catalog, SessionRow
from ckpt_tui.store.index.moved import follow_moves

WORKTREE, WORKTREES, EVERYTHING = "this worktree", "all worktrees", "all projects"
# The client cuts a project's name at this length, and adds a hash.
NAME_KEPT = 200


class Scope:
    def __init__(
        self, folder: str, reach: str = WORKTREE, this_branch: bool = False, agent: Agent | None = None
    ) -> None:
        self.folder, self.reach, self.this_branch, self.agent = folder, reach, this_branch, agent
        self.project = project_of(folder)
        self.in_git = worktree_of(folder) == self.project
        self.branch = current_branch(self.project) if self.in_git else ""

    @property
    def roots(self) -> list[str]:
        return all_worktrees(self.project) if self.reach == WORKTREES and self.in_git else [self.project]

    @property
    def likely_projects(self) -> list[str]:
        """How the names of this scope's folders in the store begin, so that they can be indexed first."""
        return [project_name(root)[:NAME_KEPT] for root in self.roots]

    def sessions(self, catalog: Catalog) -> list[SessionRow]:
        """Newest first."""
        rows = catalog.sessions() if self.reach == EVERYTHING else self._sessions_here(catalog)
        rows = [row for row in rows if row.agent is self.agent] if self.agent else rows
        return [row for row in rows if row.branch == self.branch] if self.this_branch and self.branch else rows

    def _sessions_here(self, catalog: Catalog) -> list[SessionRow]:
        roots, moves = self.roots if self.in_git else [self._nearest_start(catalog)], catalog.places.moves
        follow_moves(catalog, roots[0])

        @cache
        def is_ours(folder: str) -> bool:
            """A worktree or repository nested in ours is a project of its own."""
            folder = moves.today(folder)
            if not any(inside(folder, root) for root in roots):
                return False
            if self.in_git:
                return worktree_of(folder) in roots
            return folder in roots or not worktree_of(folder)

        near = catalog.sessions_near([spelling for root in roots for spelling in moves.spellings(root)])
        return [row for row in near if any(map(is_ours, (row.root, row.cwd, *row.added)))]

    def _nearest_start(self, catalog: Catalog) -> str:
        """With no repository to mark the project, it is the nearest folder above in which a session began."""
        above = catalog.starts_among(lineage(self.folder))
        return max((root for root in above if not is_home_or_above(root)), key=len, default=self.folder)

    @property
    def name(self) -> str:
        return os.path.basename(self.project) or self.project
