"""How well probabilities match the true classes."""

import dataclasses
import math

import numpy as np
from numpy.typing import NDArray

from fuzzyrule.model.columns import Array
from fuzzyrule.model.rules import Label

_Z95 = 1.959964


@dataclasses.dataclass(frozen=True)
class Score:
    """A figure from 0 to 1 with its 95% interval; NaN where the rows cannot give it."""

    name: str
    value: float
    low: float = math.nan
    high: float = math.nan

    def text(self, value: float | None = None) -> str:
        value = self.value if value is None else value
        if math.isnan(value):
            return "n/a"
        return f"{value:.3f}" if "AUC" in self.name else f"{value:.1%}"

    @property
    def interval(self) -> str:
        return "" if math.isnan(self.low) else f"{self.text(self.low)} to {self.text(self.high)}"


@dataclasses.dataclass(frozen=True)
class Outcome:
    """A model's probabilities for rows whose class is known. `labels` index `classes`."""

    classes: tuple[Label, ...]
    positive: Label
    labels: NDArray[np.intp]
    probabilities: Array
    #: Which rows these are, as in "5-fold cross-validation on 768 rows".
    origin: str = ""
    #: The probabilities of the network that the rules were read from.
    network: Array | None = None
    is_cross_validated: bool = False

    @property
    def is_positive(self) -> NDArray[np.bool_]:
        return np.asarray(self.labels == self.classes.index(self.positive))

    @property
    def positive_probability(self) -> Array:
        return self.probabilities[:, self.classes.index(self.positive)]

    @property
    def majority(self) -> Label:
        return self.classes[np.bincount(self.labels).argmax()]

    def confusion(self) -> NDArray[np.intp]:
        """Counts of rows: true class by predicted class."""
        count = len(self.classes)
        pairs = self.labels * count + self.probabilities.argmax(axis=1)
        return np.bincount(pairs, minlength=count**2).reshape(count, count)

    def scores(self) -> list[Score]:
        """Accuracy; then AUC, sensitivity and specificity for `positive` against the rest."""
        predicted = self.probabilities.argmax(axis=1)
        is_flagged = predicted == self.classes.index(self.positive)
        scores = [
            _share("Accuracy", predicted == self.labels),
            _auc(self.is_positive, self.positive_probability),
            _share("Sensitivity", is_flagged[self.is_positive]),
            _share("Specificity", ~is_flagged[~self.is_positive]),
        ]
        if len(self.classes) > 2:
            present = np.unique(self.labels)
            each = [_auc(self.labels == at, self.probabilities[:, at]).value for at in present]
            scores.append(Score("Mean AUC", float(np.mean(each))))
        return scores

    def comparison(self) -> dict[str, list[Score]]:
        """The scores of "rules", of "network" if there is one, and of the "majority" class."""
        always = np.zeros_like(self.probabilities)
        always[:, self.classes.index(self.majority)] = 1
        rivals = {"rules": self.probabilities, "network": self.network, "majority": always}
        return {
            name: dataclasses.replace(self, probabilities=probabilities).scores()
            for name, probabilities in rivals.items()
            if probabilities is not None
        }

    def caption(self, score: Score) -> str:
        """A score's name, with the class that it is about."""
        if score.name == "Mean AUC":
            return "Mean AUC over the classes"
        return score.name if score.name == "Accuracy" else f"{score.name} for {self.positive}"


def _share(name: str, hits: NDArray[np.bool_]) -> Score:
    """With Wilson's interval."""
    if not len(hits):
        return Score(name, math.nan)
    share, pull = float(hits.mean()), _Z95**2 / len(hits)
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Score(name, share, max(0.0, centre - half), min(1.0, centre + half))


def _auc(is_positive: NDArray[np.bool_], probability: Array) -> Score:
    """With Hanley and McNeil's interval."""
    positives, negatives = int(is_positive.sum()), int((~is_positive).sum())
    if not positives or not negatives:
        return Score("AUC", math.nan)
    # The share of pairs in the right order, ties counting half: ten times faster than by the curve.
    others, own = np.sort(probability[~is_positive]), np.sort(probability[is_positive])
    below = int(others.searchsorted(own).sum() + others.searchsorted(own, "right").sum())
    area = below / (2 * positives * negatives)
    variance = (
        area * (1 - area)
        + (positives - 1) * (area / (2 - area) - area**2)
        + (negatives - 1) * (2 * area**2 / (1 + area) - area**2)
    ) / (positives * negatives)
    if variance <= 0:
        return Score("AUC", area)
    half = _Z95 * math.sqrt(variance)
    return Score("AUC", area, max(0.0, area - half), min(1.0, area + half))
