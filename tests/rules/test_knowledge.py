import numpy as np
import pytest
from sklearn.datasets import load_wine

from fuzzyrule import FuzzyRuleClassifier


def changes_along(model, X, name):
    """The change in each probability from one value of `name` to the next, for every row."""
    grid = np.linspace(X[name].min() - 1, X[name].max() + 1, 40)
    return np.diff([model.predict_proba(X.assign(**{name: value})) for value in grid], axis=0)


def test_fixed_terms_are_used_as_given(clinic):
    terms = {"glucose": {"High": {"from": 126}, "Normal": {"from": (60, 70), "to": (100, 126)}}}
    rules = FuzzyRuleClassifier(terms=terms, random_state=0).fit(*clinic).rules_
    normal, high = rules.feature("glucose").terms
    values = np.array([65, 113, 125.99, 126, 400])
    assert high.degree(values).tolist() == [0, 0, 0, 1, 1]
    assert normal.degree(values)[[0, 1, 4]].tolist() == [0.5, 0.5, 0]
    assert "glucose is High" in str(rules)
    assert "High: 0 below 126, 1 from 126" in str(rules)


@pytest.mark.parametrize("direction", ["raises", "lowers"])
@pytest.mark.parametrize("terms", [None, {"glucose": {"Mid": {"from": 60, "to": 130}}}])
def test_a_direction_holds_even_against_the_data(clinic, direction, terms):
    X, y = clinic
    monotone = {"glucose": {"sick": direction}}
    model = FuzzyRuleClassifier(monotone=monotone, terms=terms, random_state=0).fit(X, y)
    changes = changes_along(model, X, "glucose")[:, :, 0] * (1 if direction == "raises" else -1)
    assert changes.min() >= -1e-15
    assert "smoker" in str(model.rules_)
    if direction == "raises" and not terms:
        assert changes.sum(axis=0).mean() > 0.7


@pytest.mark.parametrize("seed", range(4))
def test_directions_hold_with_many_classes(seed):
    X, y = load_wine(return_X_y=True, as_frame=True)
    X = X[["alcohol", "flavanoids", "color_intensity", "proline", "hue"]]
    rng = np.random.default_rng(seed)
    monotone = {
        name: {label: rng.choice([-1, 1]) for label in rng.choice(3, rng.integers(1, 3))}
        for name in X.columns[:4]
    }
    model = FuzzyRuleClassifier(monotone=monotone, random_state=seed).fit(X, y)
    assert model.score(X, y) > 0.7
    for name, wanted in monotone.items():
        changes = changes_along(model, X, name)
        for label, direction in wanted.items():
            assert (changes[:, :, label] * direction).min() >= -1e-15
