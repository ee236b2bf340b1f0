"""Harmony search (Geem, Kim and Loganathan 2001)."""

from dataclasses import dataclass

from metaheur.contracts.optimizer import Array, Search, Steps
from metaheur.contracts.options import option
from metaheur.kernels.box import anywhere, clip
from metaheur.kernels.compile import lean_kernel
from metaheur.kernels.draws import Stream, uniform
from metaheur_hs.memory import HarmonySearch, recall


@dataclass(frozen=True)
class Hs(HarmonySearch):
    """Each coordinate is recalled from a random member and perhaps nudged, or drawn afresh."""

    hmcr: float = option(0.9, "The chance to recall a coordinate", low=0, high=1, tune=(0.5, 1))
    par: float = option(0.7, "The chance to adjust a recalled one", low=0, high=1, tune=(0, 1))
    bandwidth: float = option(
        0.01, "The largest adjustment, in the variables' units", low=0, tune=(1e-4, 1), log=True
    )

    def run(self, search: Search) -> Steps:
        memory = yield from self.remember(search)
        while True:
            new = memory.blank()
            _improvise(
                memory.stream,
                memory.box,
                memory.harmonies,
                self.hmcr,
                self.par,
                self.bandwidth,
                new,
            )
            memory.admit(new, (yield new))
            search.end_iteration(len(new))


@lean_kernel
def _improvise(
    stream: Stream, box: Array, harmonies: Array, hmcr: float, par: float, bw: float, new: Array
) -> None:
    for i in range(new.shape[0]):
        for j in range(new.shape[1]):
            if uniform(stream) < hmcr:
                x = recall(stream, harmonies, j)
                # A factor of 0 or 1 is much cheaper than a branch that cannot be predicted.
                x += (uniform(stream) < par) * bw * (2 * uniform(stream) - 1)
                new[i, j] = clip(x, box, j)
            else:
                new[i, j] = anywhere(stream, box, j)
