"""`auto`'s own CPU time an evaluation, run loop included, by dimension and budget.

python benchmarks/search_quality_cost.py
"""

import time

import numpy as np
from tabulate import tabulate

import metaheur as mh

SIZES = [(10, 100), (10, 1_000), (30, 1_000), (30, 100_000), (1_000, 20_000), (10_000, 20_000)]
NOISE = np.random.default_rng(0)
FUNCTIONS = {
    "Smooth": lambda z: (z.cumsum(axis=1) ** 2).sum(axis=1),
    "Separable": lambda z: (z**2 + abs(z % 1 - 0.5)).sum(axis=1),
    "Noisy": lambda z: (z**2).sum(axis=1) + NOISE.random(len(z)),
}


def own_microseconds(function, dimension, budget):
    optimum = np.random.default_rng(1).uniform(-4, 4, dimension)
    in_objective = 0.0

    def objective(points):
        nonlocal in_objective
        began = time.process_time()
        values = function(points - optimum)
        in_objective += time.process_time() - began
        return values

    began = time.process_time()
    mh.minimize(objective, [(-5, 5)] * dimension, budget=budget, seed=0, vectorized=True)
    return (time.process_time() - began - in_objective) / budget * 1e6


def main():
    own_microseconds(FUNCTIONS["Smooth"], 2, 100)  # Pays for the imports.
    rows = [
        [*size, *(own_microseconds(function, *size) for function in FUNCTIONS.values())]
        for size in SIZES
    ]
    headers = ["D", "Budget", *(f"{name}, µs" for name in FUNCTIONS)]
    print(tabulate(rows, headers, "github", floatfmt=".0f", intfmt=","))


if __name__ == "__main__":
    main()
