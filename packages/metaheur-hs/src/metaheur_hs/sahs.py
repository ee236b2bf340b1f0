"""SAHS, the self-adaptive harmony search (Wang and Huang 2010)."""

from dataclasses import dataclass

import numpy as np

from metaheur.contracts.optimizer import Array, Search, Steps
from metaheur.contracts.options import option
from metaheur.kernels.box import anywhere, clip, extent
from metaheur.kernels.compile import lean_kernel
from metaheur.kernels.draws import Stream, below, uniform
from metaheur_hs.memory import HarmonySearch, recall


@dataclass(frozen=True)
class Sahs(HarmonySearch):
    """An adjustment moves towards the memory's least or greatest value: it needs no bandwidth."""

    population: int = option(50, "Harmonies in the memory", low=1, tune=(5, 100), log=True)
    hmcr: float = option(0.99, "The chance to recall a coordinate", low=0, high=1, tune=(0.5, 1))

    def run(self, search: Search) -> Steps:
        memory = yield from self.remember(search, _latin_hypercube(search, self.population))
        ends = np.empty_like(memory.box)
        while True:
            par = 1 - search.progress
            new = memory.blank()
            extent(memory.harmonies, ends)
            _improvise(memory.stream, memory.box, memory.harmonies, ends, self.hmcr, par, new)
            memory.admit(new, (yield new))
            search.end_iteration(len(new))


def _latin_hypercube(search: Search, count: int) -> Array:
    """An evenly spread start, where the paper has a low-discrepancy sequence."""
    strata = np.arange(count)[:, None] + search.rng.random((count, search.dimension))
    points = search.lower + search.width * search.rng.permuted(strata, axis=0) / count
    points[: len(search.start)] = search.start[:count]
    return search.clip(points)


@lean_kernel
def _improvise(
    stream: Stream, box: Array, harmonies: Array, ends: Array, hmcr: float, par: float, new: Array
) -> None:
    for i in range(new.shape[0]):
        for j in range(new.shape[1]):
            if uniform(stream) < hmcr:
                x, end = recall(stream, harmonies, j), ends[below(stream, 2), j]
                x += (uniform(stream) < par) * uniform(stream) * (end - x)
                new[i, j] = clip(x, box, j)
            else:
                new[i, j] = anywhere(stream, box, j)
