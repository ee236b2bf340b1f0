"""A rule base as HTML, for a notebook and for the report."""

import dataclasses
from collections.abc import Sequence
from html import escape

from fuzzyrule.model.factored import MAX_LISTED, Choices, rule_count
from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.model.rules import Condition, Label, weights_text
from fuzzyrule.model.terms import number_text


@dataclasses.dataclass(frozen=True)
class Line:
    """One rule; or, where the papers' form has too many to list, all of one class's rules."""

    name: str
    choices: Choices
    label: Label
    #: Empty in the papers' form, whose weights stand beside the conditions.
    weights: dict[Label, float]


def rule_lines(rules: RuleBase) -> list[Line]:
    if rules.factored is not None and rules.count > MAX_LISTED:
        return [
            Line(f"{_count_text(rule_count(choices))} rules", choices, label, {})
            for label, choices in rules.factored.choices.items()
            if choices
        ]
    return [
        Line(
            str(number),
            [[condition] for condition in rule.conditions],
            rule.label,
            rule.weights if rules.factored is None else {},
        )
        for number, rule in enumerate(rules, 1)
    ]


def otherwise(rules: RuleBase) -> dict[Label, float]:
    """The scores of the ELSE line."""
    if rules.factored is not None:
        return rules.factored.otherwise
    return rules.intercept or {rules.classes[0]: 0.0}


def rule_base_html(rules: RuleBase) -> str:
    """Two tables, of the rules and of the terms."""
    rule_rows = [
        [
            escape(line.name),
            " AND ".join(_choice_html(choice) for choice in line.choices),
            escape(weights_text(line.weights) or str(line.label)),
        ]
        for line in rule_lines(rules)
    ]
    rule_rows.append(["", "ELSE", escape(weights_text(otherwise(rules)))])
    term_rows = [
        [*map(escape, (feature.name, term.name, term.describe())), number_text(term.missing)]
        for feature in rules.used_features
        for term in feature.terms
    ]
    tables = _table(["Rule", "IF", "THEN"], rule_rows)
    tables += _table(["Column", "Term", "Degree", "If missing"], term_rows)
    return f'<div class="tex2jax_ignore mathjax_ignore">{tables}</div>'


def _count_text(count: int) -> str:
    digits = str(count)
    return f"{count:,}" if len(digits) <= 9 else f"{digits[0]}.{digits[1]}e{len(digits) - 1}"


def _choice_html(choice: Sequence[Condition]) -> str:
    text = " or ".join(f"<b>{escape(str(condition))}</b>" for condition in choice)
    return text if len(choice) == 1 else f"({text})"


def _table(header: list[str], rows: list[list[str]]) -> str:
    def row_html(cells: list[str], tag: str) -> str:
        inner = "".join(f'<{tag} style="text-align:left">{cell}</{tag}>' for cell in cells)
        return f"<tr>{inner}</tr>"

    body = "".join(row_html(row, "td") for row in rows)
    return f"<table><thead>{row_html(header, 'th')}</thead><tbody>{body}</tbody></table>"
