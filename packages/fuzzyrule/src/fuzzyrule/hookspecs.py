"""The hook through which a package adds a method of learning rules."""

from collections.abc import Iterable

from metaheur.contracts.specs import Spec
from metaheur.plugins.hookspecs import hookspec


@hookspec
def fuzzyrule_methods() -> Iterable[Spec]:
    """Offer methods: each `factory` is a `fuzzyrule.learning.contract.Method`."""
    raise NotImplementedError
