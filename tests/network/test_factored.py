import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrule.model.cmeans_terms import Cluster
from fuzzyrule.model.terms import Feature
from fuzzyrule.model.weak_rules import MAX_SUMS, weak_confidence
from fuzzyrule.network.extraction import assemble_rules, importance_matrix

# fmt: off
EQ_20 = [
    [0, 0, 0, 0, -4.1, 2.32, 0, -1.12, 0, 0, 1.07, 0, 0, 0, 0, 0, 2.03, 0, 1.26, 0, 0, 1.96, 0, 0],
    [0, 0, 0, 0, 4.1, -2.32, 0, 1.11, 0, 0, -1.06, 0, 0, 0, 0, 0, -2.03, 0, -1.26, 0, 0, -1.95, 0,
     0],
]
EQ_60 = [
    [-0.69, 0, 0, 8.1, -22.54, 0, 0, 0, 0, 0, 2.59, 0, 0, 0, 0, 8.55, 0, 0, -2.89, -4.68, 0, 0,
     3.39, -5.12],
    [0, 0, 0, -7.9, 23, 0, 0, 0, 0, 0, -2.52, 0, 0, 0, 0, -8.33, 0, 0, 2.82, 4.56, 0, 0, -3.31,
     4.98],
]
# fmt: on
TERMS = tuple(Cluster(name, (0, 1, 2), at) for at, name in enumerate(["Low", "Medium", "High"]))


def rule_base(importance, threshold=0.5):
    importance = np.array(importance, dtype=float)
    features = tuple(Feature(f"A{n + 1}", "number", TERMS) for n in range(importance.shape[1] // 3))
    classes = [f"C{n + 1}" for n in range(len(importance))]
    shares = np.arange(1.0, len(classes) + 1)
    return assemble_rules(importance, features, classes, shares / shares.sum(), threshold)


def brute_force(weights, row, threshold):
    """One class's score by EDSG-GWO Eq. 16-18, over every combination."""
    degrees = [term.degree(np.array([value]))[0] for value in row for term in TERMS]
    supports = [w * u if w > 0 else -w * (1 - u) for w, u in zip(weights, degrees, strict=True)]
    groups = [
        [supports[at] for at in range(first, first + 3) if weights[at]]
        for first in range(0, len(weights), 3)
    ]
    confidences = map(sum, itertools.product(*filter(None, groups)))
    return math.fsum(one for one in confidences if one >= threshold - 1e-12)


def all_confidences(supports):
    sums = np.zeros(1)
    for support in supports:
        sums = np.add.outer(sums, support[:, 0]).ravel()
    return sums


@pytest.mark.parametrize(("importance", "count"), [(EQ_20, 4), (EQ_60, 16)])
def test_the_papers_matrices_give_the_papers_numbers_of_rules(importance, count):
    rules = rule_base(importance)
    assert len(rules) == len({str(rule) for rule in rules}) == count
    assert [rules[index] for index in range(-count, count)] == [*rules, *rules]
    assert str(rules).count("IF ") == count


def test_a_rule_reads_as_in_the_paper():
    assert str(rule_base(EQ_20)).startswith(
        "IF A2 is not Medium [4.1] AND A3 is not Medium [1.12] AND A4 is Medium [1.07] AND "
        "A6 is Medium [2.03] AND A7 is Low [1.26] AND A8 is Low [1.96] THEN C1\n"
    )


def test_pruning_zeroes_weights_of_at_most_a_half():
    first, second = np.array([[0.5, 2.0], [-0.51, 0.1]]), np.array([[3.0, -0.5], [1.234, -1.0]])
    assert importance_matrix(first, second, 0.5).tolist() == [[2.47, -1.53], [-2.0, 0.0]]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 6), st.sampled_from([0.0, 0.5, 1.0]), st.booleans())
def test_scores_equal_brute_force_and_explanations_add_up(seed, features, threshold, crisp):
    rng = np.random.default_rng(seed)
    importance = rng.choice([0, 0, 0.25, 0.25, 0.5, 0.13, -0.25, 0.9], (3, 3 * features))
    table = rng.integers(3, size=(6, features)) if crisp else rng.uniform(-1, 3, (6, features))
    rules = rule_base(importance, threshold)
    expected = np.array([[brute_force(w, row, threshold) for w in importance] for row in table])
    expected[expected.max(axis=1) == 0] = 0.167, 0.333, 0.5
    assert rules.scores(table) == pytest.approx(expected, abs=1e-9)
    assert rules.contributions(table)[1].sum(axis=1) == pytest.approx(expected, abs=1e-9)
    assert rules.predict_proba(table).sum(axis=1) == pytest.approx(1)


def test_the_search_is_exact_for_five_million_rules_that_straddle_the_threshold():
    supports = list(np.random.default_rng(0).uniform(0, 0.07, (14, 3, 1)))
    sums = all_confidences(supports)
    assert 0.1 < np.mean(sums < 0.5) < 0.9
    assert weak_confidence(supports, 0.5) == pytest.approx(np.mean(sums * (sums < 0.5)), rel=1e-10)


def test_past_the_cap_only_rules_near_the_threshold_can_be_misjudged():
    # 3^20 rules, counted by pairing two complete lists of 3^10.
    supports = list(np.random.default_rng(0).uniform(0, 0.05, (20, 3, 1)))
    left, right = all_confidences(supports[:10]), np.sort(all_confidences(supports[10:]))

    def exact(threshold):
        under = np.searchsorted(right, threshold - left)
        return np.sum(left * under + np.append(0, right.cumsum())[under]) / 3**20

    margin = 60 * 0.5 / MAX_SUMS
    found = weak_confidence(supports, 0.5)[0]
    assert exact(0.5 - margin) < found < exact(0.5 + margin)
    assert found == pytest.approx(exact(0.5), rel=1e-3)


@pytest.mark.parametrize("features", [60, 700])
def test_a_rule_base_too_large_to_list_predicts_prints_and_explains(features):
    rng = np.random.default_rng(0)
    rules = rule_base(rng.uniform(0.3, 3, (2, 3 * features)).round(2))
    table = pd.DataFrame(
        rng.uniform(0, 2, (20, features)), columns=[f.name for f in rules.features]
    )
    assert rules.count == 2 * 3**features
    assert len(rules[rules.count - 1].conditions) == features
    assert f"{3**features:,} rules for C2" in str(rules)
    scores = rules.scores(table)
    assert math.isfinite(scores.sum())
    difference = scores[:, 1] - scores[:, 0]
    assert rules.explain(table).sum(axis=1).to_numpy() == pytest.approx(difference)


def test_where_no_rule_counts_the_commonest_class_wins():
    rules = rule_base([[0, 0, 1], [0, 0, 0]])
    assert rules.predict([[2], [0]]).tolist() == ["C1", "C2"]
    assert "ELSE C2 (0.667), C1 (0.333)" in str(rules)
