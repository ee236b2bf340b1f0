import math
import pickle

import numpy as np
import pytest

import metaheur as mh
from fuzzyrule.datasets import load_dataset
from fuzzyrule.network import kernels
from fuzzyrule.network.problem import NetworkError
from fuzzyrule.network.recipe import Recipe
from fuzzyrule.network.sigmoid_network import Examples, Shape, SigmoidNetwork, train

SHAPES = [Shape(24, 4, 2), Shape(5, 6, 3), Shape(1, 1, 2)]


def random_examples(shape, rows, rng):
    labels = rng.integers(shape.classes, size=rows)
    return Examples(rng.random((shape.inputs, rows)), labels, rng.uniform(0.5, 2, rows), shape)


def plain_outputs(shape, w, x):
    """DDA-HS Eq. 30-34 in plain loops."""
    hidden = [
        1 / (1 + math.exp(-sum(x[i] * w[i * shape.hidden + j] for i in range(shape.inputs))))
        for j in range(shape.hidden)
    ]
    rest = w[shape.inputs * shape.hidden :]
    return [
        1 / (1 + math.exp(-sum(h * rest[j * shape.classes + k] for j, h in enumerate(hidden))))
        for k in range(shape.classes)
    ]


def plain_squared_error(examples, w):
    rows = zip(examples.inputs.T.tolist(), examples.labels, examples.weights, strict=True)
    return sum(
        weight * ((k == label) - output) ** 2
        for x, label, weight in rows
        for k, output in enumerate(plain_outputs(examples.shape, w.tolist(), x))
    )


def slope_of_eq_14(examples, w, l1):
    def loss(w):
        return plain_squared_error(examples, w) / examples.weights.sum() + l1 * np.abs(w).sum()

    return np.array([(loss(w + step) - loss(w - step)) / 2e-6 for step in 1e-6 * np.eye(len(w))])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [1, 30])
def test_outputs_and_both_objectives_follow_the_equations(shape, size):
    rng = np.random.default_rng(0)
    examples, points = random_examples(shape, 150, rng), rng.uniform(-size, size, (3, shape.size))
    errors = np.array([plain_squared_error(examples, w) for w in points])
    penalty = 0.001 * np.abs(points).sum(axis=1)
    eq_14, eq_59 = errors / examples.weights.sum() + penalty, errors / 2 + penalty
    assert NetworkError(examples, "edsg-gwo", 0.001)(points) == pytest.approx(eq_14, rel=1e-12)
    assert NetworkError(examples, "dda-hs", 0.001)(points) == pytest.approx(eq_59, rel=1e-12)
    expected = np.array([plain_outputs(shape, points[0], x) for x in examples.inputs.T])
    outputs = SigmoidNetwork((), shape, points[0]).outputs(examples.inputs)
    assert outputs == pytest.approx(expected, abs=2e-6 * size)


@pytest.mark.parametrize("shape", SHAPES)
def test_an_update_follows_the_gradient_by_finite_differences(shape):
    rng = np.random.default_rng(1)
    examples, start = random_examples(shape, 21, rng), rng.uniform(-1, 1, shape.size)
    moved = train(examples, start, Recipe(1, 0.5, 0.01), rng) - start
    assert moved == pytest.approx(-0.5 * slope_of_eq_14(examples, start, 0.01), abs=5e-7)


def test_an_update_reads_only_its_batch():
    shape, rng = SHAPES[1], np.random.default_rng(2)
    examples = Examples(rng.random((5, 64)), rng.integers(3, size=64), np.ones(64), shape)
    start = rng.uniform(-1, 1, shape.size)
    first, second = shape.for_kernels(start, np.float32)
    scratch = [*shape.scratch(2, np.float32), shape.scratch(2, np.float32)[0]]
    rows = examples.in_blocks(np.float32)
    kernels.descend(*rows, np.array([[3, 1]]), first, second, *scratch, 1.0, 0.0)
    picked = np.r_[16:32, 48:64]
    batch = Examples(examples.inputs[:, picked], examples.labels[picked], np.ones(32), shape)
    expected = shape.matrices(start - slope_of_eq_14(batch, start, 0.0))
    np.testing.assert_allclose(first[:6].T, expected[0], atol=5e-7)
    np.testing.assert_allclose(second.T, expected[1], atol=5e-7)


@pytest.mark.parametrize(("data", "weights"), [("pima", 104), ("breast-cancer", 116)])
def test_bpnn_init_has_the_papers_size(data, weights):
    assert mh.get_problem("bpnn-init", data=data).bounds == [(-2, 2)] * weights


def test_bpnn_init_trains_on_576_rows():
    # With no weights, both outputs are 0.5 in every row.
    assert mh.get_problem("bpnn-init").objective(np.zeros(104)) == pytest.approx(0.5)
    assert mh.get_problem("bpnn-init", objective="dda-hs").objective(np.zeros(104)) == 576 / 4


def test_a_value_does_not_depend_on_the_batch_or_the_process():
    objective = mh.get_problem("bpnn-init").objective
    points = np.random.default_rng(0).uniform(-2, 2, (7, 104))
    alone = [pickle.loads(pickle.dumps(objective))(point) for point in points]
    assert objective(points).tolist() == objective(np.asfortranarray(points)).tolist() == alone


def test_bpnn_init_reads_a_name_a_frame_and_a_file_alike(tmp_path):
    table = load_dataset("pima")
    table[["Diabetes", *table.columns[:-1]]].to_csv(tmp_path / "pima.csv", index=False)
    point = np.linspace(-2, 2, 104)
    values = [
        mh.get_problem("bpnn-init", data=data, target="Diabetes").objective(point)
        for data in ("pima", table, str(tmp_path / "pima.csv"))
    ]
    assert values[0] == values[1] == values[2]


def test_an_optimizer_improves_on_the_untrained_network():
    result = mh.minimize(mh.get_problem("bpnn-init"), optimizer="dda-hs", budget=2000, seed=0)
    assert result.fun < 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "mse"}, "'edsg-gwo' or 'dda-hs'"),
        ({"hiden": 3}, "Did you mean 'hidden'"),
        ({"target": "diabetes"}, "Did you mean 'Diabetes'"),
        ({"data": "nowhere.csv"}, "nowhere.csv"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(mh.MetaheurError, match=message):
        mh.get_problem("bpnn-init", **options)
