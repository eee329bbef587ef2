"""`python -m tests.codex.recordings [SCENARIO...]` records the real Codex, with its own prose blanked."""

import json
import os
import re
import sys
import tarfile
import tempfile
from pathlib import Path

import zstandard

from ckpt_tui.store.base.system import birth_time
from tests.client.blanking import blanked as blanked_of_claude
from tests.codex.codex_lab import RELEASE
from tests.codex.scenarios import SCENARIOS, Play
from tests.support import RECORDED_HOME, extract, rewrite

RECORDINGS = Path(__file__).parents[1] / "fixtures/codex"
_KEPT = ("shop", ".codex/sessions", ".codex/archived_sessions", ".codex/session_index.jsonl", ".claude/projects",
         ".claude/file-history")  # fmt: skip
_PROSE = ("base_instructions", "state", "replacement_history", "retained_context", "guardian_history")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) -?\d+$", re.MULTILINE)


def blanked(line):
    """Ids, order and structure stay, and so does all that the scenario or its commands said."""
    record = json.loads(line)
    payload = record["payload"]
    payload.update({field: {} for field in _PROSE if field in payload})
    if record["type"] == "compacted":
        payload["message"] = "…"
    elif payload.get("type") == "message" and payload["role"] != "assistant":
        payload["content"] = [{"type": "input_text", "text": "…"}]
    elif payload.get("type", "").endswith("_output"):
        exit_code = _EXIT_CODE.search(str(payload["output"]))
        payload["output"] = f"{exit_code[0]}\nOutput:\n…" if exit_code else "…"
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode()


def read(path):
    with zstandard.open(path) if path.suffix == ".zst" else path.open("rb") as file:
        return file.read()


def write(path, data):
    rewrite(path, zstandard.compress(data) if path.suffix == ".zst" else data)


def rollouts_in(home):
    return sorted((home / ".codex").glob("*sessions/**/rollout-*"))


def _move(home, old, new):
    """Rewrites the paths in both agents' stores."""
    for path in [*rollouts_in(home), *home.glob(".claude/projects/**/*.jsonl")]:
        write(path, read(path).replace(old.encode(), new.encode()))
    for folder in list(home.glob(".claude/projects/*")):
        folder.rename(folder.with_name(re.sub("[^A-Za-z0-9]", "-", f"{new}/shop")))


def play(name, home):
    """The truth about what the real Codex has just done in `home`."""
    lab = Play(RELEASE, home)
    try:
        return {"sessions": SCENARIOS[name](lab), "before": lab.before}
    finally:
        lab.api.shutdown()


def record(name):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        truth = play(name, home)
        files = [path for path in sorted((home / "shop").rglob("*")) if ".git" not in path.parts]
        truth["born"] = {str(path.relative_to(home)): birth_time(str(path)) for path in files}
        for paths, blank in ((rollouts_in(home), blanked), (home.glob(".claude/**/*.jsonl"), blanked_of_claude)):
            for path in (path for path in paths if path.name != "history.jsonl"):
                write(path, b"".join(blank(line) + b"\n" for line in read(path).splitlines()))
        _move(home, str(home), RECORDED_HOME)
        with tarfile.open(RECORDINGS / f"{name}.tar.xz", "w:xz") as archive:
            for kept in (kept for kept in _KEPT if (home / kept).exists()):
                archive.add(
                    home / kept, kept, filter=lambda member: None if member.name.endswith(".sample") else member
                )
    (RECORDINGS / f"{name}.json").write_text(json.dumps({"release": RELEASE, **truth}, indent=1) + "\n")


def unpack(name, home):
    extract(RECORDINGS / f"{name}.tar.xz", home)
    _move(home, RECORDED_HOME, str(home))
    return json.loads((RECORDINGS / f"{name}.json").read_text())


if __name__ == "__main__":
    os.umask(0o022)
    for scenario in sys.argv[1:] or SCENARIOS:
        record(scenario)
        print("recorded", scenario)
