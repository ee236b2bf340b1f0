"""Says in plain words why a case got its class."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fuzzyrule.model.columns import Array
from fuzzyrule.model.factored import MAX_LISTED
from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.model.rules import Condition, Degrees, Label
from fuzzyrule.model.terms import Blank, number_text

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


def explain_case(rules: RuleBase, case: pd.DataFrame, title: str) -> str:
    """`case` has one row. The reasons weigh its class against the next likeliest."""
    probabilities = rules.predict_proba(case)[0]
    best, rival = np.argsort(-probabilities, kind="stable")[:2]
    winner, loser = rules.classes[best], rules.classes[rival]
    names, parts = rules.contributions(case)
    points = parts[0, :, best] - parts[0, :, rival]
    if rules.factored is None:
        measure, start = "probability", "The starting points (ELSE), which every case gets"
    else:
        points *= 100 / parts.sum()
        measure, start = "share of the score", "No rule is confident enough, so ELSE decides"
    reasons = [*_reasons(rules, case, names[:-1]), start]
    lines = [
        f"{title}: {winner}, with a {measure} of {percent(probabilities[best])} "
        f"({loser}: {percent(probabilities[rival])}).",
        *_side(winner, points, reasons, rules.factored is not None),
        *_side(loser, -points, reasons, rules.factored is not None),
    ]
    idle = [str(at + 1) for at in range(len(rules.rules)) if abs(points[at]) < _NEGLIGIBLE]
    if idle:
        lines.append(f"  Rules that make no difference here: {', '.join(idle)}.")
    lines.append(f"  On balance, {winner} leads by {points.sum():.2f} points.")
    return "\n".join(lines)


def _side(label: Label, points: Array, reasons: list[str], is_brief: bool) -> Iterator[str]:
    ranked = [at for at in np.argsort(-points, kind="stable") if points[at] >= _NEGLIGIBLE]
    if ranked:
        yield f"  For {label}:"
    shown = ranked[:_MOST_REASONS] if is_brief else ranked
    yield from (f"    {points[at]:5.2f}  {reasons[at]}." for at in shown)
    if rest := ranked[len(shown) :]:
        yield f"    {points[rest].sum():5.2f}  {len(rest)} smaller reasons together."


def _reasons(rules: RuleBase, case: pd.DataFrame, names: list[str]) -> list[str]:
    """What to say for each part of the score but ELSE."""
    if rules.count > MAX_LISTED and rules.factored is not None:
        by_feature = [f"{name} is {_value(case, name) or 'missing'}" for name in names[:-1]]
        return [*by_feature, "Rules of the other class are not confident enough to count"]
    degree = rules.degrees(case)
    return [
        f"Rule {number}: "
        + ", and ".join(_clause(rules, case, degree, one) for one in rule.conditions)
        for number, rule in enumerate(rules, 1)
    ]


def _clause(rules: RuleBase, case: pd.DataFrame, degree: Degrees, condition: Condition) -> str:
    name, value, truth = condition.feature, _value(case, condition.feature), degree(condition)[0]
    feature = rules.feature(name)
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


def _value(case: pd.DataFrame, name: str) -> str | None:
    value = case[name].iloc[0]
    if pd.isna(value):
        return None
    return number_text(value) if isinstance(value, float) else str(value)
