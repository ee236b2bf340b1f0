"""Decides which part gets the next evaluations."""

import numpy as np

from metaheur.optimizers.auto.descent import descend
from metaheur.optimizers.auto.ledger import Found, Ledger, Part, even, into_box
from metaheur.optimizers.auto.populations import adapt, evolve
from metaheur.optimizers.auto.scan import scan

R = dict(first=.06, s0=.15, hop=.5, log=0, de=.5, weak=.7, lo=.15, hs=.15)


class Portfolio:
    def __init__(self, ledger: Ledger, population: int) -> None:
        self._ledger = ledger
        self._population = population
        self._polished = np.inf

    def log(self, what, found=None):
        if R["log"]: print(f"{self._ledger.spent/self._ledger.dimension:8.0f} {what:10} best {self._ledger.best.value:.3g}", found and f"{found.value:.3g}")

    def run(self) -> Part[None]:
        ledger = self._ledger
        D = ledger.dimension
        yield from self._polish(max(200 * D, ledger.budget / 5))
        first = ledger.best
        allowance = min(ledger.remaining, 2000 * D)
        yield from self._scan(allowance)
        other = yield from self._restart(min(100 * D, allowance / 10))
        is_unimodal = np.sqrt(np.mean((other.point - first.point) ** 2)) < 0.05
        if is_unimodal:
            f = yield from adapt(ledger, ledger.best.point, 0.02, self._population, self._left(), False)
            self.log("local", f)
        else:
            yield from self._basins(R["first"] * allowance)
        while True:
            allowance = self._allowance()
            before = ledger.best.value
            f = yield from adapt(ledger, ledger.rng.uniform(R["lo"], 1 - R["lo"], D), R["s0"], self._population, allowance, True)
            self.log("wide", f)
            yield from self._polish(100 * D)
            if self._is_better(before):
                yield from self._scan(self._allowance())
                continue
            if self._left() > 300 * D and R["de"]:
                f = yield from evolve(ledger, self._population, self._allowance() * R["de"])
                self.log("de", f)
                yield from self._polish(100 * D)
            yield from self._basins(self._allowance() * R["weak"])
            f = yield from adapt(ledger, ledger.best.point, 10 ** ledger.rng.uniform(-2.5, -1), self._population, self._allowance(), False)
            self.log("local", f)

    def _is_better(self, before: float) -> bool:
        return before - self._ledger.best.value > 1e-9 * min(self._ledger.spread, abs(before))

    def _left(self) -> float:
        ledger = self._ledger
        reserve = min(30 * ledger.dimension, ledger.budget / 20)
        return max(ledger.remaining - reserve if ledger.remaining > 2 * reserve else ledger.remaining, 2)

    def _allowance(self) -> float:
        wanted = max(2000 * self._ledger.dimension, self._ledger.spent)
        return wanted if self._left() > 1.5 * wanted else self._left()

    def _polish(self, limit: float) -> Part[None]:
        if self._ledger.best.value < self._polished:
            f = yield from descend(self._ledger, self._ledger.best, limit)
            self._polished = self._ledger.best.value
            self.log("polish", f)

    def _scan(self, allowance: float) -> Part[None]:
        ledger = self._ledger
        D = ledger.dimension
        while True:
            before = ledger.best.value
            f = yield from scan(ledger, min(max(allowance / 100, 8 * D), ledger.remaining / 2), min(max(allowance / 12, 100 * D), ledger.remaining * 0.7))
            self.log("scan", f)
            if not self._is_better(before):
                return
            yield from self._polish(50 * D)
            if before - ledger.best.value < 0.01 * ledger.spread:
                return

    def _restart(self, limit: float) -> Part[Found]:
        ledger = self._ledger
        points = ledger.rng.random((self._population, ledger.dimension))
        start = Found(points[0], np.inf).or_better(points, (yield points))
        f = yield from descend(ledger, start, limit)
        self.log("restart", f)
        return f

    def _hop(self, limit: float) -> Part[Found]:
        ledger = self._ledger
        rng, D = ledger.rng, ledger.dimension
        points = ledger.best.point[None].repeat(2, 0)
        for point in points:
            at = rng.integers(D, size=rng.integers(1, 3))
            point[at] = (point[at] + rng.uniform(R["hs"], 1 - R["hs"], len(at))) % 1
        start = Found(points[0], np.inf).or_better(points, (yield points))
        f = yield from descend(ledger, start, limit)
        self.log("hop", f)
        return f

    def _basins(self, allowance: float) -> Part[None]:
        ledger = self._ledger
        end = ledger.spent + allowance
        while ledger.spent < end:
            move = self._hop if ledger.rng.random() < R["hop"] else self._restart
            yield from move(100 * ledger.dimension)
