"""One run of one optimizer, as ask and tell. Every promise about points is kept here."""

import math
from dataclasses import dataclass

import numpy as np

from metaheur.contracts.errors import InputError, NoValidValueError, PluginError
from metaheur.contracts.optimizer import INFEASIBLE, Array, IterationsSpent, Optimizer, Search
from metaheur.engine.record import Record
from metaheur.engine.result import Progress, Reason, Result
from metaheur.engine.space import Space

#: The most coordinates that a population may hold: 800 MB of them.
MAX_POPULATION_SIZE = 100_000_000
#: So many empty batches in a row, or batches before the first iteration ends, is a hang.
_PATIENCE = 100_000


@dataclass(frozen=True, eq=False)
class Plan:
    """The checked settings that decide which points a run proposes, and when it ends."""

    name: str
    optimizer: Optimizer
    space: Space
    seed: int
    budget: int | None
    iterations: int | None = None
    start: Array | None = None
    sign: float = 1.0
    target: float | None = None

    def __post_init__(self) -> None:
        population = getattr(self.optimizer, "population", None) or 0
        if population * len(self.space.lower) > MAX_POPULATION_SIZE:
            raise InputError(
                f"A population of {population:,} in {len(self.space.lower):,} dimensions is past "
                f"the limit of {MAX_POPULATION_SIZE:,} coordinates."
            )

    def planned_evaluations(self) -> int:
        """The budget, or an estimate of what the iterations will take if that is less."""
        if self.iterations is None:
            return self.budget or 0
        estimate = (self.iterations + 1) * self.optimizer.iteration_cost(len(self.space.lower))
        return min(estimate, self.budget or estimate)


class Run:
    """Hands out an optimizer's batches and takes their outcomes.

    `spent` and `record` carry on from evaluations that another search made.
    """

    def __init__(self, plan: Plan, spent: int = 0, record: Record | None = None) -> None:
        self.plan = plan
        self.nfev = spent
        self.record = record or Record(plan.sign)
        self.reason: Reason = "running"
        #: The batch that awaits its outcomes, in the optimizer's coordinates.
        self.proposed: Array = np.empty((0, 0))
        space = plan.space
        self.search = Search(
            space.lower,
            space.upper,
            np.random.default_rng([plan.seed, spent] if spent else plan.seed),
            max(plan.planned_evaluations() - spent, 1),
            plan.start,
            plan.iterations,
            limit=max((plan.budget or math.inf) - spent, 1),
            grain=space.grain,
            unordered=space.unordered,
        )
        self._send = plan.optimizer.run(self.search).send
        self._told: Array | None = None
        self._held: Array | None = None
        self._limit = plan.budget or math.inf
        self._target = plan.target
        self._shape = space.lower.shape
        self._decode = np.ndarray.copy if space.is_plain else space.decode
        self._is_trusted = False
        self._unmarked_batches = 0
        self._note = ""
        if spent >= self._limit:
            self.reason = "budget"

    def ask(self) -> Array | None:
        """The next points, as a new array in the user's variables; None once the run has ended."""
        if self.reason != "running":
            return None
        try:
            points = self._send(self._told) if self._is_trusted else self._next_checked()  # type: ignore[arg-type]
            if not len(points):
                self._told = np.empty(0)
                points = self._next_checked()
        except IterationsSpent:
            self.reason = "iterations"
            return None
        except StopIteration as stop:
            self.reason, self._note = "converged", stop.value or ""
            return None
        if self.nfev + len(points) > self._limit:
            points = points[: int(self._limit) - self.nfev]
        self.proposed = points
        return self._decode(points)

    def tell(self, outcomes: Array) -> None:
        """Take the outcomes of the points last asked for. The array becomes the optimizer's."""
        self._told = self.record.add(self.nfev, self.proposed, outcomes)
        count = len(outcomes)
        self.nfev += count
        self.search.evaluations += count
        if self._target is not None and self._has_reached(self._target):
            self.reason = "target"
        elif self.nfev >= self._limit:
            self.reason = "budget"

    def stop(self, reason: Reason) -> None:
        if self.reason == "running":
            self.reason = reason

    def progress(self) -> Progress | None:
        """The best point so far, if any is valid."""
        record = self.record
        if record.point is None:
            return None
        x = self._decode(record.point[None])[0]
        return Progress(x, record.value, not record.violation, self.nfev, self.search.iteration)

    def result(self) -> Result:
        best = self.progress()
        if best is None:
            raise NoValidValueError(
                f"No valid value was found: the objective or a constraint gave NaN or infinity "
                f"at all {self.nfev:,} points that were evaluated."
            )
        message = self._note or _MESSAGES[self.reason]
        if not best.feasible:
            message += " No feasible point was found: x is the one that violates least."
        return Result(
            x=best.x,
            fun=best.fun,
            nfev=best.nfev,
            nit=best.nit,
            reason=self.reason,
            message=message,
            violation=self.record.violation,
            optimizer=self.plan.name,
            seed=self.plan.seed,
            history=self.record.history(),
        )

    def _has_reached(self, target: float) -> bool:
        record = self.record
        return record.value * record.sign <= target * record.sign and record.ranked < INFEASIBLE

    def _next_checked(self) -> Array:
        if self._held is not None:
            points, self._held = self._held, None
            return points
        is_first = self._told is None
        for _ in range(_PATIENCE):
            points = self._checked(self._send(self._told))  # type: ignore[arg-type]
            if len(points):
                break
            self._told = np.empty(0)
        else:
            raise self._fault("keeps proposing empty batches")
        if is_first and len(self.search.start):
            # The starting points are evaluated even if the optimizer leaves them out.
            proposed = {point.tobytes() for point in points}
            skipped = [point for point in self.search.start if point.tobytes() not in proposed]
            if skipped:
                self._held = points
                return np.array(skipped)
        if self.plan.budget is None and not self.search.iteration:
            self._unmarked_batches += 1
            if self._unmarked_batches > _PATIENCE:
                raise self._fault("never calls search.end_iteration(): give it a budget")
        else:
            self._is_trusted = self.plan.optimizer.keeps_bounds
        return points

    def _checked(self, proposed: object) -> Array:
        points = np.asarray(proposed, dtype=np.float64)
        if points.shape[1:] != self._shape:
            raise self._fault(
                f"proposed the shape {points.shape}, not rows of {self._shape[0]} coordinates"
            )
        points = self.search.clip(points if points.flags.writeable else points.copy())
        if len(points) and math.isnan(points.item(points.argmax())):
            raise self._fault("proposed a point with NaN in it")
        return points

    def _fault(self, what: str) -> PluginError:
        return PluginError(f"The optimizer {self.plan.name!r} {what}.")


_MESSAGES: dict[Reason, str] = {
    "budget": "The budget is spent.",
    "iterations": "The iterations are done.",
    "target": "The target was reached.",
    "converged": "The optimizer's own stopping rule ended the run.",
    "timeout": "The time is up.",
    "callback": "A callback ended the run.",
    "running": "The run has not ended.",
}
