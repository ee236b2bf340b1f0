"""The hooks that a plugin may implement. Each returns a list of descriptions."""

from collections.abc import Iterable

import pluggy

from metaheur.contracts.specs import OptimizerSpec, ProblemSpec, Spec

hookspec = pluggy.HookspecMarker("metaheur")
hookimpl = pluggy.HookimplMarker("metaheur")


@hookspec
def metaheur_optimizers() -> Iterable[OptimizerSpec]:
    """Offer optimizers."""
    raise NotImplementedError


@hookspec
def metaheur_problems() -> Iterable[ProblemSpec]:
    """Offer problems."""
    raise NotImplementedError


@hookspec
def metaheur_reproductions() -> Iterable[Spec]:
    """Offer parts of a paper's reproduction."""
    raise NotImplementedError


@hookspec
def metaheur_hookspecs() -> Iterable[object]:
    """Offer modules of further hook specifications, for other plugins to implement."""
    raise NotImplementedError
