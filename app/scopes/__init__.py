"""What the workspace can show: a session, the project, a file, the deleted files, two moments, a review, a plan."""
