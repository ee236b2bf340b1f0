"""Decides which part gets the next evaluations."""

import numpy as np

from metaheur.contracts.optimizer import Array
from metaheur.optimizers.auto.basins import Basins, hills_between
from metaheur.optimizers.auto.descent import Descent
from metaheur.optimizers.auto.ledger import Ledger, Part
from metaheur.optimizers.auto.populations import evolve, search_nearby, search_widely
from metaheur.optimizers.auto.scan import scan
from metaheur.optimizers.auto.surrogate import Surrogate

from metaheur.optimizers.auto.whole_steps import step_whole_coordinates
R = dict(m1=.15,m2=40,room=8,go=40,hills=2,smin=.02,first=.03, log=0, de=.4, weak=.8, sur=1, init=8, wide=1, sb=1000, sc=8, w1=.7, w2=.7, ws=.2, short=200)


class Portfolio:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._basins = Basins(ledger)
        self._polished = np.inf
        self._was_smooth = False

    def log(self, what):
        if R["log"]: print(f"{self._ledger.spent/self._ledger.dimension:8.0f} {what:10} best {self._ledger.best.value:.3g}")

    def run(self, points: Array, values: Array) -> Part[None]:
        ledger, dimension = self._ledger, self._ledger.dimension
        if ledger.budget * max(dimension, 20) < 30_000 and dimension <= 100:
            yield from self._with_a_model(Surrogate(ledger, points, values))
        while ledger.budget < 3 * dimension:
            yield from scan(ledger, max(ledger.remaining - 6, 6), 0)
        yield from self._polish(max(250, 10 * dimension) * dimension)
        yield from (self._along_walls() if ledger.walled_batches else self._by_landscape())
        while True:
            yield from self._round()

    def _with_a_model(self, surrogate: Surrogate) -> Part[None]:
        ledger, dimension = self._ledger, self._ledger.dimension
        yield from surrogate.search(max(ledger.budget * R["m1"], R["m2"]))
        while True:
            if ledger.remaining > R["room"] * (dimension + 4):
                before = ledger.best.value
                is_continuous = not ledger.grain.any()
                yield from self._polish(ledger.remaining * (1 if is_continuous else 0.3))
                is_smooth = is_continuous and ledger.best.value < before and self._was_smooth
                if (is_smooth or ledger.walled_batches) and ledger.remaining > R["go"] * dimension:
                    return
            yield from surrogate.search(max(0.7 * ledger.remaining, 10))

    def _along_walls(self) -> Part[None]:
        ledger = self._ledger
        allowance = self._allowance()
        yield from self._polished_after(search_nearby(ledger, R["ws"], min(max(R["w1"] * allowance, 500 * ledger.dimension), allowance), True))
        yield from self._polished_after(step_whole_coordinates(ledger, self._allowance() / 2))
        yield from self._scan()
        if self._left() > 300 * ledger.dimension:
            yield from self._polished_after(evolve(ledger, R["w2"] * self._allowance()))
        yield from self._polished_after(search_nearby(ledger, 0.01, self._allowance(), True))

    def _by_landscape(self) -> Part[None]:
        ledger, first = self._ledger, self._ledger.best
        yield from self._scan()
        is_short = self._left() < R["short"] * ledger.dimension
        other = (yield from self._basins.restart()) if self._was_smooth else None
        hills = 9 if other is None else (yield from hills_between(first, other))
        if hills == 0:
            sigma = min(max(other.distance(first) / 3, R["smin"]), 0.15)
            yield from self._polished_after(search_nearby(ledger, sigma, self._left(), True))
        elif hills <= R["hills"]:
            yield from self._basins.search(min(200 * ledger.dimension, self._left()))
        elif is_short:
            yield from self._polished_after(search_nearby(ledger, 0.15, self._left(), True))
        else:
            yield from self._basins.search(R["first"] * self._allowance())

    def _round(self) -> Part[None]:
        ledger = self._ledger
        before = ledger.best.value
        yield from self._polished_after(search_widely(ledger, R["wide"] * self._allowance()))
        yield from self._polished_after(step_whole_coordinates(ledger, self._allowance() / 4))
        if ledger.is_gain(before, ledger.best.value):
            yield from self._scan()
            return
        if self._left() > 300 * ledger.dimension:
            yield from self._polished_after(evolve(ledger, R["de"] * self._allowance()))
        yield from self._polished_after(self._basins.search(R["weak"] * self._allowance()))
        sigma = 10 ** ledger.rng.uniform(-3, -1)
        yield from self._polished_after(search_nearby(ledger, sigma, self._allowance(), False))

    def _scan(self) -> Part[None]:
        ledger, allowance = self._ledger, self._allowance()
        usual = min(max(allowance / 100, R["sc"] * ledger.dimension), ledger.remaining / 2)
        if_separable = min(max(allowance / 12, 100 * ledger.dimension), 0.7 * ledger.remaining)
        yield from self._polished_after(scan(ledger, usual, if_separable))

    def _polished_after(self, part: Part[object]) -> Part[None]:
        yield from part
        self.log(part.__name__)
        yield from self._polish(min(100 * self._ledger.dimension, self._ledger.budget / 10))

    def _polish(self, allowance: float) -> Part[None]:
        ledger = self._ledger
        if ledger.best.value < self._polished:
            end = ledger.spent + allowance
            descent = Descent(ledger, ledger.best)
            yield from descent.run(allowance)
            self._was_smooth = descent.steps > 1
            if ledger.spent < end:
                self._polished = ledger.best.value
            self.log("polish")

    def _left(self) -> float:
        """The budget that remains, less a reserve for the last polish while there is room for it."""
        ledger = self._ledger
        reserve = min(30 * ledger.dimension, ledger.budget / 20)
        return max(ledger.remaining - reserve * (ledger.remaining > 2 * reserve), 2)

    def _allowance(self) -> float:
        """What one stage may take. Under a huge budget, short stages come first."""
        wanted = max(2000 * self._ledger.dimension, self._ledger.spent)
        return wanted if self._left() > 1.5 * wanted else self._left()
