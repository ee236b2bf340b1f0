"""Optuna's `study` module, for scripts that only change their import."""

from collections.abc import Container
from dataclasses import dataclass

from metaheur.workflows.study.create import (
    create_study,
    delete_study,
    get_all_study_names,
    load_study,
)
from metaheur.workflows.study.study import Study, StudyDirection
from metaheur.workflows.study.trial import FrozenTrial, TrialState

__all__ = [
    "MaxTrialsCallback",
    "Study",
    "StudyDirection",
    "create_study",
    "delete_study",
    "get_all_study_names",
    "load_study",
]


@dataclass(frozen=True)
class MaxTrialsCallback:
    """Stops `optimize` once the study holds `n_trials` in these states, earlier ones included."""

    n_trials: int
    states: Container[TrialState] | None = (TrialState.COMPLETE,)

    def __call__(self, study: Study, trial: FrozenTrial) -> None:
        may_be_enough = len(study.ledger.trials) >= self.n_trials  # Counting is slow.
        if may_be_enough and len(study.get_trials(states=self.states)) >= self.n_trials:
            study.stop()
