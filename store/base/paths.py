"""Path arithmetic that also holds for transcripts written on another system."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache

_DEVICES = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}
_PORTS, _PORT_NUMBERS = ("COM", "LPT"), "123456789¹²³"


def has_drive(path: str) -> bool:
    """Whether it starts with a drive or a share, as a whole path does on Windows."""
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")


def from_windows(folder: str) -> bool:
    """As `has_drive`, but also after `normal` has turned a share's backslashes into slashes."""
    return has_drive(folder) or folder.startswith("//")


@lru_cache(maxsize=4096)
def normal(path: str, base: str = "") -> str:
    """One spelling for each absolute path: no dots, an upper-case drive, this system's separator."""
    if has_drive(path) or from_windows(base) or (os.sep == "\\" and path.startswith("/")):
        return _normal_for_windows(path, base).replace("\\", os.sep)
    return os.path.normpath(os.path.join(base, path))


def _normal_for_windows(path: str, base: str) -> str:
    """Letter case does not matter there, so the folders that it shares with `base` are spelled as in that."""
    import ntpath

    base = ntpath.normpath(_with_its_drive(base)) if base else ""
    names = ntpath.normpath(ntpath.join(base, _with_its_drive(path))).split("\\")
    for place, name in enumerate(base.split("\\")[: len(names)]):
        if name.lower() != names[place].lower():
            break
        names[place] = name
    joined = "\\".join(names)
    return joined[0].upper() + joined[1:]


def _with_its_drive(path: str) -> str:
    """Git Bash writes `C:\\` as `/c/`, Cygwin as `/cygdrive/c/`, and Windows itself as `\\\\?\\C:\\`."""
    if path[:4] in ("\\\\?\\", "//?/"):
        return "\\\\" + path[8:] if path[4:7].upper() == "UNC" else path[4:]
    root, letter, *rest = [*path.removeprefix("/cygdrive").split("/", 2), ""]
    if path.startswith("/") and not root and len(letter) == 1 and letter.isascii() and letter.isalpha():
        return f"{letter}:\\{rest[0] if rest else ''}"
    return path


def is_here(path: str) -> bool:
    """Whether a normal path is a whole one on this system, and not from another."""
    if os.sep == "/":
        return path.startswith("/") and not path.startswith("//")
    return has_drive(path)


def windows_name_trouble(path: str) -> str:
    """Windows would take such a name for a device, for a stream of another file, or for a shorter name."""
    for name in path[2:].split("\\"):
        stem = name.partition(".")[0].rstrip(" ").upper()
        if stem in _DEVICES or (len(stem) == 4 and stem.startswith(_PORTS) and stem[3] in _PORT_NUMBERS):
            return f"Windows keeps the name {stem} for a device"
        if name.endswith((".", " ")):
            return "Windows can't hold a name that ends with a dot or a space"
        for character in name:
            if character in '<>:"|?*' or character < " ":
                return f"Windows can't hold a name with {character!r} in it"
    return ""


def inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies under it."""
    return path == folder or (bool(folder) and path.startswith(folder.rstrip(os.sep) + os.sep))


@lru_cache(maxsize=1024)
def shown(path: str, root: str) -> str:
    """Relative inside `root`, absolute elsewhere."""
    return path[len(root.rstrip(os.sep)) + 1 :] if path != root and inside(path, root) else path


def moved(path: str, old_root: str, new_root: str) -> str:
    if old_root == new_root or not inside(path, old_root):
        return path
    return new_root if path == old_root else os.path.join(new_root, shown(path, old_root))


def name_of(path: str) -> str:
    return os.path.basename(path)


def folder_of(path: str) -> str:
    """As `os.path.dirname` for a normal path, in a fifth of the time."""
    folder = path.rpartition(os.sep)[0]
    return folder if os.sep in folder[2:] else os.path.dirname(path)


def lineage(path: str) -> list[str]:
    """The path, then each folder above it."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) not in (found[-1], ""):
        found.append(parent)
    return found


def folders_above(paths: Iterable[str]) -> set[str]:
    return {folder for parent in set(map(folder_of, paths)) for folder in lineage(parent)}
