"""GHS, the global-best harmony search (Omran and Mahdavi 2008)."""

from dataclasses import dataclass

from metaheur.contracts.optimizer import Array, Search, Steps
from metaheur.contracts.options import option
from metaheur.kernels.box import anywhere, clip
from metaheur.kernels.compile import lean_kernel
from metaheur.kernels.draws import Stream, below, uniform
from metaheur.kernels.selection import best_and_worst
from metaheur_hs.memory import HarmonySearch, between, recall


@dataclass(frozen=True)
class Ghs(HarmonySearch):
    """An adjustment copies any coordinate of the best harmony, which favours equal coordinates."""

    population: int = option(5, "Harmonies in the memory", low=1, tune=(2, 100), log=True)
    hmcr: float = option(0.9, "The chance to recall a coordinate", low=0, high=1, tune=(0.5, 1))
    par_min: float = option(0.01, "The first chance to adjust one", low=0, high=1, tune=(0, 0.5))
    par_max: float = option(0.99, "The last chance", high=1, not_below="par_min", tune=(0.5, 1))

    def run(self, search: Search) -> Steps:
        memory = yield from self.remember(search)
        while True:
            par = between(self.par_min, self.par_max, search.progress)
            new = memory.blank()
            _improvise(
                memory.stream, memory.box, memory.harmonies, memory.values, self.hmcr, par, new
            )
            memory.admit(new, (yield new))
            search.end_iteration(len(new))


@lean_kernel
def _improvise(
    stream: Stream, box: Array, harmonies: Array, values: Array, hmcr: float, par: float, new: Array
) -> None:
    best, _ = best_and_worst(values)
    for i in range(new.shape[0]):
        for j in range(new.shape[1]):
            if uniform(stream) < hmcr:
                x = recall(stream, harmonies, j)
                borrowed = clip(harmonies[best, below(stream, new.shape[1])], box, j)
                new[i, j] = borrowed if uniform(stream) < par else x
            else:
                new[i, j] = anywhere(stream, box, j)
