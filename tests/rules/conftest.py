import numpy as np
import pandas as pd
import pytest

from fuzzyrule import FuzzyRuleClassifier


def make_clinic(rows, seed):
    """A messy table whose true probabilities are known."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "glucose": rng.normal(120, 30, rows).round(),
            "bmi": rng.normal(30, 6, rows).round(1),
            "age": rng.integers(20, 80, rows),
            "smoker": rng.random(rows) < 0.3,
            "ward": rng.choice(["north", "south", "east", "west", "day"], rows),
            "site": 7,
        }
    )
    score = (X.glucose - 125) / 15 + 2.0 * X.smoker * (X.bmi > 28) + 1.5 * (X.ward == "east") - 1
    truth = 1 / (1 + np.exp(-score.to_numpy()))
    X.loc[rng.random(rows) < 0.1, "bmi"] = np.nan
    X.loc[rng.random(rows) < 0.05, "ward"] = None
    y = pd.Series(np.where(rng.random(rows) < truth, "sick", "well"), name="state")
    return X, y, truth


@pytest.fixture(scope="session")
def clinic_of():
    return make_clinic


@pytest.fixture(scope="session")
def clinic():
    return make_clinic(500, 0)[:2]


@pytest.fixture(scope="session")
def model(clinic):
    return FuzzyRuleClassifier(random_state=0).fit(*clinic)
