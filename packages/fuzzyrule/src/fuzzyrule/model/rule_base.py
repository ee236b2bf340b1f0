"""The rule base, and inference from it."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fuzzyrule.model.columns import Array, Columns, as_frame
from fuzzyrule.model.rules import Condition, Degrees, Label, Rule
from fuzzyrule.model.terms import Feature
from fuzzyrule.model.text import rules_text, terms_text
from metaheur.contracts.errors import InputError, unknown_name

if TYPE_CHECKING:
    from fuzzyrule.model.factored import FactoredRules

#: Split into parts at a time, since each takes a number for every rule.
_EXPLAINED_SCORES = 200_000


@dataclass(frozen=True, repr=False)
class RuleBase:
    """The whole model. Iterating gives its rules, and printing gives all that predictions use.

    A class's score is its `intercept` plus each rule's weight times that rule's strength, and
    the probabilities are the softmax of the scores. The papers' form has `factored` in place of
    `rules` and `intercept`. `target` names the class column, and `positive` is the class that
    reports treat as the finding; neither affects a prediction.

    A `table` is a frame (matched by column name), a dict, or an array in the features' order.
    """

    features: tuple[Feature, ...]
    classes: tuple[Label, ...]
    rules: tuple[Rule, ...] = ()
    intercept: dict[Label, float] = field(default_factory=dict)
    factored: "FactoredRules | None" = None
    target: str | None = None
    positive: Label | None = None

    @property
    def used_features(self) -> tuple[Feature, ...]:
        """The features that the rules read: a table needs no others."""
        if self.factored is not None:
            conditions = list(self.factored.conditions())
        else:
            conditions = [condition for rule in self.rules for condition in rule.conditions]
        names = {condition.feature for condition in conditions}
        return tuple(feature for feature in self.features if feature.name in names)

    @property
    def count(self) -> int:
        """The number of rules, which in the papers' form can be too large for `len`."""
        return len(self.rules) if self.factored is None else self.factored.count

    def feature(self, name: str) -> Feature:
        for feature in self.features:
            if feature.name == name:
                return feature
        raise unknown_name("feature", name, (feature.name for feature in self.features))

    def frame(self, table: Any) -> pd.DataFrame:
        return as_frame(table, [feature.name for feature in self.features])

    def degrees(self, table: Any) -> Degrees:
        """A function from a condition to its degree in each row of `table`."""
        columns = read_features(self.frame(table), self.used_features)

        @functools.cache
        def degree(condition: Condition) -> Array:
            term = self.feature(condition.feature).term(condition.term)
            values = term.degree(columns[condition.feature])
            return 1.0 - values if condition.negated else values

        return degree

    def strengths(self, table: Any) -> Array:
        """How strongly each of `rules` fires, from 0 to 1: rows by rules."""
        frame = self.frame(table)
        degree = self.degrees(frame)
        strengths = np.ones((len(self.rules), len(frame)))
        for strength, rule in zip(strengths, self.rules, strict=True):
            for condition in rule.conditions:
                strength *= degree(condition)
        return strengths.T

    def scores(self, table: Any) -> Array:
        """Rows by classes."""
        frame = self.frame(table)
        if self.factored is not None:
            return self.factored.scores(self.degrees(frame), len(frame))
        weights = self._by_class([rule.weights for rule in self.rules])
        return self.strengths(frame) @ weights + self._by_class([self.intercept])

    def predict_proba(self, table: Any) -> Array:
        """Rows by classes."""
        scores = self.scores(table)
        if self.factored is not None:
            return self.factored.probabilities(scores)
        by_class = np.ascontiguousarray(scores.T)  # NumPy is slow along a short last axis.
        odds = np.exp(by_class - by_class.max(axis=0))
        probabilities: Array = (odds / odds.sum(axis=0)).T
        return probabilities

    def predict(self, table: Any) -> NDArray[Any]:
        labels: NDArray[Any] = np.array(self.classes)[self.predict_proba(table).argmax(axis=1)]
        return labels

    def contributions(self, table: Any) -> tuple[list[str], Array]:
        """The parts of `scores`: their names, and their values as rows by parts by classes.

        The parts are the rules and then ELSE, or whatever the papers' form splits a score into.
        """
        frame = self.frame(table)
        if self.factored is not None:
            return self.factored.contributions(self.degrees(frame), len(frame))
        strengths = np.column_stack([self.strengths(frame), np.ones(len(frame))])
        weights = self._by_class([*(rule.weights for rule in self.rules), self.intercept])
        return [*map(str, self.rules), "ELSE"], strengths[:, :, None] * weights

    def explain(self, table: Any, label: Label | None = None) -> pd.DataFrame:
        """Each rule's contribution to each row's score: a column for each rule, and ELSE.

        A row adds up to the score of `label`, by default the row's predicted class. With two
        classes it adds up to that of `label` less the other's, by default the second's log-odds.
        """
        if label is not None and label not in self.classes:
            raise unknown_name("class", label, map(str, self.classes))
        frame = self.frame(table)
        step = _EXPLAINED_SCORES // len(self.classes)
        starts = range(0, max(1, len(frame)), step)
        return pd.concat(self._explain(frame.iloc[at : at + step], label) for at in starts)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules if self.factored is None else self.factored)

    def __len__(self) -> int:
        return self.count

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int) -> Rule:
        return self.rules[index] if self.factored is None else self.factored[index]

    def __repr__(self) -> str:
        if self.factored is not None:
            rules = self.factored.text()
        else:
            rules = rules_text(self.rules, self.intercept, self.classes)
        return f"{rules}\n\n{terms_text(self.used_features)}".strip()

    def _repr_html_(self) -> str:
        from fuzzyrule.model.html import rule_base_html

        return rule_base_html(self)

    def _explain(self, frame: pd.DataFrame, label: Label | None) -> pd.DataFrame:
        names, parts = self.contributions(frame)
        if len(self.classes) == 2:
            favoured = 1 if label is None else self.classes.index(label)
            values = parts[:, :, favoured] - parts[:, :, 1 - favoured]
        elif label is None:
            values = parts[np.arange(len(frame)), :, parts.sum(axis=1).argmax(axis=1)]
        else:
            values = parts[:, :, self.classes.index(label)]
        return pd.DataFrame(values, index=frame.index, columns=names, copy=True)

    def _by_class(self, weights: Sequence[Mapping[Label, float]]) -> Array:
        rows = [[row.get(label, 0.0) for label in self.classes] for row in weights]
        return np.array(rows).reshape(len(rows), len(self.classes))


def read_features(frame: pd.DataFrame, features: Sequence[Feature]) -> Columns:
    """The columns of `frame` for `features`, each read as it was in training."""
    absent = [feature.name for feature in features if feature.name not in frame.columns]
    if absent:
        raise InputError(
            f"The table lacks columns that the model needs: {', '.join(map(repr, absent))}."
        )
    return {feature.name: feature.read(frame[feature.name]) for feature in features}
