"""A change to one file in git's own form, which carries modes, links, empty files and binary ones."""

from __future__ import annotations

import base64
import hashlib
import os
import zlib

from ckpt_tui.store.content.diff import compare, hunk_text
from ckpt_tui.store.content.state import ABSENT, Shape, State

_BYTES_A_LINE = 52
_LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


def git_patch(name: str, old: State, new: State, *, as_binary: bool = False) -> str:
    """`git apply` takes it, once it is encoded with surrogate escapes. Git knows no folders, so those give nothing."""
    old, new = (ABSENT if state.shape is Shape.FOLDER else state for state in (old, new))
    if old.exists and new.exists and old.shape is not new.shape:
        return git_patch(name, old, ABSENT, as_binary=as_binary) + git_patch(name, ABSENT, new, as_binary=as_binary)
    if (old.digest, _mode(old)) == (new.digest, _mode(new)):
        return ""
    sides = _quoted("a/", name), _quoted("b/", name)
    lines = [f"diff --git {sides[0]} {sides[1]}"]
    if not old.exists:
        lines.append(f"new file mode {_mode(new)}")
    elif not new.exists:
        lines.append(f"deleted file mode {_mode(old)}")
    elif _mode(old) != _mode(new):
        lines += [f"old mode {_mode(old)}", f"new mode {_mode(new)}"]
    before, after = old.read(), new.read()
    if before == after:
        return "\n".join([*lines, ""])
    lines.append(f"index {_oid(old)}..{_oid(new)}" + (f" {_mode(old)}" if _mode(old) == _mode(new) else ""))
    diff = compare(State.of_bytes(before, 0), State.of_bytes(after, 0), exact=True)
    if as_binary or not diff.lines or b"\0" in before or b"\0" in after:
        return "\n".join([*lines, "GIT binary patch", *_literal(after), "", *_literal(before), "", ""])
    tab = "\t" if " " in name else ""
    lines.append(f"--- {sides[0] + tab if old.exists else '/dev/null'}")
    lines.append(f"+++ {sides[1] + tab if new.exists else '/dev/null'}")
    return "\n".join([*lines, "".join(hunk_text(diff, hunk) for hunk in diff.hunks)])


def _mode(state: State) -> str:
    if state.shape is Shape.FILE:
        return "100755" if state.mode & 0o100 else "100644"
    return "120000" if state.exists else ""


def _oid(state: State) -> str:
    data = state.read()
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest() if state.exists else "0" * 40


def _quoted(prefix: str, name: str) -> str:
    name = prefix + name.replace(os.sep, "/")
    if name.isprintable() and '"' not in name and "\\" not in name:
        return name
    plain = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name))
    return f'"{"".join(plain)}"'


def _literal(data: bytes) -> list[str]:
    packed = zlib.compress(data)
    pieces = [packed[start : start + _BYTES_A_LINE] for start in range(0, len(packed), _BYTES_A_LINE)]
    rows = [_LENGTHS[len(piece) - 1] + base64.b85encode(piece, pad=True).decode() for piece in pieces]
    return [f"literal {len(data)}", *rows]
