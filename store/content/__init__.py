"""Files' bytes: reading, storing, comparing and merging them."""
