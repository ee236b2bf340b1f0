"""The means to run an algorithm in plain loops beside its kernels, on the same random draws."""

import math

import numba
import numpy as np
import pytest

import metaheur as mh
from metaheur.kernels import draws

#: Uneven, so that a wrong bound or coordinate shows.
BOUNDS = [(-5.0, 5.0), (-1.0, 8.0), (-6.0, 2.0), (0.5, 3.0), (-4.0, 4.0), (-2.0, 9.0)]
SEED = 0

_uniform = numba.njit(lambda stream: draws.uniform(stream))
_pair = numba.njit(lambda stream: draws.uniform_pair(stream))
_normal = numba.njit(lambda stream: draws.normal(stream))


def rugged(x):
    return sum((v - 1) ** 2 - 3 * math.cos(3 * v) for v in x)


class Bench:
    """What a plain algorithm needs: the box, an objective that keeps its points, and draws."""

    def __init__(self, objective):
        self.lower, self.upper = map(list, zip(*BOUNDS, strict=True))
        self.coordinates = range(len(BOUNDS))
        self.search = mh.Search(self.lower, self.upper, np.random.default_rng(SEED), 1)
        self.objective, self.evaluated = objective, []

    def start(self, count, points=None):
        points = self.search.first_points(count).tolist() if points is None else points
        self.stream = draws.new_stream(self.search.rng)
        return points, [self.f(x) for x in points]

    def f(self, x):
        self.evaluated.append(list(x))
        return self.objective(x)

    def clip(self, x):
        return [min(max(v, low), high) for v, (low, high) in zip(x, BOUNDS, strict=True)]

    def width(self, j):
        return self.upper[j] - self.lower[j]

    def uniform(self):
        return _uniform(self.stream)

    def uniform_pair(self):
        return _pair(self.stream)

    def normal(self):
        return _normal(self.stream)

    def anywhere(self, j):
        return self.lower[j] + self.uniform() * self.width(j)

    def below(self, count, but=()):
        while (drawn := int(self.uniform() * count)) in but:
            pass
        return drawn

    def levy(self):
        return 0.6965745025576967 * self.normal() / abs(self.normal()) ** (1 / 1.5)

    def shuffle(self, order):
        for i in range(len(order)):
            k = self.below(i + 1)
            order[i], order[k] = order[k], order[i]


@pytest.fixture
def assert_follows():
    """Checks that an optimizer evaluates the points that `plain(bench, iterations)` does."""

    def check(name, plain, iterations, objective=rugged, **options):
        bench = Bench(objective)
        plain(bench, iterations)
        result = mh.minimize(
            objective,
            BOUNDS,
            name,
            iterations=iterations,
            seed=SEED,
            options=options,
            keep_points=True,
        )
        np.testing.assert_allclose(result.points, bench.evaluated, rtol=1e-8, atol=1e-10)
        return result

    return check
