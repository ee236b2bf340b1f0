"""IHS, the improved harmony search (Mahdavi, Fesanghary and Damangir 2007)."""

from dataclasses import dataclass

from metaheur.contracts.optimizer import Array, Search, Steps
from metaheur.contracts.options import option
from metaheur.kernels.box import anywhere, clip
from metaheur.kernels.compile import lean_kernel
from metaheur.kernels.draws import Stream, uniform
from metaheur_hs.memory import HarmonySearch, between, recall


@dataclass(frozen=True)
class Ihs(HarmonySearch):
    """HS whose adjustments grow more frequent and finer over the run."""

    population: int = option(7, "Harmonies in the memory", low=1, tune=(2, 100), log=True)
    hmcr: float = option(0.95, "The chance to recall a coordinate", low=0, high=1, tune=(0.5, 1))
    par_min: float = option(0.35, "The first chance to adjust one", low=0, high=1, tune=(0, 0.5))
    par_max: float = option(0.99, "The last chance", high=1, not_below="par_min", tune=(0.5, 1))
    bandwidth_min: float = option(
        1e-8, "The last bandwidth, as a share of the box", low=0, tune=(1e-10, 1e-3), log=True
    )
    bandwidth_max: float = option(
        0.04, "The first bandwidth", not_below="bandwidth_min", tune=(1e-3, 0.5), log=True
    )

    def run(self, search: Search) -> Steps:
        memory = yield from self.remember(search)
        while True:
            r = search.progress
            par = between(self.par_min, self.par_max, r)
            bw = self.bandwidth_max ** (1 - r) * self.bandwidth_min**r
            new = memory.blank()
            _improvise(memory.stream, memory.box, memory.harmonies, self.hmcr, par, bw, new)
            memory.admit(new, (yield new))
            search.end_iteration(len(new))


@lean_kernel
def _improvise(
    stream: Stream, box: Array, harmonies: Array, hmcr: float, par: float, bw: float, new: Array
) -> None:
    for i in range(new.shape[0]):
        for j in range(new.shape[1]):
            if uniform(stream) < hmcr:
                x, reach = recall(stream, harmonies, j), bw * (box[1, j] - box[0, j])
                adjusted = x + (uniform(stream) < par) * reach * (2 * uniform(stream) - 1)
                # A step that would leave the box is skipped.
                new[i, j] = adjusted if clip(adjusted, box, j) == adjusted else x
            else:
                new[i, j] = anywhere(stream, box, j)
