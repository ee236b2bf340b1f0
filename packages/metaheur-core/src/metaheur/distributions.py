"""Optuna's `distributions` module, for scripts that only change their import."""

from metaheur.workflows.study.distributions import (
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

__all__ = ["CategoricalDistribution", "FloatDistribution", "IntDistribution"]
