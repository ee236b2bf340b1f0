"""Rules under construction, with their fit to a sample."""

from collections.abc import Sequence

import numpy as np

from fuzzyrule.learning.atoms import Premise
from fuzzyrule.learning.sample import Rows, Sample
from fuzzyrule.model.columns import Array

#: The ridge penalty on the rules' weights.
RIDGE = 0.05
#: Past this weight the penalty grows linearly, or two copies of a rule would cost less than one.
KNEE = 2.5


class Draft:
    """`weights` are premises by outputs. The first premise is empty: it holds the intercept.

    Two classes have one output, the second's log-odds. More classes have one each.
    """

    def __init__(self, sample: Sample, premises: Sequence[Premise], weights: Array) -> None:
        self.sample, self.premises, self.weights = sample, premises, weights
        self.strengths = sample.strengths(premises)
        scores = np.zeros_like(sample.targets)
        np.dot(weights.T.astype(np.float32), self.strengths, out=scores[-self.outputs :])
        scores -= scores.max(axis=0)
        odds = np.exp(np.maximum(scores, -30))  # Denormal numbers would slow every product.
        total = odds.sum(axis=0)
        self.probabilities: Rows = odds / total
        scores -= np.log(total)
        self.misfit = -float((sample.weighted_targets * scores).sum())
        self.loss = self.misfit + RIDGE * KNEE * float((np.hypot(weights[1:], KNEE) - KNEE).sum())

    @classmethod
    def without_rules(cls, sample: Sample) -> "Draft":
        scores = np.log(sample.weighted_targets.sum(axis=1, dtype=np.float64) + 1e-3)
        intercept = scores[1:] - scores[0] if len(scores) == 2 else scores - scores.mean()
        return cls(sample, [()], intercept[None])

    @property
    def outputs(self) -> int:
        return int(self.weights.shape[1])

    @property
    def rule_count(self) -> int:
        return len(self.premises) - 1

    @property
    def condition_count(self) -> int:
        return sum(map(len, self.premises))

    def on(self, sample: Sample) -> "Draft":
        return Draft(sample, self.premises, self.weights)

    def ridges(self) -> Array:
        """For each weight, the penalty's slope divided by the weight."""
        ridges: Array = RIDGE * KNEE / np.hypot(self.weights, KNEE)
        ridges[0] = 0
        return ridges

    def residuals(self) -> Rows:
        """Outputs by rows: how fast the loss falls as a score rises."""
        fitted = self.sample.weights * self.probabilities[-self.outputs :]
        return self.sample.weighted_targets[-self.outputs :] - fitted

    def curvatures(self) -> Rows:
        """Outputs by rows: the loss's second derivative by a score."""
        fitted = self.probabilities[-self.outputs :]
        return self.sample.weights * fitted * (1 - fitted)
