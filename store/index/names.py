"""The names in the code that a session wrote, for the search. The code itself stays out of the index."""

from __future__ import annotations

import os
import string

_LETTERS = (string.ascii_letters + string.digits + "_").encode()
_ONLY_NAMES = bytes(byte if byte in _LETTERS or byte > 127 else ord(" ") for byte in range(256))
_SHORTEST, _LONGEST = 3, 64
_MOST_READ = 200_000
_OF_SECRETS = (".env", ".pem", ".key")


class NamesInCode:
    def __init__(self) -> None:
        self._seen: set[bytes] = set()

    def new_in(self, path: str, text: str) -> str:
        """Those that it has not met yet, one a line. A file of settings or keys has none."""
        file = os.path.basename(path)
        if file.startswith(".") or file.endswith(_OF_SECRETS):
            return ""
        new = set(text[:_MOST_READ].encode(errors="replace").translate(_ONLY_NAMES).split()) - self._seen
        self._seen |= new
        return b"\n".join([name for name in sorted(new) if _SHORTEST <= len(name) <= _LONGEST]).decode()
