"""The fixed rule that turns outcomes into values that are safe to minimise.

Outcomes are the objective's values, shape (n,), or values and violations, shape (n, 2).
"""

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, INVALID, Array

#: Values up to this size are told as they are; larger ones on a log scale, which keeps order.
PLAIN = 1e100
#: Above -log of the least positive float, so that every violation ranks past `INFEASIBLE`.
_LOG_OFFSET = 750.0


def values_of(outcomes: Array) -> Array:
    return outcomes if outcomes.ndim == 1 else outcomes[:, 0]


def rank(outcomes: Array, sign: float) -> Array:
    """Finite stand-ins in the order: feasible by value, infeasible by violation, invalid."""
    values = values_of(outcomes)
    ranked = sign * values
    huge = np.abs(ranked) > PLAIN
    if huge.any():
        ranked[huge] = np.copysign(PLAIN * (1 + np.log(np.abs(ranked[huge]) / PLAIN)), ranked[huge])
    if outcomes.ndim == 2:
        violations = outcomes[:, 1]
        infeasible = violations != 0
        ranked[infeasible] = INFEASIBLE * (_LOG_OFFSET + np.log(violations[infeasible]))
    ranked[~(np.isfinite(values) & np.isfinite(ranked))] = INVALID
    return ranked
