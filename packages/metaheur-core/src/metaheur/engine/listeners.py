"""Listeners of the run loop that users ask for: every point kept, and a progress bar."""

import dataclasses

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, Array
from metaheur.engine.progress import progress_bar
from metaheur.engine.ranking import values_of
from metaheur.engine.record import Record
from metaheur.engine.result import Result
from metaheur.engine.run import Plan


class PointKeeper:
    """Keeps every evaluation."""

    def __init__(self, plan: Plan) -> None:
        self._space = plan.space
        self._pieces: dict[int, tuple[Array, Array]] = {}

    def __call__(self, first: int, points: Array, outcomes: Array) -> None:
        self._pieces[first] = self._space.decode(points), values_of(outcomes).copy()

    def attach(self, result: Result) -> Result:
        if not self._pieces:
            return result
        points, values = zip(*(self._pieces[first] for first in sorted(self._pieces)), strict=True)
        return dataclasses.replace(result, points=np.vstack(points), values=np.concatenate(values))


class ProgressDisplay:
    """Shows the evaluations made and the best value."""

    def __init__(self, plan: Plan, show: bool | None) -> None:
        self.bar = progress_bar(plan.planned_evaluations(), " evals", show, plan.name)
        self._best = Record(plan.sign)

    def __call__(self, first: int, points: Array, outcomes: Array) -> None:
        best, before = self._best, self._best.ranked
        best.add(first, points, outcomes)
        if best.ranked < before:
            text = f"best={best.value:.6g}" if best.ranked < INFEASIBLE else "none feasible"
            self.bar.set_postfix_str(text, refresh=False)
        self.bar.update(len(outcomes))
