"""Plays a scenario in the real client and saves the home folder with the truth about it.

The truth is measured, never derived from transcripts: the files on disk just before each
prompt, and the files after the client's own rewind to that prompt.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.client.blanking import blanked
from tests.client.lab import Headless, Interactive, Lab
from tests.client.scripted_api import Call, Json, texts_of
from tests.trees import tree_of

HOME = Path("/home/dev")
KEPT = ("projects", "file-history", "history.jsonl")


class Story:
    """What a scenario works with: a lab, tool-call shorthands, and a log of prompts."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.prompts: list[Json] = []
        self.parents: dict[str, str] = {}

    def read(self, path: str) -> Call:
        return "Read", {"file_path": self.absolute(path)} | ({"limit": 20} if path == "long.txt" else {})

    def write(self, path: str, content: str) -> Call:
        return "Write", {"file_path": self.absolute(path), "content": content}

    def edit(self, path: str, old: str, new: str) -> list[Call]:
        return [self.read(path), ("Edit", {"file_path": self.absolute(path), "old_string": old, "new_string": new})]

    def bash(self, command: str) -> Call:
        return "Bash", {"command": command, "description": "Run a command"}

    def subagent(self, task: str, calls: list[Call]) -> Call:
        self.lab.api.script[task] = calls
        extra = {} if self.lab.version.startswith("2.0") else {"run_in_background": False}
        return "Agent", {"description": "Delegate", "prompt": task, "subagent_type": "general-purpose", **extra}

    def absolute(self, path: str) -> str:
        return str(self.lab.work.parent / path[3:] if path.startswith("../") else self.lab.work / path)

    @contextmanager
    def checkpointing_off(self) -> Iterator[None]:
        switch = "CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING"
        del self.lab.env[switch]
        yield
        self.lab.env[switch] = "1"

    def commit(self, setup: str) -> None:
        self.lab.sh(f"git init -qb main; {setup}; git add -A; git commit -qm 'Start the shop'")

    def say(self, client: Headless | Interactive, prompt: str, *calls: Call) -> str:
        """Sends a prompt, and returns the id of the session that took it."""
        before = tree_of(self.lab.home)
        client.say(prompt, list(calls))
        if self.lab.api.script[prompt]:
            raise RuntimeError(f"the client did not finish {prompt!r}")
        self.prompts.append({"text": prompt, "before": before, "after": tree_of(self.lab.home)})
        if isinstance(client, Headless):
            self.prompts[-1]["session"] = client.session_id
        else:
            self.prompts[-1]["session"] = next(s for s, _, text in user_records(self.lab) if text == prompt)
        return self.prompts[-1]["session"]


def user_records(lab: Lab) -> list[tuple[str, str, str]]:
    found = []
    for transcript in lab.config.glob("projects/*/*.jsonl"):
        for record in map(json.loads, transcript.read_bytes().splitlines()):
            if record.get("type") == "user" and not record.get("isSidechain"):
                found += [(transcript.stem, record["uuid"], text) for text in texts_of(record["message"])]
    return found


def native_rewind(lab: Lab, prompt: Json) -> Json:
    """Lets the client rewind to `prompt`, notes the outcome, and puts everything back."""
    saved = lab.home.with_name("saved")
    subprocess.run(["cp", "-a", lab.home, saved], check=True)
    client = Headless(lab, "--resume", prompt["session"])
    reply = client.rewind_files(prompt["uuid"])
    client.close()
    outcome = {"reply": reply.get("error") or reply.get("response"), "tree": tree_of(lab.home)}
    shutil.rmtree(lab.home)
    saved.rename(lab.home)
    return outcome


def record(scenario: Callable[[Story], None], version: str, into: Path, project: str = "shop") -> None:
    if os.environ.get("PRIVATE_HOME") != "1":
        raise SystemExit(f"This empties {HOME}, so it runs only through tests/client/record.")
    shutil.rmtree(HOME, ignore_errors=True)
    story = Story(lab := Lab(version, HOME, project))
    scenario(story)
    uuids = {(session, text): uuid for session, uuid, text in user_records(lab)}
    every = max(1, len(story.prompts) // 12)
    prompts = [p | {"uuid": uuids[p["session"], p["text"]]} for p in story.prompts[::every]]
    for prompt in prompts:
        prompt["native"] = native_rewind(lab, prompt)
    truth = {
        "version": version,
        "about": scenario.__doc__,
        "project": project,
        "final": tree_of(HOME),
        "parents": story.parents,
        "prompts": prompts,
    }

    for transcript in lab.config.glob("projects/**/*.jsonl"):
        lines = transcript.read_bytes().splitlines()
        transcript.write_bytes(b"".join(blanked(line) + b"\n" for line in lines))
    name = f"{scenario.__name__}-{version}"
    into.mkdir(exist_ok=True)
    (into / f"{name}.json").write_text(json.dumps(truth, indent=1, ensure_ascii=False) + "\n")
    with tarfile.open(into / f"{name}.tar.xz", "w:xz") as archive:
        own = [path for path in HOME.iterdir() if not path.name.startswith(".")]
        for path in own + [lab.config / kept for kept in KEPT if (lab.config / kept).exists()]:
            archive.add(path, path.relative_to(HOME), filter=lambda i: None if i.name.endswith(".sample") else i)
