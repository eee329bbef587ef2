"""What the model has yet to be told: restores, and comments from a review."""
