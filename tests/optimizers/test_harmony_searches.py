"""The harmony searches against their equations in plain loops.

An adjustment's draws are made whether or not it is applied, as in the kernels.
"""

import itertools
from statistics import mean, pstdev

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaheur as mh
from metaheur_hs.dda_hs import DdaHs

HMS = 6
ONE_AT_A_TIME = {"population": HMS, "sequential": True}
BATCHING = ["hs", "ihs", "ghs", "sahs", "agohs", "hscs"]


def challenge(memory, values, x, value):
    worst = values.index(max(values))
    is_better = value < values[worst]
    if is_better:
        memory[worst], values[worst] = x, value
    return is_better


def best_and_worst(memory, values):
    return memory[values.index(min(values))], memory[values.index(max(values))]


def harmony_search(hmcr, adjust, first=lambda b: None):
    def plain(b, iterations):
        memory, values = b.start(HMS, first(b))
        for t in range(iterations):
            x = []
            for j in b.coordinates:
                if b.uniform() < hmcr:
                    recalled = memory[b.below(HMS)][j]
                    x.append(adjust(b, recalled, j, t / iterations, memory, values))
                else:
                    x.append(b.anywhere(j))
            challenge(memory, values, b.clip(x), b.f(b.clip(x)))

    return plain


def test_hs(assert_follows):
    def adjust(b, x, j, r, memory, values):
        is_adjusted, step = b.uniform() < 0.7, 0.01 * (2 * b.uniform() - 1)
        return x + step if is_adjusted else x

    assert_follows("hs", harmony_search(0.9, adjust), 200, **ONE_AT_A_TIME)


def test_ihs(assert_follows):
    def adjust(b, x, j, r, memory, values):
        bw = 0.5 * (1e-8 / 0.5) ** r * b.width(j)
        is_adjusted, new = b.uniform() < 0.35 + (0.99 - 0.35) * r, x + bw * (2 * b.uniform() - 1)
        return new if is_adjusted and b.lower[j] <= new <= b.upper[j] else x

    assert_follows("ihs", harmony_search(0.95, adjust), 200, bandwidth_max=0.5, **ONE_AT_A_TIME)


def test_ghs(assert_follows):
    def adjust(b, x, j, r, memory, values):
        borrowed = best_and_worst(memory, values)[0][b.below(len(b.coordinates))]
        return borrowed if b.uniform() < 0.01 + 0.98 * r else x

    assert_follows("ghs", harmony_search(0.9, adjust), 200, **ONE_AT_A_TIME)


def test_sahs(assert_follows):
    def latin_hypercube(b):
        rng = b.search.rng
        strata = np.arange(HMS)[:, None] + rng.random((HMS, len(b.coordinates)))
        return (b.lower + b.search.width * rng.permuted(strata, axis=0) / HMS).tolist()

    def adjust(b, x, j, r, memory, values):
        end = (min, max)[b.below(2)](member[j] for member in memory)
        is_adjusted, step = b.uniform() < 1 - r, b.uniform() * (end - x)
        return x + step if is_adjusted else x

    assert_follows("sahs", harmony_search(0.99, adjust, latin_hypercube), 100, **ONE_AT_A_TIME)


def test_agohs(assert_follows):
    def plain(b, iterations):
        memory, values = b.start(HMS)
        for t in range(iterations):
            hmcr, par = 0.8 + 0.1 * t / iterations, 0.1 + 0.8 * t / iterations
            (best, worst), x, rival = best_and_worst(memory, values), [], []
            for j in b.coordinates:
                column = [member[j] for member in memory]
                if b.uniform() < hmcr:
                    recalled, is_adjusted = column[b.below(HMS)], b.uniform() < par
                    step = (2 * b.uniform() - 1) * (best[j] - worst[j])
                    x.append(recalled + step if is_adjusted else recalled)
                else:
                    p = b.below(HMS)
                    q = b.below(HMS, but=[p])
                    r = b.below(HMS, but=[p, q])
                    x.append(column[p] + (0.5 + 0.3 * b.normal()) * (column[q] - column[r]))
                rival.append(min(column) + b.uniform() * (max(column) - min(column)))
            kept = b.below(len(x))
            x[kept] = best[kept]
            value, winner = min((b.f(one), one) for one in (b.clip(x), rival))
            challenge(memory, values, winner, value)

    assert_follows("agohs", plain, 50, **ONE_AT_A_TIME)


def test_hscs(assert_follows):
    def plain(b, iterations):
        memory, values = b.start(HMS)
        for t in range(iterations):
            hmcr, par = 0.8 + 0.1 * t / iterations, 0.1 + 0.8 * t / iterations
            (best, _), x = best_and_worst(memory, values), []
            for j in b.coordinates:
                k = b.below(HMS)
                if b.uniform() < hmcr:
                    w = (values[k] - min(values)) / (max(values) - min(values))
                    is_adjusted, step = (
                        b.uniform() < par,
                        w * b.uniform() * (best[j] - memory[k][j]),
                    )
                    x.append(memory[k][j] + step if is_adjusted else memory[k][j])
                else:
                    x.append(memory[k][j] + 0.01 * b.levy() * b.width(j))
            x = b.clip(x)
            if not challenge(memory, values, x, b.f(x)):
                x = b.clip([x[j] + 0.01 * b.levy() * (x[j] - best[j]) for j in b.coordinates])
                challenge(memory, values, x, b.f(x))

    assert 60 < assert_follows("hscs", plain, 60, **ONE_AT_A_TIME).nfev - HMS < 120


def test_dda_hs(assert_follows):
    def plain(b, iterations):
        memory, values = b.start(HMS)
        size, start = len(b.coordinates), 0
        for _ in range(iterations):
            z = [(value - mean(values)) / pstdev(values) for value in values]  # Eq. 10
            best, worst = best_and_worst(memory, values)
            for i in range(HMS):
                count = round(2 + (z[i] - min(z)) / (max(z) - min(z)) * (5 - 2))  # Eq. 11, 12
                end = (start + count) % size  # Eq. 13
                indices = [*range(start, size), *range(end)] if end < start else range(start, end)
                x = list(memory[i])
                for j in indices:  # Eq. 14
                    if b.uniform() < 0.8:  # Eq. 15
                        r1, r2 = b.uniform(), b.uniform()
                        x[j] += 0.7 * r1 * (best[j] - x[j]) + 0.3 * r2 * (x[j] - worst[j])
                    else:  # Eq. 16
                        x[j] = b.uniform() * (best[j] + worst[j]) - best[j] + 0.01 * b.levy()
                start = end  # Eq. 17
                if (value := b.f(b.clip(x))) < values[i]:  # Eq. 18
                    memory[i], values[i] = b.clip(x), value

    assert_follows("dda-hs", plain, 20, population=HMS, d_min=2, d_max=5, hmcr=0.8)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    dimension=st.integers(1, 20),
    window=st.lists(st.integers(1, 25), min_size=2, max_size=2).map(sorted),
    values=st.lists(st.sampled_from([0, 1e120]) | st.floats(-1e9, 1e9), min_size=2, max_size=8),
)
def test_dda_hs_windows_keep_their_limits_and_cover_the_dimensions_in_turn(
    dimension, window, values
):
    # Eq. 16 alone, in a box too wide to clip, changes every coordinate of a window.
    optimizer = DdaHs(len(values), 0.0, *window)
    start = np.random.default_rng(0).random((len(values), dimension))
    reach = np.full(dimension, 1e9)
    steps = optimizer.run(mh.Search(-reach, reach, np.random.default_rng(0), 1000, start))
    next(steps)
    d_min, d_max = (min(limit, dimension) for limit in window)
    turn, told = itertools.cycle(range(dimension)), np.array(values, dtype=float)
    for _ in range(3):
        changes = steps.send(told) != start
        told = np.full(len(values), 1e120)  # No trial is kept.
        for changed, value in zip(changes, values, strict=True):
            assert d_min <= changed.sum() <= d_max
            assert set(np.flatnonzero(changed)) == set(itertools.islice(turn, changed.sum()))
            if value in (min(values), max(values)):
                assert changed.sum() == (d_min if value == min(values) else d_max)


def test_dda_hs_takes_its_default_window_from_the_dimension():
    assert [DdaHs().window(d) for d in (104, 30, 1)] == [(8, 52), (2, 15), (1, 1)]
    assert (DdaHs(d_max=3).window(104), DdaHs(d_min=60).window(104)) == ((3, 3), (60, 60))
    with pytest.raises(mh.InputError, match=r"d_max.*at least 'd_min'"):
        mh.minimize(sum, [(0, 1)], "dda-hs", options={"d_min": 3, "d_max": 2})


def batch_sizes(name, objective, **settings):
    sizes = []

    def watched(points):
        sizes.append(len(points))
        return objective(points)

    result = mh.minimize(watched, [(-5, 5)] * 5, name, vectorized=True, seed=0, **settings)
    return sizes[1:], result


@pytest.mark.parametrize("name", BATCHING)
def test_batches_grow_only_while_few_harmonies_are_accepted(name):
    falling = itertools.count(0, -1)
    few, _ = batch_sizes(name, lambda x: [next(falling) for _ in x], budget=1000)
    many, _ = batch_sizes(name, lambda x: np.ones(len(x)), budget=1000)
    assert max(few) <= 4
    assert max(many) >= 64


@pytest.mark.parametrize("sequential", [False, True])
def test_an_iteration_is_one_harmony_in_both_forms(sequential):
    options = {"sequential": sequential}
    sizes, result = batch_sizes("hs", lambda x: np.ones(len(x)), iterations=333, options=options)
    assert (sum(sizes), result.nit) == (333, 333)
    assert (max(sizes) == 1) == sequential
