"""The kernels' random draws against published values and SciPy's distributions."""

import collections

import numba
import numpy as np
import pytest
from scipy import stats

from metaheur.kernels.draws import levy_sigma, new_stream, normal, shuffle, uniform, uniform_pair


@numba.njit
def fill(stream, out, is_normal):
    for i in range(out.size):
        out[i] = normal(stream) if is_normal else uniform(stream)
    return out


@pytest.fixture
def stream():
    return new_stream(np.random.default_rng(0))


def test_uniform_draws_are_splitmix64(stream):
    from_state_zero = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    drawn = fill(np.zeros(1, np.uint64), np.empty(3), False)
    assert drawn.tolist() == [(bits >> 11) / 2**53 for bits in from_state_zero]
    assert stats.kstest(fill(stream, np.empty(100_000), False), "uniform").pvalue > 0.001


def test_a_pair_is_the_two_halves_of_one_word():
    pair = numba.njit(lambda stream: uniform_pair(stream))(np.zeros(1, np.uint64))
    assert pair == (0xE220A839 / 2**32, 0x7B1DCDAF / 2**32)


def test_normal_draws_fit_the_bell_curve_and_its_tails(stream):
    drawn = fill(stream, np.empty(4_000_000), True)
    edges = np.array([-np.inf, *np.linspace(-4.4, 4.4, 177), np.inf])
    expected = len(drawn) * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(np.histogram(drawn, edges)[0], expected).pvalue > 0.001


def test_every_permutation_is_as_likely(stream):
    shuffled = numba.njit(lambda stream, order: shuffle(stream, order))
    counts = collections.Counter()
    for _ in range(12_000):
        shuffled(stream, order := np.arange(4))
        counts[tuple(order)] += 1
    assert len(counts) == 24
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_mantegnas_scale():
    assert levy_sigma(1.5) == pytest.approx(0.6965745)
    assert levy_sigma(1) == pytest.approx(1)
