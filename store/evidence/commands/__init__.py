"""What recorded shell commands say about files. They are modelled, and never run."""
