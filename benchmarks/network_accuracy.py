"""Held-out accuracy of the network, of the papers' rules, and of the refitted rules.

    python benchmarks/network_accuracy.py [TABLES]

The bundled tables get 30 random 75/25 splits (two minutes). With a folder of CSV tables, whose
last column is the class, each also gets stratified 5-fold cross-validation (three minutes more).
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ShuffleSplit, StratifiedKFold, train_test_split
from threadpoolctl import threadpool_limits

from fuzzyrule import FuzzyRuleClassifier
from fuzzyrule.datasets import DATASETS, load_dataset

MAX_ROWS = 6000


def quality(probabilities, classes, labels):
    hits = classes[probabilities.argmax(axis=1)] == labels
    present = [at for at, label in enumerate(classes) if label in labels]
    areas = [roc_auc_score(labels == classes[at], probabilities[:, at]) for at in present]
    return 100 * hits.mean(), np.mean(areas)


def measure(table, splitter, refine):
    """By split: the network's accuracy and AUC, the rules' too, their number, the fit's time."""
    X, y = table.iloc[:, :-1], table.iloc[:, -1].to_numpy()
    rows = []
    for seed, (training, test) in enumerate(splitter.split(X, y)):
        model = FuzzyRuleClassifier("network", refine=refine, random_state=seed)
        began = time.process_time()
        model.fit(X.iloc[training], y[training])
        seconds = time.process_time() - began
        network = quality(model.network_predict_proba(X.iloc[test]), model.classes_, y[test])
        rules = quality(model.predict_proba(X.iloc[test]), model.classes_, y[test])
        rows.append([*network, *rules, model.rules_.count, seconds])
    return np.array(rows, dtype=float)


def bundled():
    print("| Table | refine | Network, % | Rules, % | Rules: mean (range) | Fit, CPU s |")
    print("|---|---|---|---|---|---|")
    for name in DATASETS:
        for refine in (True, False):
            splitter = ShuffleSplit(30, test_size=0.25, random_state=0)
            network, _, rules, _, count, seconds = measure(load_dataset(name), splitter, refine).T
            print(
                f"| {name} | {refine} | {network.mean():.1f} ± {network.std(ddof=1):.1f} | "
                f"{rules.mean():.1f} ± {rules.std(ddof=1):.1f} | {count.mean():.1f} "
                f"({count.min():.0f} to {count.max():.0f}) | {np.median(seconds):.2f} |",
                flush=True,
            )


def in_folder(folder):
    print("\n| Table | Network, % | Network AUC | Rules, % | Rules AUC | Rules | Fit, CPU s |")
    print("|---|---|---|---|---|---|---|")
    line = "| {} | {:.1f} | {:.3f} | {:.1f} | {:.3f} | {:.1f} | {:.2f} |"
    means = []
    for path in sorted(folder.glob("*.csv")):
        table = pd.read_csv(path, keep_default_na=False, na_values=[""])
        if len(table) > MAX_ROWS:
            labels = table.iloc[:, -1]
            table, _ = train_test_split(table, train_size=MAX_ROWS, random_state=0, stratify=labels)
        splitter = StratifiedKFold(5, shuffle=True, random_state=0)
        means.append(measure(table, splitter, refine=True).mean(axis=0))
        print(line.format(path.stem, *means[-1]), flush=True)
    print(line.format("mean", *np.mean(means, axis=0)))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The least populated class")
    with threadpool_limits(1):
        bundled()
        for argument in sys.argv[1:]:
            in_folder(Path(argument))
