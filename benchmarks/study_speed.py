"""What a trial, the registry and workers cost, beside Optuna.

python benchmarks/study_speed.py
"""

import math
import statistics
import tempfile
import time
from pathlib import Path

import optuna
from tabulate import tabulate

import metaheur as mh

NAMES = [f"x{index}" for index in range(30)]
REPEATS = 3


def thirty_floats(trial):
    return sum((trial.suggest_float(name, -5, 5) - 1) ** 2 for name in NAMES)


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def trial_cost(make_study, n_trials, repeats=REPEATS):
    """The median wall time of a trial in microseconds, the objective included."""
    studies = (make_study() for _ in range(repeats))
    times = [seconds(lambda s=study: s.optimize(thirty_floats, n_trials)) for study in studies]
    return 1e6 * statistics.median(times) / n_trials


def spinning(duration):
    def objective(x):
        end = time.perf_counter() + duration
        while time.perf_counter() < end:
            pass
        return float(x @ x) + math.sin(5 * x[0])

    return objective


def trial_rows(folder):
    for place, ours, theirs in [
        ("memory", None, None),
        ("SQLite", folder / "runs.db", f"sqlite:///{folder}/optuna.db"),
    ]:
        # Optuna's cheapest sampler, so that only its bookkeeping counts.
        peer = trial_cost(
            lambda at=theirs: optuna.create_study(
                storage=at, sampler=optuna.samplers.RandomSampler()
            ),
            1000 if theirs is None else 30,
        )
        for n_trials, repeats in [(1000, REPEATS), (100_000, 1)]:
            cost = trial_cost(lambda at=ours: mh.create_study(storage=at), n_trials, repeats)
            yield place, f"{n_trials:,}", f"{cost:.0f}", f"{peer:,.0f}", f"1/{peer / cost:.0f}"


def run_rows(folder):
    def run(optimizer, duration, budget, **given):
        objective, box = spinning(duration), [(-5, 5)] * 30
        return seconds(
            lambda: mh.minimize(objective, box, optimizer, budget=budget, seed=0, **given)
        )

    for optimizer in ("auto", "gwo"):
        run(optimizer, 0, 100, storage=folder / "runs.db")
        pairs = [
            (run(optimizer, 1e-5, 60_000), run(optimizer, 1e-5, 60_000, storage=folder / "runs.db"))
            for _ in range(2 * REPEATS)
        ]
        added = statistics.median(stored / plain - 1 for plain, stored in pairs)
        speed = run(optimizer, 0.02, 600) / run(optimizer, 0.02, 600, workers=2)
        yield optimizer, f"{added:.0%}", f"{speed:.2f}x"


def main():
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    trial_cost(mh.create_study, 200, 1)
    with tempfile.TemporaryDirectory() as folder:
        headers = ["Storage", "Trials", "metaheur µs", "Optuna µs", "Share"]
        print(tabulate(trial_rows(Path(folder)), headers, "github"), end="\n\n")
        headers = ["Optimizer", "Storage adds (10 µs objective)", "Two workers (20 ms objective)"]
        print(tabulate(run_rows(Path(folder)), headers, "github"))


if __name__ == "__main__":
    main()
