"""The cost of an evaluation in each optimizer, beside pygmo, niapy and mealpy.

    pip install pygmo niapy
    python -m venv ../mealpy && ../mealpy/bin/pip install mealpy  # It pins an old NumPy.
    python benchmarks/optimizer_speed.py --mealpy ../mealpy/bin/python

Times are CPU microseconds an evaluation of a Python Sphere, with a population of 30: the least of
several runs, taken in turn with the peer's. "Overhead" leaves out the objective's own time.
"""

import argparse
import functools
import json
import os
import subprocess
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np

POPULATION = 30
REACH = 100.0
BUDGET = 60_000
#: niapy and mealpy are timed on shorter runs, and so are we beside them.
SHORT_BUDGET = 12_000

#: The peers' counterparts. Their other variants are different algorithms under similar names.
#: niapy's random search is left out: its time grows with the square of the budget.
NIAPY = {
    "gwo": "GreyWolfOptimizer",
    "hs": "HarmonySearch",
    "ihs": "HarmonySearchV1",
    "abc": "ArtificialBeeColonyAlgorithm",
    "cs": "CuckooSearch",
    "l-shade": "LpsrSuccessHistoryAdaptiveDifferentialEvolution",
}
MEALPY = {
    "gwo": "GWO.OriginalGWO",
    "hs": "HS.OriginalHS",
    "abc": "ABC.OriginalABC",
    "cs": "CSA.OriginalCSA",
    "cma-es": "ES.CMA_ES",
    "l-shade": "SHADE.L_SHADE",
}


def sphere(x):
    return float(x @ x)


def spheres(points):
    return np.einsum("ij,ij->i", points, points)


def microseconds(run):
    """The CPU time of `run`, divided by the count of evaluations that it returns."""
    began = time.process_time()
    evaluations = run()
    return 1e6 * (time.process_time() - began) / evaluations


def least_times(runs, repeats):
    return np.min([[microseconds(run) for run in runs] for _ in range(repeats)], axis=0)


def objective_alone(dimension, budget):
    for x in list(np.ones((POPULATION, dimension))) * (budget // POPULATION):
        sphere(x)
    return budget


def ours(name, dimension, budget, vectorized=False, **options):
    import metaheur as mh

    if name != "auto":
        options = {"population": POPULATION, **options}
    objective, bounds = spheres if vectorized else sphere, [(-REACH, REACH)] * dimension
    return mh.minimize(
        objective, bounds, name, budget=budget, seed=0, options=options, vectorized=vectorized
    ).nfev


def in_pygmo(name, dimension, budget):
    import pygmo

    class Sphere:
        def fitness(self, x):
            return (sphere(x),)

        def get_bounds(self):
            return [-REACH] * dimension, [REACH] * dimension

    algorithm = {
        "gwo": pygmo.gwo(budget // POPULATION - 1, seed=0),
        "ihs": pygmo.ihs(budget - POPULATION, seed=0),
        "abc": pygmo.bee_colony(budget // (2 * POPULATION), limit=100, seed=0),
    }[name]
    population = pygmo.population(Sphere(), POPULATION, seed=0)
    return pygmo.algorithm(algorithm).evolve(population).problem.get_fevals()


def in_niapy(name, dimension, budget):
    from niapy.algorithms import basic, modified
    from niapy.problems import Problem
    from niapy.task import Task

    class Sphere(Problem):
        def _evaluate(self, x):
            return sphere(x)

    known = {**vars(basic), **vars(modified)}
    task = Task(problem=Sphere(dimension, -REACH, REACH), max_evals=budget)
    known[NIAPY[name]](population_size=POPULATION, seed=0).run(task)
    return task.evals


def in_mealpy(name, dimension, budget):
    import mealpy

    module, algorithm = MEALPY[name].split(".")
    model = getattr(getattr(mealpy, module), algorithm)(budget // POPULATION, POPULATION)
    bounds = mealpy.FloatVar([-REACH] * dimension, [REACH] * dimension)
    problem = {"obj_func": sphere, "bounds": bounds, "minmax": "min", "log_to": None}
    model.solve(problem, termination={"max_fe": budget}, seed=0)
    return model.nfe_counter


def mealpy_times():
    """Runs in mealpy's own environment."""
    import mealpy  # noqa: F401  Its import is not to be timed.

    return {
        name: microseconds(functools.partial(in_mealpy, name, 30, SHORT_BUDGET)) for name in MEALPY
    }


def beside_pygmo(repeats):
    cases = [(name, d, {}) for name in ("gwo", "ihs", "abc") for d in (10, 30, 1000)]
    cases += [("abc", d, {"population": 2 * POPULATION}) for d in (10, 30)]  # As many sources.
    cases += [(name, 30, {"sequential": True}) for name in ("ihs", "abc")]
    cases += [("gwo", d, {"vectorized": True}) for d in (10, 30, 1000)]
    for name, dimension, settings in cases:
        budget = BUDGET if dimension < 1000 else BUDGET // 10
        runs = [
            functools.partial(objective_alone, dimension, budget),
            functools.partial(ours, name, dimension, budget, **settings),
            functools.partial(in_pygmo, name, dimension, budget),
        ]
        own, *times = least_times(runs, repeats)
        is_total = "vectorized" in settings
        mine, theirs = np.array(times) - (0 if is_total else own)
        shown = ", ".join(f"{key}={value}" for key, value in settings.items())
        yield (
            name,
            shown,
            dimension,
            "total" if is_total else "overhead",
            mine,
            theirs,
            mine / theirs,
        )


def beside_python_peers(mealpy):
    import metaheur as mh

    for name in mh.list_optimizers():
        runs = [ours, in_niapy] if name in NIAPY else [ours]
        mine, *niapy = least_times([functools.partial(f, name, 30, SHORT_BUDGET) for f in runs], 2)
        row = [name, mine]
        for theirs in (niapy[0] if niapy else None, mealpy.get(name)):
            row += [theirs, theirs and theirs / mine]
        yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mealpy", metavar="PYTHON", help="a Python that has mealpy")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--in-mealpy", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.in_mealpy:
        print(json.dumps(mealpy_times()))
        return
    from tabulate import tabulate

    columns = ["Optimizer", "Settings", "D", "Measure", "metaheur µs", "pygmo µs", "Ratio"]
    print(tabulate(beside_pygmo(arguments.repeats), columns, "github", ".2f"), flush=True)
    mealpy = {}
    if arguments.mealpy:
        mealpy = json.loads(subprocess.check_output([arguments.mealpy, __file__, "--in-mealpy"]))
    columns = ["Optimizer, D = 30", "Total µs", "niapy µs", "Speed-up", "mealpy µs", "Speed-up"]
    print("\n" + tabulate(beside_python_peers(mealpy), columns, "github", ".1f", missingval="-"))


if __name__ == "__main__":
    main()
