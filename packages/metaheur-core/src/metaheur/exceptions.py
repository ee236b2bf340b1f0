"""Optuna's `exceptions` module, for scripts that only change their import."""

from metaheur.workflows.study.create import DuplicatedStudyError
from metaheur.workflows.study.trial import TrialPruned

__all__ = ["DuplicatedStudyError", "TrialPruned"]
