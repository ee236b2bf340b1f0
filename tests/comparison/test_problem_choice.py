import sys

import pytest

import metaheur as mh
from metaheur.workflows.problem_choice import choose_optimizers, choose_problem, choose_problems


def test_own_options_win_and_shared_ones_go_where_they_fit():
    chosen = choose_problems(
        ["sphere:dimension=3,shift=false", "ackley", "spring"], {"dimension": 7}, {"shift": True}
    )
    assert [len(one.problem.bounds) for one in chosen] == [3, 7, 3]
    assert [one.options.get("shift") for one in chosen] == [False, True, None]


def test_suites_expand_unless_an_option_picks_a_member():
    counts = [len(choose_problems(name)) for name in ("classic", "bbob", "bbob:function=3")]
    assert counts == [12, 24, 1]


def test_optimizers_are_labelled_by_their_options_or_by_the_user():
    listed = choose_optimizers(["gwo", "gwo:population=10", ("gwo", {"population": 5})])
    assert [one.label for one in listed] == ["gwo", "gwo:population=10", "gwo:population=5"]
    (one,) = choose_optimizers({"small": "gwo:population=5"}, {"population": 50})
    assert (one.label, one.options) == ("small", {"population": 5})


@pytest.mark.parametrize("text", ["choice_module:cost", "choice_module.py:cost"])
def test_a_function_is_found_in_the_current_folder(text, tmp_path, monkeypatch):
    (tmp_path / "choice_module.py").write_text("def cost(x):\n    return sum(x)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    problem = choose_problem(text, {"bounds": "-1,2", "dimension": 3}).problem
    del sys.modules["choice_module"]
    assert problem.objective([1, 2, 3]) == 6
    assert problem.bounds.tolist() == [[-1, 2]] * 3


@pytest.mark.parametrize(
    ("choices", "options", "cause"),
    [
        (["spere"], {}, "Did you mean 'sphere'"),
        (["sphere", "sphere"], {}, "listed twice"),
        ([], {}, "at least one"),
        (["spring"], {"dimension": 5}, "takes the option 'dimension'"),
        (["dimension=3"], {}, "after the name"),
        (["no_such_module:f"], {}, "cannot be imported"),
        (["math:fsun"], {}, "Did you mean 'fsum'"),
        (["math:fsum"], {}, "needs bounds"),
        (["math:fsum"], {"bounds": (0, 1)}, "give the dimension"),
        (["math:fsum"], {"bounds": "0,1,2"}, "pairs"),
        (["math:fsum"], {"bounds": [(0, 1)] * 2, "dimension": 3}, "2 pairs"),
    ],
)
def test_bad_choices_name_their_cause(choices, options, cause):
    with pytest.raises(mh.InputError, match=cause):
        choose_problems(choices, options)
