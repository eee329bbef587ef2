"""Plays a session: it changes real files, and writes the records and backups that the client would."""

from __future__ import annotations

import json
import os
import random
import shutil
import uuid
from pathlib import Path
from typing import Any

from ckpt_tui.app.demo.commits import git_status
from ckpt_tui.store.agents.claude.layout import project_name
from ckpt_tui.store.base.wording import timestamp
from ckpt_tui.store.content.diff import compare
from ckpt_tui.store.content.state import State

Json = dict[str, Any]
RELEASE = "2.1.358"


class Stage:
    """`seed` fixes every id, and `clock` is when the session begins."""

    def __init__(self, store: Path, project: Path, clock: float, seed: object, branch: str = "main") -> None:
        self.store, self.project, self.clock, self.branch = store, project, clock, branch
        self._random = random.Random(str(seed))
        self.id = self._new_id()
        self.transcript = store / "projects" / project_name(str(project)) / f"{self.id}.jsonl"
        self.backups = store / "file-history" / self.id
        self.keeps_backups = self.records_git_status = True
        self.leaf: str | None = None
        self._prompt = self._agent = ""
        self._tracked: dict[str, tuple[bytes | None, Json]] = {}
        self.transcript.parent.mkdir(parents=True, exist_ok=True)

    def _new_id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def append(self, record: Json) -> None:
        path = (
            self.transcript.with_suffix("") / f"subagents/agent-{self._agent}.jsonl" if self._agent else self.transcript
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="ascii", newline="\n") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
        os.utime(path, (self.clock, self.clock))

    def message(self, role: str, content: object, **more: object) -> str:
        self.clock += 1
        context = {"cwd": str(self.project), "sessionId": self.id, "version": RELEASE, "gitBranch": self.branch}
        links = {
            "parentUuid": self.leaf,
            "isSidechain": bool(self._agent),
            "type": role,
            "uuid": (new := self._new_id()),
        }
        self.append(
            {
                **links,
                "message": {"role": role, "content": content},
                "timestamp": timestamp(self.clock),
                "entrypoint": "cli",
                **context,
                **more,
            }
        )
        self.leaf = new
        return new

    def name(self, title: str) -> None:
        self.append({"type": "custom-title", "customTitle": title, "sessionId": self.id})

    def prompt(self, text: str, pause: float = 120) -> str:
        self.clock += pause
        is_first = not self._prompt
        self._prompt = self.message("user", text)
        if is_first and self.records_git_status:
            self._record_git_status()
        if self.keeps_backups:
            backups = {name: self._back_up(name) for name in self._tracked}
            snapshot = {"messageId": self._prompt, "trackedFileBackups": backups, "timestamp": timestamp(self.clock)}
            self.append({"type": "file-history-snapshot", "messageId": self._prompt, "snapshot": snapshot})
        return self._prompt

    def _record_git_status(self) -> None:
        status = git_status(self.project, self.branch)
        if status is None:
            return
        # Its id is not drawn from the seed, so that the others are the same with or without git.
        new = str(uuid.uuid5(uuid.UUID(self.id), "git status"))
        links = {"parentUuid": self.leaf, "isSidechain": False, "type": "attachment", "uuid": new}
        attachment = {"type": "session_context", "context": {"gitStatus": status}}
        context = {"timestamp": timestamp(self.clock), "cwd": str(self.project), "sessionId": self.id}
        self.append({**links, "attachment": attachment, **context})
        self.leaf = new

    def reply(self, text: str) -> None:
        self.message("assistant", [{"type": "text", "text": text}])

    def _back_up(self, name: str) -> Json:
        path = self.project / name
        data = path.read_bytes() if path.is_file() else None
        if name not in self._tracked or self._tracked[name][0] != data:
            copy = None if data is None else f"{self._random.getrandbits(64):016x}@v1"
            if copy:
                self.backups.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, self.backups / copy)
            self._tracked[name] = data, {"backupFileName": copy, "backupTime": timestamp(self.clock)}
        return self._tracked[name][1]

    def call(self, tool: str, arguments: Json) -> str:
        use = f"toolu_{self._random.getrandbits(64):x}"
        self.message("assistant", [{"type": "tool_use", "id": use, "name": tool, "input": arguments}])
        return use

    def result(self, use: str, shown: str, details: object = None, *, failed: bool = False) -> None:
        block = {"type": "tool_result", "tool_use_id": use, "content": shown, "is_error": failed}
        self.message("user", [block], **({} if self._agent or details is None else {"toolUseResult": details}))

    def put(self, name: str, data: bytes) -> None:
        """Writes a file at the story's time."""
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (self.clock + 0.5, self.clock + 0.5))

    def _text_of(self, name: str) -> str:
        return (self.project / name).read_bytes().decode(errors="replace").replace("\r\n", "\n")

    def _track(self, name: str) -> None:
        if self.keeps_backups and not self._agent and name not in self._tracked:
            delta = {"snapshotMessageId": self._prompt, "trackingPath": name, "backup": self._back_up(name)}
            self.append({"type": "file-history-delta", **delta, "timestamp": timestamp(self.clock)})

    def read(self, name: str) -> None:
        text = self._text_of(name).removeprefix("\ufeff")
        lines = text.split("\n")
        file = {"content": text, "startLine": 1, "numLines": len(lines), "totalLines": len(lines)}
        shown = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
        self.result(self.call("Read", {"file_path": str(self.project / name)}), shown, {"type": "text", "file": file})

    def edit(self, name: str, old: str, new: str, *, everywhere: bool = False, large: bool = False) -> None:
        """The result of a `large` file leaves out its text."""
        path, before = self.project / name, self._text_of(name)
        use = self.call(
            "Edit", {"file_path": str(path), "old_string": old, "new_string": new, "replace_all": everywhere}
        )
        if old not in before or (before.count(old) > 1 and not everywhere):
            self.result(use, "<tool_use_error>No single match.</tool_use_error>", "Error", failed=True)
            return
        self._track(name)
        after = before.replace(old + "\n" if not new and not old.endswith("\n") and old + "\n" in before else old, new)
        self.put(name, (after.replace("\n", "\r\n") if b"\r\n" in path.read_bytes() else after).encode())
        details = {"oldString": old, "newString": new, "originalFile": None if large else before}
        self.result(use, "The file has been updated.", details | {"structuredPatch": hunks(before, after, tabs=False)})

    def write(self, name: str, content: str) -> None:
        use = self.call("Write", {"file_path": str(self.project / name), "content": content})
        before = self._text_of(name) if (self.project / name).exists() else None
        self._track(name)
        self.put(name, content.encode())
        details = {"type": "update" if before else "create", "content": content, "originalFile": before or None}
        shown = "The file has been updated." if before else "File created successfully."
        self.result(use, shown, details | {"structuredPatch": hunks(before, content, tabs=False) if before else []})

    def shell(self, command: str, output: str = "") -> None:
        """Only records the command; the story makes its changes."""
        self.result(self.call("Bash", {"command": command}), output, {"stdout": output})

    def begin_subagent(self, task: str) -> tuple[str, str | None]:
        resume_at = self.call("Agent", {"description": task, "prompt": task}), self.leaf
        self._agent, self.leaf = f"a{self._random.getrandbits(60):x}", None
        self.message("user", task)
        meta = self.transcript.with_suffix("") / f"subagents/agent-{self._agent}.meta.json"
        meta.write_text(json.dumps({"description": task, "toolUseId": resume_at[0]}))
        return resume_at

    def end_subagent(self, resume_at: tuple[str, str | None], report: str) -> None:
        self.reply(report)
        agent, self._agent, self.leaf = self._agent, "", resume_at[1]
        self.result(resume_at[0], report, {"agentId": agent})

    def fork(self, title: str) -> Stage:
        child = Stage(self.store, self.project, self.clock, (self.id, title), self.branch)
        for record in map(json.loads, self.transcript.read_bytes().splitlines()):
            marker = {"sessionId": child.id, "forkedFrom": {"sessionId": self.id}} if "uuid" in record else {}
            child.append(record | marker)
        if self.backups.exists():
            shutil.copytree(self.backups, child.backups)
        child.leaf, child._tracked = self.leaf, dict(self._tracked)
        child.records_git_status = self.records_git_status and not self._prompt
        child.name(title)
        return child


def hunks(before: str, after: str, *, tabs: bool) -> list[Json]:
    """As the client records them. An Edit's have each leading tab as two spaces."""
    found: list[Json] = []
    for line in compare(State.of_bytes(before.encode(), 0), State.of_bytes(after.encode(), 0), exact=True).lines:
        if line.sign == "@":
            old, new = (map(int, side[1:].split(",")) for side in line.text.split()[1:3])
            numbers = dict(zip(("oldStart", "oldLines", "newStart", "newLines"), (*old, *new), strict=True))
            found.append({**numbers, "newStart": max(numbers["newStart"], 1), "lines": []})
        else:
            code = line.text if tabs else "  " * (len(line.text) - len(line.text.lstrip("\t"))) + line.text.lstrip("\t")
            found[-1]["lines"] += [line.sign + code.removesuffix("\n")] + ["\\ No newline at end of file"] * (
                code[-1] != "\n"
            )
    return found
