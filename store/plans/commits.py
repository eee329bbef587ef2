"""Turning a session into one commit a prompt, on a new branch."""

from __future__ import annotations

from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ckpt_tui.store.agents.session import Session, Turn
from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, shown
from ckpt_tui.store.base.wording import one_line
from ckpt_tui.store.content.state import ABSENT, Shape, State, look
from ckpt_tui.store.evidence.actors import end_of
from ckpt_tui.store.evidence.git.start import start_of
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.git.baseline import baseline_at
from ckpt_tui.store.git.branching import Commit, make_branch, require_new_branch
from ckpt_tui.store.git.gitpython import GitPythonRepository
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.trees import SUBMODULE_MODE, names_above
from ckpt_tui.store.git.worktrees import worktree_of
from ckpt_tui.store.history.answers import answer_at
from ckpt_tui.store.history.project import History
from ckpt_tui.store.plans.secrets import holds_a_key, masked
from ckpt_tui.store.queries.work import Did, what_each_prompt_did
from ckpt_tui.store.restore.plan import Skip

_LONGEST_SUBJECT = 72
# Keys are looked for in files up to this size, which takes in settings and sources but few generated files.
_LARGEST_SCANNED = 256_000


class PromptCommit(NamedTuple):
    turn: Turn
    commit: Commit

    @property
    def subject(self) -> str:
        return self.commit.message.partition("\n")[0]

    @property
    def contents(self) -> list[str]:
        """The rest of its message, and each of its files."""
        files = [name if state.exists else f"{name} (removed)" for name, state in sorted(self.commit.files.items())]
        return [*filter(None, self.commit.message.splitlines()[1:]), *files]


@dataclass(slots=True)
class Branch:
    """`base` is the commit that the session began on, or empty. `ignored` never go in, and `skipped` could not."""

    root: str
    name: str
    base: str
    commits: list[PromptCommit] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)
    skipped: list[Skip] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def remarks(self) -> list[str]:
        remarks = [f"Left out: {shown(skip.path, self.root)}: {skip.reason}." for skip in self.skipped]
        remarks += [f"Left out: {shown(path, self.root)}: git ignores it." for path in sorted(self.ignored)]
        return remarks + self.warnings

    def make(self) -> list[str]:
        with closing(GitPythonRepository(self.root)) as repository:
            return make_branch(repository, self.name, self.base, [one.commit for one in self.commits])


def plan_branch(project: Project, name: str) -> Branch:
    project.require_folder()
    session = project.session
    with closing(GitPythonRepository(project.cwd)) as repository:
        require_new_branch(repository, name)
        branch = Branch(repository.root, name, _base(repository, project))
        done = what_each_prompt_did(project)
        builder = _Builder(repository, branch, _as_others_left_them(project, done), done)
        for turn, did in done.items():
            builder.add(session, turn, did)
    if not branch.commits:
        raise Problem("This session changed no file that could be committed.", " ".join(branch.remarks[:5]))
    return branch


def _base(repository: Repository, project: Project) -> str:
    """The reflog counts whole seconds, so the status that the session recorded is asked first."""
    first = project.session.turn("1")
    start = start_of(repository, project.session, project.root)
    return start.commit if start.is_complete else baseline_at(repository, project.session, first).commit


def _as_others_left_them(project: Project, done: dict[Turn, list[Did]]) -> dict[Turn, dict[str, State]]:
    """Before each prompt: those of the session's files that a person or a restore has changed at some time."""
    found: dict[Turn, dict[str, State]] = {turn: {} for turn in done}
    with closing(History(project, [turn.time for turn in done])) as history:
        for path in sorted({did.path for theirs in done.values() for did in theirs}):
            steps = history.file(path).transitions_of(path, after=history.since)
            first = next((step for step in steps if not step.is_by(project.session.id)), None)
            for turn in (turn for turn in done if first and turn.time > first.earliest):
                answer = answer_at(history, path, turn.time)
                if answer.state and not answer.doubt:
                    found[turn][path] = answer.state
    return found


class _Builder:
    def __init__(
        self, repository: Repository, branch: Branch, found: dict[Turn, dict[str, State]], done: dict[Turn, list[Did]]
    ) -> None:
        self._repository, self._branch, self._found = repository, branch, found
        self._committed: dict[str, State] = {}
        self._superseded: dict[str, set[str]] = defaultdict(set)
        left_out = [did for theirs in done.values() for did in theirs if not self._may_go_in(did)]
        self._private_texts = {_text_of(did.after.state) for did in left_out}

    def add(self, session: Session, turn: Turn, done: list[Did]) -> None:
        files: dict[str, State] = {}
        mixed = []
        done = [did for did in done if self._may_go_in(did) and not self._was_rewound(session, turn, did)]
        undone = self._undone_before(turn, {did.path for did in done})
        for did in done:
            name, last = self._repository.relative(did.path), self._last(did.path)
            after = did.after.state if did.after.state and did.after.state.shape is not Shape.FOLDER else ABSENT
            if last is None or _for_git(after) != _for_git(last):
                files[name] = self._committed[did.path] = after
                self._superseded[did.path].update([last.digest] if last else [])
                if last and did.before.state and did.before.state.digest != last.digest:
                    mixed.append(name)
                if holds_a_key(set(_text_of(after).splitlines()).difference(_text_of(last).splitlines())):
                    self._branch.warnings.append(f"In prompt {turn.number}, {name} gains what looks like a key.")
                if did.after.doubt:
                    self._branch.warnings.append(f"Not exact in prompt {turn.number}: {name}: {did.after.doubt}.")
        if files:
            self._committed.update(undone)
            taken_back = {self._repository.relative(path): state for path, state in undone.items()}
            message = _message(session, turn, self._subject(session, turn), mixed, sorted(taken_back))
            self._branch.commits.append(PromptCommit(turn, Commit(message, end_of(turn), files | taken_back)))

    def _subject(self, session: Session, turn: Turn) -> str:
        """Only a prompt's first line goes in. Logs and keys get pasted below it, and no scanner knows them all."""
        first_line = session.full_text(turn).strip().partition("\n")[0]
        return one_line(masked(first_line, self._private_texts), _LONGEST_SUBJECT) or f"Prompt {turn.number}"

    def _was_rewound(self, session: Session, turn: Turn, did: Did) -> bool:
        """Whether the prompt was abandoned, and the file was as before it when the conversation went on."""
        if not turn.abandoned:
            return False
        resumed = next((one for one in session.since(turn) if not one.abandoned), None)
        found, last = self._found[resumed].get(did.path) if resumed else None, self._last(did.path)
        return bool(found and last and found.digest == last.digest)

    def _undone_before(self, turn: Turn, own: set[str]) -> dict[str, State]:
        """Files that had been put back to an earlier version of the branch's. The prompt built on that."""
        undone = {
            path: state
            for path, state in self._found[turn].items()
            if path not in own
            and state.digest in self._superseded[path]
            and state.digest != self._committed[path].digest
        }
        return {path: state for path, state in undone.items() if not self._came_back(turn, path, state)}

    def _came_back(self, turn: Turn, path: str, undone: State) -> bool:
        """Work that was only stashed was not given up."""
        later = [found[path] for one, found in self._found.items() if one.time > turn.time and path in found]
        changed_again = any(state.digest != undone.digest for state in later)
        return changed_again or look(path).digest == self._committed[path].digest

    def _may_go_in(self, did: Did) -> bool:
        """Notes in the branch why not."""
        branch, reason = self._branch, self._why_out_of_reach(did.path)
        if not reason and self._is_ignored(did):
            branch.ignored.add(did.path)
            return False
        reason = reason or self._why_held_back(did)
        if reason and Skip(did.path, reason) not in branch.skipped:
            branch.skipped.append(Skip(did.path, reason))
        return not reason

    def _why_out_of_reach(self, path: str) -> str:
        repository, name = self._repository, self._repository.relative(path)
        if not inside(path, repository.root):
            return "it is outside the repository"
        if ".git" in name.lower().split("/"):
            return "it is one of git's own files"
        above = (repository.objects.entry(self._branch.base, folder) for folder in names_above(name) if folder)
        if worktree_of(path) != repository.root or any(one and one.mode == SUBMODULE_MODE for one in above):
            return "it belongs to a submodule, or to another repository inside this one"
        return ""

    def _is_ignored(self, did: Did) -> bool:
        """A file that `git rm --cached` has taken out of git since the base counts too, but its removal may go in."""
        repository, base, name = self._repository, self._branch.base, self._repository.relative(did.path)
        if repository.objects.file(base, name):
            return did.after.state != ABSENT and repository.ignoring.today(name) and not repository.index.get(name)
        return repository.ignoring.today_or_at(base, name)

    def _why_held_back(self, did: Did) -> str:
        repository, name = self._repository, self._repository.relative(did.path)
        if name in repository.index.unwatched:
            return "git was told to pass over its changes (skip-worktree or assume-unchanged)"
        # Without its filter, a file that is stored encrypted would go in as plain text.
        if driver := repository.filters_of([name]).get(name):
            return f'git stores it through the "{driver}" filter, which is never run'
        return "what one prompt left in it is not known" if did.after.state is None else ""

    def _last(self, path: str) -> State | None:
        if path not in self._committed:
            with suppress(NoGit):
                self._committed[path] = self._repository.committed(self._branch.base, path)
        return self._committed.get(path)


def _text_of(state: State | None) -> str:
    is_scanned = state is not None and state.shape is Shape.FILE and state.size <= _LARGEST_SCANNED
    return state.read().decode(errors="replace") if state and is_scanned else ""


def _for_git(state: State) -> tuple[Shape, str, int]:
    return state.shape, state.digest, state.mode & 0o100


def _message(session: Session, turn: Turn, subject: str, mixed: list[str], taken_back: list[str]) -> str:
    paragraphs = [subject]
    if mixed:
        paragraphs.append(f"Also holds earlier changes by others to {', '.join(mixed)}.")
    if taken_back:
        paragraphs.append(f"Also takes back what had been undone before this prompt, in {', '.join(taken_back)}.")
    return "\n\n".join([*paragraphs, f"Checkpoint: {session.id}:{turn.number}"]) + "\n"
