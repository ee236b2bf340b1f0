"""Search guided by a model of all the values so far: for small budgets, where each point counts."""

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Array
from metaheur.optimizers.auto.gaussian_process import GaussianProcess
from metaheur.optimizers.auto.ledger import Ledger, Part, even, into_box

S = dict(warp=1.0, k0=.5, k1=2., cap=100, nc=120, rounds=2, dec=1, batches=50, glob=.1)


class Surrogate:
    def __init__(self, ledger: Ledger, points: Array, values: Array) -> None:
        self._ledger = ledger
        self._points, self._values = ledger.snap(points), values
        self._model = GaussianProcess(ledger.dimension)
        self._seen = {point.tobytes() for point in self._points}

    def search(self, allowance: float) -> Part[None]:
        ledger = self._ledger
        end = ledger.spent + allowance
        size = even(ledger.budget / S["batches"] / 1.0)
        if ledger.best.value < self._values.min():
            self._add(ledger.snap(ledger.best.point[None]), np.array([ledger.best.value]))
        while ledger.spent < end:
            points = self._propose(size)
            self._add(points, (yield points))

    def _add(self, points: Array, values: Array) -> None:
        self._points = np.concatenate([self._points, points])
        self._values = np.concatenate([self._values, values])

    def _propose(self, size: int) -> Array:
        ledger, model = self._ledger, self._model
        order = self._values.argsort(kind="stable")
        if len(order) > S["cap"]:
            h = S["cap"] // 2
            order = order[np.append(np.arange(h), np.linspace(h, len(order) - 1, h).astype(int))]
        points = self._points[order]
        model.fit(points, _warp(self._values[order]))
        left = max(ledger.remaining / ledger.budget, 0)
        boldness = np.linspace(S["k0"], S["k1"], size) * (min(1, 2 * left) if S["dec"] else 1)

        count = S["nc"]
        fresh = np.concatenate([self._vary(points[:5], count), ledger.snap(ledger.rng.random((int(count * S["glob"]), ledger.dimension)))])
        candidates, (means, variances) = fresh, model.predict(fresh)
        for _ in range(S["rounds"]):
            bounds = means - np.multiply.outer(boldness[[0, -1]], np.sqrt(variances))
            fresh = self._vary(candidates[bounds.argsort(axis=1)[:, :3].T.ravel()], count)
            more = model.predict(fresh)
            candidates = np.concatenate([candidates, fresh])
            means, variances = np.append(means, more[0]), np.append(variances, more[1])
        keep = (means - np.multiply.outer(boldness[[0, -1]], np.sqrt(variances))).argsort(axis=1).argsort(axis=1).min(axis=0).argsort()[:count]
        candidates, means, variances = candidates[keep], means[keep], variances[keep]

        batch = []
        for weight in boldness:
            ranked = candidates[(means - weight * np.sqrt(variances)).argsort()]
            chosen = next((one for one in ranked if one.tobytes() not in self._seen), None)
            if chosen is None:
                chosen = ledger.snap(ledger.rng.random(ledger.dimension))
            self._seen.add(chosen.tobytes())
            batch.append(chosen)
            if len(batch) < size:
                variances = np.maximum(variances - model.variance_explained(chosen, candidates), 0)
        return np.array(batch)

    def _vary(self, parents: Array, count: int) -> Array:
        """Copies of the parents, the first most often, moved in some coordinates at many scales."""
        ledger = self._ledger
        rng, shape = ledger.rng, (count, ledger.dimension)
        children = parents[(rng.random(count) ** 2 * len(parents)).astype(int)]
        is_moved = rng.random(shape) < float(ledger.dimension) ** -rng.random((count, 1))
        is_moved[np.arange(count), rng.integers(ledger.dimension, size=count)] = True
        scales = np.maximum(0.4 * 0.02 ** rng.random((count, 1)), 0.6 * ledger.grain)
        children += is_moved * scales * rng.standard_normal(shape)
        return ledger.snap(into_box(children))


def _warp(values: Array) -> Array:
    """Sorted values with the bad ones drawn in, so that the model attends to the good ones."""
    feasible = values[values < INFEASIBLE]
    gaps = feasible - values[0]
    above = gaps[gaps > 0]
    warped = np.log1p(np.minimum(gaps, 1e6 * np.median(above)) / (S["warp"] * np.median(above))) if len(above) else gaps
    levels = np.unique(values[len(feasible) :], return_inverse=True)[1]
    return np.concatenate([warped, warped.max(initial=0) + 0.1 + levels / len(values)])
