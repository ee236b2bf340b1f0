"""Many short descents, for functions whose best basin is not hinted at by the others."""

from collections import deque
from statistics import median

import numpy as np

from metaheur.optimizers.auto.descent import Descent
from metaheur.optimizers.auto.ledger import Found, Ledger, Part, into_box

B = dict(fav=.85, hs=.1, n=2, rs=1)


class Basins:
    """Descends from fresh points or from hops off the best one, whichever has been ending lower."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._restarts: deque[float] = deque([-np.inf], maxlen=7)
        self._hops: deque[float] = deque([-np.inf], maxlen=7)

    def search(self, allowance: float) -> Part[None]:
        ledger = self._ledger
        end = ledger.spent + allowance
        while ledger.spent < end:
            hops_lead = median(self._hops) < median(self._restarts)
            follows_the_lead = ledger.rng.random() < B["fav"]
            yield from (self._hop() if hops_lead == follows_the_lead else self.restart())

    def restart(self) -> Part[Found]:
        ledger = self._ledger
        points = ledger.rng.random((ledger.population * B["rs"], ledger.dimension))
        found = yield from self._descend_from_best_of(points)
        self._restarts.append(found.value)
        return found

    def _hop(self) -> Part[Found]:
        """Send one or two coordinates of the best point far away."""
        ledger = self._ledger
        rng, home = ledger.rng, ledger.best
        points = home.point[None].repeat(B["n"], 0)
        for point in points:
            at = rng.integers(ledger.dimension, size=rng.integers(1, 3))
            point[at] = (point[at] + rng.uniform(B["hs"], 1 - B["hs"], len(at))) % 1
        found = yield from self._descend_from_best_of(points)
        self._hops.append(np.inf if found.distance(home) < 0.03 else found.value)
        return found

    def _descend_from_best_of(self, points) -> Part[Found]:
        start = Found(points[0], np.inf).or_better(points, (yield points))
        ledger = self._ledger
        return (yield from Descent(ledger, start).run(min(250 * ledger.dimension, ledger.budget / 8)))


def hills_between(first: Found, second: Found) -> Part[int]:
    """How many hills the straight way between two points crosses."""
    if first.distance(second) < 0.03:
        return 0
    way = np.linspace(first.point, second.point, 22)[1:-1]
    rises = np.sign(np.diff([first.value, *(yield into_box(way)), second.value]))
    return int(np.count_nonzero(np.diff(rises[rises != 0]) < 0))
