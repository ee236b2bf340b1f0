"""Sums the confidences of the rules under the threshold, without listing the rules.

That is knapsack counting. The features are cut into two halves, each half's partial sums that can
stay under the threshold are kept in a sorted list, and one pass pairs the two lists.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fuzzyrule.model.columns import Array
from metaheur.kernels.compile import inlined, lean_kernel

#: A list that would outgrow this joins sums that are within threshold / MAX_SUMS of each other.
MAX_SUMS = 4096
#: Few enough to notice Ctrl-C.
_ROWS_AT_ONCE = 128


def weak_confidence(supports: Sequence[Array], threshold: float) -> Array:
    """In each row, the sum of the confidences under `threshold`, over the number of all rules.

    `supports` holds each feature's conditions by rows. The answer is exact unless a list outgrows
    `MAX_SUMS`. Then only rules within conditions * threshold / MAX_SUMS of it can be misjudged.
    """
    least = [support.min(axis=0) for support in supports]
    floors = np.sum(least, axis=0)
    excesses = np.concatenate(
        [one - low for one, low in zip(supports, least, strict=True)]
    ).T.copy()
    sizes = [len(support) for support in supports]
    edges = np.cumsum([0, *sizes], dtype=np.intp)
    log_counts = np.cumsum(np.log([1, *sizes]))
    middle = int(np.abs(log_counts - log_counts[-1] / 2).argmin())
    lists = np.empty((4, MAX_SUMS + 2, 2))
    weak = np.empty(len(floors))
    for start in range(0, len(weak), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        _pair_halves(excesses[rows], floors[rows], edges, middle, threshold, lists, weak[rows])
    return weak


@lean_kernel
def _pair_halves(
    excesses: Array,
    floors: Array,
    edges: NDArray[np.intp],
    middle: int,
    threshold: float,
    lists: Array,
    weak: Array,
) -> None:
    for row in range(len(floors)):
        room = threshold - floors[row]
        left = lists[0, : _partial_sums(excesses[row], edges[: middle + 1], room, lists[:3])]
        right = lists[1, : _partial_sums(excesses[row], edges[middle:], room, lists[1:])]
        total = share = moment = 0.0
        taken = 0
        for index in range(len(left) - 1, -1, -1):
            while taken < len(right) and left[index, 0] + right[taken, 0] < room:
                share += right[taken, 1]
                moment += right[taken, 1] * right[taken, 0]
                taken += 1
            total += left[index, 1] * ((floors[row] + left[index, 0]) * share + moment)
        weak[row] = total


@inlined
def _partial_sums(excesses: Array, edges: NDArray[np.intp], room: float, lists: Array) -> int:
    """Fill `lists[0]` with rising rows of (a sum under `room`, the share of combinations with it).

    Returns their number. The other two lists are scratch space.
    """
    sums, grown, spare = lists[0], lists[1], lists[2]
    sums[0, 0], sums[0, 1], count = 0.0, 1.0, 1
    for feature in range(len(edges) - 1):
        share = 1 / (edges[feature + 1] - edges[feature])
        size = 0
        for condition in range(edges[feature], edges[feature + 1]):
            size = _merge(grown[:size], sums[:count], excesses[condition], share, room, spare)
            grown, spare = spare, grown
        count = size
        for index in range(count):
            sums[index, 0], sums[index, 1] = grown[index, 0], grown[index, 1]
    return count


@inlined
def _merge(kept: Array, added: Array, shift: float, share: float, room: float, out: Array) -> int:
    """Merge `kept` with `added`, moved by `shift`, into `out`. Joined sums keep their mean."""
    tolerance = 0.0 if len(kept) + len(added) <= MAX_SUMS else room / MAX_SUMS
    i = j = size = 0
    anchor = -np.inf
    while True:
        old = kept[i, 0] if i < len(kept) else np.inf
        new = added[j, 0] + shift if j < len(added) else np.inf
        if old <= new:
            if old >= room:
                return size
            value, weight = old, kept[i, 1]
            i += 1
        else:
            if new >= room:
                return size
            value, weight = new, added[j, 1] * share
            j += 1
        if value - anchor > tolerance:
            out[size, 0], out[size, 1], anchor = value, weight, value
            size += 1
        elif weight > 0:
            out[size - 1, 1] += weight
            out[size - 1, 0] += (value - out[size - 1, 0]) * weight / out[size - 1, 1]
