"""The audit: what still differs from a commit, and putting it back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial

from ckpt_tui.store.audit.causes import LOST, Audited, Causes, Leftover
from ckpt_tui.store.audit.removed import removed_files
from ckpt_tui.store.audit.standing import Standing, verdict_on
from ckpt_tui.store.base.paths import shown
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.wording import count, some
from ckpt_tui.store.content.disk import Disk, current
from ckpt_tui.store.content.state import Shape, State, with_executable
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.git.baseline import Baseline, baseline_at, baseline_now
from ckpt_tui.store.git.differences import UNCHECKED, differences
from ckpt_tui.store.git.gitpython import GitPythonRepository
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.history.project import History
from ckpt_tui.store.queries.checkpoints import Checkpoint
from ckpt_tui.store.restore.guards import guarded
from ckpt_tui.store.restore.holds import Reason
from ckpt_tui.store.restore.plan import Item, Plan, Purpose
from ckpt_tui.store.restore.spellings import one_for_each_file, other_spellings


@dataclass(frozen=True, slots=True)
class Audit:
    """With no `baseline`, `problem` says why git could not be asked. `unreached` is counted as in a plan."""

    root: str
    baseline: Baseline | None
    leftovers: tuple[Leftover, ...]
    problem: str = ""
    unreached: int = 0

    @property
    def needs_attention(self) -> bool:
        return bool(self.unreached) or any(leftover.standing.needs_attention for leftover in self.leftovers)

    @property
    def verdict(self) -> str:
        standings = (leftover.standing for leftover in self.leftovers)
        return verdict_on(standings, asked_git=self.baseline is not None, unreached=self.unreached)

    @property
    def headline(self) -> str:
        if self.baseline is None:
            return f"No audit against git: {self.problem}"
        unchecked = sum(leftover.status == UNCHECKED for leftover in self.leftovers)
        differing = len(self.leftovers) - unchecked
        verdicts = []
        if differing:
            verdicts.append(f"{count(differing, 'path')} still {'differs' if differing == 1 else 'differ'}")
        if unchecked:
            verdicts.append(f"{count(unchecked, 'file')} could not be compared")
        return f"Against {self.baseline.label}: {', and '.join(verdicts) or 'nothing differs'}"

    def item(self, leftover: Leftover) -> Item:
        """Putting this leftover back as git has it, or else as the checkpoint does."""
        return self._item(leftover, partial(GitPythonRepository, self.root))

    def _item(self, leftover: Leftover, open_repository: Callable[[], Repository]) -> Item:
        path, remnant, now = leftover.path, leftover.remnant, current(leftover.path)
        if leftover.restorable:
            return leftover.restorable
        if leftover.status == LOST or self.baseline is None:
            return Item.not_known(path, now, "it is not in git")
        try:
            repository, commit = open_repository(), self.baseline.commit
            target = repository.checked_out(path, remnant.entry) if remnant else repository.committed(commit, path)
        except NoGit as problem:
            return Item.not_known(path, now, problem.message)
        if target.shape is now.shape is Shape.FILE:
            target = State.of_bytes(target.read(), with_executable(now.mode, bool(target.mode & 0o100)))
        evidence = f"git, {remnant.where}" if remnant else f"git {commit[:7]}".strip()
        return Item(path, now, target, evidence, author=leftover.author)

    def put_back(
        self, places: Places, leftovers: Iterable[Leftover], session_id: str = "", *, wholesale: bool = False
    ) -> Plan:
        """`wholesale` holds back what is on disk and may be someone else's work, for which git has no copy."""
        items, shared, from_git = [], [], True
        disk, open_once = Disk(), cache(partial(GitPythonRepository, self.root))
        for leftover in self._with_committed_spellings(list(leftovers), disk, open_once):
            item = self._item(leftover, open_once)
            from_git &= not leftover.restorable
            if wholesale and item.now.exists and not leftover.by_the_session:
                item = item.held(Reason.OTHERS_WORK, f"it may be someone's own work (cause: {leftover.cause})")
            elif item.now.exists and leftover.author and not leftover.by_the_session:
                shared.append(shown(item.path, self.root))
            items.append(item)
        items = one_for_each_file(items, disk, {item.path for item in items})
        title = f"Put back {count(len(items), 'file')}{' from git' if from_git else ''}"
        links = {item.path for item in items if item.now.shape is Shape.LINK}
        checked = guarded(items, places, self.root, replaceable=links)
        warnings = (f"Whatever you or others changed in {some(shared)} goes too.",) if shared else ()
        return Plan(Purpose.PUT_BACK, title, self.root, checked, session_id, warnings=warnings)

    def _with_committed_spellings(
        self, leftovers: list[Leftover], disk: Disk, open_repository: Callable[[], Repository]
    ) -> list[Leftover]:
        """On a disk that ignores case, a file that looks added may be a committed one under another spelling."""
        added = {leftover.path: leftover for leftover in leftovers if leftover.status == "added"}
        if not (added and self.baseline):
            return leftovers
        repository = open_repository()
        committed = set(map(repository.absolute, repository.tree(self.baseline.commit)))
        twins = other_spellings(added, committed - {leftover.path for leftover in leftovers}, disk)
        return leftovers + [replace(added[on_disk], path=path) for path, on_disk in twins.items()]


def audit_folder(places: Places, folder: str) -> Audit:
    return _audit(places, folder, None, against_head=True)


def audit_checkpoint(project: Project, at: Checkpoint, *, against_head: bool = False) -> Audit:
    project.require_folder()
    with closing(History(project, [at.turn.time, at.time])) as history:
        return _audit(project.places, project.cwd, Audited(history, at), against_head=against_head)


def _audit(places: Places, folder: str, checkpoint: Audited | None, *, against_head: bool) -> Audit:
    try:
        repository = GitPythonRepository(folder)
        if checkpoint and not against_head:
            baseline = baseline_at(repository, checkpoint.history.session, checkpoint.at.turn)
        else:
            baseline = baseline_now(repository)
        differing = differences(repository, baseline.commit)
        removed = removed_files(checkpoint, repository, differing) if checkpoint else []
    except NoGit as problem:
        removed = removed_files(checkpoint, None, ()) if checkpoint else []
        return Audit(folder, None, _judged(Causes(places, checkpoint), {}, removed, ()), problem.message)
    causes = Causes(places, checkpoint)
    unreached = len(causes.own_plan.unreached) if causes.own_plan else 0
    unseen = [] if against_head else causes.of_the_session.values()
    return Audit(repository.root, baseline, _judged(causes, differing, removed, unseen), unreached=unreached)


def _judged(
    causes: Causes, differing: Mapping[str, str], removed: list[Leftover], changed: Iterable[Item]
) -> tuple[Leftover, ...]:
    """Those that need attention come first. `changed` are the files that a rewind would take back."""
    leftovers = [causes.of(path, status) for path, status in differing.items()]
    for leftover in removed:
        standing = Standing.LOST if leftover.status == LOST else Standing.BY_THE_SESSION
        leftovers.append(causes.after_the_restore(replace(leftover, standing=standing)))
    # Git does not show a file that it ignores, or one that the session has made like the commit's.
    listed = {leftover.path for leftover in leftovers}
    for item in (item for item in changed if item.path not in listed):
        status = "modified" if item.what_happened == "changed" else item.what_happened
        leftovers.append(replace(causes.of(item.path, status), restorable=item))
    return tuple(sorted(leftovers, key=lambda leftover: not leftover.standing.needs_attention))
