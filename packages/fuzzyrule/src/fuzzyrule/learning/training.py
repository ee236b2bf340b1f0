"""Checks a user's table, labels and weights, and turns them into `Training`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import column_or_1d

from fuzzyrule.learning.contract import Training
from fuzzyrule.model.columns import Array, Column, as_frame, kind_of, read_column
from fuzzyrule.model.terms import Feature
from metaheur.contracts.errors import InputError, unknown_name
from metaheur.contracts.options import real_number

MAX_CLASSES = 100
#: A column's rarer categories get no rule, and stay out of the model.
MAX_CATEGORIES = 64


def read_training(
    table: Any, target: Any, sample_weight: Any = None, class_weight: Any = None
) -> Training:
    """Rows of weight 0 are left out."""
    frame = as_frame(table)
    if len(frame) == 0:
        raise InputError("The table has no rows to learn from.")
    if frame.shape[1] == 0:
        raise InputError(
            f"The table has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required."
        )
    given = dict(frame.items())
    kinds = {name: kind_of(values) for name, values in given.items()}
    classes, labels = _read_labels(target, len(frame))
    weights = _read_weights(sample_weight, len(frame))
    weights = weights * _class_weights(class_weight, classes, labels, weights)[labels]
    if not weights.all():
        kept = weights > 0
        given, labels, weights = dict(frame[kept].items()), labels[kept], weights[kept]
    if labels.min() == labels.max():
        raise InputError(
            f"The target has only one class, {classes[labels[0]]!r}: rules need at least two."
        )
    columns = {name: read_column(given[name], kind) for name, kind in kinds.items()}
    features = tuple(
        Feature(name, kind, (), _common(columns[name]) if kind == "category" else ())
        for name, kind in kinds.items()
    )
    return Training(features, columns, tuple(classes), labels, weights)


def _read_labels(target: Any, rows: int) -> tuple[list[Any], NDArray[np.intp]]:
    if target is None:
        raise InputError("Fitting requires y to be passed, but the target y is None.")
    # NumPy would turn the NaN in a list of text into text.
    values = np.asarray(target, dtype=object if isinstance(target, list | tuple) else None)
    values = column_or_1d(values, warn=True)
    if len(values) != rows:
        raise InputError(f"X has {rows:,} rows, but y has {len(values):,}.")
    labels, found = pd.factorize(values, sort=True)
    if labels.min() < 0:
        raise InputError(
            f"The target is missing (NaN) in {np.sum(labels < 0):,} rows. Leave those rows out."
        )
    classes = [label.item() if isinstance(label, np.generic) else label for label in found]
    for label in classes:
        if isinstance(label, float) and np.isinf(label):
            raise InputError("The target holds an infinite value.")
        if isinstance(label, float) and not label.is_integer():
            raise InputError(
                f"Unknown label type: the target is continuous (it holds {label}), and rules "
                "predict classes. Cut it into ranges, or pass its values as text."
            )
    if len({isinstance(label, str) for label in classes}) > 1:
        raise InputError("The target mixes text and numbers. Make all its labels text.")
    if len(classes) > MAX_CLASSES or (rows > 20 and len(classes) > rows / 2):
        raise InputError(
            f"The target has {len(classes):,} different values in {rows:,} rows, so it looks "
            f"continuous or like an id. Rules predict at most {MAX_CLASSES} classes."
        )
    return classes, labels


def _read_weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight must have the shape ({rows},), not {weights.shape}.")
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise InputError("sample_weight must hold finite numbers that are not negative.")
    if not weights.any():
        raise InputError("sample_weight must hold at least one weight that is not zero.")
    return weights


def _class_weights(
    given: Any, classes: list[Any], labels: NDArray[np.intp], weights: Array
) -> Array:
    if given is None:
        return np.ones(len(classes))
    if isinstance(given, str) and given == "balanced":
        totals = np.bincount(labels, weights)
        return np.asarray(totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf))
    if not isinstance(given, dict):
        raise InputError(f'class_weight must be "balanced", a dict or None, not {given!r}.')
    unknown = [label for label in given if label not in classes]
    # A fold may lack a rare class, so a further label is a fault only if it leaves a class out.
    if unknown and any(label not in given for label in classes):
        raise unknown_name("class in class_weight,", unknown[0], map(str, classes))
    by_class = np.array(
        [real_number("A class weight", given.get(label, 1), 0) for label in classes]
    )
    if not by_class[labels[weights > 0]].any():
        raise InputError("class_weight gives every row the weight zero.")
    return by_class


def _common(column: Column) -> tuple[str, ...]:
    counts = np.bincount(column.codes.astype(np.intp) + 1)[1:]
    commonest = np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]
    # A value that one row has may be a name or an id.
    return tuple(sorted(column.categories[commonest[counts[commonest] > 1]]))
