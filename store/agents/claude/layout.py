"""Where things are in the client's store. Our pins use the same layout."""

from __future__ import annotations

import os

from ckpt_tui.store.base.files import names_in
from ckpt_tui.store.base.paths import lineage

SUFFIX = ".jsonl"


def project_name(folder: str) -> str:
    """Lossy: two folders can share one name."""
    return "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in folder)


def start_folder(transcript: str, first_cwd: str) -> str:
    """A fork may open in a subfolder that the shell had moved to; the project's name shows where it began."""
    project = os.path.basename(os.path.dirname(transcript))
    return next((folder for folder in lineage(first_cwd) if project_name(folder) == project), first_cwd)


def is_session_file(name: str) -> bool:
    return name.endswith(SUFFIX) and not name.startswith(("agent-", "."))


def session_id(transcript: str) -> str:
    return os.path.basename(transcript).removesuffix(SUFFIX)


def transcripts_in(store: str | os.PathLike[str], prefix: str = "") -> dict[str, str]:
    """By session id, for the ids that start with `prefix`. A session that has moved may have two; the larger counts."""
    projects = os.path.join(store, "projects")
    folders = [os.path.join(projects, project) for project in names_in(projects)]
    paths = [
        os.path.join(folder, name)
        for folder in folders
        if os.access(folder, os.R_OK)
        for name in names_in(folder)
        if name.startswith(prefix) and is_session_file(name)
    ]
    found: dict[str, str] = {}
    for path in filter(os.path.isfile, paths):
        other = found.get(session_id(path))
        if other is None or os.path.getsize(path) > os.path.getsize(other):
            found[session_id(path)] = path
    return found


def store_of(transcript: str) -> str:
    return lineage(transcript)[3]


def sibling(transcript: str, other_id: str) -> str:
    return os.path.join(os.path.dirname(transcript), os.path.basename(other_id) + SUFFIX)


def side_folder(transcript: str) -> str:
    """Holds the session's subagents and saved tool output."""
    return transcript.removesuffix(SUFFIX)


def backup_folder(transcript: str) -> str:
    return os.path.join(store_of(transcript), "file-history", session_id(transcript))


def debug_log(store: str | os.PathLike[str], session: str) -> str:
    return os.path.join(store, "debug", f"{session}.txt")


def agent_id(agent_transcript: str) -> str:
    return session_id(agent_transcript).removeprefix("agent-")


def agent_notes(agent_transcript: str) -> str:
    return agent_transcript.removesuffix(SUFFIX) + ".meta.json"


def own_agents(transcript: str) -> list[str]:
    """The subagent transcripts kept in the session's own folder, at any depth."""
    return [
        os.path.join(folder, name)
        for folder, _, names in os.walk(os.path.join(side_folder(transcript), "subagents"))
        for name in sorted(names)
        if name.startswith("agent-") and name.endswith(SUFFIX)
    ]


def find_agent(transcript: str, agent: str) -> str:
    """Release 2.0 keeps subagents beside the sessions, and a fork's stay with its parent."""
    project, name = os.path.dirname(transcript), os.path.basename(f"agent-{agent}{SUFFIX}")
    folders = ["", *(os.path.join(entry, "subagents") for entry in names_in(project) if not entry.endswith(SUFFIX))]
    return next(filter(os.path.isfile, (os.path.join(project, folder, name) for folder in folders)), "")
