"""The bee colony and cuckoo search against their descriptions in plain loops."""

import itertools
import math

import numpy as np
import pytest

import metaheur as mh
from metaheur.optimizers.bee_colony import BeeColony


@pytest.mark.parametrize("offset", [0, -30], ids=["positive", "negative"])
def test_abc_one_bee_at_a_time(assert_follows, offset):
    count, limit, scouts = 7, 6, []

    def plain(b, cycles):
        sources, values = b.start(count)
        failures = [0] * count

        def quality(value):
            return 1 / (1 + value) if value >= 0 else 1 + abs(value)

        def visit(i):
            x, j, k = list(sources[i]), b.below(len(b.coordinates)), b.below(count, but=[i])
            x[j] += (2 * b.uniform() - 1) * (x[j] - sources[k][j])
            failures[i] += 1
            if quality(value := b.f(b.clip(x))) > quality(values[i]):
                sources[i], values[i], failures[i] = b.clip(x), value, 0

        for _ in range(cycles):
            for i in range(count):
                visit(i)
            p = [0.1 + 0.9 * quality(value) / max(map(quality, values)) for value in values]
            sweep = (i for i in itertools.cycle(range(count)) if b.uniform() < p[i])
            for i in list(itertools.islice(sweep, count)):
                visit(i)
            if max(failures) >= limit:
                i = failures.index(max(failures))
                sources[i] = b.search.sample(1)[0].tolist()
                values[i], failures[i] = b.f(sources[i]), 0
                scouts.append(i)

    def objective(x):
        return offset + sum((v - 1) ** 2 for v in x)

    assert_follows("abc", plain, 40, objective, population=2 * count, limit=limit, sequential=True)
    assert scouts


@pytest.mark.parametrize(("sequential", "least_mean_size"), [(True, 7), (False, 15)])
def test_abc_proposes_independent_trials_together(sequential, least_mean_size):
    sizes = []

    def sphere(points):
        sizes.append(len(points))
        return (points**2).sum(axis=1)

    options = {"sequential": sequential}
    result = mh.minimize(sphere, [(-5, 9)] * 20, "abc", options=options, vectorized=True, seed=0)
    assert np.mean(sizes) > least_mean_size
    assert result.fun < 1e-20


def test_abc_by_default_lets_a_sources_second_bee_mirror_its_first():
    # With equal values every source draws one onlooker. In so wide a box no trial is clipped.
    start, reach = np.random.default_rng(0).random((5, 4)), np.full(4, 100.0)
    steps = BeeColony(10).run(mh.Search(-reach, reach, np.random.default_rng(0), 100, start))
    next(steps)
    employed, onlookers = steps.send(np.ones(5)).reshape(2, 5, 4) - start
    assert np.count_nonzero(employed, axis=1).tolist() == [1] * 5
    np.testing.assert_allclose(onlookers, -employed)


@pytest.mark.parametrize("coarseness", [1e-12, 20], ids=["smooth", "with ties"])
def test_cuckoo_search(assert_follows, coarseness):
    count = 8

    def plain(b, iterations):
        nests, values = b.start(count)
        p, q = list(range(count)), list(range(count))

        def greedy(steps):
            for i, step in enumerate(steps):
                x = b.clip([nests[i][j] + step[j] for j in b.coordinates])
                if (value := b.f(x)) <= values[i]:
                    nests[i], values[i] = x, value

        def flight(x, best):
            return [0.01 * b.levy() * (x[j] - best[j]) * b.normal() for j in b.coordinates]

        def walk(x, y, r):
            return [r * (x[j] - y[j]) if b.uniform() > 0.25 else 0 for j in b.coordinates]

        for _ in range(iterations):
            greedy([flight(x, nests[values.index(min(values))]) for x in nests])
            b.shuffle(p)
            b.shuffle(q)
            r = b.uniform()
            greedy([walk(nests[p[i]], nests[q[i]], r) for i in range(count)])

    def objective(x):
        return math.floor(sum((v - 1) ** 2 for v in x) / coarseness)

    assert_follows("cs", plain, 15, objective, population=count)
