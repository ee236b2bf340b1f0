"""The one run loop: budget, bounds, ranking, history and workers."""
