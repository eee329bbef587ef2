"""A session in real time, with real files, real git and a real shell."""

import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager

from ckpt_tui.app.demo.stage import hunks
from ckpt_tui.store.agents.claude.loader import load_session
from ckpt_tui.store.evidence.project import Project
from ckpt_tui.store.plans.revert import plan_revert
from ckpt_tui.store.plans.rewind import plan_rewind
from ckpt_tui.store.queries.checkpoints import checkpoint_in
from tests.hooked import HookedStage
from tests.support import SHELL_PATH

_IDENTITY = {f"GIT_{role}_{field}": "dev" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
# Longer than a tick of the clock that stamps files.
_BREATH = 0.016
_MOST_DIFFED = 5
_REFUSAL = "The user doesn't want to proceed with this tool use."
_SCRIPTS = {
    "python3": f'exec {shlex.quote(sys.executable)} -IS "$@"',
    # Like real formatters, these leave alone a file that is in order. One writes in place, and one by renaming.
    "ruff": "for f in $(grep -rl --include='*.py' ' = ' .); do t=$(sed 's/ = /=/' $f); printf '%s\\n' \"$t\" >$f; done",
    "prettier": "for f in $(grep -rl --include='*.md' '[a-z]=' .); do sed -i 's/\\([a-z]\\)=/\\1 = /' $f; done",
    # Nothing in its words tells what it does.
    "chore": 'eval "$CHORE"',
    "pytest": 'eval "$CHORE"',
    "npm": 'eval "$CHORE"',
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

    def _back_up(self, name):
        """As the client does: a file of the same size that is older than its backup counts as unchanged."""
        path, backup = self.project / name, name in self._tracked and self._tracked[name][1]["backupFileName"]
        if backup and path.is_file():
            file, copy = path.stat(), (self.backups / backup).stat()
            if file.st_size == copy.st_size and file.st_mtime < copy.st_mtime:
                return self._tracked[name][1]
        return super()._back_up(name)

    def _run(self, command, chore="", meanwhile=None):
        path = f"{os.environ['PATH']}:{SHELL_PATH}"
        environment = os.environ | _IDENTITY | {"PATH": path, "CHORE": chore, "RUFF_NO_CACHE": "true"}
        place = len(self.log) - 1
        quietly = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(["bash", "-c", command], cwd=self.project, env=environment, **quietly) as process:
            if meanwhile:
                meanwhile()
            output = process.communicate()[0]
        self.log[place] += (f" # {chore}" if chore else "") + (" # failed" if process.returncode else "")
        return process.returncode == 0, output

    def sh(self, command, chore="", meanwhile=None, *, stopped=False):
        """`chore` is what the stand-in programs do, and `meanwhile` is called while the command runs."""
        before = files_of(self.project)
        use = self.call("Bash", {"command": command})
        about = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": use}
        if self.around_commands:
            self.fire("PreToolUse", **about)
        succeeded, output = self._run(command, chore, meanwhile)
        if stopped:
            self.log[-1] += " # stopped"
            refusal = {"type": "tool_result", "tool_use_id": use, "content": _REFUSAL, "is_error": True}
            self.message("user", [refusal], toolCallEnded="stopped_during_run")
            return False
        if self.around_commands:
            self.fire("PostToolUse" if succeeded else "PostToolUseFailure", **about)
        details = self._diff_since(before) if self.diffs and succeeded else {}
        self.result(use, output if succeeded else f"Exit code 1\n{output}", details, failed=not succeeded)
        return succeeded

    def run_stop_hook(self, command, chore=""):
        """One of the user's own, once a turn has ended."""
        self.log.append(f"Stop hook: {command}")
        began = time.time()
        self._run(command, chore)
        hooks = [{"command": command, "durationMs": round((time.time() - began) * 1000)}]
        self.message("system", None, subtype="stop_hook_summary", hookInfos=hooks)
        self.afters[-1] = files_of(self.project)
        time.sleep(_BREATH)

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
        return self._run(command)[0]

    def loaded(self):
        return Project(self.places, load_session(str(self.transcript)))

    def rewind(self, number, **options):
        project = self.loaded()
        return plan_rewind(project, checkpoint_in(project.session, str(number)), **options)

    def revert(self, number):
        project = self.loaded()
        return plan_revert(project, checkpoint_in(project.session, str(number)))
