"""The disposable index behind listing and search. It never decides what a restore writes."""
