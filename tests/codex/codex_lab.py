"""Runs a published Codex CLI release in a throwaway home against a scripted Responses API.

Codex gets a fresh environment: its own HOME and CODEX_HOME, a dummy key, and the loopback API. A `CodexLab`
and a `tests.client.lab.Lab` with the same home work on one project.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import threading
import uuid
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ckpt_tui.store.base.system import Lock
from tests.client.lab import OUTER_ENVIRONMENT

Json = dict[str, Any]
RELEASES = Path(os.environ.get("CODEX_RELEASES", Path(tempfile.gettempdir()) / "codex-releases"))
RELEASE = os.environ.get("CKPT_CODEX_RELEASE", "0.177.3")
SUBAGENTS_TASK = "Do the delegated part"
CONFIG = """\
model = "gpt-5.5"  # is offered the tools directly; newer models call them from a script
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false  # offline, each run would wait five seconds for it
features.plugins = false

[model_providers.scripted]
name = "Scripted"
base_url = "{url}"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


@cache
def command_of(version: str) -> list[str]:
    """Installs the published release from npm, outside the project. "latest" is looked up afresh."""
    prefix = RELEASES / version
    prefix.mkdir(parents=True, exist_ok=True)
    with Lock(str(prefix / "lock"), wait=600):  # tests run in several processes
        if version == "latest" or not (prefix / "node_modules/.package-lock.json").exists():
            package = f"@openai/codex@{version}"
            install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", str(prefix), package]
            subprocess.run(install, env=OUTER_ENVIRONMENT, check=True)
    return [str(min(prefix.glob("node_modules/@openai/codex-*/vendor/*/bin/codex")))]


def patch(*lines: str) -> Json:
    """An apply_patch call; `lines` go between the patch's first and last line."""
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])
    return {"type": "custom_tool_call", "name": "apply_patch", "input": text}


def shell(command: str, **more: Any) -> Json:
    arguments = json.dumps({"cmd": command, "login": False, **more})
    return {"type": "function_call", "name": "exec_command", "arguments": arguments}


def script(source: str) -> Json:
    return {"type": "custom_tool_call", "name": "exec", "input": source}


def spawn(**more: Any) -> Json:
    """The subagent is answered with the API's `delegated` calls."""
    arguments = json.dumps({"message": SUBAGENTS_TASK, **more})
    return {"type": "function_call", "namespace": "multi_agent_v1", "name": "spawn_agent", "arguments": arguments}


class ResponsesApi(ThreadingHTTPServer):
    """Answers each request with the next of `calls`, then with plain text. Every request body is kept."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls: list[Json] = []
        self.delegated: list[Json] = []
        self.requests: list[Json] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that exits mid-reply is ordinary here."""

    def reply_to(self, request: Json) -> Json:
        self.requests.append(request)
        asked = json.dumps([item for item in request["input"] if item.get("role") == "user"])
        calls = self.delegated if SUBAGENTS_TASK in asked else self.calls
        if calls:
            return calls.pop(0) | {"call_id": f"call_{uuid.uuid4().hex[:24]}"}
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}


class _Handler(BaseHTTPRequestHandler):
    server: ResponsesApi

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if not self.path.endswith("/responses"):
            self.send_error(404)
            return
        response = {"id": f"resp_{uuid.uuid4().hex[:24]}"}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        events = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": self.server.reply_to(request)},
            {"type": "response.completed", "response": response | {"usage": usage}},
        ]
        data = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class CodexLab:
    """One user's machine: a home folder, a project folder inside it, and Codex."""

    def __init__(self, version: str, home: Path, project: str = "shop") -> None:
        self.version, self.home = version, home
        self.config, self.work = home / ".codex", home / project
        scratch = home / ".cache/tmp"
        for folder in (self.work, self.config, scratch):
            folder.mkdir(parents=True, exist_ok=True)
        self.api = ResponsesApi()
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            "CODEX_HOME": str(self.config),
            "TMPDIR": str(scratch),
            "SCRIPTED_KEY": "scripted-api-needs-no-real-key",
        }
        (self.config / "config.toml").write_text(CONFIG.format(url=self.api.url))

    def run(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*command_of(self.version), *args],
            cwd=self.work,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def say(self, prompt: str, *calls: Json, resume: str = "") -> str:
        """Plays one prompt with `codex exec`, in a new session or in `resume`, and returns the session's id."""
        self.api.calls = list(calls)
        done = self.run("exec", "--json", "--skip-git-repo-check", *(["resume", resume] if resume else []), prompt)
        events = [json.loads(line) for line in done.stdout.splitlines()]
        if done.returncode or self.api.calls:
            raise RuntimeError(f"Codex did not finish {prompt!r}: {done.stdout[-300:]}{done.stderr[-300:]}")
        return next(event["thread_id"] for event in events if event["type"] == "thread.started")

    def rollouts(self) -> list[Path]:
        return sorted(self.config.glob("sessions/*/*/*/rollout-*"))

    def sh(self, commands: str) -> str:
        """What a person does in the project."""
        identity = {f"GIT_{role}_{field}": "dev" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}
        return subprocess.check_output(
            ["/bin/bash", "-ec", commands], cwd=self.work, env=self.env | identity, text=True
        )


class AppServer:
    """What the full-screen client talks to. Only it can rewind, steer, rename, or run a `!` command."""

    def __init__(self, lab: CodexLab, *arguments: str) -> None:
        self._lab, self._asked = lab, 0
        pipe, command = subprocess.PIPE, [*command_of(lab.version), "app-server", *arguments]
        self._process = subprocess.Popen(
            command, cwd=lab.work, env=lab.env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        self._watchdog = threading.Timer(120, self._process.kill)
        self._watchdog.start()
        self.ask("initialize", clientInfo={"name": "lab", "version": "1"}, capabilities={"experimentalApi": True})

    def __enter__(self) -> AppServer:
        return self

    def __exit__(self, *failure: object) -> None:
        self._process.communicate()
        self._watchdog.cancel()

    def ask(self, method: str, **parameters: Any) -> Json:
        self._asked += 1
        request = {"id": self._asked, "method": method, "params": parameters or None}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        answer = next(line for line in map(json.loads, self._process.stdout) if line.get("id") == self._asked)
        if "error" in answer:
            raise RuntimeError(f"Codex refused {method}: {answer['error']}")
        return answer["result"]

    def start(self, **parameters: Any) -> str:
        return self.ask("thread/start", cwd=str(self._lab.work), **parameters)["thread"]["id"]

    def begin(self, thread: str, prompt: str, *calls: Json) -> str:
        """Returns the turn's id."""
        self._lab.api.calls = list(calls)
        return self.ask("turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])["turn"]["id"]

    def wait(self, thread: str) -> None:
        ended = (line for line in map(json.loads, self._process.stdout) if line.get("method") == "turn/completed")
        next(line for line in ended if line["params"]["threadId"] == thread)

    def say(self, thread: str, prompt: str, *calls: Json) -> str:
        turn = self.begin(thread, prompt, *calls)
        self.wait(thread)
        return turn
