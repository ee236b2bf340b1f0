"""The network's forward pass, error and gradient descent. Equations are the DDA-HS paper's.

Rows come in blocks, as arrays of (block, column, lane). `first` is W_ih transposed, with rows of
zeros added up to a multiple of `UNITS_AT_ONCE`; `second` is W_ho transposed.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyrule.network.lanes import LANES, load, sigmoid, store, total, zeros
from metaheur.kernels.compile import kernel, lean_kernel

Floats = NDArray[Any]
Indexes = NDArray[np.intp]

#: The input layer serves this many hidden units from one reading of an input.
UNITS_AT_ONCE = 4


@lean_kernel
def forward(
    inputs: Floats, batch: Indexes, first: Floats, second: Floats, hidden: Floats, outputs: Floats
) -> None:
    """Fill `hidden` and `outputs` for the blocks in `batch` (Eq. 33-34)."""
    classes, units = second.shape
    for slot in range(len(batch)):
        block = batch[slot]
        for unit in range(0, units, UNITS_AT_ONCE):
            a = b = c = d = zeros(inputs)
            for column in range(first.shape[1]):
                x = load(inputs, block, column)
                a += first[unit, column] * x
                b += first[unit + 1, column] * x
                c += first[unit + 2, column] * x
                d += first[unit + 3, column] * x
            store(hidden, slot, unit, a)
            store(hidden, slot, unit + 1, b)
            store(hidden, slot, unit + 2, c)
            store(hidden, slot, unit + 3, d)
    for slot in range(len(batch)):
        for unit in range(units):
            store(hidden, slot, unit, sigmoid(load(hidden, slot, unit)))
    for slot in range(len(batch)):
        for label in range(classes):
            z = zeros(inputs)
            for unit in range(units):
                z += second[label, unit] * load(hidden, slot, unit)
            store(outputs, slot, label, sigmoid(z))


@lean_kernel
def squared_errors(
    inputs: Floats,
    targets: Floats,
    weights: Floats,
    blocks: Indexes,
    firsts: Floats,
    seconds: Floats,
    hidden: Floats,
    outputs: Floats,
    errors: Floats,
) -> None:
    """Fill `errors` with each network's squared error, weighted and summed over `blocks`."""
    for network in range(len(errors)):
        error = zeros(inputs)
        for start in range(0, len(blocks), len(outputs)):
            batch = blocks[start : start + len(outputs)]
            forward(inputs, batch, firsts[network], seconds[network], hidden, outputs)
            for slot in range(len(batch)):
                for label in range(outputs.shape[1]):
                    miss = load(outputs, slot, label) - load(targets, batch[slot], label)
                    error += load(weights, batch[slot], 0) * miss * miss
        errors[network] = total(error)


@kernel(nogil=True)  # So that folds can be trained in threads.
def descend(
    inputs: Floats,
    targets: Floats,
    weights: Floats,
    batches: Indexes,
    first: Floats,
    second: Floats,
    hidden: Floats,
    outputs: Floats,
    blame: Floats,
    rate: float,
    l1: float,
) -> None:
    """One update of `first` and `second` for each row of `batches` (Eq. 35-38).

    `hidden`, `outputs` and `blame` are scratch space. The last two come to hold the loss's slope
    by each unit's input, times the `rate`.
    """
    classes, units = second.shape
    slots = batches.shape[1]
    scale = np.float32(2 * rate / (slots * LANES))
    shrink = np.float32(rate * l1)
    for step in range(len(batches)):
        batch = batches[step]
        forward(inputs, batch, first, second, hidden, outputs)
        for slot in range(slots):
            share = scale * load(weights, batch[slot], 0)
            for label in range(classes):
                o = load(outputs, slot, label)
                error = o - load(targets, batch[slot], label)
                store(outputs, slot, label, share * error * o * (1 - o))
            for unit in range(units):
                z = zeros(inputs)
                for label in range(classes):
                    z += second[label, unit] * load(outputs, slot, label)
                h = load(hidden, slot, unit)
                store(blame, slot, unit, z * h * (1 - h))
        for label in range(classes):
            for unit in range(units):
                z = zeros(inputs)
                for slot in range(slots):
                    z += load(outputs, slot, label) * load(hidden, slot, unit)
                second[label, unit] -= total(z) + shrink * np.sign(second[label, unit])
        for unit in range(units):
            for column in range(first.shape[1]):
                first[unit, column] -= shrink * np.sign(first[unit, column])
        for unit in range(0, units, UNITS_AT_ONCE):
            for column in range(first.shape[1]):
                a = b = c = d = zeros(inputs)
                for slot in range(slots):
                    x = load(inputs, batch[slot], column)
                    a += x * load(blame, slot, unit)
                    b += x * load(blame, slot, unit + 1)
                    c += x * load(blame, slot, unit + 2)
                    d += x * load(blame, slot, unit + 3)
                first[unit, column] -= total(a)
                first[unit + 1, column] -= total(b)
                first[unit + 2, column] -= total(c)
                first[unit + 3, column] -= total(d)
