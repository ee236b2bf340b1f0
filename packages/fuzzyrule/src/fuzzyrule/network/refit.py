"""Hands what a network has kept to the selection and refit that every method shares."""

import numpy as np

from fuzzyrule.learning.contract import Settings, Training
from fuzzyrule.learning.selection import select_rules
from fuzzyrule.model.cmeans_terms import Cluster
from fuzzyrule.model.columns import Column, is_missing
from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.model.terms import Term, Trapezoid
from fuzzyrule.network.extraction import importance_matrix
from fuzzyrule.network.sigmoid_network import SigmoidNetwork


def refit(data: Training, settings: Settings, network: SigmoidNetwork, prune: float) -> RuleBase:
    importance = importance_matrix(*network.shape.matrices(network.weights), prune)
    pairs = [(feature.name, term) for feature in network.features for term in feature.terms]
    offered: dict[str, list[Term]] = {}
    for index in np.flatnonzero(importance.any(axis=0)):
        name, term = pairs[index]
        offered.setdefault(name, []).append(_straightened(term))
    if not offered:
        return select_rules(data, settings)
    # The network fills gaps with the mean, so a column of ticks and blanks is constant to it.
    for name, column in data.columns.items():
        if _is_ticks(column):
            offered.setdefault(name, [])
    return select_rules(data, settings, offered)


def _is_ticks(column: Column) -> bool:
    present = column[~is_missing(column)]
    return 0 < len(present) < len(column) and bool((present == present[0]).all())


def _straightened(term: Term) -> Term:
    """A c-means curve as straight lines from its centre to the neighbouring ones."""
    if not isinstance(term, Cluster):
        return term
    centres, at = term.centres, term.index
    rise = (centres[at - 1], centres[at]) if at > 0 else None
    fall = (centres[at], centres[at + 1]) if at + 1 < len(centres) else None
    return Trapezoid(term.name, rise, fall, missing=term.missing)
