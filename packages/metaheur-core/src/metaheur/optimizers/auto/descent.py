"""Quasi-Newton descent on finite differences: by far the fastest part on a smooth function."""

from collections import deque

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Array
from metaheur.optimizers.auto.ledger import Found, Indices, Ledger, Part, vary_singly
from metaheur.optimizers.auto.line_search import search_line

P = dict(sp=(1e-10,),keep=.5,ms=1e-13,fs=1e-10,diag=1, mem=100, gamma=1, h0=1e-4, ab=1.0, win=4)
_FORWARD_STEP = 1e-9
_LONGEST_STEP = 0.5


class InverseHessian:
    """L-BFGS, with the two loops written as matrix products (Byrd, Nocedal and Schnabel 1994)."""

    def __init__(self, diagonal: Array) -> None:
        self._diagonal = diagonal
        self._scale = 1.0
        self._memory = max(min(P["mem"], 200_000 // len(diagonal)), 5)
        self._steps = self._changes = np.empty((0, len(diagonal)))
        #: The inverse of the upper triangle of steps @ changes.T.
        self._inverse = np.empty((0, 0))

    def learn(self, step: Array, change: Array) -> None:
        """Take in that `step` changed the gradient by `change`."""
        curvature = float(step @ change)
        size = float(change @ (self._diagonal * change))
        if not (curvature > 0 and size > 0 and curvature > 1e-14 * size):
            return
        old = slice(int(len(self._steps) == self._memory), None)
        steps, kept = self._steps[old], self._inverse[old, old]
        self._inverse = np.zeros((len(kept) + 1, len(kept) + 1))
        self._inverse[:-1, :-1] = kept
        self._inverse[:-1, -1] = kept @ (steps @ change) / -curvature
        self._inverse[-1, -1] = 1 / curvature
        self._steps = np.concatenate([steps, step[None]])
        self._changes = np.concatenate([self._changes[old], change[None]])
        # A first guess that is too long costs a shorter step; one too short costs many steps.
        self._scale = max(self._scale, float(step @ (step / self._diagonal)) / curvature)

    def times(self, gradient: Array) -> Array:
        alpha = self._inverse @ (self._steps @ gradient)
        product = self._scale * self._diagonal * (gradient - alpha @ self._changes)
        beta = (alpha / self._inverse.diagonal() - self._changes @ product) @ self._inverse
        return product + beta @ self._steps  # type: ignore[no-any-return]


def descend(ledger: Ledger, start: Found, limit: float) -> Part[Found]:
    """Go downhill from `start` in the continuous coordinates, for about `limit` evaluations."""
    columns = np.flatnonzero(ledger.grain == 0)
    if not start.is_feasible or not len(columns):
        return start
    end = ledger.spent + limit
    rival = ledger.best.value
    spacings = yield from _choose_spacings(ledger, start, columns)
    if not spacings:
        return start
    spacing = spacings.pop(0)
    gradient, curvature = yield from _central_differences(ledger, start, columns, spacing or 1e-4)
    # Values are counted in a unit that makes the first gradient 1, which keeps products finite.
    unit = float(np.abs(gradient).max())
    if unit < 1e-200:
        return start
    gradient /= unit
    bend = np.maximum(np.abs(curvature) / unit, np.abs(gradient) / _LONGEST_STEP)
    hessian = InverseHessian(1 / np.where(bend > 1e-12 * bend.max(), bend, bend.max()))
    here = start
    recent = deque([here.value], maxlen=P["win"] + 1)
    while ledger.spent < end:
        position = here.point[columns]
        is_free = np.where(gradient > 0, position > 0, position < 1)
        step = -hessian.times(gradient * is_free) * is_free
        slope = float(gradient @ step) * unit
        there = here
        if slope < 0:
            shortening = min(1.0, _LONGEST_STEP / np.abs(step).max())
            direction = np.zeros(ledger.dimension)
            direction[columns] = step * shortening
            there = yield from search_line(here, direction, slope * shortening)
        gain = here.value - there.value
        if here is start and gain < -slope * P["keep"]:
            # The coordinates act together, so their own curvatures would mislead.
            hessian = InverseHessian(np.full(len(columns), 1 / bend.mean()))
        here = there
        step = here.point[columns] - position
        has_moved = gain > 1e-15 * abs(here.value) and np.abs(step).max() > P["ms"]
        if has_moved:
            recent.append(here.value)
            if len(recent) == recent.maxlen and P["ab"] * (recent[0] - here.value) < here.value - rival:
                break
        elif not spacings or here.value > rival:
            break
        else:
            spacing = spacings.pop(0)
        if spacing:
            fresh, _ = yield from _central_differences(ledger, here, columns, spacing)
        else:
            fresh = yield from _forward_differences(ledger, here, columns, curvature)
        fresh /= unit
        if has_moved:
            hessian.learn(step, (fresh - gradient) * is_free)
        gradient = fresh
    return here


def _choose_spacings(ledger: Ledger, here: Found, columns: Indices) -> Part[list[float]]:
    """The spacings to try in turn, by how smooth the function is up close; none if it is noisy."""
    points = here.point[None].repeat(2, 0)
    points[:, columns] += np.multiply.outer([1, 2], np.copysign(1e-9, 0.5 - here.point[columns]) * ledger.rng.random(len(columns)))
    near, far = (yield points).tolist()
    roughness = abs(far - 2 * near + here.value)
    if roughness < 0.1 * abs(near - here.value):
        return [0.0, *P["sp"]]
    if max(near, far) < INFEASIBLE and roughness > 1e-5 * ledger.spread:
        return []
    return [1e-3, 1e-5, 1e-8]


def _slopes(ledger: Ledger, here: Found, columns: Indices, offsets: Array) -> Part[Array]:
    """Difference quotients; 0 where a probe is infeasible."""
    values = yield from vary_singly(ledger, here.point, columns, here.point[columns, None] + offsets)
    return np.where(values < INFEASIBLE, (values - here.value) / offsets, 0.0)


def _forward_differences(
    ledger: Ledger, here: Found, columns: Indices, curvature: Array
) -> Part[Array]:
    offsets = np.copysign(P['fs'], 0.5 - here.point[columns])
    slopes = yield from _slopes(ledger, here, columns, offsets[:, None])
    return slopes[:, 0]


def _central_differences(
    ledger: Ledger, here: Found, columns: Indices, spacing: float
) -> Part[tuple[Array, Array]]:
    """The gradient and the Hessian's diagonal. Next to a bound, both probes go inwards."""
    position = here.point[columns]
    first = np.copysign(spacing, 0.5 - position)
    second = np.where(np.minimum(position, 1 - position) < spacing, 2 * first, -first)
    slopes = yield from _slopes(ledger, here, columns, np.stack([first, second], axis=1))
    curvature = 2 * (slopes[:, 0] - slopes[:, 1]) / (first - second)
    return slopes[:, 0] - curvature * first / 2, curvature
