"""Studies in the style of Optuna, on the same runs as `minimize`."""
