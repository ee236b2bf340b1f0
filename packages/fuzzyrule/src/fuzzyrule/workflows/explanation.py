"""Says in plain words why a case got its class."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fuzzyrule.model.factored import MAX_LISTED
from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.model.rules import Condition, Label
from fuzzyrule.model.terms import Blank, Feature, number_text

_ADVERBS = {0.995: "", 0.65: "mostly ", 0.35: "partly ", 0.0: "slightly "}
#: Points that would print as 0.00.
_NEGLIGIBLE = 0.005
#: Of the papers' form, which may read every column.
_MOST_REASONS = 8


def percent(probability: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    if probability < 0.005:
        return "under 1%"
    return "over 99%" if probability >= 0.995 else f"{probability:.0%}"


def explain_cases(rules: RuleBase, cases: pd.DataFrame, titles: Sequence[str]) -> Iterator[str]:
    """A paragraph for each row. Its reasons weigh its class against the next likeliest."""
    probabilities = rules.predict_proba(cases)
    ranks = np.argsort(-probabilities, axis=1, kind="stable")[:, :2].tolist()
    names, parts = rules.contributions(cases)
    is_factored = rules.factored is not None
    if is_factored:
        measure, start = "share of the score", "No rule is confident enough, so ELSE decides"
    else:
        measure, start = "probability", "The starting points (ELSE), which every case gets"
    by_case = zip(titles, ranks, *_reasons(rules, cases, names[:-1]), strict=True)
    for row, (title, (best, rival), *reasons) in enumerate(by_case):
        winner, loser = rules.classes[best], rules.classes[rival]
        points = parts[row, :, best] - parts[row, :, rival]
        if is_factored:
            points *= 100 / parts[row].sum()
        lines = [
            f"{title}: {winner}, with a {measure} of {percent(probabilities[row, best])} "
            f"({loser}: {percent(probabilities[row, rival])}).",
            *_side(winner, points.tolist(), [*reasons, start], is_factored),
            *_side(loser, (-points).tolist(), [*reasons, start], is_factored),
        ]
        idle = [str(at + 1) for at in range(len(rules.rules)) if abs(points[at]) < _NEGLIGIBLE]
        if idle:
            lines.append(f"  Rules that make no difference here: {', '.join(idle)}.")
        lines.append(f"  On balance, {winner} leads by {points.sum():.2f} points.")
        yield "\n".join(lines)


def _side(label: Label, points: list[float], reasons: list[str], is_brief: bool) -> Iterator[str]:
    ranked = [at for at, amount in enumerate(points) if amount >= _NEGLIGIBLE]
    ranked.sort(key=points.__getitem__, reverse=True)
    if ranked:
        yield f"  For {label}:"
    shown = ranked[:_MOST_REASONS] if is_brief else ranked
    yield from (f"    {points[at]:5.2f}  {reasons[at]}." for at in shown)
    if rest := ranked[len(shown) :]:
        yield f"    {sum(points[at] for at in rest):5.2f}  {len(rest)} smaller reasons together."


def _reasons(rules: RuleBase, cases: pd.DataFrame, names: list[str]) -> list[list[str]]:
    """What to say for each part of the score but ELSE: parts by cases."""
    values = {feature.name: _texts(cases[feature.name]) for feature in rules.used_features}
    if rules.count > MAX_LISTED and rules.factored is not None:
        by_feature = [
            [f"{name} is {value or 'missing'}" for value in values[name]] for name in names[:-1]
        ]
        weak = "Rules of the other class are not confident enough to count"
        return [*by_feature, [weak] * len(cases)]
    degree = rules.degrees(cases)

    @functools.cache
    def clauses(condition: Condition) -> list[str]:
        truths = dict(zip(values[condition.feature], degree(condition).tolist(), strict=True))
        feature = rules.feature(condition.feature)
        said = {value: _clause(feature, condition, value, truth) for value, truth in truths.items()}
        return [said[value] for value in values[condition.feature]]

    return [
        [
            f"Rule {number}: {', and '.join(own)}"
            for own in zip(*map(clauses, rule.conditions), strict=True)
        ]
        for number, rule in enumerate(rules, 1)
    ]


def _clause(feature: Feature, condition: Condition, value: str | None, truth: float) -> str:
    name = feature.name
    term = f"{'not ' if condition.negated else ''}{condition.term}"
    if value is None:
        is_asked = isinstance(feature.term(condition.term), Blank) and truth == 1
        return f"{name} is missing" + ("" if is_asked else f", which counts as {truth:.0%} {term}")
    if truth == 0:
        return f"{name} is {value}, where the rule asks for {term}"
    if feature.kind == "category" or (value == term and truth == 1):
        return f"{name} is {value}" + ("" if value == term else f" ({term})")
    adverb = next(word for least, word in _ADVERBS.items() if truth >= least)
    return f"{name} is {value}, which is {adverb}{term}" + (f" ({truth:.0%})" if adverb else "")


def _texts(column: pd.Series) -> list[str | None]:
    codes, found = pd.factorize(column)
    texts = [number_text(one) if isinstance(one, float) else str(one) for one in found.tolist()]
    return [None if code < 0 else texts[code] for code in codes.tolist()]
