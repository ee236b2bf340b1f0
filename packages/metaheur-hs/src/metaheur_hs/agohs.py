"""AGOHS, the adaptive global-optimal harmony search (Li, Zhou, Mo, Zain and Qin 2020).

A reconstruction from abstracts, with the settings in the DDA-HS paper's Table 1.
"""

from dataclasses import dataclass

import numpy as np

from metaheur.contracts.optimizer import Array, Search, Steps
from metaheur.contracts.options import option
from metaheur.kernels.box import anywhere, clip, extent
from metaheur.kernels.compile import lean_kernel
from metaheur.kernels.draws import Stream, another, below, normal, uniform
from metaheur.kernels.selection import best_and_worst, keep_better
from metaheur_hs.memory import RisingRates, recall


@dataclass(frozen=True)
class Agohs(RisingRates):
    """The better of an improvisation and a point within the memory's extent challenges it."""

    population: int = option(20, "Harmonies in the memory", low=3, tune=(5, 100), log=True)

    def run(self, search: Search) -> Steps:
        memory = yield from self.remember(search)
        ends = np.empty_like(memory.box)
        while True:
            hmcr, par = self.rates(search.progress)
            count = memory.batch_size()
            new = np.empty((2 * count, search.dimension))
            extent(memory.harmonies, ends)
            _improvise(
                memory.stream, memory.box, memory.harmonies, memory.values, ends, hmcr, par, new
            )
            values = yield new
            winners, winning_values = new[:count], values[:count]
            keep_better(winners, winning_values, new[count:], values[count:], False)
            memory.admit(winners, winning_values)
            search.end_iteration(count)


@lean_kernel
def _improvise(
    stream: Stream,
    box: Array,
    harmonies: Array,
    values: Array,
    ends: Array,
    hmcr: float,
    par: float,
    new: Array,
) -> None:
    """Fill the first half of `new` with improvisations, and the second with their rivals."""
    size, dimension = harmonies.shape
    count = new.shape[0] // 2
    best, worst = best_and_worst(values)
    for i in range(count):
        for j in range(dimension):
            if uniform(stream) < hmcr:
                x, bw = recall(stream, harmonies, j), harmonies[best, j] - harmonies[worst, j]
                x += (uniform(stream) < par) * bw * (2 * uniform(stream) - 1)
            else:
                p = below(stream, size)
                q = another(stream, size, p, p, p)
                r = another(stream, size, p, q, q)
                f = 0.5 + 0.3 * normal(stream)
                x = harmonies[p, j] + f * (harmonies[q, j] - harmonies[r, j])
            new[i, j] = clip(x, box, j)
            new[count + i, j] = anywhere(stream, ends, j)
        kept = below(stream, dimension)
        new[i, kept] = harmonies[best, kept]
