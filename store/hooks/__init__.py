"""Our hooks in the agents' settings: installing them, and telling whether they run."""
