"""The network method's options, and their two sets of defaults: the papers', and the refit's."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fuzzyrule.learning.contract import Settings, Training
from fuzzyrule.model.columns import Array
from metaheur.contracts.options import option

MAX_HIDDEN = 256
MIN_BOUND = 1e-6


@dataclass(frozen=True)
class NetworkOptions:
    """The `method_options` of the network method. None leaves a choice to `choose_recipe`."""

    clusters: int = option(3, "Terms for each number column", low=2, high=5)
    flat_ends: bool = option(True, "False lets the outer terms fall again, as in the papers")
    hidden: int | None = option(None, "Hidden units", low=1, high=MAX_HIDDEN)
    learning_rate: float | None = option(None, "The length of an update", low=0, high=100)
    l1: float | None = option(None, "The weight of the L1 penalty", low=0, high=1)
    warm_up: float | None = option(None, "The share of updates made without it", low=0, high=1)
    bound: float = option(2.0, "The start lies within plus and minus this", low=MIN_BOUND, high=1e3)
    objective: Literal["edsg-gwo", "dda-hs"] | None = option(None, "Which paper's error")
    budget: int | None = option(None, "The optimizer's evaluations", low=1)
    iterations: int | None = option(None, "The optimizer's iterations", low=1)
    prune: float = option(0.5, "Weights up to this size are set to 0", low=0)
    threshold: float = option(0.5, "The least confidence of a rule that counts", low=0)


@dataclass(frozen=True)
class Recipe:
    """How a network is trained."""

    steps: int
    learning_rate: float
    l1: float
    warm_up: float = 0.0


PAPERS = Recipe(steps=500_000, learning_rate=0.008, l1=0.001)
#: The variance of PIMA's one-hot classes over its training rows, for which the papers set `l1`.
_PAPERS_NOISE = 0.45 / 576


def choose_recipe(data: Training, settings: Settings, options: NetworkOptions) -> Recipe:
    """What the user asked for; else the papers' settings or, before a refit, better ones.

    The papers' penalty prunes nearly everything where one class is rare, so it shrinks with the
    noise of the gradient. From the first update on, it also kills a unit before that has found an
    interaction or a small class to serve: hence the warm-up.
    """
    defaults = PAPERS
    if settings.refine:
        noise = (1 - np.sum(class_shares(data) ** 2)) / data.weights.sum()
        defaults = Recipe(20_000, 0.8, PAPERS.l1 * min(1, math.sqrt(noise / _PAPERS_NOISE)), 0.5)
    given = {**vars(options), "steps": settings.steps}
    return Recipe(
        **{
            name: one if given[name] is None else given[name]
            for name, one in vars(defaults).items()
        }
    )


def class_shares(data: Training) -> Array:
    shares: Array = np.bincount(data.labels, data.weights, len(data.classes)) / data.weights.sum()
    return shares
