"""What the portfolio's parts share: the budget, and the best point that any of them has found."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Array

Returned = TypeVar("Returned")
#: A part yields points of [0, 1]^D, is sent their values, and returns what it found.
Part: TypeAlias = Generator[Array, Array, Returned]
Indices: TypeAlias = np.ndarray[tuple[int, ...], np.dtype[np.intp]]

#: The most coordinates in a batch, so that memory is linear in the dimension.
BATCH_COORDINATES = 250_000


class Found(NamedTuple):
    point: Array
    value: float

    @property
    def is_feasible(self) -> bool:
        return self.value < INFEASIBLE

    def distance(self, other: "Found") -> float:
        """The root mean square difference of the coordinates."""
        offset = self.point - other.point
        return float(np.dot(offset, offset) / len(offset)) ** 0.5  # type: ignore[no-any-return]

    def or_better(self, points: Array, values: Array) -> "Found":
        """The best of these points, if it beats this one."""
        at = values.argmin()
        value = values.item(at)
        return Found(points[at].copy(), value) if value < self.value else self


@dataclass
class Ledger:
    """Attributes:
    grain: The width of a plateau in each coordinate: 0 if it is continuous.
    """

    dimension: int
    budget: int
    rng: np.random.Generator
    population: int
    grain: Array
    best: Found
    spent: int = 0
    spread: float = 0.0
    walled_batches: int = 0

    @property
    def remaining(self) -> int:
        return self.budget - self.spent

    @property
    def largest_batch(self) -> int:
        return even(BATCH_COORDINATES / self.dimension)

    def is_gain(self, before: float, after: float) -> bool:
        """Whether a value fell by more than the last digits of a polish."""
        return before - after > 1e-9 * min(self.spread, abs(before))

    def snap(self, points: Array) -> Array:
        """The points with each whole coordinate at the middle of its plateau."""
        if not self.grain.any():
            return points
        grain = np.where(self.grain > 0, self.grain, 1)
        cells = np.minimum(np.floor(points / grain), np.rint(1 / grain) - 1)
        return np.where(self.grain > 0, (cells + 0.5) * grain, points)

    def note(self, points: Array, values: Array) -> None:
        self.spent += len(values)
        self.walled_batches += values.item(values.argmax()) >= INFEASIBLE
        self.best = self.best.or_better(points, values)


def even(count: float) -> int:
    """The nearest batch size that two workers share equally."""
    return 2 * max(round(count / 2), 1)


def into_box(points: Array) -> Array:
    """Clip to [0, 1], in place."""
    np.maximum(points, 0.0, out=points)
    return np.minimum(points, 1.0, out=points)


def vary_singly(ledger: Ledger, base: Array, columns: Indices, positions: Array) -> Part[Array]:
    """The values of `base` with coordinate `columns[i]` moved to `positions[i, j]`."""
    moved, places = columns.repeat(positions.shape[1]), positions.ravel()
    values = np.empty(len(places))
    size = ledger.largest_batch
    for first in range(0, len(places), size):
        part = slice(first, first + size)
        points = base[None].repeat(len(places[part]), 0)
        points[np.arange(len(points)), moved[part]] = places[part]
        values[part] = yield points
    return values.reshape(positions.shape)
