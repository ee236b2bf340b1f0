"""Has Optuna search the size of the rule base, and judges what it finds on unseen rows."""

import dataclasses
from typing import Any

import numpy as np
import optuna
import pandas as pd
from sklearn.base import clone

from fuzzyrule.classifier import FuzzyRuleClassifier
from fuzzyrule.model.columns import Array, as_frame
from fuzzyrule.model.rules import Label
from fuzzyrule.workflows.labels import encode_labels, positive_class
from fuzzyrule.workflows.scores import Outcome
from fuzzyrule.workflows.validation import (
    assign_folds,
    cross_validate,
    fit_rows,
    widen,
)
from metaheur.contracts.errors import InputError
from metaheur.contracts.options import whole_number
from metaheur.engine.progress import progress_bar

_SEARCH_FOLDS = 3
#: One row in this many is kept from the search.
_UNSEEN_SHARE = 4


@dataclasses.dataclass(frozen=True)
class Candidate:
    """Settings that no smaller ones beat in the search, and the rules that they give."""

    settings: dict[str, int]
    rules: int
    conditions: int
    searched: Outcome
    unseen: Outcome


@dataclasses.dataclass(frozen=True)
class Tuning:
    """`candidates` run from few rules to many. The unseen rows had no say in `chosen`."""

    candidates: list[Candidate]
    chosen: Candidate
    study: optuna.Study


def tune(
    model: FuzzyRuleClassifier,
    X: Any,
    y: Any,
    *,
    trials: int = 30,
    groups: Any = None,
    positive: Label | None = None,
    seed: int = 0,
) -> Tuning:
    """Search the caps on rules and conditions, up to those of `model`.

    `chosen` has the fewest rules of those within a standard error of the best Brier score.
    """
    if not model.refine:
        raise InputError("The papers' unrefined rules have no size to tune: leave out --no-refine.")
    frame = as_frame(X)
    classes, labels = encode_labels(y, len(frame))
    positive = positive_class(positive, classes, labels)
    is_unseen = assign_folds(labels, groups, _UNSEEN_SHARE, seed) == 0
    # A class with one case must stay in the search, or there might be nothing to tell apart.
    is_unseen &= np.isin(labels, labels[~is_unseen])
    seen = frame[~is_unseen], np.array(classes)[labels[~is_unseen]]
    seen_groups = None if groups is None else np.asarray(groups)[~is_unseen]
    outcomes: dict[tuple[int, ...], Outcome] = {}

    def configured(settings: dict[str, int]) -> Any:
        return clone(model).set_params(**settings, progress=False)

    def searched(settings: dict[str, int]) -> Outcome:
        key = tuple(settings.values())
        if key not in outcomes:
            outcomes[key] = cross_validate(
                configured(settings), *seen, folds=_SEARCH_FOLDS, groups=seen_groups, seed=seed
            )
        return outcomes[key]

    def objective(trial: optuna.Trial) -> tuple[float, int]:
        settings = _suggest(trial, model)
        trial.set_user_attr("settings", settings)
        return float(_squared_errors(searched(settings)).mean()), settings["max_rules"]

    study = _search(objective, model, whole_number("trials", trials, 1), seed)
    by_size: dict[int, Candidate] = {}
    for trial in sorted(study.best_trials, key=lambda trial: trial.values[1]):
        settings = trial.user_attrs["settings"]
        fitted = fit_rows(configured(settings), frame, classes, labels, ~is_unseen)
        probabilities = widen(fitted.predict_proba(frame[is_unseen]), fitted, classes)
        origin = f"{is_unseen.sum():,} rows that the search did not see"
        unseen = Outcome(classes, positive, labels[is_unseen], probabilities, origin)
        conditions = sum(len(rule.conditions) for rule in fitted.rules_)
        count = fitted.rules_.count
        by_size[count] = Candidate(settings, count, conditions, searched(settings), unseen)
    candidates = [by_size[count] for count in sorted(by_size)]
    return Tuning(candidates, _smallest_near_best(candidates), study)


def _suggest(trial: optuna.Trial, model: FuzzyRuleClassifier) -> dict[str, int]:
    rules = trial.suggest_int(
        "max_rules", 1, whole_number("max_rules", model.max_rules, 1), log=True
    )
    length = trial.suggest_int(
        "max_rule_length", 1, whole_number("max_rule_length", model.max_rule_length, 1)
    )
    mean_length = 1 + trial.suggest_float("fullness", 0.25, 1, step=0.25) * (length - 1)
    conditions = min(model.max_conditions, int(np.ceil(rules * mean_length)))
    return {"max_rules": rules, "max_conditions": conditions, "max_rule_length": length}


def _search(objective: Any, model: FuzzyRuleClassifier, trials: int, seed: int) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed)
        study = optuna.create_study(directions=["minimize", "minimize"], sampler=sampler)
        # The user's own settings come first, then smaller ones, so that every size is seen.
        for rules in pd.unique(np.geomspace(max(1, model.max_rules), 1, 6).round()):
            start = {"max_rules": int(rules), "max_rule_length": model.max_rule_length}
            study.enqueue_trial({**start, "fullness": 1.0})
        with progress_bar(trials, "trial", model.progress, "Searching") as bar:
            study.optimize(objective, n_trials=trials, callbacks=[lambda *_: bar.update()])
    finally:
        optuna.logging.set_verbosity(verbosity)
    return study


def _squared_errors(outcome: Outcome) -> Array:
    truth = np.eye(len(outcome.classes))[outcome.labels]
    errors: Array = ((outcome.probabilities - truth) ** 2).sum(axis=1)
    return errors


def _smallest_near_best(candidates: list[Candidate]) -> Candidate:
    errors = [_squared_errors(candidate.searched) for candidate in candidates]
    best = min(errors, key=np.mean)
    return next(
        candidate
        for candidate, own in zip(candidates, errors, strict=True)
        if (own - best).mean() <= (own - best).std() / np.sqrt(len(own))
    )
