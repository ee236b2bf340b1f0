"""`auto`: joins the portfolio to the run loop."""

from dataclasses import dataclass

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Optimizer, Search, Steps
from metaheur.contracts.options import option
from metaheur.optimizers.auto.ledger import Found, Ledger, even
from metaheur.optimizers.auto.portfolio import Portfolio, R
from metaheur.optimizers.cma_es.strategy import default_population
from metaheur.optimizers.serial_blas import on_one_thread
from metaheur.optimizers.unit_box import from_unit, to_unit


@dataclass(frozen=True)
class Auto(Optimizer):
    """A portfolio that spends the budget where it pays."""

    keeps_bounds = True

    population: int | None = option(
        None, "The smallest population; None is about 4 + 3 ln D", low=4, tune=(4, 100), log=True
    )

    def iteration_cost(self, dimension: int) -> int:
        return self.population or max(30, 2 * dimension)

    def run(self, search: Search) -> Steps:
        return on_one_thread(self._steps(search))

    def _steps(self, search: Search) -> Steps:
        dimension = search.dimension
        population = self.population or even(default_population(dimension))
        ledger = Ledger(dimension, search.budget, search.rng, population, search.grain / search.width, Found(np.zeros(dimension), np.inf))
        placed = search.first_points(even(max(len(search.start), R['init'])))
        values = yield placed
        ledger.note(to_unit(search, placed), values)
        feasible = values[values < INFEASIBLE]
        ledger.spread = float(np.median(feasible) - feasible.min()) if len(feasible) else 0.0
        send = Portfolio(ledger).run(to_unit(search, placed), values).send
        cost = self.iteration_cost(dimension)
        told = None
        while True:
            while ledger.spent >= (search.iteration + 2) * cost:
                search.end_iteration()
            points = send(told)
            count = len(points)
            if count % 2 and count < 20:
                points = np.concatenate([points, search.rng.random((1, dimension))])
            values = yield from_unit(search, points)
            ledger.note(points, values)
            told = values[:count]
