"""A rule base as text, from which a reader can recompute any prediction."""

from collections.abc import Sequence

from fuzzyrule.model.rules import Label, Rule, weights_text
from fuzzyrule.model.terms import Feature, Trapezoid, number_text

HOW_TO_SCORE = (
    "Each class starts with its ELSE points, or 0. A rule adds its points times its strength,\n"
    "the product of its conditions' degrees (\"not\" is 1 minus the degree). A class's\n"
    "probability is exp(its points) divided by the sum of that over the classes."
)


def rules_text(
    rules: Sequence[Rule], intercept: dict[Label, float], classes: Sequence[Label]
) -> str:
    otherwise = f"ELSE {weights_text(intercept or {classes[0]: 0.0})}"
    return "\n".join([*map(str, rules), otherwise, "", HOW_TO_SCORE])


def terms_text(features: Sequence[Feature]) -> str:
    if not features:
        return ""
    has_ramps = any(isinstance(term, Trapezoid) for one in features for term in one.terms)
    note = " (a straight line joins the breakpoints)" if has_ramps else ""
    lines = [f"Degrees of the terms{note}:"]
    for feature in features:
        codes = [repr(c) if isinstance(c, str) else number_text(c) for c in feature.missing_codes]
        note = f" ({' or '.join(codes)} counts as missing)" if codes else ""
        lines.append(f"  {feature.name}{note}")
        lines.extend(
            f"    {term.name}: {term.describe()}; {number_text(term.missing)} if missing"
            for term in feature.terms
        )
    return "\n".join(lines)
