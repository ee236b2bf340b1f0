"""The classes of a table, and the one that a user means."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fuzzyrule.model.rules import Label
from fuzzyrule.tables.words import value_key
from metaheur.contracts.errors import InputError, unknown_name

Indices: TypeAlias = NDArray[np.intp]


def find_class(wanted: Label, classes: Sequence[Label], option: str = "positive") -> Label:
    exact = [label for label in classes if str(label) == str(wanted)]
    alike = [label for label in classes if value_key(str(label)) == value_key(str(wanted))]
    if not alike:
        raise unknown_name(f"{option} class", wanted, map(str, classes))
    return (exact or alike)[0]


def encode_labels(y: Any, rows: int) -> tuple[tuple[Label, ...], Indices]:
    """The sorted classes, and each row's index into them."""
    labels, found = pd.factorize(np.asarray(y).ravel(), sort=True)
    if len(labels) != rows or not rows or labels.min() < 0:
        raise InputError(f"y must hold a class for each of the {rows:,} rows of X.")
    return tuple(found.tolist()), labels


def _rarest(classes: Sequence[Label], labels: Indices) -> Label:
    """The class with the fewest rows; of equals, the last."""
    counts = np.bincount(labels, minlength=len(classes))
    return classes[int(min(np.flatnonzero(counts)[::-1], key=counts.__getitem__))]


def positive_class(wanted: Label | None, classes: Sequence[Label], labels: Indices) -> Label:
    return _rarest(classes, labels) if wanted is None else find_class(wanted, classes)
