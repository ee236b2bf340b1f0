"""Fuzzy c-means on one column (DDA-HS Eq. 19-24, with m = 2)."""

import numpy as np

from fuzzyrule.model.cmeans_terms import memberships
from fuzzyrule.model.columns import Array

TOLERANCE = 1e-7
MAX_ROUNDS = 1000
#: A column with more different values is clustered by this many runs of neighbouring ones.
MAX_VALUES = 1024


def cmeans(values: Array, weights: Array, clusters: int) -> Array:
    """The rising centres; the values themselves, if there are no more of them than `clusters`."""
    scale = np.abs(values).max(initial=0.0) or 1.0  # Sums of huge values would overflow.
    points, position = np.unique(values / scale, return_inverse=True)
    if len(points) <= clusters:
        return np.asarray(points * scale)
    weights = np.asarray(np.bincount(position, weights / weights.max()), dtype=np.float64)
    if len(points) > MAX_VALUES:
        points, weights = _in_runs(points, weights)
    centres = np.quantile(points, (np.arange(clusters) + 0.5) / clusters)
    shares = memberships(points, centres)
    for _ in range(MAX_ROUNDS):
        pull = weights * shares**2
        centres = pull @ points / pull.sum(axis=1)  # Eq. 20
        shares, before = memberships(points, centres), shares  # Eq. 23
        if np.abs(shares - before).max() < TOLERANCE:  # Eq. 24
            break
    return np.sort(centres * scale)


def _in_runs(points: Array, weights: Array) -> tuple[Array, Array]:
    # Half of the cuts are even in rank and half in value, so that the tails keep their detail.
    cuts = MAX_VALUES // 2
    by_rank = np.arange(cuts) * len(points) // cuts
    by_value = np.searchsorted(points, np.linspace(points[0], points[-1], cuts, endpoint=False))
    starts = np.union1d(by_rank, by_value)
    totals = np.add.reduceat(weights, starts)
    return np.add.reduceat(weights * points, starts) / totals, totals
