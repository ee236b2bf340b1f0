"""The shape of CMA-ES's distribution: a full covariance matrix, or only its diagonal."""

import numpy as np

from metaheur.contracts.optimizer import Array

#: The largest ratio of two eigenvalues that rounding leaves meaningful.
MAX_CONDITION = 1e14


class FullCovariance:
    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        self.decompose()

    @property
    def variances(self) -> Array:
        return self.matrix.diagonal()

    def decompose(self) -> None:
        """Bring the symmetric root B D B' up to date. With it, C^(-1/2) y is just z."""
        eigenvalues, axes = np.linalg.eigh(self.matrix)
        floor = eigenvalues[-1] / MAX_CONDITION
        self.is_degenerate = bool(eigenvalues[0] <= floor)
        self._axes, self._lengths = axes, np.sqrt(np.maximum(eigenvalues, floor))
        self._root = (axes * self._lengths) @ axes.T

    def shape(self, normals: Array) -> Array:
        return np.dot(normals, self._root)  # type: ignore[no-any-return]

    def whiten(self, steps: Array) -> Array:
        normals: Array = (steps @ self._axes / self._lengths) @ self._axes.T
        return normals

    def add_variances(self, variances: Array) -> None:
        self.matrix += np.diag(variances)

    def update(self, decay: float, weights: Array, steps: Array) -> None:
        """C = decay C + the weighted sum of the steps' outer products."""
        self.matrix *= decay
        self.matrix += np.dot(steps.T * weights, steps)


class DiagonalCovariance:
    """sep-CMA-ES (Ros and Hansen 2008): time and memory are linear in the dimension."""

    is_degenerate = False

    def __init__(self, variances: Array) -> None:
        self.variances = variances
        self.decompose()

    def decompose(self) -> None:
        self._root = np.sqrt(np.maximum(self.variances, 1e-200, out=self.variances))

    def shape(self, normals: Array) -> Array:
        return normals * self._root

    def whiten(self, steps: Array) -> Array:
        return steps / self._root

    def add_variances(self, variances: Array) -> None:
        self.variances += variances

    def update(self, decay: float, weights: Array, steps: Array) -> None:
        self.variances *= decay
        self.variances += np.dot(weights, steps * steps)
