"""The 24 noiseless BBOB functions, through `ioh`. Each instance is shifted already."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from metaheur.contracts.errors import InputError, import_extra
from metaheur.contracts.options import whole_number
from metaheur.contracts.problem import Problem

#: ioh builds rotation matrices in cubic time.
MAX_DIMENSION = 1_000


@dataclass(frozen=True)
class BbobFunction:
    """Names an ioh problem, which itself cannot be sent to a worker."""

    function: int
    instance: int
    dimension: int

    def __call__(self, points: Any) -> Any:
        points = np.asarray(points, dtype=np.float64)
        if points.shape[-1:] != (self.dimension,):  # ioh would answer NaN.
            raise InputError(f"The points must have {self.dimension} coordinates.")
        return np.asarray(_load(self)(points.tolist()))[()]


@functools.lru_cache(maxsize=8)
def _load(which: BbobFunction) -> Any:
    ioh = import_extra("ioh", "bbob")
    return ioh.get_problem(which.function, which.instance, which.dimension, ioh.ProblemClass.BBOB)


def bbob(*, function: int = 1, instance: int = 1, dimension: int = 10) -> Problem:
    """One BBOB function, numbered from 1 to 24, on [-5, 5]."""
    objective = BbobFunction(
        whole_number("function", function, 1, 24),
        whole_number("instance", instance, 1, 1_000_000),
        whole_number("dimension", dimension, 2, MAX_DIMENSION),
    )
    return Problem(
        objective,
        [(-5.0, 5.0)] * objective.dimension,
        vectorized=True,
        name=f"bbob-f{objective.function}",
        optimum=float(_load(objective).optimum.y),
    )
