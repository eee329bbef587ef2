"""The subcommands. Each imports only what it needs, so that it starts quickly."""
