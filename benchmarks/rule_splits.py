"""The direct method on the two bundled tables, over 30 random 75/25 splits.

python benchmarks/rule_splits.py
"""

import numpy as np
from sklearn.model_selection import ShuffleSplit

from fuzzyrule import FuzzyRuleClassifier
from fuzzyrule.datasets import DATASETS, load_dataset

print("| Table | Accuracy % | Rules, mean | Rules, most |\n|---|---|---|---|")
for name in DATASETS:
    table = load_dataset(name)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    scores, sizes = [], []
    for seed, (train, test) in enumerate(ShuffleSplit(30, test_size=0.25, random_state=0).split(X)):
        model = FuzzyRuleClassifier(random_state=seed).fit(X.iloc[train], y.iloc[train])
        scores.append(100 * model.score(X.iloc[test], y.iloc[test]))
        sizes.append(len(model.rules_))
    accuracy = f"{np.mean(scores):.1f} ± {np.std(scores, ddof=1):.1f}"
    print(f"| {name} | {accuracy} | {np.mean(sizes):.1f} | {max(sizes)} |")
