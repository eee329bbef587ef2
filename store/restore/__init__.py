"""Plans, the one writer that applies them, and the journal that takes them back."""
