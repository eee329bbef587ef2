"""A copy of a project and of what its links lead to, from which no path leads back to the real files."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Callable, Iterator
from mmap import ACCESS_READ, mmap
from pathlib import Path

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside, moved, normal, shown
from ckpt_tui.store.base.system import is_a_link, unlink
from ckpt_tui.store.base.wording import size
from ckpt_tui.store.bisecting.references import References, other_paths_to
from ckpt_tui.store.git.worktrees import is_home_or_above
from ckpt_tui.store.snapshots.rules import CACHES

# Of what one link out of the project leads to.
MOST_LINKED_BYTES = 2_000_000_000
_LONGEST_TEXT = 100_000_000
# No file takes less of a disk.
_BLOCK = 4096


class Stopped(Exception):
    pass


class Mirror:
    """Dependencies are copied too: through a link or a hard link, a test could write to the real ones.

    Paths in text files are turned to the copy. If it `is_mounted` over the real folders too, that catches all other
    paths. `progress` is told the number of files copied, and returns False to stop.
    """

    def __init__(
        self,
        root: str,
        parent: str,
        is_ignored: Callable[[str], bool],
        progress: Callable[[int], bool],
        *,
        is_mounted: bool,
    ) -> None:
        self.root, self.parent, self.is_mounted = root, parent, is_mounted
        self.folder = os.path.join(parent, os.path.basename(root))
        self.is_ignored, self._progress = is_ignored, progress
        self.not_copied: list[str] = []
        self.read_only: list[str] = []
        self._copies = {root: self.folder}
        # The folder to show at each real folder's path.
        self.mounts: dict[str, str] = {}
        self._waiting = [root]
        self._unturned: list[tuple[str, str]] = []
        self._copied = 0
        self.references = References({})

    def place(self, path: str) -> str:
        top = self._top_of(path)
        return moved(path, top, self._copies[top]) if top else path

    def _top_of(self, path: str) -> str:
        return max((top for top in self._copies if inside(path, top)), key=len, default="")

    def complete(self) -> None:
        """Copies what is still missing, at first all of it, and turns the paths in new files to the copy."""
        if inside(self.parent, self.root):
            raise Problem(f"The temporary folder {self.parent} is inside the project.", "Set TMPDIR to another one.")
        has_grown = bool(self._waiting)
        while self._waiting:
            self._copy_top(self._waiting.pop())
        if has_grown:
            self.references = References(self._copies, short=not self.is_mounted)
        while self._unturned:
            self._tell_progress()
            self._turn(*self._unturned.pop())

    def _tell_progress(self) -> None:
        if not self._progress(self._copied):
            raise Stopped

    def _copy_top(self, top: str) -> None:
        place = self._copies[top]
        os.makedirs(os.path.dirname(place), exist_ok=True)
        if not os.path.lexists(top):
            return
        self.copy(top, top)
        if os.path.isdir(top):
            for path in _walk(top, self.not_copied.append):
                self._copied += 1
                self._tell_progress()
                self.copy(path, top)
            aliases = (os.path.realpath(path) for path, target in other_paths_to(top).items() if target == top)
            self.mounts |= dict.fromkeys({top, *aliases}, place)

    def copy(self, path: str, top: str) -> None:
        """`top` is the project, or the link's target, that it is copied as part of."""
        place = moved(path, top, self._copies[top])
        if is_a_link(path):
            self.link(path, os.readlink(path), top)
        elif os.path.isdir(path):
            os.mkdir(place)
        elif os.path.isfile(path) and os.access(path, os.R_OK):
            shutil.copy2(path, place)
            self._unturned.append((path, place))
        else:
            self.not_copied.append(path)

    def write(self, path: str, data: bytes, mode: int) -> None:
        with open(self.place(path), "xb") as file:
            file.write(data)
        os.chmod(self.place(path), mode)
        self._unturned.append((path, self.place(path)))

    def link(self, path: str, target: str, top: str) -> None:
        place, reached = moved(path, top, self._copies[top]), normal(target, os.path.dirname(path))
        stays_inside = inside(reached, top) and inside(normal(target, os.path.dirname(place)), self._copies[top])
        if not stays_inside:
            target = self._way_out(path, os.path.join(os.path.dirname(path), target))
        os.symlink(target, place)

    def _way_out(self, link: str, reached: str) -> str:
        """Where the copy of a link that leaves its folder must lead."""
        real = os.path.realpath(reached)
        if not self._top_of(real) and not self._is_out_of_harms_way(link, real):
            self._copies[real] = os.path.join(self.parent, f".linked-{len(self._copies)}", os.path.basename(real))
            self._waiting.append(real)
        top = self._top_of(real)
        # A linked package finds its own dependencies from its real path, so it keeps that where a mount allows.
        keeps_its_path = not top or (self.is_mounted and top != self.root and os.path.isdir(top))
        return reached if keeps_its_path else self.place(real)

    def _is_out_of_harms_way(self, link: str, real: str) -> bool:
        """Whether it needs no copy. Raises if it needs one that can't be made."""
        if any(inside(real, folder) for folder in self.read_only):
            return True
        if not os.path.isdir(real):
            return os.path.exists(real) and not _is_changeable_file(real)
        refusal = f"The link {shown(link, self.root)} leads to {real}"
        if is_home_or_above(real) or inside(self.root, real) or inside(self.parent, real):
            raise Problem(f"{refusal}, which is too wide to copy.", "A test could change it, so nothing was run.")
        total, is_writable = 0, os.access(real, os.W_OK)
        for path in _walk(real, lambda unreadable: None):
            self._tell_progress()
            total += max(os.lstat(path).st_size, _BLOCK)
            is_writable = is_writable or os.access(path, os.W_OK)
            if is_writable and total > MOST_LINKED_BYTES:
                if not self.is_mounted:
                    too_large = f"{refusal}, which holds over {size(MOST_LINKED_BYTES)}."
                    raise Problem(too_large, "That is not copied, and a test could change it, so nothing was run.")
                self.read_only.append(real)
                self.mounts[real] = real
                return True
        return not is_writable

    def _turn(self, path: str, place: str) -> None:
        """The file keeps its times, or a build would take it for a change."""
        status = os.lstat(place)
        if not (status.st_size and stat.S_ISREG(status.st_mode) and os.access(place, os.R_OK)):
            return
        with open(place, "rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
            if not self.references.are_in(data):
                return
            text = data[:] if len(data) <= _LONGEST_TEXT and data.find(b"\0") < 0 else None
        if text is not None:
            os.chmod(place, 0o600)
            Path(place).write_bytes(self.references.turned(text))
            os.chmod(place, stat.S_IMODE(status.st_mode))
            os.utime(place, ns=(status.st_atime_ns, status.st_mtime_ns))
        elif not self.is_mounted:
            self._do_without(path, place)

    def _do_without(self, path: str, place: str) -> None:
        """For a binary file that names the real project. A build can make an ignored one again."""
        if inside(path, self.root) and not self.is_ignored(path):
            raise Problem(
                f"{shown(path, self.root)} names the real project, and is not text that can be pointed at the copy.",
                "A test could change the project through it, so nothing was run.",
            )
        unlink(place)
        self.not_copied.append(path)


def _walk(top: str, unreadable: Callable[[str], object]) -> Iterator[str]:
    """Each folder comes before what is in it. No link is followed."""
    for parent, folders, files in os.walk(top, onerror=lambda error: unreadable(error.filename)):
        folders[:] = [name for name in folders if name != ".git" and name not in CACHES]
        yield from (os.path.join(parent, name) for name in folders + files if name != ".git")
        folders[:] = [name for name in folders if not is_a_link(os.path.join(parent, name))]  # as a junction is


def _is_changeable_file(path: str) -> bool:
    """Not a device, and not an installed program such as a virtualenv's Python, which runs only from its own place."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK | os.W_OK)):
        return False
    with open(path, "rb") as file:
        return not (os.access(path, os.X_OK) and b"\0" in file.read(64))
