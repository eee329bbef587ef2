"""What a recorded git call means, from its words alone."""

from __future__ import annotations

import os
from collections.abc import Collection

from ckpt_tui.store.base.paths import inside, normal, shown
from ckpt_tui.store.evidence.calls import GitRun
from ckpt_tui.store.git.trees import names_above
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.options import Arguments, split

_TAKE_A_VALUE = {
    "commit": {"-m", "--message", "-F", "--file", "-C", "-c", "--author", "--date", "--trailer", "--fixup"},
    "checkout": {"-b", "-B"},
    "switch": {"-c", "-C", "--create"},
    "restore": {"-s", "--source"},
    "stash": {"-m", "--message"},
    "clean": {"-e", "--exclude"},
}
_STASH_ACTIONS = ("push", "save", "pop", "apply", "branch", "list", "show", "drop", "clear", "create", "store")
_PLAIN_COMMIT = (
    "-a --all -m --message -F --file -q --quiet -n --no-verify -s --signoff -v --amend --no-edit --allow-empty "
    "--allow-empty-message --author --date --trailer --fixup --no-gpg-sign"
)
PLAIN_STASH = "-q --quiet -m --message -u --include-untracked -a --all"
_NOT_PLAIN = frozenset("*?[\\" + UNKNOWN)


def words_of(run: GitRun) -> Arguments:
    return split(list(run.arguments), _TAKE_A_VALUE.get(run.subcommand, ()))


def is_plain_commit(run: GitRun) -> bool:
    """It surely committed the whole index."""
    words = words_of(run)
    return run.subcommand == "commit" and run.certain and not words.operands and words.only(_PLAIN_COMMIT)


def stash_action(words: Arguments) -> str:
    if not words.before_dashes:
        return "push"
    return words.before_dashes[0] if words.before_dashes[0] in _STASH_ACTIONS else UNKNOWN


def makes_a_stash(run: GitRun) -> bool:
    return run.subcommand == "stash" and stash_action(words_of(run)) in ("push", "save")


def stashed_paths(words: Arguments) -> list[str]:
    """Empty for everything. The operands of `save` are its message."""
    return [] if stash_action(words) == "save" else words.before_dashes[1:] + words.after_dashes


def head_action(run: GitRun) -> str | None:
    """What git writes in HEAD's reflog for this call. None if it writes nothing."""
    words = words_of(run)
    match run.subcommand:
        case "stash":
            return "reset" if makes_a_stash(run) and not stashed_paths(words) else None
        case "checkout" | "switch" | "reset" if words.after_dashes or len(words.before_dashes) > 1:
            return None
        case "switch":
            return "checkout"
    return run.subcommand


def names_of(pathspecs: Collection[str], cwd: str, root: str) -> frozenset[str] | None:
    """Files and folders by git's names for them, the root being "". None unless all are plain paths."""
    names = set()
    for pathspec in pathspecs:
        path = root if pathspec == ":/" else normal(pathspec, cwd)
        is_special = pathspec != ":/" and pathspec.startswith((":", "~"))
        if is_special or not _NOT_PLAIN.isdisjoint(pathspec) or not inside(path, root):
            return None
        names.add("" if path == root else shown(path, root).replace(os.sep, "/"))
    return frozenset(names)


def covers(names: Collection[str], name: str) -> bool:
    return "" in names or name in names or any(folder in names for folder in names_above(name))
