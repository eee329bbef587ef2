"""Looking over what has changed, hunk by hunk."""
