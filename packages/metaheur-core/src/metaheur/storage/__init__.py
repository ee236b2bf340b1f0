"""The run registry: one SQLite file."""
