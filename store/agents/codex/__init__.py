"""Reading the store of Codex. Only `records.py` knows a record's fields."""
