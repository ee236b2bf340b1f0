"""The artificial bee colony (Karaboga and Basturk 2007), in the form of the authors' program.

A trial depends only on its own source and on one coordinate of a partner. So even the sequential
form proposes several trials at once: all up to the first that needs an earlier one's outcome.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from metaheur.contracts.optimizer import Array, Optimizer, Search, Steps
from metaheur.contracts.options import option
from metaheur.kernels.box import box_of, clip
from metaheur.kernels.compile import inlined, lean_kernel
from metaheur.kernels.draws import Stream, another, below, new_stream, uniform
from metaheur.kernels.selection import best_and_worst, copy_row

#: A column for each source, and the rows below: one array is cheaper to pass than four.
Hive: TypeAlias = NDArray[np.int64]
_EMPLOYED, _ONLOOKERS = 0, 1  # The source that each bee of that phase visits.
_FAILURES = 2
_AWAITED = 3  # The coordinate that the source's trial in this batch changes, or -1.


@dataclass(frozen=True)
class BeeColony(Optimizer):
    """Bees change one coordinate of a food source at a time, and give up on exhausted ones."""

    keeps_bounds = True

    population: int = option(30, "Bees, two for each food source", low=4, tune=(6, 100), log=True)
    limit: int = option(100, "Failures that exhaust a source", low=1, tune=(10, 2000), log=True)
    sequential: bool = option(False, "Let every bee see all earlier ones, exactly as published")

    def run(self, search: Search) -> Steps:
        count, limit, sequential = self.population // 2, self.limit, self.sequential
        stream, box = new_stream(search.rng), box_of(search)
        sources = search.first_points(count)
        values = yield sources
        trials = np.empty_like(sources)
        hive = np.zeros((4, count), dtype=np.int64)
        hive[_EMPLOYED] = np.arange(count)
        bee, scores = 0, values[:0]  # A cycle numbers its employed bees, then its onlookers.
        while True:
            size = _work(stream, box, sources, values, hive, bee, scores, limit, sequential, trials)
            if not size:
                exhausted, scout = hive[_FAILURES].argmax(), search.sample(1)
                sources[exhausted], values[exhausted] = scout[0], (yield scout)[0]
                hive[_FAILURES, exhausted] = 0
            if bee == 2 * count:
                search.end_iteration()
                bee = 0
            scores = (yield trials[:size]) if size else values[:0]
            bee += size


@lean_kernel
def _work(
    stream: Stream,
    box: Array,
    sources: Array,
    values: Array,
    hive: Hive,
    bee: int,
    scores: Array,
    limit: int,
    sequential: bool,
    trials: Array,
) -> int:
    """Judge the trials before number `bee` by their scores, and write the next ones.

    Returns how many it wrote: none if the cycle has ended and a source is exhausted.
    """
    count = values.size
    _judge(sources, values, hive, bee - scores.size, trials, scores)
    if bee == count:
        _recruit(stream, values, hive)
    if bee == 2 * count:
        for i in range(count):
            if hive[_FAILURES, i] >= limit:
                return 0
    return _forage(stream, box, sources, hive, bee % (2 * count), sequential, trials)


@inlined
def _forage(
    stream: Stream,
    box: Array,
    sources: Array,
    hive: Hive,
    bee: int,
    sequential: bool,
    trials: Array,
) -> int:
    """Write the trials of the cycle's bees from number `bee` on, and return how many."""
    count, dimension = sources.shape
    phase, first = bee // count, bee % count
    for i in range(count):
        hive[_AWAITED, i] = -1
    for row in range(count - first):
        i, state = hive[phase, first + row], stream[0]
        j, k = below(stream, dimension), another(stream, count, i, i, i)
        if sequential:
            must_wait = hive[_AWAITED, i] >= 0 or hive[_AWAITED, k] == j
        else:  # The last few bees are not worth a batch of their own.
            must_wait = hive[_AWAITED, i] >= 0 and 3 * (count - first - row) > count
        if must_wait:
            stream[0] = state  # The next batch starts with the same draws.
            return row
        hive[_AWAITED, i] = j
        copy_row(sources, i, trials, row)
        x = sources[i, j]
        trials[row, j] = clip(x + (2 * uniform(stream) - 1) * (x - sources[k, j]), box, j)
    return count - first


@inlined
def _recruit(stream: Stream, values: Array, hive: Hive) -> None:
    """Sweep the sources in turn, each drawing an onlooker by its quality, until none is left."""
    best, _ = best_and_worst(values)
    top = _quality(values[best])
    i = recruited = 0
    while recruited < values.size:
        hive[_ONLOOKERS, recruited] = i
        recruited += uniform(stream) < 0.1 + 0.9 * _quality(values[i]) / top
        i = i + 1 if i + 1 < values.size else 0


@inlined
def _quality(value: float) -> float:
    return 1 / (1 + value) if value >= 0 else 1 - value


@inlined
def _judge(
    sources: Array, values: Array, hive: Hive, bee: int, trials: Array, scores: Array
) -> None:
    """Keep the trials that improve their source."""
    phase, first = bee // values.size, bee % values.size
    for row in range(scores.size):
        i = hive[phase, first + row]
        # Qualities have the same order, but cannot tell values under 1e-16 apart.
        if scores[row] < values[i]:
            values[i], hive[_FAILURES, i] = scores[row], 0
            copy_row(trials, row, sources, i)
        else:
            hive[_FAILURES, i] += 1
