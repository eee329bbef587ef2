"""What tests share: the command line in this process, recordings, git, and made-up sessions."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from ckpt_tui.app.cli.main import main
from ckpt_tui.app.demo.stage import Stage
from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.base.system import permissions
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import checkpoint_in

RECORDINGS = Path(__file__).parent / "fixtures/recordings"
RECORDED_HOME = "/home/dev"
_RECORDED_MODE = re.compile(r'(?<=")[0-7]{3}(?= [0-9a-f]{16}")')
PARTIAL = 3
COMMAND = [sys.executable, "-c", "from ckpt_tui.app.cli.main import run; run()"]
# The commands that tests run are written for GNU's sed. On macOS, Homebrew's gnu-sed has it under its usual name here.
_GNU_SED = shutil.which("gsed")
SHELL_PATH = f"{Path(_GNU_SED).resolve().parents[1]}/libexec/gnubin:{os.defpath}" if _GNU_SED else os.defpath
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell, or calls such as fork")
WINE = sys.platform == "win32" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
needs_birth_times = pytest.mark.skipif(WINE, reason="Wine keeps no birth times")
needs_links = pytest.mark.skipif(WINE, reason="Wine makes no symbolic links")
needs_respelling = pytest.mark.skipif(WINE, reason="Wine ignores a rename that changes only letter case")
needs_modes = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


class Cli:
    def __init__(self, capsys):
        self._capsys = capsys

    def run(self, *arguments):
        self._capsys.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as usage:
            status = usage.code
        return Ran(status, *self._capsys.readouterr())

    def json(self, *arguments):
        ran = self.run(*arguments, "--json")
        assert ran.status in (0, PARTIAL), ran.err
        return json.loads(ran.out)

    def skips(self, *arguments):
        """Reasons by file name."""
        return {Path(skip["path"]).name: skip["reason"] for skip in self.json(*arguments)["skipped"]}


def extract(fixture, folder):
    with tarfile.open(fixture) as archive:
        if sys.platform == "win32" and any(member.issym() for member in archive):
            pytest.skip("the recording holds POSIX symbolic links")
        archive.extraction_filter = lambda member, path: member  # links and modes are part of the fixture
        archive.extractall(folder)


def unpack(name, home):
    """Lays a recording out in `home`, its paths rewritten to fit, and returns the truth about it."""
    extract(RECORDINGS / f"{name}.tar.xz", home)
    store = home / ".claude"
    pointers = [path for path in [*home.rglob(".git"), *home.rglob("gitdir")] if path.is_file()]
    for path in [*store.rglob("*.jsonl"), *pointers]:
        rewrite(path, path.read_bytes().replace(RECORDED_HOME.encode(), home.as_posix().encode()))
    for folder in list((store / "projects").iterdir()):
        folder.rename(folder.with_name(folder.name.replace("-home-dev", re.sub("[^A-Za-z0-9]", "-", str(home)), 1)))
    truth = (RECORDINGS / f"{name}.json").read_text(encoding="utf-8")
    return json.loads(_RECORDED_MODE.sub(lambda mode: f"{permissions(int(mode[0], 8)):o}", truth))


def rewrite(path, data):
    times = path.stat()
    path.write_bytes(data)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


def git(folder, *arguments, when=None):
    identity = {"NAME": "dev", "EMAIL": "dev@example.com", "DATE": f"@{int(when or time.time())} +0000"}
    environment = {f"GIT_{role}_{field}": identity[field] for role in ("AUTHOR", "COMMITTER") for field in identity}
    done = subprocess.run(
        ["git", *arguments], cwd=folder, env=os.environ | environment, check=True, capture_output=True
    )
    return done.stdout.decode().strip()


def commit(folder, when=None):
    if not (folder / ".git").exists():
        git(folder, "init", "-qb", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work", "--allow-empty", when=when)
    return git(folder, "rev-parse", "HEAD")


def new_stage(places, project, seed=0, hours_ago=10, **more):
    return Stage(
        places.client, project, float(int(time.time())) - hours_ago * 3600 + 0.25, (project.name, seed), **more
    )


def edited(stage, files=("a.txt",)):
    """One prompt that turns "old" into "new" in each file."""
    for name in files:
        stage.put(name, b"old\n")
    stage.prompt("Make it new")
    for name in files:
        stage.edit(name, "old", "new")
    stage.reply("Done.")
    return stage


def plan_of(places, stage, number=1):
    session = load_session(str(stage.transcript))
    return plan_rewind(Project(places, session), checkpoint_in(session, str(number)))


def records_of(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def mark_running(places, session_id, folder, kind="interactive", pid=None):
    (places.client / "sessions").mkdir(parents=True, exist_ok=True)
    fields = {"pid": pid or os.getpid(), "sessionId": session_id, "cwd": str(folder), "kind": kind}
    (places.client / f"sessions/{fields['pid']}.json").write_text(json.dumps(fields))


def configure(places, text):
    places.config.mkdir(parents=True, exist_ok=True)
    places.settings.write_bytes(text.encode())
