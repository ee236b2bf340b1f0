"""Fuzzy c-means on one column (DDA-HS Eq. 19-24, with m = 2)."""

import numpy as np

from fuzzyrule.model.cmeans_terms import memberships
from fuzzyrule.model.columns import Array

TOLERANCE = 1e-7
MAX_ROUNDS = 1000
#: A column with more different values is clustered by this many runs of neighbouring ones.
MAX_VALUES = 1024
#: The share of a column, at each end, that counts as outliers.
TRIM = 0.01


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


def robust_cmeans(values: Array, weights: Array, clusters: int) -> Array:
    """The same on an axis that is half value and half rank, without the outliers."""
    if len(values):
        low, high = np.quantile(values, [TRIM, 1 - TRIM], weights=weights, method="inverted_cdf")
        values = values.clip(low, high) if low < high else values
    levels, position = np.unique(values, return_inverse=True)
    if len(levels) <= clusters:
        return levels
    shares = np.bincount(position, weights) / weights.sum()
    places = shares.cumsum() - shares / 2 + (levels - levels[0]) / (levels[-1] - levels[0])
    return np.asarray(np.interp(cmeans(places, shares, clusters), places, levels))


def _in_runs(points: Array, weights: Array) -> tuple[Array, Array]:
    # Half of the cuts are even in rank and half in value, so that the tails keep their detail.
    cuts = MAX_VALUES // 2
    by_rank = np.arange(cuts) * len(points) // cuts
    by_value = np.searchsorted(points, np.linspace(points[0], points[-1], cuts, endpoint=False))
    starts = np.union1d(by_rank, by_value)
    totals = np.add.reduceat(weights, starts)
    return np.add.reduceat(weights * points, starts) / totals, totals
