"""The map between the user's box and [0, 1]^D, where a search sees no scale and no origin."""

import numpy as np

from metaheur.contracts.optimizer import Array, Search


def to_unit(search: Search, points: Array) -> Array:
    return np.clip((points - search.lower) / search.width, 0.0, 1.0)


def from_unit(search: Search, points: Array) -> Array:
    """Points of [0, 1]^D as a new array in the box."""
    placed = points * search.width
    placed += search.lower
    return np.fmin(placed, search.upper, out=placed)
