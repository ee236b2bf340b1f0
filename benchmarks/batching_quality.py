"""Does proposing a batch cost the one-at-a-time algorithms any quality? Needs `ioh`.

    python benchmarks/batching_quality.py [OPTIMIZER ...]

Each optimizer runs with its defaults and with sequential=True on the 24 BBOB functions. The score
is the share of the 51 targets 10^2 ... 10^-8 that a run reaches. Differences are paired by problem,
and given with twice their standard error.
"""

import argparse
import itertools

import numpy as np
from tabulate import tabulate

import metaheur as mh
from metaheur.engine.workers import open_executor

OPTIMIZERS = ["abc", "hs", "ihs", "ghs", "sahs", "agohs", "hscs"]
#: Dimensions, evaluations and instances of each function.
SETTINGS = [(5, 500, 20), (10, 10_000, 4), (30, 6_000, 3)]
TARGETS = np.logspace(2, -8, 51)


def error(optimizer, sequential, function, instance, dimension, budget):
    problem = mh.get_problem("bbob", function=function, instance=instance, dimension=dimension)
    seed, options = 100 * function + instance, {"sequential": sequential}
    result = mh.minimize(problem, optimizer=optimizer, budget=budget, seed=seed, options=options)
    return max(result.fun - problem.optimum, TARGETS[-1])


def measure(optimizer, setting):
    dimension, budget, instances = setting
    problems = itertools.product(range(1, 25), range(1, instances + 1))
    errors = np.array(
        [
            [
                error(optimizer, sequential, *problem, dimension, budget)
                for sequential in (True, False)
            ]
            for problem in problems
        ]
    )
    scores = (errors[..., None] <= TARGETS).mean(axis=-1)
    return [
        optimizer,
        dimension,
        f"{budget:,}",
        *(f"{score:.3f}" for score in scores.mean(axis=0)),
        with_margin(np.diff(scores), 3),
        with_margin(np.diff(np.log10(errors)), 2),
    ]


def with_margin(differences, digits):
    margin = 2 * differences.std(ddof=1) / np.sqrt(differences.size)
    return f"{differences.mean():+.{digits}f} ± {margin:.{digits}f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optimizers", nargs="*", default=OPTIMIZERS)
    parser.add_argument("--workers", type=int, default=-1)
    arguments = parser.parse_args()
    jobs = zip(*itertools.product(arguments.optimizers, SETTINGS), strict=True)
    with open_executor(arguments.workers) as executor:
        rows = list((executor.map if executor else map)(measure, *jobs))
    columns = ["Optimizer", "D", "Evaluations", "Score, sequential", "Score, batched"]
    columns += ["Difference", "Difference in log10 error"]
    print(tabulate(rows, columns, "github", disable_numparse=True))


if __name__ == "__main__":
    main()
