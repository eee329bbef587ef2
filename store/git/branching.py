"""Making a new branch out of whole files. HEAD, the index and the working tree are never touched."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.content.state import Shape, State
from ckpt_tui.store.git.branch import current_branch
from ckpt_tui.store.git.objects import quoted
from ckpt_tui.store.git.program import NoGit
from ckpt_tui.store.git.repository import Repository
from ckpt_tui.store.git.trees import LINK_MODE
from ckpt_tui.store.git.worktrees import all_worktrees

_NOBODY = "ckpt-tui <ckpt-tui@localhost>"


class Commit(NamedTuple):
    """`files` are by git's names for them."""

    message: str
    time: float
    files: Mapping[str, State]


def require_new_branch(repository: Repository, name: str) -> None:
    is_plain = name.isprintable() and not name.startswith("-") and name not in ("HEAD", "@")
    if not is_plain or repository.git.run("check-ref-format", f"refs/heads/{name}", worst_status=1)[0]:
        raise Problem(f'"{name}" can\'t be the name of a branch.')
    # A branch that is checked out has no commit yet if it is the first.
    is_current = name in map(current_branch, all_worktrees(repository.root))
    if is_current or repository.text("rev-parse", "-q", "--verify", f"refs/heads/{name}", worst_status=1):
        raise Problem(f"The branch {name} exists already.", "Name a new one.")


def make_branch(repository: Repository, name: str, base: str, commits: Sequence[Commit]) -> list[str]:
    """The ids of the commits, oldest first. `base` is empty if they begin a history."""
    require_new_branch(repository, name)
    stream = b"".join(_stream(repository, name, base, commits))
    # Git moves the branch only once it has read `done`, and never off a commit that someone has made meanwhile.
    return repository.git.write("fast-import", "--quiet", "--done", stdin=stream).decode().split()


def _stream(repository: Repository, branch: str, base: str, commits: Sequence[Commit]) -> Iterator[bytes]:
    author, committer = (_identity(repository, role) for role in ("AUTHOR", "COMMITTER"))
    for mark, commit in enumerate(commits, 1):
        when = f"{int(commit.time)} +0000"
        yield os.fsencode(f"commit refs/heads/{branch}\nmark :{mark}\n")
        yield f"author {author} {when}\ncommitter {committer} {when}\n".encode()
        yield _data(commit.message.replace("\0", "").encode(errors="replace"))
        if base and mark == 1:
            yield f"from {base}\n".encode()
        # A file goes before the folder that needs its name.
        for name, state in sorted(commit.files.items(), key=lambda file: file[1].exists):
            yield _change(repository, name, state)
        yield f"\nget-mark :{mark}\n".encode()
    yield b"done\n"


def _identity(repository: Repository, role: str) -> str:
    try:
        return repository.text("var", f"GIT_{role}_IDENT").rsplit(" ", 2)[0]
    except NoGit:
        return _NOBODY


def _data(data: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(data), data)


def _change(repository: Repository, name: str, state: State) -> bytes:
    if not state.exists:
        return b"D %b\n" % quoted(name)
    file_mode = 0o100755 if state.mode & 0o100 else 0o100644
    mode = LINK_MODE if state.shape is Shape.LINK else file_mode
    if state.shape is Shape.FILE and repository.attributes.of(name).converted:
        oid = repository.git.write("hash-object", "-w", "--stdin", f"--path={name}", stdin=state.read())
        return b"M %o %b %b\n" % (mode, oid.strip(), quoted(name))
    return b"M %o inline %b\n%b" % (mode, quoted(name), _data(state.read()))
