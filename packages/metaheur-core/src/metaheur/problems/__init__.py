"""Test problems, registered like any plugin's."""
