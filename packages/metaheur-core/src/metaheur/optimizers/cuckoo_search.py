"""Cuckoo search (Yang and Deb 2009), in the form of Yang's own program."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from metaheur.contracts.optimizer import Array, Optimizer, Search, Steps
from metaheur.contracts.options import option
from metaheur.kernels.box import box_of, clip
from metaheur.kernels.compile import lean_kernel
from metaheur.kernels.draws import Stream, levy, levy_sigma, new_stream, normal, shuffle, uniform
from metaheur.kernels.selection import best_and_worst, keep_better


@dataclass(frozen=True)
class CuckooSearch(Optimizer):
    """Every nest tries a Lévy flight, and then a step along the difference of two others."""

    keeps_bounds = True

    population: int = option(25, "Nests", low=2, tune=(5, 100), log=True)
    alpha: float = option(0.01, "The size of a Lévy step", low=0, tune=(1e-3, 1), log=True)
    pa: float = option(
        0.25, "The share of coordinates that the second step keeps", low=0, high=1, tune=(0, 0.95)
    )
    beta: float = option(1.5, "The Lévy exponent", low=0.3, high=1.99, tune=(1, 1.9))

    def run(self, search: Search) -> Steps:
        nests = search.first_points(self.population)
        values = yield nests
        stream, box, sigma = new_stream(search.rng), box_of(search), levy_sigma(self.beta)
        trials = np.empty_like(nests)
        p, q = np.arange(self.population), np.arange(self.population)
        while True:
            _fly(stream, box, nests, values, self.alpha, self.beta, sigma, trials)
            keep_better(nests, values, trials, (yield trials), True)
            _rebuild(stream, box, nests, p, q, self.pa, trials)
            keep_better(nests, values, trials, (yield trials), True)
            search.end_iteration()

    def iteration_cost(self, dimension: int) -> int:
        return 2 * self.population


@lean_kernel
def _fly(
    stream: Stream,
    box: Array,
    nests: Array,
    values: Array,
    alpha: float,
    beta: float,
    sigma: float,
    trials: Array,
) -> None:
    best, _ = best_and_worst(values)
    for i in range(nests.shape[0]):
        for j in range(nests.shape[1]):
            x = nests[i, j]
            step = alpha * levy(stream, beta, sigma) * (x - nests[best, j]) * normal(stream)
            trials[i, j] = clip(x + step, box, j)


@lean_kernel
def _rebuild(
    stream: Stream,
    box: Array,
    nests: Array,
    p: NDArray[np.int64],
    q: NDArray[np.int64],
    pa: float,
    trials: Array,
) -> None:
    shuffle(stream, p)
    shuffle(stream, q)
    r = uniform(stream)
    for i in range(nests.shape[0]):
        for j in range(nests.shape[1]):
            step = (uniform(stream) > pa) * r * (nests[p[i], j] - nests[q[i], j])
            trials[i, j] = clip(nests[i, j] + step, box, j)
