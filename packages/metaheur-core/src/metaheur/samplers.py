"""Optuna's `samplers` module: the two that metaheur has, and a clear error for the rest."""

from dataclasses import dataclass
from typing import Any, ClassVar

from metaheur.contracts.errors import NotSupportedError


@dataclass(frozen=True)
class RandomSampler:
    seed: int | None = None
    optimizer: ClassVar[str] = "random"
    options: ClassVar[None] = None


@dataclass(frozen=True)
class CmaEsSampler(RandomSampler):
    optimizer: ClassVar[str] = "cma-es"


def __getattr__(name: str) -> Any:
    if not name.endswith("Sampler"):
        raise AttributeError(name)
    raise NotSupportedError(
        f"{name} is a part of Optuna that metaheur lacks. Leave the sampler out, or name an "
        'optimizer: create_study(optimizer="auto", seed=0).'
    )
