"""The grey wolf optimizer (Mirjalili, Mirjalili and Lewis 2014)."""

from dataclasses import dataclass

from metaheur.contracts.optimizer import Optimizer, Search, Steps
from metaheur.contracts.options import option
from metaheur_gwo.pack import gather


@dataclass(frozen=True)
class Gwo(Optimizer):
    """Every wolf moves around the three best points seen, in steps that shrink to nothing."""

    keeps_bounds = True

    population: int = option(30, "Wolves", low=3, tune=(5, 100), log=True)

    def run(self, search: Search) -> Steps:
        pack = yield from gather(search, self.population)
        while True:
            a = 2 - 2 * search.progress
            pack.settle((yield pack.move(a)))  # Eq. 1-5
            search.end_iteration()
