"""A rule base as plain lists and dicts, and back again with every field checked."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import pydantic

from fuzzyrule.model import schema
from fuzzyrule.model.cmeans_terms import Cluster
from fuzzyrule.model.factored import FactoredRules
from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.model.rules import Condition, Label, Rule
from fuzzyrule.model.terms import Blank, Categories, Feature, Term, Trapezoid
from metaheur.contracts.errors import InputError, unknown_name

Value = TypeVar("Value")

_WORDING = {
    "missing": "this field is needed",
    "extra_forbidden": "there is no such field",
    "float_type": "this must be a number, with no quotes",
    "string_type": "this must be text in double quotes",
    "model_type": "this must be a set of fields in { }",
}


def to_document(rules: RuleBase) -> dict[str, Any]:
    document: dict[str, Any] = {"format": "fuzzyrule", "version": schema.VERSION}
    document |= {"target": rules.target, "classes": list(rules.classes), "positive": rules.positive}
    if rules.factored is None:
        document["rules"] = [
            {"if": list(map(_condition_entry, rule.conditions)), "then": _by_text(rule.weights)}
            for rule in rules.rules
        ]
        document["else"] = _by_text(rules.intercept)
    else:
        conditions = {
            str(label): list(map(_condition_entry, own))
            for label, own in rules.factored.by_class.items()
        }
        document["combinations"] = {"threshold": rules.factored.threshold, "conditions": conditions}
        document["else"] = _by_text(rules.factored.otherwise)
    document["features"] = [
        {"name": feature.name, "kind": feature.kind}
        | ({"terms": list(map(_term_entry, feature.terms))} if feature.terms else {})
        | ({"categories": list(feature.categories)} if feature.categories else {})
        | ({"missing_codes": list(feature.missing_codes)} if feature.missing_codes else {})
        | ({"usual": list(feature.usual)} if feature.usual else {})
        for feature in rules.features
    ]
    return document


def from_document(document: dict[str, Any]) -> RuleBase:
    try:
        model = schema.ModelEntry.model_validate(document)
    except pydantic.ValidationError as error:
        raise InputError(" ".join(_fault(one, document) for one in error.errors()[:3])) from None
    _refuse_repeats("classes", map(str, model.classes))
    _refuse_repeats("features", (feature.name for feature in model.features))
    if len({isinstance(label, str) for label in model.classes}) > 1:
        raise InputError("classes: write all of them as text, or none.")
    features = {
        entry.name: _feature(entry, f"features[{at}] ({entry.name})")
        for at, entry in enumerate(model.features)
    }
    classes = {str(label): label for label in model.classes}

    def by_label(values: dict[str, Value], where: str) -> dict[Label, Value]:
        return {_look_up(classes, text, "class", where): value for text, value in values.items()}

    def conditions(entries: Sequence[schema.ConditionEntry], where: str) -> tuple[Condition, ...]:
        return tuple(_condition(one, features, f"{where}[{at}]") for at, one in enumerate(entries))

    rules = tuple(
        Rule(conditions(rule.if_, f"rules[{at}].if"), by_label(rule.then, f"rules[{at}].then"))
        for at, rule in enumerate(model.rules or ())
    )
    otherwise, factored = by_label(model.else_, "else"), None
    if model.combinations is not None:
        if min(otherwise.values(), default=0) < 0 or not any(otherwise.values()):
            raise InputError("else: no score may be negative, and one must be above 0.")
        where = "combinations.conditions"
        given = by_label(model.combinations.conditions, where)
        by_class = {
            label: conditions(given.get(label, []), f"{where}.{label}") for label in model.classes
        }
        factored = FactoredRules(by_class, otherwise, model.combinations.threshold)
    positive = model.positive
    return RuleBase(
        tuple(features.values()),
        tuple(model.classes),
        rules,
        {} if factored else otherwise,
        factored,
        target=model.target,
        positive=None
        if positive is None
        else _look_up(classes, str(positive), "class", "positive"),
    )


def _by_text(weights: dict[Label, float]) -> dict[str, float]:
    return {str(label): weight for label, weight in weights.items()}


def _condition_entry(condition: Condition) -> dict[str, Any]:
    entry = {"feature": condition.feature, "is_not" if condition.negated else "is": condition.term}
    return entry if condition.weight is None else entry | {"weight": condition.weight}


def _term_entry(term: Term) -> dict[str, Any]:
    shape: dict[str, Any]
    if type(term) is Trapezoid:
        edges = {"rise": term.rise, "fall": term.fall}
        shape = {side: list(edge) for side, edge in edges.items() if edge}
    elif type(term) is Categories:
        shape = {"values": list(term.values)}
    elif type(term) is Cluster:
        shape = {"centres": list(term.centres), "centre": term.index + 1}
        shape["flat_ends"] = term.flat_ends
    elif type(term) is Blank:
        shape = {"blank": True}
    else:
        raise InputError(f"A model file cannot hold a term of the type {type(term).__name__}.")
    return {"name": term.name, **shape, "missing": term.missing}


def _feature(entry: schema.FeatureEntry, where: str) -> Feature:
    _refuse_repeats(f"{where}.terms", (term.name for term in entry.terms))
    for at, term in enumerate(entry.terms):
        if not term.blank and (term.values is None) == (entry.kind == "category"):
            needs = '"values"' if entry.kind == "category" else "breakpoints"
            raise InputError(f"{where}.terms[{at}]: a term of a {entry.kind} needs {needs}.")
    return Feature(
        entry.name,
        entry.kind,
        tuple(map(_term, entry.terms)),
        tuple(entry.categories),
        tuple(entry.missing_codes),
        (entry.usual[0], entry.usual[1]) if entry.usual else None,
    )


def _term(entry: schema.TermEntry) -> Term:
    if entry.blank:
        return Blank(entry.name, missing=entry.missing)
    if entry.values is not None:
        return Categories(entry.name, tuple(entry.values), missing=entry.missing)
    if entry.centres and entry.centre:
        shape = tuple(entry.centres), entry.centre - 1, entry.flat_ends is not False
        return Cluster(entry.name, *shape, missing=entry.missing)
    rise, fall = ((edge[0], edge[1]) if edge else None for edge in (entry.rise, entry.fall))
    return Trapezoid(entry.name, rise, fall, missing=entry.missing)


def _condition(entry: schema.ConditionEntry, features: dict[str, Feature], where: str) -> Condition:
    feature = _look_up(features, entry.feature, "feature", f"{where}.feature")
    negated = entry.is_not is not None
    term = _look_up(
        {term.name: term for term in feature.terms},
        str(entry.is_not if negated else entry.is_),
        f"{feature.name} term",
        f"{where}.{'is_not' if negated else 'is'}",
    )
    return Condition(feature.name, term.name, negated, getattr(entry, "weight", None))


def _look_up(known: dict[str, Value], name: str, kind: str, where: str) -> Value:
    if name not in known:
        raise InputError(f"{where}: {unknown_name(kind, name, known)}")
    return known[name]


def _refuse_repeats(where: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"{where}: {name!r} is there twice.")
        seen.add(name)


def _fault(error: Any, document: Any) -> str:
    """Such as "features[1] (Glucose).terms[0] (High).rise: ...", with the names of the entries."""
    where = ""
    for step in error["loc"]:
        if not isinstance(document, list | dict):
            break
        document = document.get(step) if isinstance(document, dict) else document[step]
        where += f"[{step}]" if isinstance(step, int) else f".{step}"
        if isinstance(step, int) and isinstance(document, dict) and "name" in document:
            where += f" ({document['name']})"
    message = _WORDING.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{where.removeprefix('.') or 'top level'}: {message[0].lower()}{message[1:]}."
