"""HSCS, harmony search with a cuckoo operator (Ye, Zhou, Zain, Wang and Yusoff 2023).

A reconstruction from the abstract, with the settings in the DDA-HS paper's Table 1.
"""

from dataclasses import dataclass

from metaheur.contracts.optimizer import Array, Search, Steps
from metaheur.contracts.options import option
from metaheur.kernels.box import clip
from metaheur.kernels.compile import lean_kernel
from metaheur.kernels.draws import LEVY_BETA, LEVY_SIGMA, Stream, below, levy, uniform
from metaheur.kernels.selection import best_and_worst
from metaheur_hs.memory import RisingRates


@dataclass(frozen=True)
class Hscs(RisingRates):
    """Poor members are pulled harder to the best, and a rejected harmony gets a Lévy flight."""

    alpha0: float = option(0.01, "The size of a Lévy step", low=0, tune=(1e-3, 1), log=True)

    def run(self, search: Search) -> Steps:
        memory = yield from self.remember(search)
        stream, box, harmonies = memory.stream, memory.box, memory.harmonies
        while True:
            hmcr, par = self.rates(search.progress)
            new = memory.blank()
            _improvise(stream, box, harmonies, memory.values, hmcr, par, self.alpha0, new)
            values = yield new
            rejected = new[values >= memory.values[memory.values.argmax()]]
            memory.admit(new, values)
            if len(rejected):
                _fly(stream, box, harmonies, memory.values, self.alpha0, rejected)
                memory.admit(rejected, (yield rejected))
            search.end_iteration(len(new))


@lean_kernel
def _improvise(
    stream: Stream,
    box: Array,
    harmonies: Array,
    values: Array,
    hmcr: float,
    par: float,
    alpha0: float,
    new: Array,
) -> None:
    best, worst = best_and_worst(values)
    spread = values[worst] - values[best]
    for i in range(new.shape[0]):
        for j in range(new.shape[1]):
            k = below(stream, harmonies.shape[0])
            x = harmonies[k, j]
            if uniform(stream) < hmcr:
                inertia = (values[k] - values[best]) / spread if spread > 0 else 0.0
                x += (uniform(stream) < par) * inertia * uniform(stream) * (harmonies[best, j] - x)
            else:
                x += alpha0 * levy(stream, LEVY_BETA, LEVY_SIGMA) * (box[1, j] - box[0, j])
            new[i, j] = clip(x, box, j)


@lean_kernel
def _fly(
    stream: Stream, box: Array, harmonies: Array, values: Array, alpha0: float, rejected: Array
) -> None:
    best, _ = best_and_worst(values)
    for i in range(rejected.shape[0]):
        for j in range(rejected.shape[1]):
            x = rejected[i, j]
            x += alpha0 * levy(stream, LEVY_BETA, LEVY_SIGMA) * (x - harmonies[best, j])
            rejected[i, j] = clip(x, box, j)
