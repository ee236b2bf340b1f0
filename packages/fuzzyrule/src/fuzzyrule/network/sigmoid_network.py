"""The papers' network: one hidden layer, sigmoids throughout, and no biases."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from fuzzyrule.learning.contract import Training
from fuzzyrule.model.columns import Array, Columns
from fuzzyrule.model.terms import Feature
from fuzzyrule.network import kernels
from fuzzyrule.network.inputs import input_names, input_rows
from fuzzyrule.network.kernels import UNITS_AT_ONCE, Floats
from fuzzyrule.network.lanes import LANES
from fuzzyrule.network.recipe import Recipe
from metaheur.engine.progress import progress_bar

#: The papers' batch of 128 rows.
BATCH_BLOCKS = 128 // LANES
#: A kernel returns after about this many products, so that Ctrl-C and the progress bar work.
_WORK_AT_ONCE = 200_000_000
#: Once the penalty has held every input's weight this near 0 for so long, it does so for good.
_DEAD_WEIGHT, _DEAD_UPDATES = 1e-3, 50_000
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Shape:
    """The sizes of the three layers."""

    inputs: int
    hidden: int
    classes: int

    @property
    def size(self) -> int:
        """The number of weights (EDSG-GWO Eq. 13)."""
        return (self.inputs + self.classes) * self.hidden

    def matrices(self, vectors: Array) -> tuple[Array, Array]:
        """W_ih and W_ho of a weight vector, or of each row of them (DDA-HS Eq. 30-32)."""
        cut, each = self.inputs * self.hidden, vectors.shape[:-1]
        return (
            vectors[..., :cut].reshape(*each, self.inputs, self.hidden),
            vectors[..., cut:].reshape(*each, self.hidden, self.classes),
        )

    def for_kernels(self, vectors: Array, dtype: Any) -> tuple[Floats, Floats]:
        """The matrices as the kernels take them."""
        first, second = (matrix.swapaxes(-1, -2) for matrix in self.matrices(vectors))
        padded = np.zeros((*vectors.shape[:-1], self._padded, self.inputs), dtype)
        padded[..., : self.hidden, :] = first
        return padded, np.array(second, dtype, order="C")

    def scratch(self, blocks: int, dtype: Any) -> tuple[Floats, Floats]:
        """Room for the hidden and the output layer's values."""
        return _blocks(blocks, self._padded, dtype), _blocks(blocks, self.classes, dtype)

    @property
    def _padded(self) -> int:
        return math.ceil(self.hidden / UNITS_AT_ONCE) * UNITS_AT_ONCE


@dataclass(frozen=True, eq=False)
class Examples:
    """What a network learns from: `inputs` by rows, and each row's class and weight."""

    inputs: Array
    labels: Any
    weights: Array
    shape: Shape

    @classmethod
    def of(cls, data: Training, hidden: int) -> "Examples":
        inputs = input_rows(data.features, data.columns, slice(None))
        return cls(inputs, data.labels, data.weights, Shape(len(inputs), hidden, len(data.classes)))

    def in_blocks(self, dtype: Any, order: Any = slice(None)) -> tuple[Floats, Floats, Floats]:
        """The inputs, one-hot targets and weights. The weights sum to the number of lanes."""
        targets = np.eye(self.shape.classes)[:, self.labels[order]]
        lanes = math.ceil(len(self.labels) / LANES) * LANES
        weights = self.weights[None, order] / self.weights.sum() * lanes
        inputs = self.inputs[:, order]
        return to_blocks(inputs, dtype), to_blocks(targets, dtype), to_blocks(weights, dtype)


@dataclass(frozen=True, eq=False)
class SigmoidNetwork:
    """A trained network, with the terms that feed it."""

    features: tuple[Feature, ...]
    shape: Shape
    weights: Array

    def outputs(self, inputs: Array) -> Array:
        """Rows by classes, for inputs by rows (DDA-HS Eq. 34)."""
        blocks = to_blocks(inputs, np.float32)
        hidden, outputs = self.shape.scratch(len(blocks), np.float32)
        first, second = self.shape.for_kernels(self.weights, np.float32)
        kernels.forward(blocks, np.arange(len(blocks)), first, second, hidden, outputs)
        by_row = outputs.swapaxes(1, 2).reshape(-1, self.shape.classes)
        return by_row[: inputs.shape[1]].astype(np.float64)

    def predict_proba(self, columns: Columns) -> Array:
        """Each output's share of their sum. It picks the same class as DDA-HS Eq. 39 does."""
        outputs = np.empty((len(columns[self.features[0].name]), self.shape.classes))
        step = max(LANES, _CELLS_AT_ONCE // (len(input_names(self.features)) + 1))
        for start in range(0, len(outputs), step):
            rows = slice(start, start + step)
            outputs[rows] = self.outputs(input_rows(self.features, columns, rows))
        shares: Array = outputs / outputs.sum(axis=1, keepdims=True)
        return shares


def train(
    examples: Examples,
    start: Array,
    recipe: Recipe,
    rng: np.random.Generator,
    progress: bool | None = None,
) -> Array:
    """The weight vector after mini-batch gradient descent from `start` on EDSG-GWO Eq. 14.

    The rows are shuffled into blocks once, and each batch is drawn from the blocks. A table
    that fits into one batch is used whole.
    """
    shape = examples.shape
    rows = examples.in_blocks(np.float32, rng.permutation(len(examples.labels)))
    blocks = len(rows[0])
    first, second = shape.for_kernels(start, np.float32)
    hidden, outputs = shape.scratch(BATCH_BLOCKS, np.float32)
    blame, _ = shape.scratch(BATCH_BLOCKS, np.float32)
    at_once = max(1, _WORK_AT_ONCE // (BATCH_BLOCKS * LANES * shape.size))
    rate, idle = float(recipe.learning_rate), 0
    with progress_bar(recipe.steps, " updates", progress, "Training the network") as bar:
        for count, l1 in _stretches(recipe, at_once):
            if blocks > BATCH_BLOCKS:
                batches = rng.integers(blocks, size=(count, BATCH_BLOCKS), dtype=np.intp)
            else:
                batches = np.tile(np.arange(blocks), (count, 1))
            kernels.descend(*rows, batches, first, second, hidden, outputs, blame, rate, l1)
            bar.update(count)
            idle = idle + count if abs(first).max(initial=0) < _DEAD_WEIGHT else 0
            if idle >= _DEAD_UPDATES:
                break
    return np.concatenate([first[: shape.hidden].T.ravel(), second.T.ravel()], dtype=np.float64)


def _stretches(recipe: Recipe, longest: int) -> Iterator[tuple[int, float]]:
    """Numbers of updates, each with its penalty."""
    free = round(recipe.warm_up * recipe.steps)
    for steps, l1 in ((free, 0.0), (recipe.steps - free, float(recipe.l1))):
        for done in range(0, steps, longest):
            yield min(longest, steps - done), l1


def to_blocks(values: Array, dtype: Any) -> Floats:
    """Columns by rows as (block, column, lane), with zeros past the last row."""
    columns, (whole, rest) = len(values), divmod(values.shape[1], LANES)
    blocks = _blocks(whole + bool(rest), columns, dtype)
    blocks[:whole] = values[:, : whole * LANES].reshape(columns, whole, LANES).swapaxes(0, 1)
    blocks[whole:, :, :rest] = values[:, whole * LANES :]
    return blocks


def _blocks(blocks: int, columns: int, dtype: Any) -> Floats:
    """Zeros that start on a cache line, which makes training a sixth faster."""
    size = blocks * columns * LANES
    room = np.zeros(size + LANES, dtype)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + size].reshape(blocks, columns, LANES)
