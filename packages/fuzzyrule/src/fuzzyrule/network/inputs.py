"""The network's inputs: each feature's terms, and their degrees scaled to unit length."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from fuzzyrule.learning.contract import Training
from fuzzyrule.learning.knowledge import with_mean_if_missing
from fuzzyrule.model.cmeans_terms import Cluster
from fuzzyrule.model.columns import Array, Columns
from fuzzyrule.model.terms import Categories, Feature, Term
from fuzzyrule.network.cmeans import cmeans, robust_cmeans

TERM_NAMES = {
    2: ("Low", "High"),
    3: ("Low", "Medium", "High"),
    4: ("Very low", "Low", "High", "Very high"),
    5: ("Very low", "Low", "Medium", "High", "Very high"),
}


def with_terms(
    data: Training, clusters: int = 3, flat_ends: bool = True, robust: bool = False
) -> Training:
    """`data`, with terms for each feature that varies and has no fixed ones.

    With `robust`, outliers and long tails take no centres away from the bulk of a column.
    """
    features = []
    for feature in data.features:
        column = data.columns[feature.name]
        terms: Sequence[Term] = feature.terms
        if not terms:
            if feature.kind == "number":
                terms = _clusters(column, data.weights, clusters, flat_ends, robust)
            else:
                terms = [Categories(value, (value,)) for value in feature.categories]
            terms = [with_mean_if_missing(term, column, data.weights) for term in terms]
            if feature.kind == "category":  # A category of nearly no rows, or all, tells nothing.
                terms = [term for term in terms if 0 < term.missing < 1]
        features.append(dataclasses.replace(feature, terms=tuple(terms)))
    return dataclasses.replace(data, features=tuple(features))


def input_names(features: Sequence[Feature]) -> list[tuple[str, str]]:
    """The feature and term behind each input."""
    return [(feature.name, term.name) for feature in features for term in feature.terms]


def input_rows(features: Sequence[Feature], columns: Columns, rows: slice) -> Array:
    """Inputs by rows, each row of unit length (DDA-HS Eq. 26)."""
    count = len(columns[features[0].name][rows])
    degrees = np.empty((len(input_names(features)), count))
    pairs = ((term, columns[feature.name][rows]) for feature in features for term in feature.terms)
    for degree, (term, column) in zip(degrees, pairs, strict=True):
        degree[:] = term.degree(column)
    lengths = np.sqrt(np.einsum("ij,ij->j", degrees, degrees))
    np.divide(degrees, lengths, out=degrees, where=lengths > 0)
    return degrees


def _clusters(
    column: Array, weights: Array, clusters: int, flat_ends: bool, robust: bool
) -> list[Term]:
    present = ~np.isnan(column)
    cluster = robust_cmeans if robust else cmeans
    found = np.unique(cluster(column[present], weights[present], clusters))
    if len(found) < 2:
        return []
    # Two digits of the smallest gap: the printed centres are the ones that the network learns on.
    digits = 1 - math.floor(math.log10(np.diff(found).min()))
    centres = tuple(round(centre, digits) for centre in found.tolist())
    names = TERM_NAMES[len(centres)]
    return [Cluster(name, centres, index, flat_ends) for index, name in enumerate(names)]
