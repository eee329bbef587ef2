"""Working out what a file held at a prompt, and who changed it since."""
