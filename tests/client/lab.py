"""Runs a published Claude Code release in a throwaway home against the scripted API.

The client gets a fresh environment: its own HOME and CLAUDE_CONFIG_DIR, a dummy key, and
the loopback API, with its own telemetry and updates switched off.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import time
import uuid
from functools import cache
from pathlib import Path

from ckpt_tui.store.base.system import Lock
from tests.client.scripted_api import Call, Json, ScriptedApi

RELEASES = Path(os.environ.get("CLAUDE_RELEASES", Path(tempfile.gettempdir()) / "claude-releases"))
RELEASE = os.environ.get("CKPT_CLIENT_RELEASE", "2.1.358")
TOOLS = ["Read", "Edit", "Write", "NotebookEdit", "Bash", "Agent", "Task", "Skill", "EnterWorktree"]
# As it was before the tests replaced HOME and PATH; only npm gets it.
OUTER_ENVIRONMENT = dict(os.environ)
KEY = "scripted-api-needs-no-real-key"


@cache
def command_of(version: str) -> list[str]:
    """Installs the published release from npm, outside the project. "latest" is looked up afresh."""
    prefix = RELEASES / version
    prefix.mkdir(parents=True, exist_ok=True)
    with Lock(str(prefix / "lock"), wait=600):  # tests run in several processes
        if version == "latest" or not (prefix / "node_modules/.package-lock.json").exists():
            package = f"@anthropic-ai/claude-code@{version}"
            install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(prefix), package]
            subprocess.run(install, env=OUTER_ENVIRONMENT, check=True)
    packages = prefix / "node_modules/@anthropic-ai"
    for native in sorted(packages.glob("claude-code-*/claude")):
        return [str(native)]
    return [shutil.which("node", path=OUTER_ENVIRONMENT["PATH"]), str(packages / "claude-code/cli.js")]


class Lab:
    """One user's machine: a home folder, a project folder inside it, and a client."""

    def __init__(self, version: str, home: Path, project: str = "shop") -> None:
        self.version, self.home = version, home
        self.config, self.work = home / ".claude", home / project
        self.work.mkdir(parents=True, exist_ok=True)
        self.config.mkdir(exist_ok=True)
        scratch = home / ".cache/tmp"
        scratch.mkdir(parents=True, exist_ok=True)
        self.api = ScriptedApi()
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            "CLAUDE_CONFIG_DIR": str(self.config),
            "TMPDIR": str(scratch),
            "CLAUDE_CODE_TMPDIR": str(scratch),
            "XDG_RUNTIME_DIR": str(scratch),
            "ANTHROPIC_BASE_URL": self.api.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING": "1",
            "GIT_AUTHOR_NAME": "dev",
            "GIT_AUTHOR_EMAIL": "dev@example.com",
            "GIT_COMMITTER_NAME": "dev",
            "GIT_COMMITTER_EMAIL": "dev@example.com",
        }
        if not (self.config / ".claude.json").exists():
            (self.config / ".claude.json").write_text(
                json.dumps(
                    {
                        "hasCompletedOnboarding": True,
                        "theme": "dark",
                        "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
                        "projects": {str(p): {"hasTrustDialogAccepted": True} for p in (home, self.work)},
                    }
                )
            )
        if not (self.config / "settings.json").exists():
            (self.config / "settings.json").write_text(
                json.dumps({"permissions": {"allow": TOOLS, "defaultMode": "acceptEdits"}})
            )

    def sh(self, command: str) -> str:
        return subprocess.run(
            ["bash", "-ec", command], cwd=self.work, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def run(self, *args: str, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*command_of(self.version), *args],
            cwd=cwd or self.work,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )


class Headless:
    """`claude -p` over stream-json: quick, and what the SDK and editor extensions use."""

    linger = 0  # seconds to wait after a turn, for what it left running in the background

    def __init__(self, lab: Lab, *args: str, cwd: Path | None = None) -> None:
        self.lab, self.session_id = lab, ""
        flags = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        self.process = subprocess.Popen(
            [*command_of(lab.version), *flags, *args],
            cwd=cwd or lab.work,
            env=lab.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def _exchange(self, message: Json, until: str) -> Json:
        print(json.dumps(message), file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if (event := json.loads(line))["type"] == until:
                return event
        raise RuntimeError("the client exited")

    def say(self, prompt: str, calls: list[Call] | None = None, until: str = "result") -> None:
        """With `until="assistant"` it returns at the first reply, so the next prompt is queued mid-turn."""
        self.lab.api.script[prompt] = list(calls or [])
        message = {"type": "user", "uuid": str(uuid.uuid4()), "message": {"role": "user", "content": prompt}}
        self.session_id = self._exchange(message, until)["session_id"]
        time.sleep(self.linger)

    def rewind_files(self, prompt_uuid: str) -> Json:
        """The client's own code restore."""
        request = {"subtype": "rewind_files", "user_message_id": prompt_uuid}
        message = {"type": "control_request", "request_id": str(uuid.uuid4()), "request": request}
        return self._exchange(message, "control_response")["response"]

    def close(self) -> None:
        self.process.communicate(timeout=30)


class Interactive:
    """The full-screen client in tmux, for what only it offers: /rewind, /branch, /clear."""

    def __init__(self, lab: Lab, *args: str, cwd: Path | None = None) -> None:
        self.lab, self.socket = lab, f"lab-{uuid.uuid4().hex[:8]}"
        command = shlex.join([*command_of(lab.version), *args])
        self._tmux("new-session", "-d", "-x", "120", "-y", "50", "-c", str(cwd or lab.work), command)
        self.settle(2.5)
        if "esc to decline" in self.screen():  # a first-run offer to change the permission mode
            self.keys("Escape")

    def _tmux(self, *args: str) -> str:
        return subprocess.run(
            ["tmux", "-u", "-L", self.socket, *args], env=self.lab.env, capture_output=True, text=True
        ).stdout

    def screen(self) -> str:
        return self._tmux("capture-pane", "-p").rstrip()

    def settle(self, quiet: float = 1.0) -> None:
        """Waits until the screen and the API have both been still for `quiet` seconds."""
        last, since, deadline = None, time.time(), time.time() + 60
        while time.time() < deadline:
            now = (self.screen(), len(self.lab.api.requests))
            if now != last or not now[0]:
                last, since = now, time.time()
            elif time.time() - since > quiet:
                return
            time.sleep(0.1)

    def keys(self, *keys: str) -> None:
        for key in keys:
            self._tmux("send-keys", key)
            self.settle(0.4)

    def say(self, prompt: str, calls: list[Call] | None = None) -> None:
        self.lab.api.script[prompt] = list(calls or [])
        self._tmux("send-keys", "-l", prompt)
        self.settle(0.4)
        self._tmux("send-keys", "Enter")
        self.settle()

    def close(self) -> None:
        self.keys("C-u")
        self._tmux("send-keys", "-l", "/exit")
        time.sleep(0.5)
        self._tmux("send-keys", "Enter")
        time.sleep(2)
        self._tmux("kill-server")
