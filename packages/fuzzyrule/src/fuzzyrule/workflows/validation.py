"""Judges a classifier on rows that it did not learn from."""

import contextlib
import warnings
from collections.abc import Iterator, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from fuzzyrule.classifier import FuzzyRuleClassifier
from fuzzyrule.model.columns import Array, as_frame
from fuzzyrule.model.rules import Label
from fuzzyrule.workflows.labels import Indices, encode_labels, positive_class
from fuzzyrule.workflows.scores import Outcome
from metaheur.contracts.errors import InputError
from metaheur.contracts.options import whole_number
from metaheur.engine.progress import progress_bar

#: With this many rows held out, accuracy is known to 0.7 points: further folds only cost time.
ENOUGH_HELD_OUT = 20_000
_MOST_THREADS = 5


def cross_validate(
    model: FuzzyRuleClassifier,
    X: Any,
    y: Any,
    *,
    folds: int = 5,
    enough: int = ENOUGH_HELD_OUT,
    groups: Any = None,
    positive: Label | None = None,
    seed: int = 0,
) -> Outcome:
    """Predict each row with a copy of `model` that was fitted on the other folds.

    No further fold is fitted once `enough` rows are predicted.
    Rows with the same value in `groups` stay in one fold. `positive` defaults to the rarest class.
    """
    frame = as_frame(X)
    classes, labels = encode_labels(y, len(frame))
    positive = positive_class(positive, classes, labels)
    fold_of = assign_folds(labels, groups, whole_number("folds", folds, 2), seed)
    sizes = np.bincount(fold_of)
    used = min(len(sizes), int(np.searchsorted(sizes.cumsum(), enough)) + 1)
    # The papers' form is nearly all network training, which runs outside Python's lock.
    threads = 1 if model.refine else min(used, _MOST_THREADS)
    template = clone(model).set_params(progress=False) if threads > 1 else model

    def predict_fold(fold: int) -> tuple[Array, Array | None]:
        is_held = fold_of == fold
        if len(known := np.unique(labels[~is_held])) == 1:  # The only other class is held out.
            return np.eye(len(classes))[np.repeat(known, is_held.sum())], None
        fitted, held = fit_rows(template, frame, classes, labels, ~is_held), frame[is_held]
        own = widen(fitted.predict_proba(held), fitted, classes)
        if fitted.network_ is None:
            return own, None
        return own, widen(fitted.network_predict_proba(held), fitted, classes)

    rules, network = np.zeros((2, len(frame), len(classes)))
    has_network = False
    bar = progress_bar(used, "fold", model.progress, "Cross-validating")
    with bar, _mapping(threads) as each:
        for fold, (own, of_network) in enumerate(each(predict_fold, range(used))):
            rules[fold_of == fold] = own
            network[fold_of == fold] = own if of_network is None else of_network
            has_network |= of_network is not None
            bar.update()
    judged = fold_of < used
    origin = f"{len(sizes)}-fold cross-validation on {len(frame):,} rows"
    if used < len(sizes):
        origin = f"{judged.sum():,} rows, in {used} of {len(sizes)} cross-validation folds"
    rival = network[judged] if has_network else None
    return Outcome(classes, positive, labels[judged], rules[judged], origin, rival, True)


@contextlib.contextmanager
def _mapping(threads: int) -> Iterator[Any]:
    """A lazy `map`. Unlike an executor's, this pool's threads do not hold up Ctrl-C."""
    if threads == 1:
        yield map
    else:
        with threadpool_limits(1), ThreadPool(threads) as pool:
            yield pool.imap


def assign_folds(labels: Indices, groups: Any, folds: int, seed: int) -> Indices:
    """Each row's fold. Classes are spread evenly, a group counting as its first row's class."""
    units = np.arange(len(labels))
    if groups is not None:
        if len(groups) != len(labels):
            raise InputError(f"X has {len(labels):,} rows, but groups has {len(groups):,}.")
        units = pd.Series(groups).factorize(use_na_sentinel=False)[0]
    unit_labels = labels[np.unique(units, return_index=True)[1]]
    folds = min(folds, np.bincount(unit_labels).max())
    if folds < 2:
        raise InputError("There are too few rows to hold any out: each class has only one case.")
    fold_of = np.empty(len(unit_labels), dtype=np.intp)
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # A class may have fewer rows than folds.
        for fold, (_, held) in enumerate(splitter.split(unit_labels, unit_labels)):
            fold_of[held] = fold
    return np.asarray(fold_of[units])


def fit_rows(
    model: FuzzyRuleClassifier,
    frame: pd.DataFrame,
    classes: Sequence[Label],
    labels: Indices,
    rows: NDArray[np.bool_],
) -> FuzzyRuleClassifier:
    """A copy of `model`, fitted on `rows`."""
    fitted: FuzzyRuleClassifier = clone(model).fit(frame[rows], np.array(classes)[labels[rows]])
    return fitted


def widen(probabilities: Array, fitted: FuzzyRuleClassifier, classes: Sequence[Label]) -> Array:
    """Give a column of zeros to each class that was too rare for `fitted` to see."""
    wide = np.zeros((len(probabilities), len(classes)))
    wide[:, [classes.index(label) for label in fitted.rules_.classes]] = probabilities
    return wide
