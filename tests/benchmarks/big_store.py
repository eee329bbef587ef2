"""big_store.py HOME AMOUNT: a seeded, synthetic store for timing.

AMOUNT is a number of sessions, of which 2,000 make about 1 GB, or the size of a single one, such as 800MB.
Sizes are long-tailed, a few prompts carry screenshots, one session in ten is a fork, and the
word 'zebrafish' is in a prompt of every 200th session. Its edits are filler: never restore them.
"""

from __future__ import annotations

import base64
import itertools
import json
import random
import re
import sys
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

# Lengths repeat after this many sessions, so that ten times the sessions is ten times the bytes.
ROUND = 2000
rng = random.Random(1)
WORDS = ["".join(rng.choices("etaoinshrdlucmfpgwyb", k=rng.randint(2, 10))) for _ in range(30_000)]
PROSE = " ".join(
    rng.choices(WORDS, cum_weights=list(itertools.accumulate(1 / r for r in range(1, 30_001))), k=2_000_000)
)
CODE = re.sub(r"(.{30,60}) ", '\\1("x")\n    ', PROSE[:4_000_000])


def text(source: str, size: int) -> str:
    start = rng.randrange(len(source) - size)
    return source[start : start + size]


def new_id() -> str:
    return str(uuid.UUID(int=rng.getrandbits(128), version=4))


def turn(cwd: str, prompt: str) -> Iterator[dict[str, Any]]:
    def said(role: str, content: Any, **more: Any) -> dict[str, Any]:
        return {"type": role, "message": {"role": role, "content": content}, "uuid": new_id(), **more}

    content: Any = prompt
    if rng.random() < 0.01:
        data = base64.b64encode(rng.randbytes(600_000)).decode()
        content = [
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}},
            {"type": "text", "text": prompt},
        ]
    yield (asked := said("user", content, promptId=new_id()))
    snapshot = {"messageId": asked["uuid"], "trackedFileBackups": {}}
    yield {"type": "file-history-snapshot", "messageId": asked["uuid"], "snapshot": snapshot, "isSnapshotUpdate": False}
    for _ in range(rng.randint(1, 9)):
        call, path, body = (
            f"toolu_{rng.getrandbits(96):x}",
            f"{cwd}/src/{rng.choice(WORDS[:60])}.py",
            text(CODE, rng.randint(200, 6000)),
        )
        name, arguments, result = rng.choice(
            [
                ("Read", {"file_path": path}, {"type": "text", "file": {"filePath": path, "content": body}}),
                ("Bash", {"command": f"pytest -k {rng.choice(WORDS)}"}, {"stdout": body, "stderr": ""}),
                (
                    "Edit",
                    {"file_path": path, "old_string": body[:80], "new_string": body[-80:]},
                    {"filePath": path, "originalFile": body},
                ),
            ]
        )
        yield said("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        shown = "Updated." if name == "Edit" else body
        yield said("user", [{"type": "tool_result", "tool_use_id": call, "content": shown}], toolUseResult=result)
    yield said("assistant", [{"type": "text", "text": text(PROSE, rng.randint(100, 1500))}])


def stamped(record: dict[str, Any], parent: str | None, clock: datetime, cwd: str, session: str) -> dict[str, Any]:
    if "uuid" not in record:
        return record
    context = {"entrypoint": "cli", "cwd": cwd, "sessionId": session, "version": "2.1.358", "gitBranch": "main"}
    stamp = f"{clock:%Y-%m-%dT%H:%M:%S}.000Z"
    return {"parentUuid": parent, "isSidechain": False, **record, "timestamp": stamp, **context}


def transcript_path(home: Path, cwd: str, session: str) -> Path:
    folder = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", cwd)
    for path in (folder, Path(cwd)):
        path.mkdir(parents=True, exist_ok=True)
    return folder / f"{session}.jsonl"


def line_of(record: dict[str, Any]) -> str:
    return json.dumps(record, separators=(",", ":")) + "\n"


def many_sessions(home: Path, count: int) -> None:
    previous: list[dict[str, Any]] = []
    lengths: list[int] = []
    for n in range(count):
        session, clock = new_id(), datetime.now(UTC) - timedelta(days=28 * (1 - n / count), hours=12)
        is_fork = n % 10 == 9
        cwd = str(home / "code" / f"project-{(n - is_fork) % 40}")
        inherited = [r for r in previous[: len(previous) // 2] if "uuid" in r] if is_fork else []
        records = [
            r | {"sessionId": session, "forkedFrom": {"sessionId": r["sessionId"], "messageUuid": r["uuid"]}}
            for r in inherited
        ]
        parent = records[-1]["uuid"] if records else None
        if n < ROUND:
            lengths.append(max(1, min(600, int(rng.lognormvariate(1.9, 1.15)))))
        turns = lengths[n % ROUND]
        for t in range(turns):
            needle = " zebrafish" if n % 200 == 0 and t == turns // 2 else ""
            for record in turn(cwd, text(PROSE, rng.randint(30, 400)).strip() + needle):
                clock += timedelta(seconds=3)
                records.append(stamped(record, parent, clock, cwd, session))
                parent = record.get("uuid", parent)
        transcript_path(home, cwd, session).write_text("".join(map(line_of, records)))
        previous = records


def one_session(home: Path, size: int) -> None:
    cwd, session, parent = str(home / "code/project-0"), new_id(), None
    clock = datetime.now(UTC) - timedelta(days=20)
    with transcript_path(home, cwd, session).open("w") as file:
        while size > 0:
            for record in turn(cwd, text(PROSE, rng.randint(30, 400)).strip()):
                clock += timedelta(seconds=3)
                size -= file.write(line_of(stamped(record, parent, clock, cwd, session)))
                parent = record.get("uuid", parent)


if __name__ == "__main__":
    home, amount = Path(sys.argv[1]).resolve(), sys.argv[2]
    if amount.endswith("MB"):
        one_session(home, int(amount.removesuffix("MB")) * 1_000_000)
    else:
        many_sessions(home, int(amount))
