"""CMA-ES and L-SHADE as parts: each fitted to an allowance, and dropped once it cannot win."""

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Array
from metaheur.optimizers.auto.descent import Descent
from metaheur.optimizers.auto.ledger import Found, Ledger, Part, even
from metaheur.optimizers.cma_es.folding import MARGIN, fold, unfold
from metaheur.optimizers.cma_es.strategy import Strategy, largest_population
from metaheur.optimizers.l_shade import Evolution, LShade, planned_size

Q = dict(big=2.5,per=500,delta=0.03, ab=10, g0=20, g1=8, de=80, s0=.15, lo=.15, floor=.25, rev=1)
#: CMA-ES is looked at once in so many generations.
_STRETCH = 5


def search_widely(ledger: Ledger, allowance: float) -> Part[None]:
    """CMA-ES with as large a population as can converge in time: it averages ripples away."""
    end = ledger.spent + allowance
    generations = Q["g0"] + Q["g1"] * ledger.dimension

    def planned() -> int:
        size = min((end - ledger.spent) / generations, largest_population(ledger.dimension))
        return max(even(size), ledger.population)

    rival = ledger.best.value
    best = Found(ledger.rng.uniform(Q["lo"], 1 - Q["lo"], ledger.dimension), np.inf)
    strategy = Strategy(best.point, Q["s0"], planned(), ledger.rng)
    bottom, height = None, 0.0
    while ledger.spent < end and not strategy.has_stalled:
        best = yield from _advance(ledger, strategy, best)
        least, usual = strategy.recent_values(2 * _STRETCH)
        if _cannot_win(least, usual, rival):
            return
        if bottom is None:
            if strategy.deviations.max() < 0.01:
                bottom = yield from Descent(ledger, best).run(50 * ledger.dimension)
                height = usual - bottom.value
        elif bottom.value <= best.value and usual - bottom.value < height / 100:
            return  # It is only closing in on the point that the descent has reached.
        if planned() < 0.85 * strategy.population:
            strategy.resize(planned())


def search_nearby(ledger: Ledger, sigma: float, allowance: float, is_patient: bool) -> Part[None]:
    """CMA-ES with a small population, from the best point: it follows ridges, edges and noise.

    On a sharp ridge the step size collapses before the shape is learned. So a patient search
    starts again with the shape that it has, for as long as that gets it further.
    """
    end = ledger.spent + allowance
    rival = np.inf if is_patient else ledger.best.value
    strategy = Strategy(unfold(ledger.best.point), sigma, even(ledger.population * min(max(allowance / (Q['per'] * ledger.dimension), 1), Q['big'])), ledger.rng)
    best = previous = Found(ledger.best.point, np.inf)
    while ledger.spent < end:
        best = yield from _advance(ledger, strategy, best)
        if _cannot_win(*strategy.recent_values(2 * _STRETCH), rival):
            return
        if strategy.has_stalled:
            if not (is_patient and ledger.is_gain(previous.value, best.value)) or strategy.covariance.is_degenerate:
                return
            previous = best
            sigma *= Q["rev"]
            strategy.restart(unfold(ledger.best.point), sigma)


def search_continuous(ledger: Ledger, point: Array, allowance: float) -> Part[None]:
    """A short CMA-ES from `point` that leaves its whole coordinates as they are."""
    end, rival = ledger.spent + allowance, ledger.best.value
    is_free = ledger.grain == 0
    strategy = Strategy(unfold(point[is_free]), 0.05, ledger.population, ledger.rng)
    while ledger.spent < end and not strategy.has_stalled:
        points = point[None].repeat(ledger.population, 0)
        points[:, is_free] = fold(strategy.ask())
        strategy.tell((yield points))
        least, usual = strategy.recent_values(_STRETCH)
        if strategy.generation > _STRETCH and _cannot_win(least, usual, rival):
            return


def evolve(ledger: Ledger, allowance: float) -> Part[None]:
    """One run of L-SHADE: it mixes the coordinates of many basins, and fits into corners."""
    began, dimension = ledger.spent, ledger.dimension
    size = even(min(allowance / Q["de"], 18 * dimension, largest_population(dimension)))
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
    return Q["ab"] * (usual - least) < least - rival and (least < INFEASIBLE or usual - least < 0.001 * INFEASIBLE)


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
        strategy.widen(Q["floor"] * ledger.grain)
    return best


def _disown_mirror_images(strategy: Strategy, samples: Array, points: Array) -> None:
    """Folding repeats the landscape outside the box. Keep the strategy from chasing the copies."""
    is_far_out = np.abs(samples - 0.5) > 0.5 + MARGIN + Q["delta"]
    if is_far_out.any():
        strategy.replace(np.where(is_far_out, points, samples))
