"""Selection and refit: a few weighted rules, under the user's caps."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from fuzzyrule.learning.contract import Settings, Training
from fuzzyrule.learning.knowledge import with_mean_if_missing
from fuzzyrule.model.columns import Array
from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.model.rules import Condition, Rule
from fuzzyrule.model.terms import Categories, Term, Trapezoid


def select_rules(
    data: Training,
    settings: Settings,
    offered: Mapping[str, Sequence[Term]] | None = None,
    soft_labels: Array | None = None,
) -> RuleBase:
    pool = []
    for f in data.features:
        column = data.columns[f.name]
        if f.terms or offered is not None:
            terms = list(f.terms or offered.get(f.name, ()))
        elif f.kind == "category":
            terms = [
                with_mean_if_missing(Categories(c, (c,)), column, data.weights)
                for c in f.categories
            ]
        else:
            a, b = (float(f"{v:.3g}") for v in np.nanquantile(column, [0.05, 0.95]))
            terms = (
                [with_mean_if_missing(Trapezoid("High", (a, b)), column, data.weights)]
                if a < b
                else []
            )
        pool += [(f.name, t) for t in terms]
    degrees = np.column_stack([t.degree(data.columns[n]) for n, t in pool])
    onehot = np.eye(len(data.classes))[data.labels]
    p, chosen = onehot.mean(0), []
    for _ in range(min(settings.max_rules, 6, len(pool))):
        gain = (((degrees - degrees.mean(0)).T @ (onehot - p)) ** 2).sum(1) / (
            degrees.var(0) + 1e-3
        )
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        fit = LogisticRegression(C=10).fit(degrees[:, chosen], data.labels, data.weights)
        p = fit.predict_proba(degrees[:, chosen])
    labels = data.classes[-len(fit.coef_) :]

    def by(w):
        return {c: round(float(v), 2) for c, v in zip(labels, w)}

    rules = tuple(
        Rule((Condition(pool[j][0], pool[j][1].name),), by(w)) for j, w in zip(chosen, fit.coef_.T)
    )
    features = tuple(
        dataclasses.replace(f, terms=tuple(pool[j][1] for j in chosen if pool[j][0] == f.name))
        for f in data.features
    )
    return RuleBase(features, data.classes, rules, by(fit.intercept_))
