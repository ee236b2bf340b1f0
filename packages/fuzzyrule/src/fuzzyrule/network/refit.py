"""Hands what a network has kept to the selection and refit that every method shares."""

import numpy as np

from fuzzyrule.learning.contract import Settings, Training
from fuzzyrule.learning.selection import select_rules
from fuzzyrule.model.cmeans_terms import Cluster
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
    return select_rules(data, settings, offered or None)


def _straightened(term: Term) -> Term:
    """A c-means curve as straight lines from its centre to the neighbouring ones."""
    if not isinstance(term, Cluster):
        return term
    centres, at = term.centres, term.index
    rise = (centres[at - 1], centres[at]) if at > 0 else None
    fall = (centres[at], centres[at + 1]) if at + 1 < len(centres) else None
    return Trapezoid(term.name, rise, fall, missing=term.missing)
