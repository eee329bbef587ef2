"""Reading what the agents stored. `loading` makes one kind of `Session` of any transcript."""
