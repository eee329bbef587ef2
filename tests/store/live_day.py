"""A day of work in real time, with real files, real git and a real shell, and the truth about it.

Every new line carries a mark, so the author of any line on disk is known without asking the product.
"""

import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from ckpt_tui.app.demo.stage import hunks
from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.plans.revert import plan_revert
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import checkpoint_in
from ckpt_tui.store.queries.project import Project
from ckpt_tui.store.restore.apply import apply
from ckpt_tui.store.restore.undo import plan_undo
from ckpt_tui.store.snapshots.shelf import snapshots_folder
from tests.hooked import HookedStage
from tests.support import SHELL_PATH

_MARK = re.compile(rb"zq(\d+)")
_IDENTITY = {f"GIT_{role}_{field}": "dev" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
# Longer than a tick of the clock that stamps files.
_BREATH = 0.016
_MOST_DIFFED = 5
_SCRIPTS = {
    "python3": f'exec {shlex.quote(sys.executable)} -IS "$@"',
    # Like real formatters, these leave alone a file that is in order. One writes in place, and one by renaming.
    "ruff": "for f in $(grep -rl --include='*.py' ' = ' .); do t=$(sed 's/ = /=/' $f); printf '%s\\n' \"$t\" >$f; done",
    "prettier": "for f in $(grep -rl --include='*.md' '[a-z]=' .); do sed -i 's/\\([a-z]\\)=/\\1 = /' $f; done",
    # Nothing in its words tells what it does.
    "chore": 'eval "$CHORE"',
    "pytest": "true",
}


def install_scripts(tools):
    for name, body in _SCRIPTS.items():
        (tools / name).write_text(f"#!/bin/sh\n{body}\n")
        (tools / name).chmod(0o755)


def files_of(project):
    found = {}
    for folder, folders, names in os.walk(project):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (project / folder / name for name in names):
            found[str(path.relative_to(project))] = path.read_bytes()
    return found


def marks_in(files):
    return {int(mark) for data in files.values() for mark in _MARK.findall(data)}


def after_default_restore(plan, files):
    files, chosen = dict(files), plan.chosen()
    for item in (item for item in plan.items if item.path in chosen):
        name = os.path.relpath(item.path, plan.root)
        files.pop(name, None)
        if item.target.digest:
            files[name] = item.target.read()
    return files


class LiveSession(HookedStage):
    """`befores` and `afters` have the project's files on either side of each prompt."""

    def __init__(self, places, project, seed="live", *, hooks=False, diffs=False):
        super().__init__(places.client, project, 0, (project.name, seed))
        self.places, self.hooks, self.diffs = places, hooks, diffs
        self.befores, self.afters, self.log = [], [], []

    def fire(self, event, **more):
        if self.hooks:
            super().fire(event, **more)

    @contextmanager
    def turn(self, prompt="Work"):
        time.sleep(_BREATH)
        self.befores.append(files_of(self.project))
        self.log.append(f"--- prompt {len(self.befores)} of {self.id[:4]}")
        with super().turn(prompt):
            yield
        self.afters.append(files_of(self.project))
        time.sleep(_BREATH)

    def call(self, tool, arguments):
        time.sleep(_BREATH)
        self.log.append(f"{tool}{' (subagent)' if self._agent else ''}: {list(arguments.values())}")
        return super().call(tool, arguments)

    def _run(self, command, chore=""):
        path = f"{os.environ['PATH']}:{SHELL_PATH}"
        environment = os.environ | _IDENTITY | {"PATH": path, "CHORE": chore}
        done = subprocess.run(["bash", "-c", command], cwd=self.project, env=environment, capture_output=True)
        self.log[-1] += (f" # {chore}" if chore else "") + (" # failed" if done.returncode else "")
        return done.returncode == 0

    def sh(self, command, chore=""):
        before = files_of(self.project)
        use = self.call("Bash", {"command": command})
        succeeded = self._run(command, chore)
        details = self._diff_since(before) if self.diffs and succeeded else {}
        self.result(use, "" if succeeded else "Exit code 1", details, failed=not succeeded)
        return succeeded

    def _diff_since(self, before):
        after, files = files_of(self.project), []
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name) and not name.endswith(".env"):
                changed = hunks(before.get(name, b"").decode(), after.get(name, b"").decode(), tabs=True)
                flags = {"created": name not in before, "deleted": name not in after}
                files.append({"filePath": str(self.project / name), "hunks": changed, **flags})
        diff = {"files": files[:_MOST_DIFFED], "changedFiles": [file["filePath"] for file in files]}
        diff |= {f"{how}Files": [file["filePath"] for file in files if file[how]] for how in ("created", "deleted")}
        return {"bashEditDiff": diff}

    def by_hand(self, command):
        self.log.append(f"by hand: {command}")
        time.sleep(_BREATH)
        return self._run(command)

    def loaded(self):
        return Project(self.places, load_session(str(self.transcript)))

    def rewind(self, number, **options):
        project = self.loaded()
        return plan_rewind(project, checkpoint_in(project.session, str(number)), **options)

    def revert(self, number):
        project = self.loaded()
        return plan_revert(project, checkpoint_in(project.session, str(number)))


# {a} and {b} are files, {new} a free name, {word} a word that {a} has once, and {mark} a new mark.
COMMANDS = [
    "sed -i 's/{word}/{mark}/' {a}",
    "sed -i.bak '/{word}/d' {a} && rm {a}.bak",
    "perl -pi -e 's/{word}/{mark}/' {a}",
    "echo 'added = {mark}' >> {a}",
    "echo 'added = {mark}' | tee -a {a} > /dev/null",
    "cat > {new} <<'END'\nfirst = {mark}\nsecond = {mark}b\nEND",
    "cat > {a} <<'END'\nfirst = {mark}\nEND",
    "cat {b} >> {a}",
    "awk '{{sub(/{word}/, \"{mark}\")}} 1' {a} > tmp && mv tmp {a}",
    "python3 -c \"import pathlib; p = pathlib.Path('{a}'); p.write_text(p.read_text() + 'py = {mark}\\n')\"",
    "cd {folder} && sed -i '1i top = {mark}' {base}",
    "mv {a} {new}",
    "mv {a} {new}",
    "mv {a} {b}",
    "mv {folder} {new_folder}",
    "cp {a} {new}",
    "cp {a} {b}",
    "cp {a} keep.tmp && echo 'try = {mark}' >> {a} && pytest; mv keep.tmp {a}",
    "rm {a}",
    "rm -rf {folder}",
    "grep -q nothing {a} && rm {a} || true",
    "grep -rl {word} . --exclude-dir=.git | xargs sed -i 's/{word}/{mark}/'",
    "ruff format .",
    "prettier --write .",
    "pytest",
]
CHORES = ["echo 'chore = {mark}' >> {a}", "echo 'made = {mark}' > {new}", "sed -i 's/{word}/{mark}/' {a}", "rm {a}"]
CHORES += ["mv {a} {new}", "true"]
GIT_COMMANDS = [
    "git add -A && git commit -qm Work",
    "git add -A && git commit -qm Work",
    "git commit -qam Work",
    "git add {a} && git commit -q --amend --no-edit",
    "git mv {a} {new}",
    "git mv {folder} {new_folder}",
    "git rm -qf {a}",
    "git checkout -- {a}",
    "git restore .",
    "git reset -q --hard",
    "git reset -q --hard HEAD~1",
    "git clean -fdq",
    "git stash -q",
    "git stash -q && pytest; git stash pop -q",
    "git stash pop -q",
    "git checkout -qb topic{number}",
    "git checkout -q main",
]
TYPING = ["sed -i '2i mine = {mark}' {a}", "echo 'mine = {mark}' >> {a}", "echo 'mine = {mark}' > {new}"]


class RandomDay:
    """`theirs` has each mark that a person or the other session wrote, with the number of prompts before it."""

    def __init__(self, places, project, seed, *, hooks=False):
        self.random, self.project, self.places = random.Random(seed), project, places
        self.theirs, self._marks = {}, 0
        self.session = LiveSession(places, project, seed, hooks=hooks, diffs=self.random.random() < 0.25)
        self.rival = LiveSession(places, project, (seed, "rival"), hooks=hooks)
        self.log = self.rival.log = self.session.log
        self.has_git = self.random.random() < 0.8
        self._begin()
        for _ in range(self.random.randint(2, 5)):
            self._turn(self.session)
            self._meanwhile()

    def _begin(self):
        for name in ("src/a.py", "src/b.py", "doc/c.md", "doc/local.env"):
            self.session.put(name, "".join(f"line={self._mark()}\n" for _ in range(8)).encode())
        self.session.put(".gitignore", b"*.env\n")
        if self.has_git:
            self.session.by_hand("git init -qb main && git add -A && git commit -qm Start")
        if self.random.random() < 0.4:
            self.session.by_hand(self.random.choice(TYPING).format(**self._words(theirs=True)))

    def _mark(self, *, theirs=False):
        self._marks += 1
        if theirs:
            self.theirs[self._marks] = len(self.session.befores)
        return f"zq{self._marks}q"

    def _words(self, *, theirs):
        files = {name: data for name, data in files_of(self.project).items() if "/" in name}
        if len(files) < 2:
            return None
        a, b = self.random.sample(sorted(files), 2)
        words = re.findall(r"zq\d+q", files[a].decode())
        word = self.random.choice([word for word in words if words.count(word) == 1] or ["absent"])
        mark, (folder, base) = self._mark(theirs=theirs), os.path.split(a)
        new = f"{os.path.dirname(b)}/new{self._marks}{os.path.splitext(a)[1]}"
        places = {"a": a, "b": b, "new": new, "folder": folder, "base": base, "new_folder": f"dir{self._marks}"}
        return {**places, "word": word, "mark": mark, "number": self._marks}

    def _turn(self, session):
        with session.turn():
            agent = session.begin_subagent("Help") if self.random.random() < 0.15 else None
            for _ in range(self.random.randint(1, 3)):
                if words := self._words(theirs=session is self.rival):
                    self._act(session, words)
            if agent:
                session.end_subagent(agent, "Done.")

    def _act(self, session, words):
        dice = self.random.random()
        if dice < 0.3:
            session.read(words["a"])
            session.edit(words["a"], words["word"], words["mark"], large=self.random.random() < 0.3)
        elif dice < 0.36:
            session.write(words["new"], f"written = {words['mark']}\n")
        elif dice < 0.46:
            session.sh("chore", self.random.choice(CHORES).format(**words))
        elif dice < 0.66 and self.has_git and session is self.session:
            session.sh(self.random.choice(GIT_COMMANDS).format(**words))
        else:
            command = self.random.choice(COMMANDS)
            # An old file that someone else moves over ours can't be told from an edit made at that old time.
            session.sh(("cp {a} {b}" if command == "mv {a} {b}" and session is self.rival else command).format(**words))

    def _meanwhile(self):
        dice = self.random.random()
        if dice < 0.35 and (words := self._words(theirs=True)):
            self.session.by_hand(self.random.choice(TYPING).format(**words))
            if self.has_git and self.random.random() < 0.2:
                time.sleep(1.02 - time.time() % 1)  # git counts whole seconds, and no person is that quick
                self.session.by_hand("git add -A && git commit -qm Mine")
        elif dice < 0.47:
            self._turn(self.rival)
        elif dice < 0.62:
            self._restore()

    def _restore(self):
        number, kind = self.random.randint(1, len(self.session.befores)), self.random.choice(["rewind", "revert"])
        plan = getattr(self.session, kind)(number)
        report = apply(self.places, plan, plan.chosen(force=self.random.random() < 0.3))
        self.log.append(f"{kind} {number}: {[os.path.basename(path) for path in report.restored + report.deleted]}")
        if report.entry_id and self.random.random() < 0.4:
            plan = plan_undo(self.places)
            apply(self.places, plan, plan.chosen())
            self.log.append("undo")

    @contextmanager
    def without(self, source):
        """Takes one source of evidence away for a while."""
        transcript = self.session.transcript
        records = transcript.read_bytes()
        words = {"shell diffs": b'"bashEditDiff"', "start status": b'"gitStatus"'}
        snapshots = Path(snapshots_folder(self.places.data))
        folders = {"backups": self.session.backups, "git": self.project / ".git", "snapshots": snapshots}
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
