"""What a shell command may have done. A best effort: it reads commands and never runs them."""
