"""CMA-ES and L-SHADE as parts: each fitted to an allowance, and dropped once it cannot win."""

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Array
from metaheur.optimizers.auto.ledger import Found, Ledger, Part, even
from metaheur.optimizers.cma_es.folding import MARGIN, fold, unfold
from metaheur.optimizers.cma_es.strategy import Strategy, largest_population
from metaheur.optimizers.l_shade import Evolution, LShade, planned_size

Q = dict(delta=0.03, ab=10, g0=20, g1=8, de=80)


def adapt(
    ledger: Ledger, mean: Array, sigma: float, smallest: int, allowance: float, is_wide: bool
) -> Part[Found]:
    """One run of CMA-ES. If wide, its population is the largest that the allowance lets converge."""
    end = ledger.spent + allowance
    generations = Q["g0"] + Q["g1"] * ledger.dimension
    largest = largest_population(ledger.dimension) if is_wide else smallest

    def planned() -> int:
        return max(even(min((end - ledger.spent) / generations, largest)), smallest)

    rival = ledger.best.value
    best = Found(mean, np.inf)
    strategy = Strategy(unfold(mean), sigma, planned(), ledger.rng)
    while ledger.spent < end and not strategy.has_stalled:
        samples = strategy.ask()
        points = fold(samples)
        if points is not samples:
            outside = np.abs(samples - 0.5) > 0.5 + MARGIN + Q["delta"]
            if outside.any():
                strategy.replace(np.where(outside, points, samples))
        values = yield points
        strategy.tell(values)
        best = best.or_better(points, values)
        if strategy.generation % 5 == 0:
            least, usual = strategy.recent_values(10)
            if strategy.generation > 10 and least < INFEASIBLE and Q["ab"] * (usual - least) < least - rival:
                break
            if planned() < 0.85 * strategy.population:
                strategy.resize(planned())
    return best


def evolve(ledger: Ledger, smallest: int, allowance: float) -> Part[Found]:
    """One run of L-SHADE."""
    began, dimension = ledger.spent, ledger.dimension
    size = max(even(min(allowance / Q["de"], 18 * dimension, largest_population(dimension))), smallest)
    members = ledger.rng.random((size, dimension))
    values = yield members
    evolution = Evolution(LShade(), members, values, np.zeros(dimension), np.ones(dimension), ledger.rng)
    while (progress := (ledger.spent - began) / allowance) < 1:
        evolution.shrink(max(even(planned_size(size, progress)), smallest))
        evolution.tell((yield evolution.ask()))
        least, worst = evolution.values[0], evolution.values[-1]
        if worst - least <= max(1e-14 * abs(least), 0.01 * (least - ledger.best.value) * (least < INFEASIBLE)):
            break
    return Found(evolution.members[0].copy(), evolution.values.item(0))
