"""Reading a conversation, whichever agent had it."""

from __future__ import annotations

from ckpt_tui.store.agents.kinds import Agent, agent_of
from ckpt_tui.store.conversation.passages import Conversation, Progress, read_transcript
from ckpt_tui.store.conversation.threads import read_thread


def read_conversation(transcript: str, through: str = "", progress: Progress = lambda share: None) -> Conversation:
    """The live branch with all that was compacted; or the branch that has the prompt `through`."""
    read = read_thread if agent_of(transcript) is Agent.CODEX else read_transcript
    return read(transcript, through, progress)
