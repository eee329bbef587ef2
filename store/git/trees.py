"""Entries and names in git's trees. Names are relative to the root, with "/"."""

from __future__ import annotations

from typing import NamedTuple

FOLDER_MODE, LINK_MODE, SUBMODULE_MODE = 0o40000, 0o120000, 0o160000


class TreeEntry(NamedTuple):
    mode: int
    oid: str

    @property
    def is_file(self) -> bool:
        """A link counts as one."""
        return self.mode not in (FOLDER_MODE, SUBMODULE_MODE)


def names_above(name: str) -> list[str]:
    """The folders that hold it, innermost first. The root is ""."""
    folders = []
    while name:
        name = name.rpartition("/")[0]
        folders.append(name)
    return folders


def name_in(folder: str, base: str) -> str:
    return f"{folder}/{base}" if folder else base
