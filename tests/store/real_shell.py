"""Runs a command in real bash, and plays the model's changes on the same files."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from ckpt_tui.store.base.paths import inside
from ckpt_tui.store.evidence.calls import CommandRun
from ckpt_tui.store.evidence.commands.source import Commands
from ckpt_tui.store.facts.effects import Append, Replace, Rewrite, SetMode, Transfer
from ckpt_tui.store.facts.events import Actor, Author, Reach

UNSURE = "unsure"
# Found before the tests narrow PATH.
_PROGRAMS = {
    name: shutil.which(name)
    for name in """awk bash cat chmod cp env find grep ln ls mkdir mv perl rm rmdir sed seq sh sleep sort tee timeout
    touch truncate unlink wc xargs""".split()  # noqa: SIM905
}


def install_programs(tools):
    for name, path in _PROGRAMS.items():
        if path is None:
            pytest.skip(f"{name} is not installed")
        (tools / name).symlink_to(path)


class File(NamedTuple):
    data: bytes
    mode: int = 0o644


def files_in(folder):
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and ".git" not in path.parts]
    return {str(path): File(path.read_bytes(), path.stat().st_mode & 0o777) for path in paths}


def fill(folder, contents):
    for name, data in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
        (folder / name).chmod(0o644)
    return folder


def run(command, folder, locale="C.UTF-8"):
    started = time.time()
    environment = {name: os.environ[name] for name in ("PATH", "HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")}
    environment["LC_ALL"] = locale
    done = subprocess.run(
        ["bash", "-c", command], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, umask=0o22
    )
    return CommandRun(Actor(Author.COMMAND, started, time.time(), command=command), str(folder), done.returncode == 0)


def modelled(runs, folder, known):
    runs = [run._replace(root=str(folder)) for run in runs]
    return Commands(runs).played_on(lambda: dict.fromkeys(map(str, known), float("-inf")))


def predicted(commands, before):
    """Each path's file, or UNSURE."""
    files = dict(before)
    changes = [(change, path) for path in commands.paths(0) for change in commands.changes(path)]
    for change, path in sorted(changes, key=lambda pair: pair[0].time):
        effect = change.load()
        if not change.certain:
            files[path] = UNSURE
        elif not isinstance(effect, Transfer):
            files[path] = _after(effect, files.get(path))
        elif path == effect.source and files.get(path):
            files[effect.destination] = files[path]
            if effect.moves:
                files[path] = None
    return {path: file for path, file in files.items() if file}


def _after(effect, file):
    if isinstance(effect, Replace) and not effect.version.exists:
        return None
    if isinstance(effect, Replace):
        return File(effect.version.data(), file.mode if isinstance(file, File) else 0o644)
    if file is UNSURE:
        return UNSURE
    if isinstance(effect, Append):
        return file._replace(data=file.data + effect.data) if file else File(effect.data)
    if isinstance(effect, SetMode):
        return file and file._replace(mode=effect.apply(file.mode))
    if isinstance(effect, Rewrite) and file:
        data = effect.apply(file.data)
        return UNSURE if data is None else file._replace(data=data)
    return None if isinstance(effect, Rewrite) else UNSURE


def is_in_a_gap(path, commands, stays=True):
    reaches = (Reach.ANY_FILE, Reach.EXISTING_FILES) if stays else (Reach.ANY_FILE,)
    scopes = [gap.scope for gap in commands.gaps if gap.reach in reaches]
    return any(inside(path, scope.folder) and path.endswith(scope.endings or "") for scope in scopes)


def compare(command, folder):
    """Fails on a wrong prediction. Gives the paths that the model left open."""
    before = files_in(folder)
    commands = modelled([run(command, folder)], folder, before)
    after, prediction = files_in(folder), predicted(commands, before)
    left_open = {
        path
        for path in after.keys() | prediction.keys()
        if prediction.get(path) is UNSURE or is_in_a_gap(path, commands, stays=path in after and path in prediction)
    }
    assert {p: f for p, f in prediction.items() if p not in left_open} == {
        p: f for p, f in after.items() if p not in left_open
    }, command
    return left_open
