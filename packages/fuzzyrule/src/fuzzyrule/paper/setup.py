"""How a paper sets up the search for starting weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

#: Both papers use this population, and train on this share of the rows.
POPULATION, TRAINING_SHARE = 20, 0.75


@dataclass(frozen=True)
class Regime:
    """The optimizers, with their options, under one limit: `iterations` or `budget`."""

    name: str
    optimizers: Mapping[str, Mapping[str, Any]]
    limit: Mapping[str, Any]


@dataclass(frozen=True)
class Setup:
    """`optimizer` is the paper's own, and also names its objective. It leads each regime."""

    optimizer: str
    as_published: Regime
    equal: Regime

    @property
    def regimes(self) -> tuple[Regime, Regime]:
        return self.as_published, self.equal


def set_up(optimizers: Mapping[str, Mapping[str, Any]], iterations: int, budget: int) -> Setup:
    """The paper's limit of `iterations`, and then the same `budget` of evaluations for all."""
    options = {name: {"population": POPULATION, **own} for name, own in optimizers.items()}
    return Setup(
        next(iter(optimizers)),
        Regime(f"{iterations} iterations", options, {"iterations": iterations}),
        Regime(f"{budget:,} evaluations", options, {"budget": budget}),
    )
