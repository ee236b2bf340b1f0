"""What a run gives back."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from metaheur.contracts.optimizer import Array

#: Why a run ended; "running" while it has not.
Reason = Literal["budget", "iterations", "target", "converged", "timeout", "callback", "running"]


@dataclass(frozen=True, eq=False)
class History:
    """The improvements: after `nfev[i]` evaluations, the best value was `fun[i]`.

    Under constraints it starts at the first feasible point.
    """

    nfev: NDArray[np.int64]
    fun: Array

    def __len__(self) -> int:
        return len(self.nfev)

    def best_at(self, nfev: Any) -> Array:
        """The best value after each number of evaluations; NaN before the first."""
        padded = np.concatenate([[np.nan], self.fun])
        return np.asarray(padded[np.searchsorted(self.nfev, nfev, side="right")])


@dataclass(frozen=True, eq=False)
class Progress:
    """What a callback sees after each batch: the best point so far, and the work done."""

    x: Array
    fun: float
    feasible: bool
    nfev: int
    nit: int


@dataclass(frozen=True, eq=False)
class Result:
    """The best point of a run, and how the run went.

    Attributes:
        x, fun: The best point and its value, with the user's sign.
        nfev, nit: The evaluations made and the iterations ended.
        reason, message: Why the run ended, as a word and as a sentence.
        violation: The sum of the constraints' excesses at `x`.
        seed: The seed, drawn at random if none was given: it repeats the run.
        name: The run's name in the registry, if it is stored.
        from_storage: Whether the run had finished before, and was only read back.
        points, values: Every evaluation, if `keep_points` asked for them.
    """

    x: Array
    fun: float
    nfev: int
    nit: int
    reason: Reason
    message: str
    violation: float
    optimizer: str
    seed: int
    history: History = field(repr=False)
    name: str | None = None
    from_storage: bool = False
    points: Array | None = field(default=None, repr=False)
    values: Array | None = field(default=None, repr=False)

    @property
    def feasible(self) -> bool:
        """Whether `x` meets every constraint. If not, no evaluated point did."""
        return self.violation == 0

    @property
    def success(self) -> bool:
        """SciPy's name for a usable answer: here, a feasible one."""
        return self.feasible

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, without its history and points."""
        names = "fun nfev nit reason message feasible violation optimizer seed name from_storage"
        return {"x": self.x.tolist(), **{name: getattr(self, name) for name in names.split()}}
