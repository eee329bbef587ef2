"""Where a benchmark runs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.measure import Cost, Terminal, timed

CKPT = str(Path(sys.executable).with_name("ckpt-tui"))


class Home:
    """A throwaway home folder. `amount` fills its store; see big_store."""

    work: Path

    def __init__(self, name, amount="", *, is_kept=False):
        self.path = self.work / name
        self.project = self.path / "code/project-0"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.path), "LANG": "C.UTF-8"}
        self.environment["CLAUDE_CONFIG_DIR"] = str(self.path / ".claude")
        self.environment["CODEX_HOME"] = str(self.path / ".codex")
        if not (amount or is_kept):
            shutil.rmtree(self.path, ignore_errors=True)
        elif amount and not self.path.exists():
            subprocess.run([sys.executable, "-m", "tests.benchmarks.big_store", self.path, amount], check=True)
        self.project.mkdir(parents=True, exist_ok=True)

    def time(self, *command, forget="", given=b""):
        """`forget` is a folder of the home to remove first."""
        self.forget(forget)
        return timed(command, self.environment, self.project, given)

    def forget(self, folder):
        if folder:
            shutil.rmtree(self.path / folder, ignore_errors=True)
            os.sync()

    def open(self, *command):
        return Terminal(command, self.environment, self.project)

    def first_frame(self, pattern, *command, forget=""):
        self.forget(forget)
        terminal = self.open(*command)
        return Cost(terminal.wait_for(pattern), terminal.close())
