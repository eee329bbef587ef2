"""What still differs from a commit, why, and what is left of files that commands removed."""
