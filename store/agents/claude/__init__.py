"""Reading Claude Code's store, and the few things that we add to it."""
