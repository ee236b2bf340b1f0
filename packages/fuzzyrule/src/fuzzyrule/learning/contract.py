"""What a method of learning rules is given, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fuzzyrule.model.columns import Array, Columns
from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.model.rules import Label
from fuzzyrule.model.terms import Feature


@dataclass(frozen=True)
class Training:
    """The checked training rows.

    A feature has terms here only if the user fixed them. `labels` index `classes`. `weights`
    are positive, count like repeated rows, and include the class weights.
    """

    features: tuple[Feature, ...]
    columns: Columns
    classes: tuple[Label, ...]
    labels: NDArray[np.intp]
    weights: Array


@dataclass(frozen=True)
class Settings:
    """The classifier's checked parameters.

    `monotone` maps a feature to {class index: +1 if it may only raise that class, else -1}.
    `options` are the method's own: it checks them with `metaheur.contracts.options.configure`.
    """

    seed: int = 0
    max_rules: int = 12
    max_conditions: int = 24
    max_rule_length: int = 3
    monotone: Mapping[str, Mapping[int, int]] = field(default_factory=dict)
    optimizer: str | None = None
    optimizer_options: Mapping[str, Any] | None = None
    steps: int | None = None
    refine: bool = True
    progress: bool | None = None
    options: Mapping[str, Any] | None = None


class Network(Protocol):
    """The model that the rules were read from. It must pickle."""

    def predict_proba(self, columns: Columns) -> Array:
        """Rows by classes."""


@dataclass(frozen=True)
class Learned:
    rules: RuleBase
    network: Network | None = None
