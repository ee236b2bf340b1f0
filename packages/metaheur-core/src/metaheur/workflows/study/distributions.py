"""The ranges that a trial's parameters come from.

A parameter has three forms: the user's *value*, a *code* that is stored (the number itself, or a
choice's index), and the *coordinate* that an optimizer moves (the number, its log, or its step).
"""

import ast
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np

from metaheur.contracts.errors import InputError
from metaheur.contracts.options import real_number, whole_number
from metaheur.engine.space import MAX_BOUND

#: Whole numbers past this are not exact as coordinates.
_MAX_INT = 2**53
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")


@dataclass(frozen=True)
class _Numbers:
    low: Any
    high: Any
    log: bool = False
    step: Any = None

    def _set(self, low: float, high: float, step: float | None) -> None:
        if low > high:
            raise InputError(f"low must not be above high, but low={low} and high={high}.")
        if self.log and low <= 0:
            raise InputError(f"low must be positive on a log scale, not {low}.")
        if step is not None and step <= 0:
            raise InputError(f"step must be positive, not {step}.")
        if not self.log and max(-low, high) > MAX_BOUND:
            raise InputError(f"The range ({low}, {high}) is past the limit of ±{MAX_BOUND:g}.")
        for name, value in (("low", low), ("high", high), ("step", step)):
            object.__setattr__(self, name, value)

    @property
    def is_whole(self) -> bool:
        """Whether the coordinate counts steps."""
        return self.step is not None and not self.log

    @cached_property
    def bounds(self) -> tuple[float, float]:
        if self.is_whole:
            return 0, int((_exact(self.high) - _exact(self.low)) / _exact(self.step))
        if not self.log:
            return self.low, self.high
        margin = 0.5 if self.step and self.low < self.high else 0
        return math.log(self.low - margin), math.log(self.high + margin)

    def coordinate_of(self, code: float, origin: "Distribution") -> float | None:
        """Where a code of `origin` lies in this range; None if outside it."""
        if not isinstance(origin, _Numbers) or not self.low <= code <= self.high:
            return None
        if self.is_whole:
            return float(min(round((code - self.low) / self.step), self.bounds[1]))
        return math.log(code) if self.log else code

    def value_of(self, code: float) -> Any:
        return code


@dataclass(frozen=True)
class FloatDistribution(_Numbers):
    """Real numbers from `low` to `high`, on a log scale or in steps if asked."""

    def __post_init__(self) -> None:
        if self.log and self.step is not None:
            raise InputError("A log scale cannot have a step.")
        step = None if self.step is None else real_number("step", self.step)
        self._set(real_number("low", self.low), real_number("high", self.high), step)

    def code_at(self, coordinate: float) -> float:
        if self.step is not None:  # In decimals, so that three steps of 0.1 are 0.3.
            return float(_exact(self.low) + round(coordinate) * _exact(self.step))
        if self.log:
            return float(min(max(math.exp(coordinate), self.low), self.high))
        return coordinate

    def code_of(self, value: Any) -> float:
        return real_number("The value", value)


@dataclass(frozen=True)
class IntDistribution(_Numbers):
    """Whole numbers from `low` to `high`, on a log scale or in steps if asked."""

    step: Any = 1

    def __post_init__(self) -> None:
        if self.log and self.step != 1:
            raise InputError("A log scale cannot have a step.")
        low, high = (whole_number("A bound", x, -_MAX_INT, _MAX_INT) for x in (self.low, self.high))
        self._set(low, high, whole_number("step", self.step, 1))

    def code_at(self, coordinate: float) -> int:
        if self.log:
            return int(min(max(round(math.exp(coordinate)), self.low), self.high))
        return int(self.low + round(coordinate) * self.step)

    def code_of(self, value: Any) -> int:
        return whole_number("The value", value, -_MAX_INT, _MAX_INT)


@dataclass(frozen=True)
class CategoricalDistribution:
    """One of some choices. They are compared, and stored, by their `repr`."""

    choices: Sequence[Any] = field(compare=False)
    labels: tuple[str, ...] = field(default=(), repr=False)
    is_whole = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "choices", tuple(self.choices))
        object.__setattr__(self, "labels", self.labels or _labels(self.choices))
        if not self.choices:
            raise InputError("There must be at least one choice.")

    @property
    def bounds(self) -> tuple[float, float]:
        return 0, len(self.labels) - 1

    def coordinate_of(self, code: float, origin: "Distribution") -> float | None:
        if origin == self:
            return code
        if isinstance(origin, _Numbers) or origin.labels[int(code)] not in self.labels:
            return None
        return self.labels.index(origin.labels[int(code)])

    def code_at(self, coordinate: float) -> int:
        return round(coordinate)

    def code_of(self, value: Any) -> int:
        if (label := _label(value)) in self.labels:
            return self.labels.index(label)
        # A stored study keeps an enqueued tuple as a list.
        for form in (value, tuple(value)) if isinstance(value, list) else (value,):
            if form in self.choices:
                return self.choices.index(form)
        raise InputError(f"{value!r} is not among the choices {self.choices}.")

    def value_of(self, code: float) -> Any:
        return self.choices[int(code)]


Distribution: TypeAlias = FloatDistribution | IntDistribution | CategoricalDistribution
Distributions: TypeAlias = dict[str, Distribution]
Codes: TypeAlias = dict[str, float]

# One object a range, so that the usual comparison is one of identity.
floats = lru_cache(maxsize=65_536)(FloatDistribution)
ints = lru_cache(maxsize=65_536)(IntDistribution)


def _span(distribution: Distribution) -> tuple[float, float]:
    low, high = distribution.bounds
    return (low - 0.5, high + 0.5) if distribution.is_whole else (low, high)


def code_at_share(distribution: Distribution, share: float) -> float:
    """The code at a share, from 0 to 1, of the way through the range."""
    start, end = _span(distribution)
    low, high = distribution.bounds
    return distribution.code_at(min(max(start + share * (end - start), low), high))


def share_of(distribution: Distribution, code: float) -> float:
    start, end = _span(distribution)
    coordinate = distribution.coordinate_of(code, distribution)
    return 0.5 if coordinate is None or start == end else (coordinate - start) / (end - start)


def to_data(distribution: Distribution) -> dict[str, Any]:
    if isinstance(distribution, CategoricalDistribution):
        return {"type": "categorical", "labels": distribution.labels}
    kind = "int" if isinstance(distribution, IntDistribution) else "float"
    fields = {name: getattr(distribution, name) for name in ("low", "high", "log", "step")}
    return {"type": kind, **fields}


def from_data(data: dict[str, Any]) -> Distribution:
    if data["type"] == "categorical":
        labels = tuple(data["labels"])
        return CategoricalDistribution([_literal(label) for label in labels], labels)
    kind = IntDistribution if data["type"] == "int" else FloatDistribution
    return kind(data["low"], data["high"], data["log"], data["step"])


def _label(choice: Any) -> str:
    return repr(choice.item() if isinstance(choice, np.generic) else choice)


def _labels(choices: Sequence[Any]) -> tuple[str, ...]:
    """An address in a `repr` differs in the next process, so such choices are numbered instead."""
    labels = list(map(_label, choices))
    seen: Counter[str] = Counter()
    for index, label in enumerate(labels):
        if " at 0x" in label and not isinstance(choices[index], str):
            bare = _ADDRESS.sub("", label)
            seen[bare] += 1
            labels[index] = bare if seen[bare] == 1 else f"{bare} #{seen[bare]}"
    return tuple(labels)


def _literal(label: str) -> Any:
    """The choice behind a label; the label itself if it is no literal. This runs no code."""
    try:
        return float(label) if label in ("nan", "inf", "-inf") else ast.literal_eval(label)
    except (ValueError, SyntaxError):
        return label


def _exact(number: float) -> Decimal:
    return Decimal(repr(number))
