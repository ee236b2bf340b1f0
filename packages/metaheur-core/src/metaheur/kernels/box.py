"""The bounds as kernels take them: one array, with the lower row above the upper."""

import numpy as np

from metaheur.contracts.optimizer import Array, Search
from metaheur.kernels.compile import inlined, lean_kernel
from metaheur.kernels.draws import Stream, uniform


def box_of(search: Search) -> Array:
    return np.array([search.lower, search.upper])


@inlined
def clip(x: float, box: Array, j: int) -> float:
    """`x` within the bounds of coordinate `j`. NaN goes to the lower one."""
    lower: float = box[0, j]
    upper: float = box[1, j]
    x = x if x > lower else lower
    return x if x < upper else upper


@inlined
def anywhere(stream: Stream, box: Array, j: int) -> float:
    """A uniform draw for coordinate `j`."""
    return clip(box[0, j] + uniform(stream) * (box[1, j] - box[0, j]), box, j)


@lean_kernel
def extent(points: Array, box: Array) -> None:
    """Make `box` the smallest that holds the points."""
    for j in range(points.shape[1]):
        box[0, j] = box[1, j] = points[0, j]
    for i in range(points.shape[0]):
        for j in range(points.shape[1]):
            x, lower, upper = points[i, j], box[0, j], box[1, j]
            box[0, j] = x if x < lower else lower
            box[1, j] = x if x > upper else upper
