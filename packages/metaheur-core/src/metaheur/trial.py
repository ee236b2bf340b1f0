"""Optuna's `trial` module, for scripts that only change their import."""

from typing import Any, NoReturn

from metaheur.workflows.study.create import create_trial
from metaheur.workflows.study.trial import FrozenTrial, Trial, TrialState, lacking

__all__ = ["FixedTrial", "FrozenTrial", "Trial", "TrialState", "create_trial"]


def FixedTrial(*_: Any, **__: Any) -> NoReturn:
    raise lacking("FixedTrial (an objective takes study.best_trial, though)")
