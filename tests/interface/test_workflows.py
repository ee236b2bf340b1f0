import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from fuzzyrule import FuzzyRuleClassifier
from fuzzyrule.tables import read_table
from fuzzyrule.workflows.scores import Outcome
from fuzzyrule.workflows.tuning import tune
from fuzzyrule.workflows.validation import assign_folds, cross_validate


@pytest.fixture
def table(patients, write):
    return read_table(write(patients))


def test_cross_validation_equals_scikit_learns(table):
    model, folds = (
        FuzzyRuleClassifier(random_state=0),
        StratifiedKFold(3, shuffle=True, random_state=0),
    )
    expected = cross_val_predict(
        model, table.features, table.labels, cv=folds, method="predict_proba"
    )
    outcome = cross_validate(model, table.features, table.labels, folds=3)
    np.testing.assert_allclose(outcome.probabilities, expected)
    assert outcome.positive == "sick"


def test_scores_equal_the_libraries():
    rng = np.random.default_rng(0)
    labels, probabilities = rng.integers(3, size=200), rng.dirichlet([1, 1, 1], 200)
    predicted = probabilities.argmax(axis=1)
    scores = Outcome(("a", "b", "c"), "b", labels, probabilities).scores()
    assert [score.value for score in scores] == pytest.approx(
        [
            metrics.accuracy_score(labels, predicted),
            stats.mannwhitneyu(probabilities[labels == 1, 1], probabilities[labels != 1, 1])[0]
            / ((labels == 1).sum() * (labels != 1).sum()),
            metrics.recall_score(labels == 1, predicted == 1),
            metrics.recall_score(labels != 1, predicted != 1),
            metrics.roc_auc_score(labels, probabilities, multi_class="ovr"),
        ]
    )
    interval = stats.binomtest(int((labels == predicted).sum()), 200).proportion_ci(method="wilson")
    assert (scores[0].low, scores[0].high) == pytest.approx(tuple(interval))


def test_a_group_stays_in_one_fold():
    groups = np.random.default_rng(0).integers(30, size=200)
    fold_of = assign_folds(groups % 2, groups, 5, 0)
    assert pd.Series(fold_of).groupby(groups).nunique().max() == 1
    assert set(fold_of) == set(range(5))


@pytest.mark.parametrize("labels", [["a", "b"] * 10 + ["c"], ["a"] * 20 + ["c"]])
def test_a_class_with_one_row_is_missed_not_fatal(labels):
    outcome = cross_validate(FuzzyRuleClassifier(random_state=0), np.arange(21.0)[:, None], labels)
    assert outcome.positive == "c"
    assert outcome.positive_probability[-1] == 0
    np.testing.assert_allclose(outcome.probabilities.sum(axis=1), 1)


def test_a_large_table_stops_once_enough_rows_are_held_out(table):
    model = FuzzyRuleClassifier(random_state=0)
    outcome = cross_validate(model, table.features, table.labels, enough=20)
    assert outcome.origin == "24 rows, in 1 of 5 cross-validation folds"


def test_the_unseen_rows_have_no_say_in_tuning(table):
    model = FuzzyRuleClassifier(max_rules=3, random_state=0)
    honest = tune(model, table.features, table.labels, trials=3)
    is_unseen = assign_folds((table.labels == "well").to_numpy().astype(int), None, 4, 0) == 0
    table.features.loc[is_unseen, "glucose"] *= -1
    spoiled = tune(model, table.features, table.labels, trials=3)
    assert [one.values for one in spoiled.study.trials] == [
        one.values for one in honest.study.trials
    ]
    assert spoiled.chosen.settings == honest.chosen.settings
    assert spoiled.chosen.unseen.scores()[1].value < honest.chosen.unseen.scores()[1].value


def test_groups_may_be_a_list():
    folds = assign_folds(np.arange(40) // 20, [f"p{row // 2}" for row in range(40)], 4, 0)
    assert (folds[::2] == folds[1::2]).all()
    assert set(folds) == {0, 1, 2, 3}
