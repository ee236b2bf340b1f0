import pickle
import signal
import time

import numpy as np
import pandas as pd
import pytest

import metaheur as mh
from fuzzyrule import FuzzyRuleClassifier, load
from fuzzyrule.datasets import load_dataset
from fuzzyrule.model.terms import Trapezoid
from fuzzyrule.network import method
from fuzzyrule.network.problem import split_rows

BOTH_FORMS = pytest.mark.parametrize("refine", [True, False])


def network(refine=True, options=(), **parameters):
    """A short training that goes as far as the papers' long one."""
    options = {"learning_rate": 0.4, **dict(options)}
    parameters = {"steps": 10_000, "random_state": 0, **parameters}
    return FuzzyRuleClassifier("network", refine=refine, method_options=options, **parameters)


def table(name):
    frame = load_dataset(name)
    return frame.iloc[:, :-1], frame.iloc[:, -1]


@pytest.mark.parametrize(("name", "floor"), [("pima", 0.72), ("breast-cancer", 0.94)])
def test_the_defaults_give_a_few_rules_about_as_good_as_their_network(name, floor):
    X, y = table(name)
    scores = []
    for seed in range(4):
        training, test = split_rows(len(y), 0.75, seed)
        model = FuzzyRuleClassifier("network", random_state=seed).fit(X.iloc[training], y[training])
        guesses = model.predict(X.iloc[test]), model.network_predict(X.iloc[test])
        scores.append([np.mean(guess == y[test]) for guess in guesses])
        assert 1 <= len(model.rules_) <= 12
        terms = [term for feature in model.rules_.used_features for term in feature.terms]
        assert any(isinstance(term, Trapezoid) for term in terms)
    rules, net = np.mean(scores, axis=0)
    assert min(rules, net) > floor
    assert rules > net - 0.03


@pytest.mark.parametrize("optimizer", ["edsg-gwo", "dda-hs", "random"])
def test_the_optimizer_supplies_the_start(optimizer):
    X, y = table("pima")
    error = mh.get_problem("bpnn-init", share=1).objective
    starts = [
        network(False, optimizer=name, steps=0).fit(X, y).network_.weights
        for name in (optimizer, None)
    ]
    assert error(starts[0]) < error(starts[1])


def test_the_papers_optimizer_starts_with_the_papers_settings():
    X, y = table("pima")
    model = network(False, optimizer="edsg-gwo", steps=0, random_state=3).fit(X, y)
    options = {"iterations": 50, "objective": "edsg-gwo"}
    spelled_out = network(
        False,
        options,
        optimizer="edsg-gwo",
        optimizer_options={"population": 20},
        steps=0,
        random_state=3,
    ).fit(X, y)
    assert model.network_.weights.tolist() == spelled_out.network_.weights.tolist()


@BOTH_FORMS
def test_a_seed_repeats_the_fit_and_the_model_survives_a_file_and_pickle(refine, tmp_path):
    X, y = table("pima")
    model = network(refine).fit(X, y)
    assert str(network(refine).fit(X, y).rules_) == str(model.rules_)
    assert "Glucose is" in str(model.rules_)
    model.save(tmp_path / "model.json")
    assert (load(tmp_path / "model.json").predict_proba(X) == model.predict_proba(X)).all()
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.network_predict_proba(X) == model.network_predict_proba(X)).all()


@BOTH_FORMS
def test_text_empty_cells_constant_columns_and_three_classes(refine):
    rng = np.random.default_rng(0)
    y = rng.choice(["a", "b", "c"], 300)
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(300) < 0.1, np.nan, (y == "a") * 5 + rng.normal(size=300)),
            "colour": np.where(y == "b", "red", rng.choice(["green", "blue"], 300)),
            "constant": 1.0,
            "empty": np.nan,
        }
    )
    model = network(refine).fit(X, y)
    assert np.mean(model.network_predict(X) == y) > 0.9
    assert model.score(X, y) > (0.9 if refine else 0.6)
    assert model.predict_proba(X[:5].assign(colour="pink")).sum(axis=1) == pytest.approx(1)


@BOTH_FORMS
@pytest.mark.filterwarnings("ignore:Pruning left no rule")
def test_a_table_that_tells_nothing_gives_the_commonest_class(refine):
    model = network(refine).fit(np.ones((30, 2)), ["well"] * 20 + ["sick"] * 10)
    assert len(model.rules_) == 0
    assert model.predict([[1, 1]]) == model.network_predict([[1, 1]]) == ["well"]


def test_a_network_pruned_to_nothing():
    X, y = table("pima")
    with pytest.warns(mh.MetaheurWarning, match="Pruning left no rule"):
        papers = network(False, {"prune": 100}).fit(X, y)
    assert len(papers.rules_) == 0
    assert set(papers.predict(X)) == {"non-diabetic"}
    assert network(True, {"prune": 100}).fit(X, y).score(X, y) > 0.74


def test_a_start_that_leads_to_no_rule_gives_way_to_a_random_one():
    X = np.random.default_rng(0).normal(size=(200, 60))
    y = X[:, :8].sum(axis=1) > 0
    with pytest.warns(mh.MetaheurWarning, match="edsg-gwo led to no rule"):
        model = network(False, optimizer="edsg-gwo").fit(X, y)
    assert model.rules_.count > 0
    assert model.score(X, y) > 0.7


def test_a_rare_class_keeps_the_columns_that_tell_of_it():
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(4000, 6))
    y = np.log(X[:, :3]).sum(axis=1) + rng.normal(size=4000) > 4
    model = FuzzyRuleClassifier("network", random_state=0).fit(X, y)
    assert {"x0", "x1", "x2"} <= {feature.name for feature in model.rules_.used_features}


def test_the_warm_up_leaves_out_the_penalty():
    X, y = table("pima")
    warm, free = (
        network(False, options, steps=50).fit(X, y).network_.weights.tolist()
        for options in ({"warm_up": 1, "l1": 0.5}, {"l1": 0})
    )
    assert warm == free


def test_weights_move_the_network_towards_a_class():
    X, y = table("pima")
    plain, weighted = (
        np.mean(network(False, class_weight=weights).fit(X, y).network_predict(X) == "diabetic")
        for weights in (None, {"diabetic": 5})
    )
    assert weighted > plain + 0.15


def test_a_large_table_is_sampled_by_weight(monkeypatch):
    monkeypatch.setattr(method, "MAX_ROWS", 200)
    x = np.random.default_rng(0).random((5000, 1))
    model = network(False, class_weight="balanced").fit(x, x[:, 0] > 0.995)
    assert model.network_predict([[0.5], [1.0]]).tolist() == [False, True]


@BOTH_FORMS
def test_fixed_terms_are_used_as_they_are(refine):
    X, y = table("pima")
    model = network(refine, terms={"Glucose": {"Raised": {"from": 126}}}).fit(X, y)
    (term,) = model.rules_.feature("Glucose").terms
    assert (term.name, term.rise) == ("Raised", (126, 126))
    assert "Raised" in str(model.rules_[0]) + str(model.rules_[1]) + str(model.rules_[2])


def test_a_required_direction_is_kept():
    X, y = table("pima")
    model = network(monotone={"Age": {"diabetic": "raises"}}).fit(X, y)
    risks = [model.predict_proba(X.assign(Age=age))[:, 0] for age in range(20, 90, 3)]
    assert np.diff(risks, axis=0).min() >= -1e-12


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"refine": False, "monotone": {"Age": 1}}, "cannot keep a direction"),
        ({"refine": False, "max_rules": 4}, "no max_rules"),
        ({"optimizer": "edsg"}, "Did you mean 'edsg-gwo'"),
        ({"optimizer_options": {"population": 9}}, "no optimizer"),
        ({"options": {"hiden": 3}}, "Did you mean 'hidden'"),
    ],
)
def test_what_cannot_be_done_is_refused(parameters, message):
    with pytest.raises(mh.InputError, match=message):
        network(**parameters).fit(*table("pima"))


def test_progress_is_shown_on_request(capsys):
    network(False, progress=True).fit(*table("pima"))
    assert "10000/10000" in capsys.readouterr().err


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Needs an interval timer.")
def test_an_interrupt_ends_a_long_training():
    X, y = table("pima")
    network(False, steps=1).fit(X, y)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    began = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            network(False, steps=10**8).fit(X, y)
    finally:
        signal.signal(signal.SIGVTALRM, before)
    assert time.process_time() - began < 20  # The whole training would take minutes.
