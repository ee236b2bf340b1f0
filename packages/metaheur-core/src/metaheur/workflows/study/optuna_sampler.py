"""Any installed optimizer as an Optuna sampler."""

import functools
import math
import threading
from collections.abc import Mapping
from typing import Any

import optuna
from optuna import distributions as theirs
from optuna.trial import FrozenTrial, TrialState

from metaheur.contracts.options import whole_number
from metaheur.plugins.lookup import OptimizerChoice, get_optimizer, optimizer_name
from metaheur.workflows.planning import checked_seed
from metaheur.workflows.study import distributions as ours
from metaheur.workflows.study.memory import Outcome
from metaheur.workflows.study.proposer import Proposal, Proposer


class OptunaSampler(optuna.samplers.BaseSampler):
    """Samples Optuna's trials with a metaheur optimizer.

    It learns from the stored trials' actual parameters, so it serves a study that is reloaded or
    shared with other processes. Optuna does not tell a sampler how many trials are planned:
    `n_trials` does, for optimizers that follow a schedule.
    """

    def __init__(
        self,
        optimizer: OptimizerChoice = "auto",
        *,
        options: Mapping[str, Any] | None = None,
        seed: int | None = None,
        n_trials: int | None = None,
    ) -> None:
        self.optimizer, self.options, self.seed = optimizer, options, checked_seed(seed)
        self.n_trials = None if n_trials is None else whole_number("n_trials", n_trials, 1)
        self._configured = get_optimizer(optimizer, options)
        self._lock = threading.Lock()
        self._followers: dict[tuple[int, str], _Follower] = {}

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, theirs.BaseDistribution]:
        # The space is the union of all branches, where Optuna's relative space must be their
        # intersection. So each parameter is read from the trial's one proposal when asked for.
        return {}

    def sample_relative(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        search_space: dict[str, theirs.BaseDistribution],
    ) -> dict[str, Any]:
        self._raise_error_if_multi_objective(study)
        sample = functools.partial(self.sample_independent, study, trial)
        return {name: sample(name, distribution) for name, distribution in search_space.items()}

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: theirs.BaseDistribution,
    ) -> Any:
        self._raise_error_if_multi_objective(study)
        with self._lock:
            follower = self._follower(study)
            proposal = follower.proposal(trial)
            code = follower.proposer.code_for(proposal, param_name, _convert(param_distribution))
        return param_distribution.to_external_repr(code)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None, "_followers": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def _follower(self, study: optuna.Study) -> "_Follower":
        key = id(study._storage), study.study_name
        if key not in self._followers:
            proposer = Proposer(optimizer_name(self.optimizer), self._configured, self.seed)
            proposer.expect(self.n_trials or 0)
            self._followers = {key: _Follower(proposer, study)}
        return self._followers[key]


class _Follower:
    """Keeps a proposer up to date with one Optuna study."""

    def __init__(self, proposer: Proposer, study: optuna.Study) -> None:
        self.proposer = proposer
        self._study = study
        self._sign = -1.0 if study.direction == optuna.study.StudyDirection.MAXIMIZE else 1.0
        self._seen = 0
        self._unfinished: list[int] = []
        self._proposals: dict[int, Proposal] = {}

    def proposal(self, trial: FrozenTrial) -> Proposal:
        number = trial.number
        if number not in self._proposals:
            self._catch_up()
            is_enqueued = "fixed_params" in trial.system_attrs
            proposal = Proposal(number, {}, {}) if is_enqueued else self.proposer.propose(number)
            self._proposals[number] = proposal
        return self._proposals[number]

    def _catch_up(self) -> None:
        # A pruner may hand the sampler a view of some trials; the storage has them all.
        trials = self._study._storage.get_all_trials(self._study._study_id, deepcopy=False)
        numbers, self._unfinished = [*self._unfinished, *range(self._seen, len(trials))], []
        self._seen = len(trials)
        for trial in map(trials.__getitem__, numbers):
            if trial.state.is_finished():
                self._proposals.pop(trial.number, None)
                self.proposer.observe(trial.number, self._outcome(trial))
            else:
                self._unfinished.append(trial.number)

    def _outcome(self, trial: FrozenTrial) -> Outcome:
        ranges = {name: _convert(one) for name, one in trial.distributions.items()}
        codes = {name: one.code_of(trial.params[name]) for name, one in ranges.items()}
        is_feasible = all(value <= 0 for value in getattr(trial, "constraints", {}).values())
        if trial.state != TrialState.COMPLETE or trial.value is None or not is_feasible:
            return Outcome(math.nan, codes, ranges)
        return Outcome(self._sign * trial.value, codes, ranges)


def _convert(source: Any) -> ours.Distribution:
    if isinstance(source, theirs.CategoricalDistribution):
        return ours.CategoricalDistribution(source.choices)
    is_int = isinstance(source, theirs.IntDistribution)
    return (ours.ints if is_int else ours.floats)(source.low, source.high, source.log, source.step)
