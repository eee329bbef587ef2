"""All guessing. It proposes versions, authors and moves, and never says that one is exact."""
