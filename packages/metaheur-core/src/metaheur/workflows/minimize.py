"""`minimize`: one run of one optimizer on the user's function."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any

from metaheur.contracts.errors import InputError
from metaheur.contracts.options import real_number
from metaheur.contracts.problem import Problem
from metaheur.engine.loop import Callback, Listener, Loop, Noise
from metaheur.engine.objective import Objective
from metaheur.engine.result import Result
from metaheur.engine.run import Run
from metaheur.plugins.lookup import OptimizerChoice
from metaheur.workflows.planning import plan_run


def minimize(
    objective: Callable[..., Any] | Problem,
    bounds: Any = None,
    optimizer: OptimizerChoice = "auto",
    *,
    budget: int | None = None,
    iterations: int | None = None,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    vectorized: bool = False,
    x0: Any = None,
    constraints: Any = (),
    integrality: Any = None,
    direction: str = "minimize",
    target: float | None = None,
    timeout: float | None = None,
    callback: Callback | Sequence[Callback] | None = None,
    workers: Any = None,
) -> Result:
    problem = objective if isinstance(objective, Problem) else Problem(objective, bounds, vectorized, constraints, integrality)
    plan = plan_run(problem, optimizer, options, budget=budget, iterations=iterations, seed=seed, x0=x0, target=target, direction=direction)
    loop = Loop(Objective(problem), callbacks=[callback] if callable(callback) else callback or (), noise=Noise(problem.noise, plan.seed) if problem.noise else None, deadline=math.inf if timeout is None else perf_counter() + timeout)
    run = Run(plan)
    loop.drive(run)
    return run.result()
