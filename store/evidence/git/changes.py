"""What a git call that rewrote the working tree did to one file."""

from __future__ import annotations

from functools import partial

from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.absences import NO_FILE
from ckpt_tui.store.evidence.git.commands import covers
from ckpt_tui.store.evidence.git.commits import Commits
from ckpt_tui.store.evidence.git.rewrites import Checkout, Cleaning, Rewrite
from ckpt_tui.store.evidence.git.versions import Versions
from ckpt_tui.store.facts.effects import Effect, Replace, Unrecorded
from ckpt_tui.store.facts.events import Change
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.trees import TreeEntry


class Changes:
    """`staged` has, for each run, the names under which the index may have differed from HEAD."""

    def __init__(
        self, repository: Repository, versions: Versions, commits: Commits, staged: dict[GitRun, frozenset[str]]
    ) -> None:
        self._repository, self._objects = repository, repository.objects
        self._versions, self._commits, self._staged = versions, commits, staged

    def of(self, rewrite: Rewrite, name: str) -> Change | None:
        if not covers(rewrite.names, name):
            return None
        return self._checked_out(rewrite, name) if isinstance(rewrite, Checkout) else self._cleaned(rewrite, name)

    def _checked_out(self, checkout: Checkout, name: str) -> Change | None:
        run, source = checkout.run, checkout.source
        certain = run.certain and self._versions.is_watched(name)
        if entry := self._objects.file(source.commit, name):
            return Change(run.time, run.actor, partial(self._replace, checkout, name, entry), certain)
        if self._objects.file(checkout.untracked, name):
            return _removal(run, certain=certain)
        if checkout.removes and self._objects.file(checkout.head.commit, name):
            # It stays if it had left the index. A stash shows that it had not.
            was_in_the_index = run.subcommand == "stash" or not covers(self._staged[run], name)
            return _removal(run, certain=certain and source.sure and checkout.head.sure and was_in_the_index)
        if not self._may_have_been_added(name, run):
            return None
        # Git treats a staged file as its own, and no record of the index is left.
        if checkout.removes:
            return _removal(run, certain=False)
        return None if source.sure else Change(run.time, run.actor, Unrecorded, certain=False)

    def _replace(self, checkout: Checkout, name: str, entry: TreeEntry) -> Effect:
        source = checkout.source
        version = self._versions.load(checkout.run.actor.started, source.commit, name, entry, firm=source.sure)
        return Replace(version, by_git=True) if version else Unrecorded()

    def _may_have_been_added(self, name: str, run: GitRun) -> bool:
        staged = self._staged[run]
        if not covers(staged, name):
            return False
        # An ignored file gets there only by name, or from a commit.
        return name in staged or name in self._commits.steps or not self._repository.ignoring.today(name)

    def _cleaned(self, cleaning: Cleaning, name: str) -> Change | None:
        if not covers(self._staged[cleaning.run], name) and self._is_spared(cleaning, name):
            return None
        taken = cleaning.ignored if self._repository.ignoring.today(name) else cleaning.unignored
        return _removal(cleaning.run, certain=False) if taken else None

    def _is_spared(self, cleaning: Cleaning, name: str) -> bool:
        """If the index was as HEAD: a tracked file, and without -d one in an untracked folder."""
        if self._objects.entry(cleaning.head, name):
            return True
        folder = name.rpartition("/")[0]
        return not (cleaning.folders or folder in cleaning.names or self._objects.folder(cleaning.head, folder))


def _removal(run: GitRun, *, certain: bool) -> Change:
    return Change(run.time, run.actor, partial(Replace, NO_FILE, by_git=True), certain)
