"""Calls the user's objective and constraints, and checks what they return."""

import functools
import struct
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np

from metaheur.contracts.errors import InputError
from metaheur.contracts.optimizer import Array
from metaheur.contracts.problem import Problem

#: Some outcomes of a batch, and the position of the first of them.
Piece = tuple[int, Array]

#: Finished evaluations are handed on this often, to be stored and shown.
PIECE_SECONDS = 0.02


class Objective:
    """Turns rows of points into outcomes: values, or (value, violation) rows if constrained."""

    def __init__(self, problem: Problem) -> None:
        if not callable(problem.objective):
            raise InputError(f"The objective must be a function, not {problem.objective!r:.200}.")
        self.vectorized = problem.vectorized
        self._function = problem.objective
        self._constraints = [
            _excess_function(one, self.vectorized) for one in problem.listed_constraints
        ]
        self.outcome_shape: tuple[int, ...] = (2,) if self._constraints else ()

    def evaluate(self, points: Array) -> Array:
        """The outcomes of all the points, in a new array."""
        if self.vectorized:
            return self._vectorized(points)
        function = self._constrained if self._constraints else self._function
        # An array ends its own iteration with an IndexError, which is slow to raise.
        return self._as_outcomes([function(x) for x in islice(points, len(points))])

    def pieces(self, points: Array) -> Iterator[Piece]:
        """The same outcomes in timed pieces. Those that finish before an exception come too."""
        if self.vectorized:
            yield 0, self._vectorized(points)
            return
        function = self._constrained if self._constraints else self._function
        first, due = 0, perf_counter() + PIECE_SECONDS
        returned: list[Any] = []
        for x in islice(points, len(points)):
            try:
                returned.append(function(x))
            except BaseException as error:
                if returned:
                    yield first, self._as_outcomes(returned)
                if isinstance(error, StopIteration):  # A generator would turn it into another.
                    raise RuntimeError("The objective raised StopIteration.") from error
                raise
            if perf_counter() > due:
                yield first, self._as_outcomes(returned)
                first, returned, due = first + len(returned), [], perf_counter() + PIECE_SECONDS
        if returned:
            yield first, self._as_outcomes(returned)

    def _as_outcomes(self, returned: list[Any]) -> Array:
        if self._constraints:
            return np.array(returned)
        outcomes = np.empty(len(returned))
        try:
            _packer(len(returned))(outcomes, 0, *returned)
        except struct.error:
            outcomes[:] = [as_number(value) for value in returned]
        return outcomes

    def _constrained(self, x: Array) -> tuple[float, float]:
        violation = 0.0
        for excess in self._constraints:
            violation += np.maximum(_numbers(excess(x.copy()), "A constraint"), 0).sum()
        return as_number(self._function(x)), violation

    def _vectorized(self, points: Array) -> Array:
        count = len(points)
        violations = [self._violations(excess, points) for excess in self._constraints]
        values = _numbers(self._function(points), "The objective")
        if values.shape != (count,):
            if values.shape != (count, 1):
                raise InputError(
                    f"A vectorized objective must return one number a row: for points of the "
                    f"shape {points.shape} it returned the shape {values.shape}, not ({count},)."
                )
            values = values[:, 0]
        return np.column_stack([values, sum(violations)]) if violations else values.copy()

    def _violations(self, excess: Callable[[Array], Any], points: Array) -> Array:
        excesses = _numbers(excess(points.copy()), "A constraint")
        if excesses.shape[:1] != (len(points),):
            raise InputError(
                f"A vectorized constraint must return one number, or one row of them, a point: "
                f"for {len(points)} points it returned the shape {excesses.shape}."
            )
        return np.asarray(np.maximum(excesses, 0).reshape(len(points), -1).sum(axis=1))


@functools.lru_cache(maxsize=256)
def _packer(count: int) -> Callable[..., None]:
    """Writes numbers into an array. Unlike NumPy, it refuses None and text."""
    return struct.Struct(f"{count}d").pack_into


def as_number(returned: Any) -> float:
    """What a scalar objective returned, as a float."""
    value = _numbers(returned, "The objective")
    if value.size != 1:
        raise InputError(
            f"The objective must return one number, but it returned the shape {value.shape}. "
            "If it takes many points at once, pass vectorized=True."
        )
    return float(value.item())


def _numbers(returned: Any, who: str) -> Array:
    try:
        values = np.asarray(returned)
        if values.dtype.kind == "O":  # Decimals, fractions and huge integers.
            return np.array([float(value) for value in values.flat]).reshape(values.shape)
        if values.dtype.kind in "fiu" or (values.dtype.kind == "b" and who == "The objective"):
            return values.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    rule = "" if who == "The objective" else " that are at most 0 where it is met"
    raise InputError(f"{who} must return real numbers{rule}, but it returned {returned!r:.200}.")


def _excess_function(constraint: Any, vectorized: bool) -> Callable[[Array], Any]:
    """A function that is at most 0 where the constraint is met."""
    if callable(constraint):
        return constraint  # type: ignore[no-any-return]
    if isinstance(constraint, Mapping) and callable(constraint.get("fun")):
        function, arguments = constraint["fun"], constraint.get("args", ())
        low, high = 0.0, (np.inf if constraint.get("type") == "ineq" else 0.0)
    elif hasattr(constraint, "lb") and hasattr(constraint, "fun"):
        function, arguments, low, high = constraint.fun, (), constraint.lb, constraint.ub
    elif hasattr(constraint, "lb") and hasattr(constraint, "A"):
        function, arguments, low, high = _times, (constraint.A,), constraint.lb, constraint.ub
    else:
        raise InputError(
            "A constraint must be a function that is at most 0 where it is met, or one of "
            f"SciPy's constraints, not {constraint!r:.200}."
        )
    if np.any(np.asarray(low) >= high):
        raise InputError(
            "Only inequality constraints are supported. Write h(x) = 0 with a tolerance, "
            "as lambda x: abs(h(x)) - 1e-4, or solve it for one variable."
        )
    return functools.partial(_outside, function, arguments, low, high, vectorized)


def _times(points: Array, matrix: Any) -> Any:
    return points @ matrix.T


def _outside(
    function: Callable[..., Any], arguments: Any, low: Any, high: Any, vectorized: bool, x: Array
) -> Array:
    values = _numbers(function(x, *arguments), "A constraint")
    if vectorized and values.ndim == 1:
        values = values[:, None]
    return np.asarray(np.maximum(low - values, values - high))
