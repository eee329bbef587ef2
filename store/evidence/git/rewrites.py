"""What the session's git calls did to the working tree: a known change, or else a gap."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.evidence.git.commands import (
    PLAIN_STASH,
    makes_a_stash,
    names_of,
    stash_action,
    stashed_paths,
    words_of,
)
from ckpt_tui.store.evidence.git.commits import Commits
from ckpt_tui.store.evidence.git.stashes import Stash
from ckpt_tui.store.facts.events import Gap, Reach, Scope
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.shell.kinds import GIT_THAT_SPARES_FILES, UNKNOWN
from ckpt_tui.store.shell.options import Arguments

_FROM_HEAD = re.compile(r"(?:HEAD|@)((?:[~^]\d*)*)")
_BY_ID = re.compile(r"[0-9a-f]{7,64}(?:[~^]\d*)*")
_BY_NAME = re.compile(r"([\w./-]+)((?:[~^]\d*)*)")


class Revision(NamedTuple):
    commit: str
    sure: bool


class Checkout(NamedTuple):
    """The files under `names` became those of `source`. `head` is the commit before.

    With `removes`, tracked files that `source` lacks went too. So did those of the commit `untracked`.
    """

    run: GitRun
    names: frozenset[str]
    source: Revision
    head: Revision
    removes: bool = False
    untracked: str = ""


class Cleaning(NamedTuple):
    """Untracked files under `names` may have been removed: those in untracked folders only with `folders`."""

    run: GitRun
    names: frozenset[str]
    head: str
    folders: bool
    ignored: bool
    unignored: bool = True


Rewrite = Checkout | Cleaning


def writes_files(run: GitRun) -> bool:
    """Not counting hooks."""
    words = words_of(run)
    match run.subcommand:
        case "reset":
            return UNKNOWN in words.before_dashes or not words.only("-q --quiet --soft --mixed -N -p")
        case "restore":
            return words.has("-W", "--worktree") or not words.has("-S", "--staged")
        case "checkout" | "switch":
            creates = words.has("-b", "-B", "-c", "-C", "--create")
            in_place = words.operands in ([], ["HEAD"]) and not words.has("-f", "--force", "--discard-changes")
            return not (creates and in_place)
        case "stash":
            return stash_action(words) not in ("list", "show", "drop", "clear", "create", "store")
        case "clean":
            return not words.has("-n", "--dry-run")
    return run.subcommand not in GIT_THAT_SPARES_FILES


def gap_of(run: GitRun, root: str | None) -> Gap | None:
    """For a call whose work is not known. `root` is the repository that it ran in."""
    scope = Scope(root) if root else None
    if not writes_files(run):
        return Gap(run.actor, Reach.NOTHING_LIKELY, scope) if run.subcommand == "commit" else None
    takes_untracked = run.subcommand == "clean" or (run.subcommand == "stash" and _takes_untracked(words_of(run)))
    return Gap(run.actor, Reach.ANY_FILE if takes_untracked else Reach.TRACKED_FILES, scope)


def _takes_untracked(words: Arguments) -> bool:
    return words.has("-u", "--include-untracked", "-a", "--all")


class Rewrites:
    """`known` has what could be worked out, and `gaps` the rest."""

    def __init__(self, repository: Repository, commits: Commits, stashes: list[Stash], runs: list[GitRun]) -> None:
        self._repository, self._commits = repository, commits
        self._stashes = {stash.run: stash for stash in stashes}
        self._reached = {stop.run: stop for stop in commits.stops if stop.sure}
        self._last_pop = max((run.time for run in runs if _pops(run)), default=0.0)
        self.known: list[Rewrite] = []
        self.gaps: list[Gap] = []
        untracked_stashed = False
        for run in runs:
            untracked_stashed |= makes_a_stash(run) and _takes_untracked(words_of(run))
            if rewrites := self._rewrites(run):
                self.known += rewrites
            elif gap := gap_of(run, repository.root):
                self.gaps.append(gap._replace(reach=Reach.ANY_FILE) if untracked_stashed and _pops(run) else gap)

    def _rewrites(self, run: GitRun) -> list[Rewrite]:
        if run.cwd is None or not writes_files(run):
            return []
        words = words_of(run)
        if run.subcommand == "stash":
            return self._stash(run, words)
        models = {"reset": self._reset, "checkout": self._checkout, "restore": self._restore, "clean": self._clean}
        rewrite = models[run.subcommand](run, words) if run.subcommand in models else None
        return [rewrite] if rewrite else []

    def _names(self, run: GitRun, pathspecs: list[str]) -> frozenset[str] | None:
        return names_of(pathspecs, run.cwd or "", self._repository.root)

    def _head(self, run: GitRun) -> Revision:
        """HEAD just before the run. That is unsure if a move of HEAD may have come on either side of the run."""
        stops, place = self._commits.stops, self._commits.place_at(run.time)
        near = [stop for stop in stops[max(place, 1) : place + 2] if not stop.sure]
        in_doubt = any(run.actor.started - 1 < stop.time < run.actor.ended + 1 for stop in near)
        return Revision(stops[place].commit, stops[0].sure and not in_doubt)

    def _revision(self, run: GitRun, word: str) -> Revision | None:
        objects, head = self._repository.objects, self._head(run)
        if relative := _FROM_HEAD.fullmatch(word):
            commit = objects.commit(head.commit + relative[1]) if head.commit else None
            sure = head.sure
        elif _BY_ID.fullmatch(word):
            commit, sure = objects.commit(word), True
        elif (named := _BY_NAME.fullmatch(word)) and not named[1].endswith("_HEAD") and word != "-":
            # A branch may have moved since, and its reflog counts whole seconds. A tag has none.
            commit, sure = None, False
            with suppress(NoGit):  # git gives up if that reflog has been emptied
                commit = objects.commit(f"{named[1]}@{{{int(run.time)}}}{named[2]}")
            commit = commit or objects.commit(word)
        else:
            return None
        return Revision(commit, sure) if commit else None

    def _reset(self, run: GitRun, words: Arguments) -> Rewrite | None:
        if not words.has("--hard") or not words.only("--hard -q --quiet") or len(words.operands) > 1:
            return None
        if run in self._reached:
            source: Revision | None = Revision(self._reached[run].commit, sure=True)
        else:
            source = self._revision(run, words.before_dashes[0] if words.before_dashes else "HEAD")
        return Checkout(run, frozenset([""]), source, self._head(run), removes=True) if source else None

    def _checkout(self, run: GitRun, words: Arguments) -> Rewrite | None:
        if not words.only("-q --quiet -f --force") or not words.operands or run in self._reached:
            return None
        if words.before_dashes and (words.dashes_at is not None or not self._is_a_path(run, words.before_dashes[0])):
            revision, *pathspecs = words.operands
            return self._take(run, pathspecs, self._revision(run, revision), removes=False)
        return self._take(run, words.operands, self._head(run)._replace(sure=False), removes=False)

    def _is_a_path(self, run: GitRun, word: str) -> bool:
        """Git tries it as a revision first."""
        names, objects = self._names(run, [word]), self._repository.objects
        if names is None or objects.commit(word):
            return False
        return all(not name or objects.entry(self._head(run).commit, name) for name in names)

    def _restore(self, run: GitRun, words: Arguments) -> Rewrite | None:
        if not words.only("-q --quiet -s --source -S --staged -W --worktree"):
            return None
        if words.has("-s", "--source", "-S", "--staged"):
            revisions = words.values("-s", "--source") or ["HEAD"]
            return self._take(run, words.operands, self._revision(run, revisions[-1]), removes=True)
        return self._take(run, words.operands, self._head(run)._replace(sure=False), removes=False)

    def _take(self, run: GitRun, pathspecs: list[str], source: Revision | None, *, removes: bool) -> Checkout | None:
        names = self._names(run, pathspecs)
        return Checkout(run, names, source, self._head(run), removes) if names and source else None

    def _stash(self, run: GitRun, words: Arguments) -> list[Rewrite]:
        if not makes_a_stash(run) or run.time < self._last_pop or not words.only(PLAIN_STASH):
            return []
        stash = self._stashes.get(run)
        head = Revision(stash.base, sure=True) if stash else self._head(run)
        checkout = self._take(run, stashed_paths(words) or [":/"], head, removes=True)
        if checkout is None:
            return []
        if stash:
            return [checkout._replace(head=Revision(stash.tracked, sure=True), untracked=stash.untracked)]
        if not _takes_untracked(words):
            return [checkout]
        return [checkout, Cleaning(run, checkout.names, head.commit, folders=True, ignored=words.has("-a", "--all"))]

    def _clean(self, run: GitRun, words: Arguments) -> Rewrite | None:
        names = self._names(run, words.operands or ["."])
        if names is None:
            return None
        folders = words.has("-d") or bool(words.operands)
        return Cleaning(run, names, self._head(run).commit, folders, words.has("-x", "-X"), not words.has("-X"))


def _pops(run: GitRun) -> bool:
    return run.subcommand == "stash" and stash_action(words_of(run)) in ("pop", "apply", "branch", UNKNOWN)
