"""Optuna's `samplers` module: the two that metaheur has, a stand-in for the default, and errors."""

import warnings
from typing import Any

from metaheur.contracts.errors import MetaheurWarning, NotSupportedError
from metaheur.workflows.study.trial import lacking


class RandomSampler:
    optimizer = "random"
    options = None

    def __init__(self, seed: int | None = None, **settings: Any) -> None:
        if settings:
            raise lacking(f"The setting {min(settings)} of {type(self).__name__}")
        self.seed = seed


class CmaEsSampler(RandomSampler):
    optimizer = "cma-es"


class TPESampler(RandomSampler):
    """Scripts name Optuna's default sampler to seed it, so it stands for metaheur's default."""

    optimizer = "auto"

    def __init__(self, *, seed: int | None = None, **settings: Any) -> None:
        if settings.get("constraints_func") is not None:
            raise lacking("constraints_func")
        super().__init__(seed)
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
