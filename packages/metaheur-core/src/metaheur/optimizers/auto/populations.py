"""CMA-ES and L-SHADE as parts: each fitted to an allowance, and dropped once it cannot win."""

import math

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Array
from metaheur.optimizers.auto.descent import Descent
from metaheur.optimizers.auto.ledger import Found, Ledger, Part, even
from metaheur.optimizers.cma_es.folding import MARGIN, fold, unfold
from metaheur.optimizers.cma_es.strategy import Strategy, largest_population
from metaheur.optimizers.l_shade import Evolution, LShade, planned_size

#: CMA-ES is looked at once in so many generations.
_STRETCH = 5
_WIDE_SIGMA = 0.15


def search_widely(ledger: Ledger, allowance: float) -> Part[None]:
    """CMA-ES with as large a population as can converge in time: it averages ripples away."""
    end, dimension = ledger.spent + allowance, ledger.dimension

    def planned() -> int:
        size = min((end - ledger.spent) / (20 + 8 * dimension), largest_population(dimension))
        return max(even(size), ledger.population)

    rival = ledger.best.value
    best = Found(ledger.rng.uniform(_WIDE_SIGMA, 1 - _WIDE_SIGMA, dimension), math.inf)
    strategy = Strategy(best.point, _WIDE_SIGMA, planned(), ledger.rng)
    bottom, height = None, 0.0
    while ledger.spent < end and not strategy.has_stalled:
        best = yield from _advance(ledger, strategy, best)
        least, usual = strategy.recent_values(2 * _STRETCH)
        if _cannot_win(least, usual, rival):
            return
        if bottom is None:
            if usual < INFEASIBLE and strategy.deviations.max() < 0.01:
                bottom = yield from Descent(ledger, best).run(50 * dimension)
                height = usual - bottom.value
        elif bottom.value < best.value and usual - bottom.value < height / 100:
            return  # It is only closing in on the point that the descent has reached.
        if planned() < 0.85 * strategy.population:
            strategy.resize(planned())


def search_nearby(
    ledger: Ledger, sigma: float, allowance: float, rival: float = math.inf
) -> Part[None]:
    """CMA-ES with a small population, from the best point: it follows ridges, edges and noise.

    On a sharp ridge the step size collapses before the shape is learned. So it starts again with
    the shape that it has, for as long as that gets it further.
    """
    end = ledger.spent + allowance
    population = even(ledger.population * min(max(allowance / ledger.dimension / 500, 1), 2.5))
    strategy = Strategy(unfold(ledger.best.point), sigma, population, ledger.rng)
    best = previous = Found(ledger.best.point, math.inf)
    while ledger.spent < end:
        best = yield from _advance(ledger, strategy, best)
        if _cannot_win(*strategy.recent_values(2 * _STRETCH), rival):
            return
        if strategy.has_stalled:
            if strategy.covariance.is_degenerate or not ledger.is_gain(previous.value, best.value):
                return
            previous = best
            strategy.restart(unfold(ledger.best.point), sigma)


def search_continuous(ledger: Ledger, point: Array, allowance: float) -> Part[None]:
    """CMA-ES in the continuous coordinates of `point`, until it clearly wins or loses."""
    end, rival = ledger.spent + allowance, ledger.best.value
    is_free = ledger.grain == 0
    strategy = Strategy(unfold(point[is_free]), 0.05, ledger.population, ledger.rng)
    while ledger.spent < end and not strategy.has_stalled:
        points = point[None].repeat(ledger.population, 0)
        points[:, is_free] = fold(strategy.ask())
        strategy.tell((yield points))
        least, usual = strategy.recent_values(_STRETCH)
        has_won = 100 * (usual - least) < rival - least
        if strategy.generation > _STRETCH and (has_won or _cannot_win(least, usual, rival)):
            return


def evolve(ledger: Ledger, allowance: float) -> Part[None]:
    """One run of L-SHADE: it mixes the coordinates of many basins, and fits into corners."""
    began, dimension = ledger.spent, ledger.dimension
    size = even(min(allowance / 80, 18 * dimension, largest_population(dimension)))
    members = ledger.rng.random((max(size, ledger.population), dimension))
    values = yield members
    box = np.zeros(dimension), np.ones(dimension)
    evolution = Evolution(LShade(), members, values, *box, ledger.rng)
    while (progress := (ledger.spent - began) / allowance) < 1:
        evolution.shrink(max(even(planned_size(size, progress)), ledger.population))
        evolution.tell((yield evolution.ask()))
        least, worst = evolution.values.item(0), evolution.values.item(-1)
        if worst - least <= 1e-14 * abs(least) or _cannot_win(least, worst, ledger.best.value):
            return


def _cannot_win(least: float, usual: float, rival: float) -> bool:
    """Whether a population's values lie much closer to each other than to the rival's."""
    if least >= INFEASIBLE:  # Violations are told on a log scale: these differ by under 0.1%.
        return least > rival and usual - least < 0.001 * INFEASIBLE
    return 10 * (usual - least) < least - rival


def _advance(ledger: Ledger, strategy: Strategy, best: Found) -> Part[Found]:
    """Run a stretch of generations, and return the better of `best` and their samples."""
    for _ in range(_STRETCH):
        samples = strategy.ask()
        points = fold(samples)
        if points is not samples:
            _disown_mirror_images(strategy, samples, points)
        values = yield points
        strategy.tell(values)
        best = best.or_better(points, values)
    if ledger.grain.any():
        # A whole coordinate that no sample moves could never be put right.
        strategy.widen(ledger.grain / 4)
    return best


def _disown_mirror_images(strategy: Strategy, samples: Array, points: Array) -> None:
    """Folding repeats the landscape outside the box. Keep the strategy from chasing the copies."""
    is_far_out = np.abs(samples - 0.5) > 0.5 + 2 * MARGIN
    if is_far_out.any():
        strategy.replace(np.where(is_far_out, points, samples))
