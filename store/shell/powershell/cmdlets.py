"""The cmdlets that change files, each as the standard program or the redirect that does the same."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from typing import NamedTuple

from ckpt_tui.store.shell.invocations import Invocation
from ckpt_tui.store.shell.kinds import UNKNOWN
from ckpt_tui.store.shell.powershell.parameters import Bound, Signature
from ckpt_tui.store.shell.powershell.values import as_path, in_any_case
from ckpt_tui.store.shell.streams import Output
from ckpt_tui.store.shell.words import is_plain, place
from ckpt_tui.store.shell.wrappers import Program


class Use(NamedTuple):
    """`step` has its folder and footing. `piped` is its input: None if it has none, and unknown unless it is text."""

    bound: Bound
    step: Invocation
    piped: list[str] | None
    newline: str
    # What it writes may have been made from what the file held.
    has_read: bool

    def paths(self, name: str = "path", *, literal: bool = False) -> list[str]:
        if name in ("path", "filepath") and "literalpath" in self.bound:
            name, literal = "literalpath", True
        return [as_path(text, literal=literal) for text in self.bound.get(name, [UNKNOWN])]

    def runs(self, name: str, options: list[str], paths: list[str], *, certain: bool = True) -> Invocation:
        footing = self.step.footing if certain else self.step.footing.doubtful()
        return self.step._replace(program=Program(name, [*options, "--", *paths]), footing=footing)

    def writes(self, paths: list[str], text: str | None, *, appends: bool = False) -> list[Invocation]:
        appends |= text is None and self.has_read
        spellings = (spelling for path in paths for spelling in in_any_case(path))
        return [self.step._replace(outputs=(Output(place(path, self.step.cwd), appends, text),)) for path in spellings]


def _remove(use: Use) -> list[Invocation]:
    paths = [spelling for path in use.paths() for spelling in in_any_case(path)]
    return [use.runs("rm", ["-rf" if "recurse" in use.bound else "-f"], paths)]


def _destination(use: Use) -> str:
    """Input takes the place of the path, so that an argument may mean something else."""
    given = use.paths("destination") if "destination" in use.bound else ["."]
    return given[0] if len(given) == 1 and use.piped is None else UNKNOWN


def _move(use: Use) -> list[Invocation]:
    """Unlike `mv`, it fails where a file is in the way, which a later command's success would hide."""
    certain = use.step.footing.checked or "force" in use.bound
    return [use.runs("mv", [], [source, _destination(use)], certain=certain) for source in use.paths()]


def _copy(use: Use) -> list[Invocation]:
    options = ["-pr" if "recurse" in use.bound else "-p"]
    # Into a folder that is there, it merges only in part without -Force.
    certain = use.step.footing.checked or "force" in use.bound or "recurse" not in use.bound
    return [use.runs("cp", options, [source, _destination(use)], certain=certain) for source in use.paths()]


def _rename(use: Use) -> list[Invocation]:
    """Not even -Force makes it replace a file."""
    source, name = use.paths()[0].rstrip("/"), use.paths("newname", literal=True)[0].removeprefix("./")
    is_a_name = "/" not in name and use.piped is None
    destination = posixpath.join(posixpath.dirname(source), name) if is_a_name else UNKNOWN
    return [use.runs("mv", ["-T"], [source, destination], certain=use.step.footing.checked)]


def _new_paths(use: Use) -> list[str]:
    if "name" not in use.bound:
        return use.paths(literal=True)
    folders = use.paths() if "path" in use.bound else ["."]
    return [posixpath.join(folder, use.paths("name", literal=True)[0]) for folder in folders]


def _make_folder(use: Use) -> list[Invocation]:
    return [use.runs("mkdir", ["-p"], _new_paths(use))]


def _new(use: Use) -> list[Invocation]:
    kind, paths = "".join(use.bound.get("itemtype", use.bound.get("type", ["file"]))).lower(), _new_paths(use)
    if kind and "directory".startswith(kind):
        return _make_folder(use)
    if not (kind and "file".startswith(kind)):
        return [use.runs("ln", [], [UNKNOWN, path]) for path in paths]
    values = use.bound.get("value", [""] if use.piped is None else [UNKNOWN])
    text = values[0] if len(values) == 1 and is_plain(values[0]) and values[0].isascii() else None
    if "force" in use.bound:
        folders = [posixpath.dirname(path) for path in paths if "/" in path]
        return [use.runs("mkdir", ["-p"], folders), *use.writes(paths, text)]
    if use.step.footing.checked:
        return use.writes(paths, text)
    # A file that is there already stays as it is.
    return use.writes(paths, "" if text == "" else None, appends=True)


def _text(use: Use) -> str | None:
    """Only plain ASCII is the same bytes in Windows' own release and in later ones."""
    lines = use.bound.get("value", use.piped)
    encoding = "".join(use.bound.get("encoding", ["ascii"])).lower()
    if lines is None or ("value" in use.bound and use.piped is not None):
        return None
    if not (encoding == "ascii" or (encoding == "utf8nobom" and use.step.footing.checked)):
        return None
    text = "".join(line if "nonewline" in use.bound else line + use.newline for line in lines)
    return text if is_plain(text) and (text.isascii() or encoding == "utf8nobom") else None


def _set_content(use: Use) -> list[Invocation]:
    return use.writes(use.paths(), _text(use))


def _add_content(use: Use) -> list[Invocation]:
    """Unless it is told one, it takes on the file's own encoding."""
    return use.writes(use.paths(), _text(use) if "encoding" in use.bound else None, appends=True)


def _clear_content(use: Use) -> list[Invocation]:
    """It makes no file."""
    return use.writes(use.paths(), "" if use.step.footing.checked else None, appends=not use.step.footing.checked)


def _out_file(use: Use) -> list[Invocation]:
    """It writes what a screen would show: in UTF-16 in Windows' own release, and in UTF-8 in later ones."""
    paths = use.paths("path" if "path" in use.bound else "filepath")
    return use.writes(paths, None, appends=not use.bound.keys().isdisjoint(("append", "noclobber")))


class Cmdlet(NamedTuple):
    signature: Signature
    steps: Callable[[Use], list[Invocation]]


_CONTENT = Signature("path value", "literalpath encoding", "force nonewline")
_OUTPUT = Signature("filepath encoding", "path literalpath inputobject width", "append force noclobber nonewline")
_BY_NAMES = {
    "remove-item ri rm del erase rd rmdir": Cmdlet(Signature("path", "literalpath", "force recurse"), _remove),
    "move-item mi mv move": Cmdlet(Signature("path destination", "literalpath", "force"), _move),
    "copy-item cpi cp copy": Cmdlet(Signature("path destination", "literalpath", "force recurse"), _copy),
    "rename-item rni ren": Cmdlet(Signature("path newname", "literalpath", "force"), _rename),
    "new-item ni": Cmdlet(Signature("path", "name itemtype type value target", "force"), _new),
    "mkdir md": Cmdlet(Signature("path", "name", "force"), _make_folder),
    "set-content": Cmdlet(_CONTENT, _set_content),
    "add-content ac": Cmdlet(_CONTENT, _add_content),
    "clear-content clc": Cmdlet(Signature("path", "literalpath", "force"), _clear_content),
    "out-file tee-object tee": Cmdlet(_OUTPUT, _out_file),
}
CMDLETS = {name: cmdlet for names, cmdlet in _BY_NAMES.items() for name in names.split()}
