"""Optuna's `trial` module, for scripts that only change their import."""

from metaheur.workflows.study.create import create_trial
from metaheur.workflows.study.trial import FrozenTrial, Trial, TrialState

__all__ = ["FrozenTrial", "Trial", "TrialState", "create_trial"]
