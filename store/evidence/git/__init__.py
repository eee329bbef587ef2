"""Git as a source of facts about a session's files."""
