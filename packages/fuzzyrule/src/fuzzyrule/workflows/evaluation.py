"""Scores a saved model on a table whose classes are known."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.model.rules import Label
from fuzzyrule.tables import ModelReader, ReadOptions
from fuzzyrule.tables.categories import as_categories
from fuzzyrule.tables.matching import Vocabulary
from fuzzyrule.tables.words import counted, find_column, listing, require_column
from fuzzyrule.workflows.labels import find_class, positive_class
from fuzzyrule.workflows.scores import Outcome
from metaheur.contracts.errors import InputError


def evaluate(
    rules: RuleBase,
    source: str | os.PathLike[str],
    options: ReadOptions,
    target: str | None = None,
    positive: Label | None = None,
    keep_rows: bool = False,
) -> tuple[Outcome, pd.DataFrame | None, list[str]]:
    """The outcome, the judged rows' features if `keep_rows`, and notes on the reading."""
    positive = rules.positive if positive is None else find_class(positive, rules.classes)
    reader = ModelReader(source, rules.used_features, options)
    position = _target_position(rules, reader, target)
    name, class_names = reader.names[position], pd.Index(map(str, rules.classes))
    vocabulary = Vocabulary(name, class_names, options)
    labels, probabilities, frames, unlabelled = [], [], [], 0
    for block, frame in reader:
        column = block.columns[position]
        found = as_categories(column, vocabulary.meaning)
        for text in vocabulary.unseen:
            raise InputError(
                f"Row {block.row_of(position, text)}, column {name!r}: {text!r} is none of the "
                f"model's classes ({listing(class_names)}). Correct it, name another column with "
                f"--target, or leave such rows out with --missing {text!r}."
            )
        is_labelled = found.codes >= 0
        unlabelled += int((~is_labelled).sum())
        if is_labelled.any():
            labels.append(class_names.get_indexer(found.categories)[found.codes[is_labelled]])
            probabilities.append(rules.predict_proba(frame[is_labelled]))
            frames.append(frame[is_labelled] if keep_rows else None)
    if not labels:
        raise InputError(f"No row of {source} has a class in the column {name!r}.")
    known = np.concatenate(labels)
    outcome = Outcome(
        rules.classes,
        positive_class(positive, rules.classes, known),
        known,
        np.concatenate(probabilities),
        f"{counted(len(known), 'row')} of {Path(source).name}",
    )
    notes = [f"Left out {counted(unlabelled, 'row')} with no {name!r}."] if unlabelled else []
    return outcome, pd.concat(frames) if keep_rows else None, notes + reader.notes()


def _target_position(rules: RuleBase, reader: ModelReader, target: str | None) -> int:
    if target is not None:
        position: int | None = require_column(target, reader.names, "--target")
    elif rules.target is not None:
        position = find_column(rules.target, reader.names)
    else:
        position = len(reader.names) - 1
    if position is None:
        raise InputError(
            f"The table has no column {rules.target!r}. Name the column that holds the true "
            "class with --target."
        )
    if position in reader.positions.values():
        raise InputError(
            f"The rules read {reader.names[position]!r}, so it cannot be the class. Name the "
            "column that holds the true class with --target."
        )
    return position
