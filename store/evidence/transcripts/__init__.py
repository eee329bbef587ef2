"""What the agents recorded: their tools' results, and the client's backups."""
