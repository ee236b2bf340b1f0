"""The weighted rows that rules are fitted to, and how they are drawn from a table."""

import dataclasses
import itertools
import operator
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fuzzyrule.learning.atoms import Atom, Premise, Ramp, is_blank
from fuzzyrule.learning.axes import Axis
from fuzzyrule.learning.contract import Training
from fuzzyrule.model.columns import Array, Column

#: Whatever has a value for each row has the rows last, in single precision, for speed.
Rows: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.intp]

_CACHED_CELLS = 10_000_000


class Sample:
    """Columns, one for each axis, with `targets`: classes by rows, each row summing to 1.

    A weight of 1 is one row's worth of evidence, so that losses are in nats.
    """

    def __init__(
        self, axes: Sequence[Axis], columns: Sequence[Column], targets: Rows, weights: Rows
    ) -> None:
        self.axes, self.columns, self.weights = axes, columns, weights
        self.values = np.array(
            [axis.standard(column) for axis, column in zip(axes, columns, strict=True)]
        )
        self.gaps = [np.flatnonzero(row) for row in np.isnan(self.values)]
        self.aim_at(targets)
        self._degrees: dict[Atom, Rows] = {}
        self._means: dict[Atom, float] = {}

    @classmethod
    def of(cls, data: Training, axes: Sequence[Axis]) -> "Sample":
        targets = np.arange(len(data.classes))[:, None] == data.labels
        columns = [data.columns[axis.feature.name] for axis in axes]
        return cls(axes, columns, targets.astype(np.float32), data.weights.astype(np.float32))

    def __len__(self) -> int:
        return len(self.weights)

    def aim_at(self, targets: Rows) -> None:
        self.targets = targets
        self.weighted_targets = targets * self.weights

    @property
    def information(self) -> float:
        """The loss of knowing the classes' shares only."""
        totals = self.weighted_targets.sum(axis=1, dtype=np.float64) + 1e-12
        return float(totals @ np.log(totals.sum() / totals))

    def degree(self, atom: Atom) -> Rows:
        """A missing value takes the mean degree of the others."""
        degree = self._degrees.get(atom)
        if degree is None:
            if len(self._degrees) * len(self) > _CACHED_CELLS:
                self._degrees.clear()
            degree = self._degrees[atom] = self._compute_degree(atom)
        return degree

    def strengths(self, premises: Sequence[Premise]) -> Rows:
        """Premises by rows. An empty premise always holds."""
        strengths = np.ones((len(premises), len(self)), dtype=np.float32)
        for strength, premise in zip(strengths, premises, strict=True):
            for atom, negated in premise:
                strength *= 1 - self.degree(atom) if negated else self.degree(atom)
        return strengths

    def mean_degree(self, atom: Atom) -> float:
        if atom not in self._means:
            self._means[atom] = float(self.degree(atom) @ self.weights / self.weights.sum())
        return self._means[atom]

    def _compute_degree(self, atom: Atom) -> Rows:
        if isinstance(atom, Ramp):
            degree: Rows = self.values[atom.feature] - np.float32(atom.start)
            degree *= np.float32(1 / (atom.end - atom.start))
            degree.clip(0, 1, out=degree)
        else:
            degree = atom.term.degree_if_present(self.columns[atom.feature]).astype(np.float32)
        gaps = self.gaps[atom.feature]
        if len(gaps):
            degree[gaps] = 0
            if is_blank(atom):
                degree[gaps] = 1
            elif len(gaps) < len(self):
                present = self.weights.copy()
                present[gaps] = 0
                degree[gaps] = degree @ present / present.sum()
        return degree


def take(data: Training, rows: Indices, weights: Array) -> Training:
    columns = {feature.name: data.columns[feature.name][rows] for feature in data.features}
    return dataclasses.replace(data, columns=columns, labels=data.labels[rows], weights=weights)


def thinned(data: Training, limit: int, rng: np.random.Generator) -> Training:
    """At most `limit` rows. The largest classes give way, and their other rows weigh more."""
    if len(data.labels) <= limit:
        return data
    sizes = np.bincount(data.labels)
    ranked = np.sort(sizes)
    quota = int(((limit - ranked.cumsum() + ranked) / np.arange(len(sizes), 0, -1)).max())
    drawn = [
        rng.choice(np.flatnonzero(data.labels == label), min(size, quota), replace=False)
        for label, size in enumerate(sizes)
    ]
    rows = np.sort(np.concatenate(drawn))
    return take(data, rows, data.weights[rows] * np.maximum(sizes / quota, 1)[data.labels[rows]])


def merged(data: Training) -> Training:
    """Equal rows as one, in an order of their own: neither order nor repeats change a fit."""
    keys = pd.util.hash_array(data.labels)
    for feature in data.features:
        keys = keys * np.uint64(1_000_003) ^ pd.util.hash_array(data.columns[feature.name])
    _, rows, group = np.unique(keys, return_index=True, return_inverse=True)
    return take(data, rows, np.bincount(group, data.weights).astype(np.float64))


def as_evidence(data: Training) -> Training:
    """Scale the weights so that a typical row counts once, however they were scaled before."""
    totals = np.bincount(data.labels, data.weights)
    present = np.flatnonzero(totals)
    typical = np.array([np.median(data.weights[data.labels == label]) for label in present])
    # A class's part in the noise of a gradient grows with the square of its rows' weight.
    noise = totals[present] * (1 - totals[present] / totals.sum()) ** 2
    return dataclasses.replace(data, weights=data.weights * noise.sum() / (noise @ typical))


def repeats_by_nature(data: Training) -> bool:
    """Whether the columns allow so few different rows that the weights are real counts."""
    counts = (len(pd.unique(data.columns[one.name])) for one in data.features)
    combinations = itertools.accumulate(counts, operator.mul)
    is_few = all(count <= 100 * len(data.labels) for count in combinations)
    return is_few and bool(data.weights.min() >= 1)
