"""A small Gaussian process: a Matern 5/2 kernel with a length for each coordinate, and noise."""

import math

import numpy as np

from metaheur.contracts.optimizer import Array

G = dict(l0=.35, sd=1.0, n0=-6., nsd=3., steps=3)


class GaussianProcess:
    """Refitted as points arrive. Its settings take a few steps each time, from where they were."""

    def __init__(self, dimension: int) -> None:
        # Logarithms of the lengths, then of the noise's share of the variance; normal priors.
        self._prior_mean = np.append(np.full(dimension, math.log(G["l0"] * dimension**0.5)), G["n0"])
        self._prior_precision = np.append(np.full(dimension, G["sd"] ** -2), G["nsd"] ** -2)
        self._settings = self._prior_mean.copy()
        self._strides = np.full(dimension + 1, 0.3)

    @property
    def lengths(self) -> Array:
        return np.exp(self._settings[:-1])

    def fit(self, points: Array, values: Array) -> None:
        """Climb the posterior by the signs of its gradient (Rprop), and condition on the data."""
        last = np.zeros_like(self._settings)
        np.maximum(self._strides, 0.1, out=self._strides)
        for _ in range(G["steps"]):
            signs = np.sign(self._gradient(*self._condition(points, values)))
            self._strides = np.minimum(self._strides * np.choose((signs * last).astype(int) + 1, (0.5, 1, 1.4)), 0.7)
            self._settings = np.clip(self._settings + self._strides * signs, self._prior_mean - 10, 5)
            last = signs
        self._condition(points, values)

    def predict(self, points: Array) -> tuple[Array, Array]:
        """The mean and the variance at each point."""
        cross = self._correlation(points)
        unexplained = 1 - np.vecdot(cross @ self._inverse, cross)
        return self._level + cross @ self._weights, self._variance * np.maximum(unexplained, 0)

    def variance_explained(self, chosen: Array, points: Array) -> Array:
        """How much of the variance at `points` would go if `chosen` were evaluated."""
        both = np.concatenate([chosen[None], points])
        cross = self._correlation(both)
        direct = _matern(_distances(both / self.lengths, chosen[None] / self.lengths))[:, 0]
        covariance = direct - cross @ (self._inverse @ cross[0])
        return self._variance * covariance[1:] ** 2 / (abs(covariance[0]) + self._noise)

    def _correlation(self, points: Array) -> Array:
        return _matern(_distances(points / self.lengths, self._scaled))

    def _condition(self, points: Array, values: Array) -> tuple[Array]:
        self._scaled = points / self.lengths
        self._noise = math.exp(self._settings[-1])
        distances = _distances(self._scaled, self._scaled)
        kernel = _matern(distances)
        kernel.flat[:: len(points) + 1] += self._noise
        self._inverse = np.linalg.inv(kernel)
        shares = self._inverse.sum(axis=0)
        self._level = shares @ values / shares.sum()
        self._weights = self._inverse @ (values - self._level)
        self._variance = max(self._weights @ (values - self._level) / len(values), 1e-12)
        return (distances,)

    def _gradient(self, distances: Array) -> Array:
        """Of the log posterior, with the mean and the variance at their best values."""
        misfit = np.multiply.outer(self._weights, self._weights / self._variance) - self._inverse
        pull = misfit * (1 + distances) * np.exp(-distances)
        scaled = self._scaled
        by_length = 5 / 3 * (pull.sum(axis=1) @ scaled**2 - ((pull @ scaled) * scaled).sum(axis=0))
        likelihood = np.append(by_length, self._noise * misfit.trace() / 2)
        return likelihood - (self._settings - self._prior_mean) * self._prior_precision


def _distances(first: Array, second: Array) -> Array:
    """Between all pairs of rows, times the square root of 5."""
    squares = first @ (-10 * second.T)
    squares += 5 * np.vecdot(first, first)[:, None]
    squares += 5 * np.vecdot(second, second)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _matern(distances: Array) -> Array:
    return (1 + distances * (1 + distances / 3)) * np.exp(-distances)
