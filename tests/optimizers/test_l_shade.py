import itertools

import numpy as np
import pytest
from scipy import stats

import metaheur as mh
from metaheur.optimizers.l_shade import Evolution, LShade


def evolution_of(members, values, bound=1e6, **options):
    box = np.full(members.shape[1], bound)
    return Evolution(LShade(**options), members, values, -box, box, np.random.default_rng(0))


def test_each_trial_is_current_to_pbest_with_distinct_members():
    members = np.random.default_rng(1).normal(size=(6, 3))
    evolution = evolution_of(members, np.arange(6.0))
    for _ in range(20):
        for own, trial in enumerate(evolution.ask()):
            parent = members[own]
            crossed = trial != parent
            others = itertools.permutations(set(range(6)) - {own}, 2)
            mutants = [
                parent + evolution._f[own] * (members[best] - parent + members[one] - members[two])
                for (one, two), best in itertools.product(others, (0, 1))
            ]
            assert crossed.any() or any(np.allclose(mutant, parent) for mutant in mutants)
            assert np.isclose(np.array(mutants), trial)[:, crossed].all(axis=1).any()


def test_f_is_a_cauchy_draw_repeated_until_positive_and_cut_at_one():
    evolution = evolution_of(np.zeros((5_000, 1)), np.zeros(5_000))
    evolution.mean_f[:] = 0.1
    evolution.ask()
    draws = 0.1 + 0.1 * np.random.default_rng(2).standard_cauchy(20_000)
    assert stats.ks_2samp(evolution._f, np.minimum(draws[draws > 0], 1)).pvalue > 0.001


def test_selection_archive_and_memory_follow_the_paper():
    members = np.random.default_rng(1).normal(size=(5, 2))
    evolution = evolution_of(members, np.array([1.0, 2, 3, 4, 5]))
    trials = evolution.ask().copy()
    f, cr = evolution._f, evolution._cr
    evolution.tell(np.array([9.0, 2, 0, 3.5, 9]))

    assert evolution.values.tolist() == [0, 1, 2, 3.5, 5]
    expected = [trials[2], members[0], trials[1], trials[3], members[4]]
    np.testing.assert_array_equal(evolution.members, expected)
    np.testing.assert_array_equal(evolution._pool[5 : 5 + evolution._archived], members[[2, 3]])
    for memory, drawn in ((evolution.mean_f, f), (evolution.mean_cr, cr)):
        lehmer = (3 * drawn[2] ** 2 + 0.5 * drawn[3] ** 2) / (3 * drawn[2] + 0.5 * drawn[3])
        assert memory.tolist() == pytest.approx([lehmer] + [0.5] * 5)


def test_a_memory_of_cr_that_reaches_zero_stays_there():
    evolution = evolution_of(np.random.default_rng(1).normal(size=(8, 9)), np.zeros(8), memory=1)
    evolution.mean_cr[:] = -1
    for _ in range(5):
        assert ((evolution.ask() != evolution.members).sum(axis=1) <= 1).all()
        evolution.tell(evolution.values - 1)


def test_a_coordinate_outside_goes_halfway_to_the_bound():
    members = np.array([[0.98], [-0.98], [0.9], [-0.9], [0.8], [-0.8]])
    evolution = evolution_of(members, np.arange(6.0), bound=1)
    trials = np.hstack([evolution.ask() for _ in range(50)])
    assert (abs(trials) <= 1).all()
    assert np.isclose(trials[0], 0.99).any()
    assert np.isclose(trials[1], -0.99).any()


def test_the_population_falls_linearly_from_18_d_to_4():
    sizes = []

    def sphere(points):
        sizes.append(len(points))
        return (points**2).sum(axis=1)

    mh.minimize(sphere, [(-5, 5)] * 3, "l-shade", budget=3_000, seed=0, vectorized=True)
    spent = np.cumsum(sizes)
    assert sizes[:2] == [54, 54]
    assert sizes[2:-1] == [round(54 - 50 * count / 3_000) for count in spent[1:-2]]


def test_it_solves_a_shifted_rastrigin():
    def rastrigin(points):
        return ((points - 1.3) ** 2 + 10 - 10 * np.cos(2 * np.pi * (points - 1.3))).sum(axis=1)

    result = mh.minimize(
        rastrigin, [(-5, 5)] * 5, "l-shade", budget=25_000, seed=0, vectorized=True
    )
    assert result.fun < 1e-8
