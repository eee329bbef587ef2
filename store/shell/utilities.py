"""The standard programs that write, remove and carry the files that they name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable

from ckpt_tui.store.base.paths import has_drive
from ckpt_tui.store.facts.events import Reach
from ckpt_tui.store.shell.actions import (
    Alter,
    Carry,
    ChangeMode,
    MakeFolder,
    Operation,
    Remove,
    RemoveFolder,
    Unnamed,
    Write,
)
from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.modes import mode_change
from ckpt_tui.store.shell.options import possible_values, split
from ckpt_tui.store.shell.words import blurred, is_device, is_pattern, place

_RECURSIVE = ("-r", "-R", "--recursive")
_MAY_DECLINE = ("-n", "-i", "-I", "-u", "-k", "--no-clobber", "--interactive", "--update")
_PLAIN_CARRYING = (
    "-f -v -r -R -a -p -t -T -n -i -u -k --force --verbose --recursive --archive --no-clobber --interactive "
    "--update --target-directory --no-target-directory"
)


def _paths(words: list[str], step: Invocation) -> list[str]:
    return [place(word, step.cwd) for word in words if word and not is_device(word)]


def rm(step: Invocation) -> list[Operation]:
    arguments = split(step.program.arguments)
    certain = not arguments.has(*_MAY_DECLINE)
    paths = _paths(arguments.operands, step)
    # It refuses `.` and `..`.
    paths = [path for path in paths if posixpath.basename(path.rstrip("/")) not in (".", "..")]
    recursive = arguments.has(*_RECURSIVE) or step.program.name in ("rimraf", "trash")
    must_exist = step.footing.checked and not arguments.has("-f", "--force") and step.program.name == "rm"
    return [Operation(Remove(path, recursive, must_exist=must_exist), certain) for path in paths]


def git_rm(step: Invocation) -> list[Operation]:
    arguments = split(step.program.arguments)
    if arguments.has("--cached", "-n", "--dry-run"):
        return []
    if arguments.has("--pathspec-from-file"):
        return [Operation(Unnamed(Reach.ANY_FILE))]
    # Git matches patterns itself, across folders, and refuses a file that has changes.
    paths = _paths([re.sub(r"^:.*|[*?]", UNKNOWN, word) for word in arguments.operands], step)
    certain = step.footing.checked and not arguments.has("--ignore-unmatch")
    return [Operation(Remove(path, arguments.has("-r"), tracked_only=True), certain) for path in paths]


def mv(step: Invocation) -> list[Operation]:
    return _carry(step, moves=True)


def git_mv(step: Invocation) -> list[Operation]:
    if split(step.program.arguments).has("-n", "--dry-run"):
        return []
    # It refuses a file that is not tracked, which is common.
    return [Operation(moving.action, moving.certain and step.footing.checked) for moving in mv(step)]


def cp(step: Invocation) -> list[Operation]:
    return _carry(step, moves=False)


def _carry(step: Invocation, *, moves: bool) -> list[Operation]:
    arguments = split(step.program.arguments, ("-t", "--target-directory", "-S"))
    folders = arguments.values("-t", "--target-directory")
    words = [*arguments.operands, *folders]
    if len(words) < 2 or not all(words) or arguments.has("-b", "--backup", "-S", "--suffix"):
        return [Operation(Unnamed(Reach.ANY_FILE, may_move=moves))]
    *sources, destination = [place(word, step.cwd) for word in words]
    if sources == ["/dev/null"]:
        return [Operation(Write(destination, b""))]
    if is_pattern(destination) or not arguments.only(_PLAIN_CARRYING):
        named = [*sources, destination] if moves else [destination]
        return [Operation(Unnamed(Reach.ANY_FILE, blurred(path), may_move=moves)) for path in named]
    into = True if folders or len(sources) > 1 else None
    if arguments.has("-T", "--no-target-directory"):
        into = False
    recursive = moves or arguments.has(*_RECURSIVE, "-a", "--archive")
    keeps_mode = moves or arguments.has("-p", "-a", "--archive")
    certain = not arguments.has(*_MAY_DECLINE)
    return [Operation(Carry(source, destination, moves, recursive, keeps_mode, into), certain) for source in sources]


def tee(step: Invocation) -> list[Operation]:
    arguments = split(step.program.arguments)
    paths = _paths(arguments.operands, step)
    are_distinct = len(set(paths)) == len(paths) and UNKNOWN not in "".join(paths)
    data = step.given.encode() if step.given is not None and are_distinct else None
    return [Operation(Write(path, data, arguments.has("-a", "--append"))) for path in paths]


def touch(step: Invocation) -> list[Operation]:
    arguments = split(step.program.arguments, ("-d", "-t", "-r", "--date", "--reference"))
    if arguments.has("-c", "--no-create", "-h"):
        return []
    return [Operation(Write(path, b"", appends=True)) for path in _paths(arguments.operands, step)]


def truncate(step: Invocation) -> list[Operation]:
    arguments = split(step.program.arguments, ("-s", "--size", "-r"))
    empties = arguments.values("-s", "--size") == ["0"] and arguments.only("-s --size")
    return [Operation(Write(path, b"") if empties else Alter(path)) for path in _paths(arguments.operands, step)]


def chmod(step: Invocation) -> list[Operation]:
    words = [word for word in step.program.arguments if not re.fullmatch("-[Rfvc]+|--(recursive|verbose)?", word)]
    recursive = any(re.fullmatch("-[fvc]*R[fvc]*|--recursive", word) for word in step.program.arguments)
    apply = mode_change(words[0]) if words else None
    return [Operation(ChangeMode(path, apply, recursive)) for path in _paths(words[1:], step)]


def mkdir(step: Invocation) -> list[Operation]:
    arguments = split(step.program.arguments, ["-m"])
    return [Operation(MakeFolder(path, arguments.has("-p", "--parents"))) for path in _paths(arguments.operands, step)]


def rmdir(step: Invocation) -> list[Operation]:
    return [Operation(RemoveFolder(path)) for path in _paths(split(step.program.arguments).operands, step)]


def ln(step: Invocation) -> list[Operation]:
    """Also `install` and `rsync`: the last operand is written, or something under it."""
    arguments = split(step.program.arguments, ("-m", "-o", "-g", "-e", "--exclude", "--include"))
    if step.program.name == "rsync" and arguments.has("-n", "--dry-run"):
        return []
    if len(arguments.operands) < 2 or arguments.has("-t", "--target-directory", "--remove-source-files"):
        return [Operation(Unnamed(Reach.ANY_FILE, may_move=arguments.has("--remove-source-files")))]
    *sources, last = arguments.operands
    destinations = [last]
    # Options may follow the destination, as in `rsync a/ b --exclude-from list`.
    while len(sources) > 1 and destinations[-1] in possible_values(step.program.arguments):
        destinations.append(sources.pop())
    local = [word for word in destinations if ":" not in word or has_drive(word)]
    return [Operation(Unnamed(Reach.ANY_FILE, _written_by_ln(sources, word, step))) for word in local]


def _written_by_ln(sources: list[str], destination: str, step: Invocation) -> str:
    if step.program.name == "ln" and len(sources) == 1 and destination.endswith((".", "/")):
        destination = posixpath.join(destination, posixpath.basename(sources[0]))
    return blurred(place(destination, step.cwd))


def alters_operands(step: Invocation) -> list[Operation]:
    return [Operation(Alter(path)) for path in _paths(split(step.program.arguments).operands, step)]


UTILITIES: dict[str, Callable[[Invocation], list[Operation]]] = {
    "rm": rm, "unlink": rm, "rimraf": rm, "trash": rm, "mv": mv, "cp": cp, "tee": tee, "touch": touch,
    "truncate": truncate, "chmod": chmod, "mkdir": mkdir, "rmdir": rmdir, "ln": ln, "install": ln, "rsync": ln,
    "scp": ln, "dos2unix": alters_operands, "unix2dos": alters_operands, "shred": alters_operands,
    "sponge": alters_operands,
}  # fmt: skip
