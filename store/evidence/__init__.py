"""Each source turns what it reads into facts for the history, and decides nothing."""
