"""The default study beside Optuna's TPE, on mixed-type problems whose least value is 0.

python benchmarks/study_quality.py [--seeds 5] [--trials 100 1000]
"""

import argparse
import math
import statistics
import time

import numpy as np
import optuna
from tabulate import tabulate

import metaheur as mh


def boosting_like(trial):
    """Log scales, whole numbers and a category, with interactions."""
    rate = math.log10(trial.suggest_float("rate", 1e-4, 1, log=True))
    trees = math.log10(trial.suggest_int("trees", 10, 3000, log=True))
    depth = trial.suggest_int("depth", 1, 16)
    share = trial.suggest_float("share", 0.1, 1, step=0.05)
    penalty = math.log10(trial.suggest_float("penalty", 1e-8, 10, log=True))
    booster = trial.suggest_categorical("booster", ["dart", "tree", "linear"])
    fit = (rate + trees - 1.2) ** 2 + 0.1 * (rate + 1.5) ** 2 + 0.02 * (depth - 6) ** 2
    offset = {"dart": 0.1, "tree": 0, "linear": 0.6}[booster]
    return fit + abs(share - 0.8) + 0.02 * (penalty + 2 - 0.3 * (depth - 6)) ** 2 + offset


def branching(trial):
    """Each model has its own parameters, and the best model is poor on average."""
    model = trial.suggest_categorical("model", ["forest", "svm", "network"])
    if model == "forest":
        return 0.3 + 0.01 * abs(trial.suggest_int("depth", 2, 40) - 14)
    if model == "svm":
        cost = math.log10(trial.suggest_float("cost", 1e-3, 1e4, log=True))
        gamma = math.log10(trial.suggest_float("gamma", 1e-6, 10, log=True))
        return 1 - math.exp(-((cost - 2) ** 2 + (gamma + 3) ** 2) / 6)
    layers = range(trial.suggest_int("layers", 1, 3))
    widths = [trial.suggest_int(f"width{layer}", 4, 512, log=True) for layer in layers]
    return 0.15 + 0.1 * abs(len(widths) - 2) + sum(0.05 * math.log(w / 64) ** 2 for w in widths)


def categories(trial):
    """Six unordered choices of five, each of which moves a number's best value."""
    costs = np.random.default_rng(0).permuted(np.tile(np.arange(5), (6, 1)), axis=1)
    total = 0.0
    for index, row in enumerate(costs):
        cost = row[trial.suggest_categorical(f"choice{index}", range(5))]
        total += 0.25 * cost + (trial.suggest_float(f"x{index}", -2, 3) - 1 + 0.3 * cost) ** 2
    return total


def rugged(trial):
    """Rastrigin in four real and four whole numbers, off the centre."""
    x = np.array([trial.suggest_float(f"x{index}", -5, 5) for index in range(4)]) - 1.7
    n = np.array([trial.suggest_int(f"n{index}", -10, 10) for index in range(4)]) + 3
    return float((x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum() + (n.cumsum() ** 2).sum())


def median_best(make_study, objective, n_trials, seeds):
    began, bests = time.process_time(), []
    for seed in range(seeds):
        study = make_study(seed)
        study.optimize(objective, n_trials)
        bests.append(study.best_value)
    return statistics.median(bests), (time.process_time() - began) / seeds


def tpe(seed):
    return optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--trials", type=int, nargs="+", default=[100, 1000])
    arguments = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    rows = []
    for objective in (boosting_like, branching, categories, rugged):
        for n_trials in arguments.trials:
            ours, theirs = (
                median_best(make, objective, n_trials, arguments.seeds)
                for make in (lambda seed: mh.create_study(seed=seed), tpe)
            )
            rows.append([objective.__name__, n_trials, ours[0], theirs[0], ours[1], theirs[1]])
    headers = ["Problem", "Trials", "metaheur", "TPE", "metaheur CPU s", "TPE CPU s"]
    print(tabulate(rows, headers, "github", floatfmt=".2g"))


if __name__ == "__main__":
    main()
