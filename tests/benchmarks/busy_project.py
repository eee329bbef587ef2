"""busy_project.py HOME FILES [--hooks]: one project with a year of commits, and a month of sessions.

Each session has ten prompts. They edit two files and run the tests; some write or remove a file, or run a script or a
formatter; the last one commits. Sessions have backups, and long outputs as real ones do.
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

from ckpt_tui.app.demo.stage import Stage
from ckpt_tui.store.base.places import Places
from ckpt_tui.store.base.settings import load_settings
from ckpt_tui.store.snapshots import shelf

SESSIONS, COMMITS, DAY = 300, 5000, 86400
BUSIEST = "src/p0/m0.py"
_OUTPUT = "tests/test_cart.py::test_total PASSED\n" * 400


class BusyProject:
    def __init__(self, home, files, *, hooks):
        self._home, self._root, self._hooks, self._random = home, home / "code/project-0", hooks, random.Random(1)
        self._names = [f"src/p{number // 40}/m{number}.py" for number in range(files)]
        self._made = []
        self._root.mkdir(parents=True, exist_ok=True)
        now = time.time()
        self._commit_a_year(now - 400 * DAY)
        ids = [self._session(number, now - 28 * DAY * (1 - number / SESSIONS) - 3600) for number in range(SESSIONS)]
        (home / "sessions").write_text(" ".join(ids))

    def _git(self, *words, at, given=None):
        who = {"NAME": "dev", "EMAIL": "dev@example.invalid", "DATE": f"@{int(at)} +0000"}
        identity = {f"GIT_{role}_{field}": who[field] for role in ("AUTHOR", "COMMITTER") for field in who}
        subprocess.run(["git", *words], cwd=self._root, env=os.environ | identity, input=given, check=True)

    def _line(self):
        return f"v{self._random.getrandbits(40):x} = call({self._random.getrandbits(30)})\n"

    def _commit_a_year(self, start):
        files = {name: [self._line() for _ in range(40)] for name in self._names}
        stream, changed, when = [], self._names, start
        for number in range(COMMITS - SESSIONS):
            when = start + number * 370 * DAY / COMMITS
            stream.append(f"commit refs/heads/main\ncommitter d <d@e> {int(when)} +0000\ndata 4\nwork\n")
            for name in changed:
                files[name][self._random.randrange(40)] = self._line()
                stream.append(f"M 644 inline {name}\ndata {len(text := ''.join(files[name]))}\n{text}\n")
            changed = [*self._random.sample(self._names, 2), self._random.choice(self._names[:200])]
        self._git("init", "-qb", "main", at=when)
        self._git("fast-import", "--quiet", at=when, given="".join(stream).encode())
        self._git("read-tree", "-u", "--reset", "HEAD", at=when)
        for name in self._names:
            os.utime(self._root / name, (when, when))

    def _snapshot(self, stage, event, prompt=""):
        if self._hooks:
            places = Places.from_environment()
            facts = {"event": event, "session": stage.id, "prompt": shelf.prompt_key(prompt) if prompt else ""}
            with patch.object(shelf.time, "time_ns", lambda: int((stage.clock + 0.1) * 1e9)):
                ours = shelf.Shelf(places.data, str(self._root))
                ours.take(load_settings(places.settings), str(places.client), 600, facts)

    def _session(self, number, start):
        stage = Stage(self._home / ".claude", self._root, start, seed=number)
        for prompt in range(1, 11):
            stage.prompt(text := f"Task {number}.{prompt}", pause=60)
            self._snapshot(stage, shelf.PROMPT, text)
            often_edited = BUSIEST if prompt == 1 else self._random.choice(self._names[:200])
            for name in (often_edited, self._random.choice(self._names)):
                stage.read(name)
                old = self._random.choice((self._root / name).read_text().splitlines(keepends=True))
                stage.edit(name, old, self._line())
            stage.shell(f"pytest -q -k t{self._random.getrandbits(16)} 2>&1 | tail -400", _OUTPUT)
            self._other_work(stage, number, prompt)
            stage.reply("Done.")
            self._snapshot(stage, shelf.STOP)
        return stage.id

    def _other_work(self, stage, number, prompt):
        if prompt == 3:
            self._made.append(f"src/new/n{number}.py")
            stage.write(self._made[-1], "".join(self._line() for _ in range(40)))
        elif prompt == 5 and number % 2:
            (self._root / (name := self._made.pop(0))).unlink()
            stage.shell(f"rm {name}")
        elif prompt in (7, 8):
            stage.shell(f"python3 tools/report.py --day {number}" if prompt == 7 else "ruff format src")
        elif prompt == 10:
            self._git("add", "-A", at=stage.clock + 1.5)
            self._git("commit", "-qm", "work", at=stage.clock + 1.5)
            stage.shell("git add -A && git commit -qm work")


if __name__ == "__main__":
    BusyProject(Path(sys.argv[1]), int(sys.argv[2]), hooks="--hooks" in sys.argv)
