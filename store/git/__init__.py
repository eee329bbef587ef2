"""Every call to git."""
