"""Time and memory of the network method on wide and long tables, each in a new process.

    python benchmarks/network_scale.py [TABLES]

With a folder of tables that holds sonar.csv, that table is measured too. It needs Linux or macOS,
and takes about two minutes. The memory is the whole process's peak, with the table itself.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fuzzyrule import FuzzyRuleClassifier


def made_up(rows, columns, classes):
    """Five columns decide the class, with noise; the rest are noise only."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    scores = X[:, :5] @ rng.normal(size=(5, classes)) + rng.gumbel(size=(rows, classes))
    return X, scores.argmax(axis=1)


def measure(source, refine):
    if isinstance(source, Path):
        table = pd.read_csv(source)
        name, X, y = source.stem, table.iloc[:, :-1], table.iloc[:, -1]
    else:
        name, (X, y) = f"made up, {source[2]} classes", made_up(*source)
    with threadpool_limits(1):
        model = FuzzyRuleClassifier("network", refine=refine, random_state=0)
        began = time.process_time()
        model.fit(X, y)
        fitted = time.process_time()
        model.predict(X)
        str(model.rules_)
        ended = time.process_time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
    return (
        f"| {name} | {X.shape[0]:,} x {X.shape[1]} | {refine} | {model.rules_.count:.3g} | "
        f"{fitted - began:.1f} | {ended - fitted:.2f} | {megabytes:.0f} |"
    )


if __name__ == "__main__":
    sources = [Path(folder) / "sonar.csv" for folder in sys.argv[1:]]
    sources += [(5000, 500, 2), (20_000, 20, 10), (1_000_000, 30, 2)]
    print("| Table | Size | refine | Rules | Fit, CPU s | Predict and print, CPU s | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for source in sources:
            for refine in (False, True):
                print(pool.submit(measure, source, refine).result(), flush=True)
