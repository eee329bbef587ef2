"""Objects that nothing refers to any more. They stay loose until git collects them, with the times of their making."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property

from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.git.program import Git

# Git packs them once there are about 7,000. With far more, it has been told not to.
_MOST_IN_A_FOLDER = 400
# A disk's clock is coarse.
_SLACK = 0.02


class LooseObjects:
    def __init__(self, git: Git, folder: str) -> None:
        self._git, self._folder = git, folder

    @cached_property
    def _times(self) -> dict[str, float]:
        times: dict[str, float] = {}
        for start in (f"{number:02x}" for number in range(256)):
            with suppress(OSError):
                names = names_in(os.path.join(self._folder, start))
                if len(names) > _MOST_IN_A_FOLDER:
                    return {}
                times |= {start + name: os.path.getmtime(os.path.join(self._folder, start, name)) for name in names}
        return times

    def written(self, kind: str, start: float, end: float) -> dict[str, int]:
        """The sizes, by id, of the commits or the blobs from that time."""
        oids = [oid for oid, time in self._times.items() if start - _SLACK <= time <= end + _SLACK and oid.isalnum()]
        answers = self._git.run("cat-file", "--batch-check", stdin="\n".join(oids).encode())[1] if oids else b""
        headers = (line.split() for line in answers.decode().splitlines())
        return {header[0]: int(header[2]) for header in headers if header[1] == kind}
