"""Optuna's `samplers` module: the two that metaheur has, a stand-in for the default, and errors."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

from metaheur.contracts.errors import MetaheurWarning, NotSupportedError


@dataclass(frozen=True)
class RandomSampler:
    seed: int | None = None
    optimizer: ClassVar[str] = "random"
    options: ClassVar[None] = None


@dataclass(frozen=True)
class CmaEsSampler(RandomSampler):
    optimizer: ClassVar[str] = "cma-es"


class TPESampler:
    """Scripts name Optuna's default sampler to seed it, so it stands for metaheur's default."""

    optimizer = "auto"
    options = None

    def __init__(self, *, seed: int | None = None, **settings: Any) -> None:
        if settings.get("constraints_func") is not None:
            raise NotSupportedError("constraints_func is a part of Optuna that metaheur lacks.")
        self.seed = seed
        ignored = f" It ignores {', '.join(settings)}." if settings else ""
        warnings.warn(
            f"TPE is a part of Optuna that metaheur lacks: `auto` runs in its place.{ignored}",
            MetaheurWarning,
            stacklevel=2,
        )


def __getattr__(name: str) -> Any:
    if not name.endswith("Sampler"):
        raise AttributeError(name)
    raise NotSupportedError(
        f"{name} is a part of Optuna that metaheur lacks. Leave the sampler out, or name an "
        'optimizer: create_study(optimizer="auto", seed=0).'
    )
