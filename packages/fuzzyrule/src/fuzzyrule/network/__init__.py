"""The papers' method: train a small network on fuzzy terms, and read rules out of it."""
