import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import metaheur as mh
from metaheur.optimizers.cma_es.folding import MARGIN, fold, unfold
from metaheur.optimizers.cma_es.strategy import Strategy


def rotated_ellipsoid(dimension):
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(dimension, dimension)))[0]
    optimum, scales = rng.uniform(-3, 3, dimension), np.logspace(0, 3, dimension)
    return lambda points: (((points - optimum) @ rotation * scales) ** 2).sum(axis=1)


class Tutorial:
    """Hansen's equations, one sample at a time."""

    def __init__(self, mean, sigma, size):
        n = self.n = len(mean)
        self.mean, self.sigma, self.mu, self.generation = mean.copy(), sigma, size // 2, 0
        self.c, self.p_sigma, self.p_c = np.eye(n), np.zeros(n), np.zeros(n)
        raw = [math.log((size + 1) / 2) - math.log(i) for i in range(1, size + 1)]
        good, bad = raw[: self.mu], raw[self.mu :]
        mu_eff = self.mu_eff = sum(good) ** 2 / sum(w * w for w in good)
        mu_eff_bad = sum(bad) ** 2 / sum(w * w for w in bad)
        self.c_sigma = (mu_eff + 2) / (n + mu_eff + 5)
        self.d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + self.c_sigma
        self.c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
        c_1 = self.c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
        c_mu = min(1 - c_1, 2 * (0.25 + mu_eff + 1 / mu_eff - 2) / ((n + 2) ** 2 + mu_eff))
        alpha = min(1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2), (1 - c_1 - c_mu) / n / c_mu)
        self.c_mu = c_mu
        self.w = [w / sum(good) for w in good] + [alpha * w / -sum(bad) for w in bad]

    def tell(self, samples, values):
        n, c_s, c_c = self.n, self.c_sigma, self.c_c
        ys = [(samples[i] - self.mean) / self.sigma for i in np.argsort(values)]
        eigenvalues, axes = np.linalg.eigh(self.c)
        whiten = axes @ np.diag(eigenvalues**-0.5) @ axes.T
        y_w = sum(self.w[i] * ys[i] for i in range(self.mu))
        self.mean = self.mean + self.sigma * y_w
        self.p_sigma *= 1 - c_s
        self.p_sigma += math.sqrt(c_s * (2 - c_s) * self.mu_eff) * whiten @ y_w
        expected = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n))
        norm = np.linalg.norm(self.p_sigma)
        self.sigma *= math.exp(c_s / self.d_sigma * (norm / expected - 1))
        self.generation += 1
        h = (
            norm / math.sqrt(1 - (1 - c_s) ** (2 * self.generation))
            < (1.4 + 2 / (n + 1)) * expected
        )
        self.p_c = (1 - c_c) * self.p_c + h * math.sqrt(c_c * (2 - c_c) * self.mu_eff) * y_w
        self.c *= 1 + self.c_1 * (1 - h) * c_c * (2 - c_c) - self.c_1 - self.c_mu * sum(self.w)
        self.c += self.c_1 * np.outer(self.p_c, self.p_c)
        for w, y in zip(self.w, ys, strict=True):
            self.c += self.c_mu * w * (1 if w >= 0 else n / sum((whiten @ y) ** 2)) * np.outer(y, y)


def test_the_strategy_follows_the_tutorials_equations():
    objective, mean = rotated_ellipsoid(4), np.full(4, 4.0)
    strategy, reference = Strategy(mean, 0.2, 13, np.random.default_rng(1)), Tutorial(mean, 0.2, 13)
    for _ in range(40):
        samples = strategy.ask()
        strategy.tell(objective(samples))
        reference.tell(samples, objective(samples))
    np.testing.assert_allclose(strategy.mean, reference.mean, rtol=1e-7)
    np.testing.assert_allclose(strategy.sigma, reference.sigma, rtol=1e-7)
    np.testing.assert_allclose(strategy.covariance.matrix, reference.c, rtol=1e-6)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.floats(-50, 50), st.floats(0, 1))
def test_folding_is_continuous_onto_the_box_and_unfolding_inverts_it(sample, point):
    here, nearby = fold(np.array([sample, sample + 1e-3]))
    assert 0 <= here <= 1
    assert abs(here - nearby) <= 1e-3 + 1e-12
    assert fold(unfold(np.array([point]))) == pytest.approx(point, abs=1e-12)
    if MARGIN <= sample <= 1 - MARGIN:
        assert here == pytest.approx(sample, abs=1e-15)


def test_it_learns_a_rotated_ellipsoid():
    result = mh.minimize(
        rotated_ellipsoid(10), [(-5, 5)] * 10, "cma-es", budget=10_000, seed=0, vectorized=True
    )
    assert result.fun < 1e-10


def test_it_finds_an_optimum_on_the_bounds():
    optimum = np.array([7, 1, -9, 2, 5.0])
    result = mh.minimize(lambda x: ((x - optimum) ** 2).sum(), [(-5, 5)] * 5, "cma-es", seed=0)
    np.testing.assert_allclose(result.x, optimum.clip(-5, 5), atol=1e-5)


def test_it_adapts_variances_only_in_many_dimensions():
    scales = np.logspace(0, 2, 150)
    result = mh.minimize(
        lambda points: (((points - 1) * scales) ** 2).sum(axis=1),
        [(-5, 5)] * 150,
        "cma-es",
        budget=40_000,
        seed=0,
        vectorized=True,
    )
    assert result.fun < 1e-6


def test_each_restart_doubles_the_population():
    sizes = []

    def flat(points):
        sizes.append(len(points))
        return np.zeros(len(points))

    mh.minimize(flat, [(0, 1)] * 2, "cma-es", budget=2_000, seed=0, vectorized=True)
    assert list(dict.fromkeys(sizes))[:4] == [6, 12, 24, 48]


def test_the_first_run_is_centred_on_x0():
    result = mh.minimize(
        lambda x: abs(x - 3.01).sum(),
        [(-100, 100)] * 4,
        "cma-es",
        x0=[3] * 4,
        options={"sigma0": 1e-4},
        budget=200,
        seed=0,
    )
    assert result.fun < 0.01


def test_a_restart_keeps_the_shape_and_sets_the_widest_deviation():
    objective, strategy = (
        rotated_ellipsoid(2),
        Strategy(np.zeros(2), 1, 6, np.random.default_rng(0)),
    )
    for _ in range(61):
        strategy.tell(objective(strategy.ask()))
    shape = strategy.covariance.matrix / strategy.covariance.variances.max()
    strategy.restart(np.ones(2), 0.1)
    steps = strategy.sigma * strategy.covariance.shape(np.eye(2))
    np.testing.assert_allclose(steps.T @ steps, 0.01 * shape)
