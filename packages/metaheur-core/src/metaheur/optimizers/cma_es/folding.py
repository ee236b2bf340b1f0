"""Bounds for CMA-ES, which samples all of R^D: the samples are folded into [0, 1]^D.

The fold is the identity inside and a parabola near each bound, so an optimum on a bound becomes
a smooth minimum. The strategy learns from the samples as drawn, and stays unbiased.
"""

import numpy as np

from metaheur.contracts.optimizer import Array

#: The parabola takes [-MARGIN, MARGIN] to [0, MARGIN].
MARGIN = 0.03
_PERIOD = 2 + 4 * MARGIN


def fold(samples: Array) -> Array:
    if samples.item(samples.argmin()) >= MARGIN and samples.item(samples.argmax()) <= 1 - MARGIN:
        return samples
    offset = samples - 0.5
    offset -= _PERIOD * np.rint(offset / _PERIOD)
    reach = np.abs(offset)
    reach = np.minimum(reach, _PERIOD / 2 - reach)
    reach -= np.maximum(np.abs(reach) - (0.5 - MARGIN), 0.0) ** 2 * np.copysign(
        0.25 / MARGIN, reach
    )
    folded: Array = np.maximum(0.5 + reach * np.sign(offset), 0.0)
    return folded


def unfold(points: Array) -> Array:
    """The nearest samples that fold into these points."""
    depth = np.minimum(points, 1 - points)
    depth = np.where(depth < MARGIN, np.sqrt(4 * MARGIN * depth) - MARGIN, depth)
    return np.where(points < 0.5, depth, 1 - depth)
