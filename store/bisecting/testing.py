"""One run of the user's test command."""

from __future__ import annotations

import glob
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import psutil

from ckpt_tui.store.base.errors import Problem
from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.base.system import end_group, with_private_mounts
from ckpt_tui.store.bisecting.mirror import Mirror, Stopped
from ckpt_tui.store.bisecting.references import References
from ckpt_tui.store.retention.scratch_folders import MARK, end_processes_of

_OUTPUT_KEPT = 64_000
_POLL = 0.05
_SITES = ("lib/python*/site-packages", "Lib/site-packages")
_POINTERS = ("*.pth", "*.egg-link", "__editable__*.py")


class Ended(NamedTuple):
    """`status` is None after a timeout, and negative for a signal. `output` is the end of it."""

    status: int | None
    seconds: float
    output: str


def can_mount(root: str) -> bool:
    """Only a try shows it: containers, and the defaults of some distributions, forbid namespaces."""
    command = with_private_mounts("true", {root: root})
    return bool(command and subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0)


def run_test(command: str, mirror: Mirror, cwd: str, timeout: float, wanted: Callable[[], bool]) -> Ended:
    """It runs at the copy's own path, which also holds for a program outside the mounts, such as Docker's daemon."""
    command = mirror.references.turned_text(command)
    began = time.monotonic()
    with tempfile.TemporaryFile() as output:
        # In a session of its own, it can't take the terminal, and Ctrl+C reaches us first.
        process = subprocess.Popen(
            with_private_mounts(command, mirror.mounts) if mirror.is_mounted else command,
            shell=not mirror.is_mounted,
            cwd=cwd,
            env=_environment(mirror, cwd),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            while process.poll() is None and time.monotonic() - began < timeout:
                if not wanted():
                    raise Stopped
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL)
            status = process.returncode
        finally:
            _end_all(process, mirror.parent)
        return Ended(status, time.monotonic() - began, _tail(output))


def _environment(mirror: Mirror, cwd: str) -> Mapping[str, str]:
    """Paths into the project, such as an active virtualenv's, lead into the copy."""
    turned = {name: mirror.references.turned_text(value) for name, value in os.environ.items()}
    return turned | {
        "PWD": cwd,
        MARK: mirror.parent,
        # Python would take a rewritten file of the same size and second for the one that it had compiled.
        "PYTHONDONTWRITEBYTECODE": "1",
        # The copy has no .git, so git would go on to a real repository above it.
        "GIT_CEILING_DIRECTORIES": os.pathsep.join([mirror.parent, os.path.dirname(mirror.root)]),
    }


def _end_all(process: subprocess.Popen[bytes], folder: str) -> None:
    """Kills the test, and whatever it left running."""
    started = []
    with suppress(psutil.Error):
        started = psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    process.kill()
    process.wait()
    end_group(process.pid)  # macOS hides the environment of its own programs
    end_processes_of(folder)
    for one in started:
        with suppress(psutil.Error):
            one.kill()


def _tail(output: IO[bytes]) -> str:
    output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_KEPT, 0))
    return output.read().decode(errors="replace")


def refuse_outside_installs(root: str) -> None:
    """For where nothing can be mounted. An environment outside the project is not ours to point at the copy."""
    references = References({root: root})
    for pointer in sorted(_pointers()):
        is_copied = inside(pointer, root) or inside(os.path.realpath(pointer), root)
        if not is_copied and _names(pointer, references):
            raise Problem(
                f"{pointer} leads Python to the real project, so nothing was run.",
                "Leave that environment, or use a virtual environment inside the project.",
            )


def _pointers() -> Iterator[str]:
    prefixes = {os.path.dirname(folder.rstrip(os.sep)) for folder in os.get_exec_path()}
    prefixes.update(os.environ.get(name, "") for name in ("VIRTUAL_ENV", "CONDA_PREFIX"))
    for prefix in filter(None, [*prefixes, os.path.expanduser("~/.local")]):
        for pattern in (f"{site}/{pointer}" for site in _SITES for pointer in _POINTERS):
            yield from glob.glob(os.path.join(glob.escape(prefix), pattern))


def _names(pointer: str, references: References) -> bool:
    with suppress(OSError):
        return references.are_in(Path(pointer).read_bytes())
    return False
