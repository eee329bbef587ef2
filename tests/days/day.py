"""A seeded day of work, and the truth about it.

Every new line carries a mark, so the author of any line on disk is known without asking the product.
"""

import os
import random
import re
import shutil
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

from ckpt_tui.store.restore.apply import apply
from ckpt_tui.store.restore.undo import plan_undo
from tests.days import mixes
from tests.store.live_day import LiveSession, files_of, install_scripts

_SLOW_SECONDS = 1.8


class Deed(NamedTuple):
    """The files on either side of something that the session or someone else did, once so many prompts had begun."""

    is_the_sessions: bool
    prompts: int
    before: dict[str, bytes]
    after: dict[str, bytes]

    @property
    def names(self):
        return {
            name for name in self.before.keys() | self.after.keys() if self.before.get(name) != self.after.get(name)
        }


def install_programs(tools):
    """The formatter for Python is the real one."""
    install_scripts(tools)
    (tools / "ruff").unlink()
    (tools / "ruff").symlink_to(shutil.which("ruff", path=os.path.dirname(sys.executable)))


class Day:
    """`theirs` has each mark that a person or the other session wrote, with the number of prompts before it."""

    def __init__(self, places, project, seed, mix, *, hooks=False):
        self.random, self.project, self.places, self.mix, self.hooks = random.Random(seed), project, places, mix, hooks
        self.theirs, self.deeds, self._marks, self._files = {}, [], 0, {}
        # The files that a tool or a plain command worked on.
        self.named = set()
        self.session = LiveSession(places, project, seed, hooks=hooks, diffs=self.random.random() < 0.25)
        self.rival = LiveSession(places, project, (seed, "rival"), hooks=hooks)
        self.session.around_commands = self.rival.around_commands = True
        self.log = self.rival.log = self.session.log
        self.has_git = self.random.random() < (0.8 if mix is mixes.ROUGH else 0.95)
        self._formats_at_the_end = self.random.random() < 0.1
        self._begin()
        for _ in range(self.random.randint(2, 5)):
            self._turn(self.session)
            self._between_prompts()

    def _begin(self):
        names = [f"{folder}/{letter}.py" for letter in "abcdefgh"[: self.mix.files] for folder in ("src", "lib")]
        for name in (*names[: self.mix.files * 2 - 2], "src/index.py", "doc/c.md", "doc/local.env"):
            # Most of a project is in its formatter's style already.
            equals = "=" if self.mix is mixes.ROUGH or self.random.random() < 0.2 else " = "
            self.session.put(name, "".join(f"line{equals}{self._mark()}\n" for _ in range(8)).encode())
        fixed = {".gitignore": b"*.env\n", "package.json": b"needs\n", "package-lock.json": b"needs\n"}
        for name, data in (fixed | mixes.SCRIPTS).items():
            self.session.put(name, data)
        if self.has_git:
            self.session.by_hand("git init -qb main && git add -A && git commit -qm Start")
        if self.random.random() < 0.4:
            self._by_hand(mixes.TYPING)
        self._note(self.rival)

    def _mark(self, *, theirs=False):
        self._marks += 1
        if theirs:
            self.theirs[self._marks] = len(self.session.befores)
        return f"zq{self._marks}q"

    def _note(self, doer):
        """Whatever has changed since the last note is that session's work; or with None, a person's."""
        files = files_of(self.project)
        if files != self._files:
            self.deeds.append(Deed(doer is self.session, len(self.session.befores), self._files, files))
        self._files = files

    def _words(self, *, theirs):
        files = {
            name: data for name, data in files_of(self.project).items() if "/" in name and name not in mixes.SCRIPTS
        }
        if len(files) < 2:
            return None
        a, b = self.random.sample(sorted(files), 2)
        words = re.findall(r"zq\d+q", files[a].decode())
        word = self.random.choice([word for word in words if words.count(word) == 1] or ["absent"])
        mark, (folder, base) = self._mark(theirs=theirs), os.path.split(a)
        new = f"{os.path.dirname(b)}/new{self._marks}{os.path.splitext(a)[1]}"
        places = {"a": a, "b": b, "new": new, "folder": folder, "base": base, "new_folder": f"dir{self._marks}"}
        return {**places, "word": word, "mark": mark, "number": self._marks}

    def _pick(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def _turn(self, session):
        with session.turn():
            agent = session.begin_subagent("Help") if self.random.random() < 0.15 else None
            for _ in range(self.random.randint(1, self.mix.most_calls)):
                if words := self._words(theirs=session is self.rival):
                    self._call(session, self._pick(self.mix.calls), words)
                    self._note(session)
            if agent:
                session.end_subagent(agent, "Done.")
        if self._formats_at_the_end:
            session.run_stop_hook("chore", "ruff format .")
            self._note(session)

    def _call(self, session, kind, words):
        if kind == "edit" or (kind in mixes.GIT and not self.has_git):
            self.named.add(words["a"])
            session.read(words["a"])
            session.edit(words["a"], words["word"], words["mark"], large=self.random.random() < 0.5)
        elif kind == "write":
            self.named.add(words["new"])
            session.write(words["new"], f"written = {words['mark']}\n")
        elif kind == "stopped":
            command = self.random.choice([*mixes.COMMANDS["sed"], *mixes.COMMANDS["remove"], "mv {a} {new}"])
            session.sh(f"{command} && pytest".format(**words), stopped=True)
        elif kind == "slow":
            command, chore = self.random.choice(mixes.SLOW)
            parts = self.random.sample([chore.format(**words) or "true", f"sleep {_SLOW_SECONDS}"], 2)
            session.sh(command, "; ".join(parts), lambda: self._during_a_command(session))
        else:
            chosen = self.random.choice(mixes.COMMANDS[kind])
            command, chore = (chosen, "") if isinstance(chosen, str) else chosen
            if kind in ("remove", "sed", "move") and "{a}" in command:
                self.named.add(words["a"])
            session.sh(command.format(**words), chore.format(**words))

    def _during_a_command(self, session):
        time.sleep(_SLOW_SECONDS / 3)
        self._note(session)
        self._by_hand(mixes.TYPING if self.random.random() < 0.85 else mixes.RENAMING)

    def _by_hand(self, commands):
        if words := self._words(theirs=True):
            self.session.by_hand(self.random.choice(commands).format(**words))
            self._note(None)

    def _between_prompts(self):
        match self._pick(self.mix.between):
            case "typing":
                self._by_hand(mixes.TYPING)
                if self.has_git and self.random.random() < 0.2:
                    time.sleep(1.02 - time.time() % 1)  # git counts whole seconds, and no person is that quick
                    self.session.by_hand("git add -A && git commit -qm Mine")
            case "renaming":
                self._by_hand(mixes.RENAMING)
            case "another session":
                self._turn(self.rival)
            case "restore":
                self._restore()

    def _restore(self):
        number, kind = self.random.randint(1, len(self.session.befores)), self.random.choice(["rewind", "revert"])
        plan = getattr(self.session, kind)(number)
        report = apply(self.places, plan, plan.chosen(force=self.random.random() < 0.3))
        self.log.append(f"{kind} {number}: {[os.path.basename(path) for path in report.restored + report.deleted]}")
        if self.random.random() < 0.4 and report.entry_id:
            plan = plan_undo(self.places)
            apply(self.places, plan, plan.chosen())
            self.log.append("undo")
        self._note(None)

    @contextmanager
    def without(self, source):
        """Takes one source of evidence away for a while."""
        transcript = self.session.transcript
        records = transcript.read_bytes()
        words = {"shell diffs": b'"bashEditDiff"', "start status": b'"gitStatus"'}
        folders = {
            "backups": self.session.backups,
            "git": self.project / ".git",
            "snapshots": self.places.data / "snapshots",
        }
        folder, aside = folders.get(source), self.project.with_name("aside")
        if source in words and words[source] in records:
            transcript.write_bytes(records.replace(words[source], b'"somethingElse"'))
            yield True
            transcript.write_bytes(records)
        elif folder and folder.exists():
            shutil.move(folder, aside)
            yield True
            shutil.move(aside, folder)
        else:
            yield False
