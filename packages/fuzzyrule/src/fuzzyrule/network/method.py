"""`method="network"`: terms, starting weights, training, extraction, and by default a refit."""

import dataclasses
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fuzzyrule.learning.contract import Learned, Settings, Training
from fuzzyrule.model.columns import Array
from fuzzyrule.network.extraction import assemble_rules, importance_matrix
from fuzzyrule.network.inputs import with_terms
from fuzzyrule.network.problem import MAX_HIDDEN, MIN_BOUND, starting_problem
from fuzzyrule.network.refit import refit
from fuzzyrule.network.sigmoid_network import Examples, SigmoidNetwork, train
from metaheur.contracts.errors import InputError
from metaheur.contracts.options import configure, option
from metaheur.plugins.lookup import get_optimizer
from metaheur.workflows.minimize import minimize

PAPERS_STEPS, PAPERS_RATE = 500_000, 0.008
#: Before a refit, the default is this many times fewer updates, each this many times longer.
STRIDE = 10
#: The papers' own optimizers start as in their papers: 20 members, for these many iterations.
PAPERS_POPULATION, PAPERS_ITERATIONS = 20, {"edsg-gwo": 50, "dda-hs": 100}
DEFAULT_BUDGET = 2000
#: A large table's network learns from a sample: so many rows that they hold `MAX_CELLS` inputs.
MIN_ROWS, MAX_ROWS, MAX_CELLS = 2000, 50_000, 5_000_000


@dataclass(frozen=True)
class NetworkOptions:
    """The `method_options` of the network method."""

    clusters: int = option(3, "Terms for each number column", low=2, high=5)
    flat_ends: bool = option(True, "False lets the outer terms fall again, as in the papers")
    hidden: int | None = option(None, "By default one a class, 4 to 16", low=1, high=MAX_HIDDEN)
    learning_rate: float | None = option(None, "By default the papers' 0.008", low=0, high=100)
    l1: float = option(0.001, "The weight of the L1 penalty", low=0, high=1)
    bound: float = option(2.0, "The start lies within plus and minus this", low=MIN_BOUND)
    objective: Literal["edsg-gwo", "dda-hs"] | None = option(None, "Which paper's error")
    budget: int | None = option(None, "The optimizer's evaluations", low=1)
    iterations: int | None = option(None, "The optimizer's iterations", low=1)
    prune: float = option(0.5, "Weights up to this size are set to 0", low=0)
    threshold: float = option(0.5, "The least confidence of a rule that counts", low=0)


def fit_network(data: Training, settings: Settings) -> Learned:
    options = configure(NetworkOptions, "network", settings.options)
    _check(settings)
    rng = np.random.default_rng(settings.seed)
    trim = 0.01 if settings.refine else 0.0
    sample = with_terms(_sample(data, rng), options.clusters, options.flat_ends, trim)
    examples = Examples.of(sample, options.hidden or min(max(4, len(data.classes)), 16))
    start = _start(examples, settings, options, rng)
    steps, rate = _schedule(settings, options)
    weights = train(examples, start, steps, rate, options.l1, rng, settings.progress)
    network = SigmoidNetwork(sample.features, examples.shape, weights)
    if settings.refine:
        return Learned(refit(data, settings, network, options.prune), network)
    importance = importance_matrix(*network.shape.matrices(weights), options.prune)
    shares = np.bincount(data.labels, data.weights, len(data.classes)) / data.weights.sum()
    rules = assemble_rules(importance, sample.features, data.classes, shares, options.threshold)
    return Learned(rules, network)


def _check(settings: Settings) -> None:
    if settings.monotone and not settings.refine:
        raise InputError(
            "The papers' rules (refine=False) cannot keep a direction: drop monotone, or refine."
        )
    caps = ("max_rules", "max_conditions", "max_rule_length")
    for cap in () if settings.refine else caps:
        if getattr(settings, cap) != getattr(Settings, cap):
            raise InputError(
                f"The papers' rules (refine=False) have no {cap}: drop it, or refine them."
            )
    if settings.optimizer is not None:
        get_optimizer(settings.optimizer, settings.optimizer_options)
    elif settings.optimizer_options:
        raise InputError("optimizer_options were given, but no optimizer.")


def _sample(data: Training, rng: np.random.Generator) -> Training:
    inputs = sum(max(3, len(feature.categories)) for feature in data.features)
    count = min(MAX_ROWS, max(MIN_ROWS, MAX_CELLS // inputs))
    if len(data.labels) <= count:
        return data
    # Drawing by weight keeps a rare class that weighs much.
    rows = np.sort(rng.choice(len(data.labels), count, p=data.weights / data.weights.sum()))
    columns = {name: column[rows] for name, column in data.columns.items()}
    return dataclasses.replace(
        data, columns=columns, labels=data.labels[rows], weights=np.ones(count)
    )


def _start(
    examples: Examples, settings: Settings, options: NetworkOptions, rng: np.random.Generator
) -> Array:
    # Drawn in either case, so that a seed gives every start the same batches.
    random = rng.uniform(-options.bound, options.bound, examples.shape.size)
    name = settings.optimizer
    if name is None:
        return random
    budget, iterations, given = options.budget, options.iterations, settings.optimizer_options
    if name in PAPERS_ITERATIONS:
        given = {"population": PAPERS_POPULATION, **(given or {})}
    if budget is None and iterations is None:
        iterations = PAPERS_ITERATIONS.get(name)
        budget = None if iterations else DEFAULT_BUDGET
    objective = options.objective or ("dda-hs" if name == "dda-hs" else "edsg-gwo")
    return minimize(
        starting_problem(examples, objective, options.l1, options.bound),
        optimizer=name,
        options=given,
        budget=budget,
        iterations=iterations,
        seed=settings.seed,
        progress=settings.progress,
    ).x


def _schedule(settings: Settings, options: NetworkOptions) -> tuple[int, float]:
    if settings.refine and settings.steps is None and options.learning_rate is None:
        return PAPERS_STEPS // STRIDE, PAPERS_RATE * STRIDE
    return (
        PAPERS_STEPS if settings.steps is None else settings.steps,
        PAPERS_RATE if options.learning_rate is None else options.learning_rate,
    )
