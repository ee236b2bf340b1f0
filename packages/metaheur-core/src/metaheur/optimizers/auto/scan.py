"""Coordinate search that looks along the whole of each axis, and so crosses ridges.

The slices through one point are searched side by side, in the manner of Brent-STEP (Baudis and
Posik 2015), and their best positions are then tried together.
"""

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Array
from metaheur.optimizers.auto.ledger import Found, Indices, Ledger, Part, vary_singly


class Slices:
    """The values along some axes through `base`: one sorted row of positions an axis."""

    def __init__(self, ledger: Ledger, base: Found, columns: Indices) -> None:
        self._ledger, self._base, self._columns = ledger, base, columns
        self._rows = np.arange(len(columns))[:, None]
        self._positions = base.point[columns, None]
        self._values = np.full_like(self._positions, base.value)
        self._grain = ledger.grain[columns, None]

    def spread(self, count: int) -> Part[bool]:
        """Try a position in each of `count` parts of every axis. Tells if their effects add up."""
        rng = self._ledger.rng
        positions = (np.arange(count) + rng.random((len(self._columns), count))) / count
        positions = rng.permuted(positions, axis=1)
        changes = (yield from self._try(positions))[:, :2] - self._base.value
        points = self._base.point[None].repeat(2, 0)
        points[:, self._columns] = positions[:, :2].T
        errors = (yield points) - self._base.value - changes.sum(axis=0)
        return bool(np.abs(errors).sum() < 1e-3 * np.abs(changes).sum() < INFEASIBLE * 1e-3)

    def refine(self, count: int) -> Part[None]:
        """Try `count` more positions an axis: at the most promising dips, and in gaps."""
        count = min(count, len(self._positions[0]) - 1)
        heights = self._values - self._values.min(axis=1, keepdims=True)
        heights /= np.maximum(np.median(heights, axis=1, keepdims=True), 1e-200)
        np.minimum(heights, 1e6, out=heights)
        dips, has_promise = self._dips(heights, count // 2)
        positions = self._gaps(heights, count)
        np.copyto(positions[:, ::-1][:, : count // 2], dips, where=has_promise)
        yield from self._try(positions)

    def combine(self) -> Part[Found]:
        """Make the best moves together."""
        at = self._values.argmin(axis=1)[:, None]
        gains = self._base.value - self._values[self._rows, at][:, 0]
        order = np.argsort(-gains)[: np.count_nonzero(gains > 0)]
        if not len(order):
            return self._base
        columns, positions = self._columns[order], self._positions[self._rows, at][order, 0]
        counts = np.ceil(len(order) * np.array([1, 0.6, 0.3, 0.1])).astype(int)
        points = self._base.point[None].repeat(len(counts), 0)
        for point, count in zip(points, counts, strict=True):
            point[columns[:count]] = positions[:count]
        values = yield points
        single = self._base.point.copy()
        single[columns[0]] = positions[0]
        return Found(single, float(self._values.min())).or_better(points, values)

    def _try(self, positions: Array) -> Part[Array]:
        values = yield from vary_singly(self._ledger, self._base.point, self._columns, positions)
        positions = np.concatenate([self._positions, positions], axis=1)
        order = positions.argsort(axis=1)
        self._positions = positions[self._rows, order]
        self._values = np.concatenate([self._values, values], axis=1)[self._rows, order]
        return values

    def _dips(self, heights: Array, count: int) -> tuple[Array, np.ndarray]:
        """The lowest vertices of parabolas through three neighbours, and which beat the best."""
        widths = np.maximum(np.diff(self._positions), 1e-16)
        slopes = np.diff(heights) / widths
        before, after = slopes[:, :-1], slopes[:, 1:]
        is_dip = (before <= 0) & (after >= 0) & (after > before)
        bend = np.where(is_dip, after - before, 1.0) / (widths[:, :-1] + widths[:, 1:])
        shifts = -(before / bend + widths[:, :-1]) / 2
        lows = np.where(is_dip, heights[:, 1:-1] - bend * shifts**2, np.inf)
        at = lows.argsort(axis=1)[:, :count]
        vertices = (self._positions[:, 1:-1] + shifts)[self._rows, at]
        return vertices, lows[self._rows, at] < -1e-7

    def _gaps(self, heights: Array, count: int) -> Array:
        """The middles of the gaps where the least curvature would give a new best (STEP)."""
        edges = np.pad(self._positions, ((0, 0), (1, 1)), constant_values=(0, 1))
        roots = np.sqrt(np.pad(heights, ((0, 0), (1, 1))) + 1e-3)
        ease = (np.diff(edges) - self._grain / 2) / (roots[:, :-1] + roots[:, 1:])
        at = np.argsort(-ease, axis=1)[:, :count]
        return (edges[self._rows, at] + edges[self._rows, at + 1]) / 2


def scan(ledger: Ledger, allowance: float, separable_allowance: float) -> Part[Found]:
    """Scan the axes through the best point, for longer if the function proves separable."""
    count = min(ledger.dimension, max(int(allowance / 3), 1))
    columns = ledger.rng.permutation(ledger.dimension)[:count]
    slices = Slices(ledger, ledger.best, columns)
    first = int(min(max(allowance / count / 2, 2), 32))
    is_separable = yield from slices.spread(first)
    left = int(min((separable_allowance if is_separable else allowance) / count, 400)) - first
    while left > 0:
        step = min(left, max(2, left // 12))
        yield from slices.refine(step)
        left -= step
    return (yield from slices.combine())
