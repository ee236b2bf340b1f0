"""The report's plots. Each draws on `ax`, or on a new pyplot figure, and returns the figure."""

import math
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_curve

from fuzzyrule.model.columns import Array, Column
from fuzzyrule.model.rule_base import read_features
from fuzzyrule.model.terms import Blank, Feature
from fuzzyrule.report.measures import bin_edges, rule_facts, rules_of
from fuzzyrule.workflows.scores import Outcome

#: Told apart with any kind of colour vision.
COLOURS = ("#0b62a4", "#c8500a", "#00805e", "#a8508a", "#8a6d00")
_BARS, _FAINT, _INK = "#d3dae1", "#8b97a3", "#36434f"
_MOST_CATEGORIES = 9
#: With more classes, the counts in the confusion matrix would be too small to read.
_MOST_COUNTED = 20


def plot_terms(model: Any, X: Any, feature: str | None = None, ax: Any = None) -> Any:
    """A column's terms over its distribution in `X`; by default every column that the rules use."""
    rules = rules_of(model)
    features = rules.used_features if feature is None else (rules.feature(feature),)
    columns = read_features(rules.frame(X), features)
    axes = _new_axes(max(1, len(features))) if ax is None else np.ravel(ax)
    for one, own in zip(features, axes, strict=bool(features)):
        if one.kind == "number":
            _draw_number(own, one, columns[one.name])
            _finish(own, one.name, "Degree")
        else:
            _draw_categories(own, one, columns[one.name])
            _finish(own, f"Rows by {one.name}")
    return axes[0].figure


def plot_rules(model: Any, X: Any, y: Any, ax: Any = None) -> Any:
    """Each rule's coverage and precision in `X` and `y`."""
    facts = rule_facts(rules_of(model), X, y)
    ax = ax or _new_axes()[0]
    places = np.arange(len(facts))
    ax.barh(places - 0.2, [one.coverage for one in facts], 0.4, color=_BARS, label="Coverage")
    ax.barh(
        places + 0.2, [one.precision for one in facts], 0.4, color=COLOURS[0], label="Precision"
    )
    ax.set_yticks(places, [_plain(f"{one.line.name}: {one.line.label}") for one in facts])
    ax.set(xlim=(0, 1), ylim=(len(facts), -1))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    _legend(ax)
    return _finish(ax, "Share of rows", "Rule")


def plot_roc(outcome: Outcome, ax: Any = None) -> Any:
    """The ROC curve of the positive class, with a dot where the predictions lie."""
    ax = _square(ax, 1)
    _, area, sensitivity, specificity = outcome.scores()[:4]
    if not math.isnan(area.value):
        false_rates, true_rates, _ = roc_curve(outcome.is_positive, outcome.positive_probability)
        ax.plot(false_rates, true_rates, color=COLOURS[0], linewidth=2, clip_on=False)
        ax.plot(1 - specificity.value, sensitivity.value, "o", color=COLOURS[1], clip_on=False)
    ax.text(0.97, 0.05, f"AUC {area.text()}", ha="right", color=COLOURS[0], weight="bold")
    return _finish(ax, "False alarms (1 \u2212 specificity)", f"Sensitivity for {outcome.positive}")


def plot_calibration(outcome: Outcome, ax: Any = None) -> Any:
    """The predicted against the observed share of the positive class, in equal groups of rows."""
    groups = int(np.clip(len(outcome.labels) // 30, 2, 10))
    observed, predicted = calibration_curve(
        outcome.is_positive.astype(int),
        outcome.positive_probability.clip(0, 1),
        n_bins=groups,
        strategy="quantile",
    )
    largest = max(predicted.max(), observed.max())
    ax = _square(ax, next(side for side in (0.04, 0.08, 0.2, 0.4, 1) if largest <= side))
    ax.plot(predicted, observed, "o-", color=COLOURS[0], markersize=5, clip_on=False)
    return _finish(ax, f"Predicted for {outcome.positive}", "Observed")


def plot_confusion(outcome: Outcome, ax: Any = None) -> Any:
    """Counts of rows by true and predicted class, shaded by their share of the true class."""
    ax = ax or _new_axes()[0]
    counts = outcome.confusion()
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    size, centres = len(counts), np.arange(len(counts)) + 0.5
    ax.pcolormesh(
        shares, cmap="Blues", vmin=-0.05, vmax=1.15, edgecolors="white", linewidth=8 / size
    )
    font = {"ha": "center", "va": "center", "size": min(14, 70 / size)}
    for (true, predicted), count in np.ndenumerate(counts):
        if size <= 10 or (count and size <= _MOST_COUNTED):
            colour = "white" if shares[true, predicted] > 0.6 else _INK
            ax.text(centres[predicted], centres[true], f"{count:,}", color=colour, **font)
    names = [_plain(label, 20) for label in outcome.classes]
    slant = {"rotation": 40, "ha": "right"} if size * max(map(len, names)) > 34 else {}
    ax.set_xticks(centres, names, size=min(10, 120 / size), **slant)
    ax.set_yticks(centres, names, size=min(10, 120 / size), rotation=90 * (not slant), va="center")
    ax.set(ylim=(size, 0), frame_on=False)
    ax.tick_params(length=0)
    return _finish(ax, "Predicted class", "True class")


def _draw_number(ax: Any, feature: Feature, values: Array) -> None:
    edges = bin_edges(feature, values)
    counts = np.histogram(values[~np.isnan(values)].clip(edges[0], edges[-1]), edges)[0]
    ax.stairs(0.9 * counts / max(1, counts.max()), edges, fill=True, color=_BARS)
    grid = np.linspace(edges[0], edges[-1], 600)
    terms = [term for term in feature.terms if not isinstance(term, Blank)]
    for at, term in enumerate(terms):
        style = {"color": COLOURS[at % len(COLOURS)], "linestyle": ("-", "--", "-.")[at % 3]}
        name = f" {_plain(term.name, 20)}"  # A legend skips names that start with "_".
        ax.plot(grid, term.degree(grid), linewidth=2, label=name, **style)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(-0.01, 1.03), yticks=[0, 0.5, 1])
    ax.xaxis.set_major_locator(
        MaxNLocator(7, steps=[1, 2, 5, 10], integer=edges[1] - edges[0] >= 1)
    )
    if terms:
        _legend(ax)


def _draw_categories(ax: Any, feature: Feature, column: Column) -> None:
    """Only the categories that the model names: a rare one might be somebody's name."""
    counts = dict(column.value_counts())
    first_term: dict[str, int] = {}
    for at, term in reversed(list(enumerate(feature.terms))):
        first_term |= dict.fromkeys(getattr(term, "values", ()), at)
    known = sorted({*first_term, *feature.categories})
    known.sort(key=lambda value: (value not in first_term, -counts.get(value, 0)))
    shown = {value: counts.get(value, 0) for value in known[:_MOST_CATEGORIES]}
    names, sizes = [_plain(value, 22) for value in shown], list(shown.values())
    colours = [COLOURS[first_term[v] % len(COLOURS)] if v in first_term else _BARS for v in shown]
    if rest := sum(counts.values()) - sum(sizes):
        names, sizes, colours = [*names, "all others"], [*sizes, rest], [*colours, _BARS]
    ax.barh(range(len(names)), np.divide(sizes, len(column)), 0.7, color=colours)
    ax.set_yticks(range(len(names)), names, size=9)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _new_axes(count: int = 1) -> Any:
    import matplotlib.pyplot as plt

    across = min(count, 3)
    down = math.ceil(count / across)
    figure = plt.figure(figsize=(4.2 * across, 3.2 * down), layout="constrained")
    return [figure.add_subplot(down, across, place + 1) for place in range(count)]


def _square(ax: Any, side: float) -> Any:
    """Both axes in percent up to `side`, with the diagonal."""
    ax = ax or _new_axes()[0]
    ax.plot([0, side], [0, side], color=_FAINT, linestyle=":", linewidth=1)
    ax.set(xlim=(0, side), ylim=(0, side))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(np.linspace(0, side, 5))
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


def _legend(ax: Any) -> None:
    look = {"frameon": False, "borderpad": 0, "columnspacing": 1, "handletextpad": 0.5}
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, fontsize=9.5, **look)


def _finish(ax: Any, across: str, up: str = "") -> Any:
    ax.set_xlabel(_plain(across), color=_INK)
    ax.set_ylabel(_plain(up), color=_INK)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(_FAINT)
    ax.tick_params(color=_FAINT, labelcolor=_INK)
    return ax.figure


def _plain(text: object, width: int = 34) -> str:
    """Short enough to fit, and never read as a formula."""
    text = "".join(filter(str.isprintable, str(text)))
    return (text if len(text) <= width else f"{text[: width - 1]}\u2026").replace("$", r"\$")
