"""Commands that take a few steps: ask, work in the background, report."""
