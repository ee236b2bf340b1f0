"""Optimizers and problems by name."""

import inspect
from collections.abc import Mapping
from typing import Any

from metaheur.contracts.errors import InputError, PluginError, unknown_name
from metaheur.contracts.optimizer import Optimizer
from metaheur.contracts.options import configure
from metaheur.contracts.problem import Problem
from metaheur.contracts.specs import OptimizerSpec, ProblemSpec
from metaheur.plugins.discovery import Catalog, installed

#: An installed optimizer's name or, while one is being written, its class.
OptimizerChoice = str | type[Optimizer]


def optimizer_catalog() -> Catalog[OptimizerSpec]:
    return installed().catalog("metaheur_optimizers", "optimizer", OptimizerSpec)


def problem_catalog() -> Catalog[ProblemSpec]:
    return installed().catalog("metaheur_problems", "problem", ProblemSpec)


def list_optimizers() -> list[str]:
    """The names of the installed optimizers, sorted."""
    return sorted(optimizer_catalog().specs)


def list_problems() -> list[str]:
    """The names of the installed problems, sorted."""
    return sorted(problem_catalog().specs)


def optimizer_name(choice: OptimizerChoice) -> str:
    return choice if isinstance(choice, str) else choice.__name__


def optimizer_class(choice: OptimizerChoice) -> type[Optimizer]:
    if isinstance(choice, type) and issubclass(choice, Optimizer):
        return choice
    loaded = optimizer_catalog().get(choice).load()
    if not (isinstance(loaded, type) and issubclass(loaded, Optimizer)):
        raise PluginError(f"The optimizer {choice!r} is not a subclass of metaheur.Optimizer.")
    return loaded


def get_optimizer(choice: OptimizerChoice, options: Mapping[str, Any] | None = None) -> Optimizer:
    """The optimizer, with its options checked."""
    return configure(optimizer_class(choice), optimizer_name(choice), options)


def get_problem(name: str, /, **options: Any) -> Problem:
    """Build an installed problem."""
    factory = problem_catalog().get(name).load()
    signature = inspect.signature(factory)
    if all(one.kind is not one.VAR_KEYWORD for one in signature.parameters.values()):
        for given in options:
            if given not in signature.parameters:
                raise unknown_name(f"{name} option", given, signature.parameters)
    try:
        signature.bind(**options)
    except TypeError as error:
        raise InputError(f"Bad options for the problem {name!r}: {error}.") from None
    problem = factory(**options)
    if not isinstance(problem, Problem):
        raise PluginError(f"The problem {name!r} did not build a metaheur.Problem.")
    return problem
