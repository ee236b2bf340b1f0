"""Quasi-Newton descent on finite differences: by far the fastest part on a smooth function."""

from collections import deque

import numpy as np

from metaheur.contracts.optimizer import Array
from metaheur.optimizers.auto.differences import central_differences, choose_spacings, gradient_at
from metaheur.optimizers.auto.inverse_hessian import InverseHessian
from metaheur.optimizers.auto.ledger import Found, Ledger, Part
from metaheur.optimizers.auto.line_search import search_line

P = dict(pw=1.0, cond=1e6, win=4)
_LONGEST_STEP = 0.5
#: A descent that trails the best point is dropped if its gain in so many steps is less than its lag.
_RECENT_STEPS = 4


class Descent:
    """Goes downhill from `start`, in the continuous coordinates."""

    def __init__(self, ledger: Ledger, start: Found) -> None:
        self.here = start
        self.steps = 0
        self._ledger = ledger
        self._columns = (ledger.grain == 0).nonzero()[0]

    def run(self, allowance: float) -> Part[Found]:
        end = self._ledger.spent + allowance
        if self.here.is_feasible and len(self._columns):
            yield from self._descend(end)
        return self.here

    def _descend(self, end: float) -> Part[None]:
        ledger, columns, start = self._ledger, self._columns, self.here
        rival = ledger.best
        spacings = yield from choose_spacings(ledger, start, columns)
        if not spacings:
            return
        spacing = max(spacings[0], 1e-4)
        gradient, curvature = yield from central_differences(ledger, start, columns, spacing)
        # Values are counted in a unit that makes the first gradient 1, which keeps products finite.
        unit = float(np.abs(gradient).max())
        if unit < 1e-150:
            return
        gradient /= unit
        bend = np.maximum(np.abs(curvature) / unit, np.abs(gradient) / _LONGEST_STEP)
        hessian = InverseHessian(1 / np.where(bend > 1e-12 * bend.max(), bend, bend.max()))
        recent = deque([start.value], maxlen=P["win"] + 1)
        blocked_steps = 0
        while True:
            before = self.here
            position = before.point[columns]
            is_free = np.where(gradient > 0, position > 0, position < 1)
            step = -hessian.times(gradient * is_free) * is_free
            slope = float(np.dot(gradient, step)) * unit
            walled = ledger.walled_batches
            if slope < 0:
                yield from self._move(step, slope)
            blocked_steps = blocked_steps + 1 if ledger.walled_batches > walled else 0
            here = self.here
            gain = before.value - here.value
            if before is start and gain < -slope / 2 * 0.9:
                # The coordinates act together, so their own curvatures would mislead.
                hessian = InverseHessian(np.full(len(columns), 1 / bend.mean()))
            step = here.point[columns] - position
            has_moved = gain > 1e-15 * abs(here.value) and np.dot(step, step) > 1e-26
            recent.append(here.value)
            self.steps += has_moved
            if here.value > rival.value:
                is_slow = len(recent) == recent.maxlen and recent[0] - here.value < here.value - rival.value
                if is_slow or not has_moved or here.distance(rival) < 0.01:
                    return
            if not has_moved:
                spacings.pop(0)
            if not spacings or blocked_steps == 2 or ledger.spent >= end:
                return
            fresh = (yield from gradient_at(ledger, here, columns, spacings[0])) / unit
            if has_moved:
                hessian.learn(step, (fresh - gradient) * is_free)
            gradient = fresh

    def _move(self, step: Array, slope: float) -> Part[None]:
        lengths = np.abs(step)
        shortening = min(1.0, _LONGEST_STEP / lengths.item(lengths.argmax()))
        direction = np.zeros(self._ledger.dimension)
        direction[self._columns] = step * shortening
        self.here = yield from search_line(self.here, direction, slope * shortening)
