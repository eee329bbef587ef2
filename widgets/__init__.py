"""Parts that draw what they are given and post messages. No disk, no git."""
