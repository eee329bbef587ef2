"""Whole-folder snapshots, and the hooks that take them."""
