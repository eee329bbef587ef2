"""The history of a project: the sources, gathered for the resolver, and what screens and commands ask of it."""
