"""The conversation itself: reading it, and writing new sessions from it."""
