"""What a model file may hold, field by field."""

import itertools
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

VERSION = 1

Breakpoint = Annotated[float, Field(ge=-1e300, le=1e300)]
Points = Annotated[float, Field(ge=-1e12, le=1e12)]
Edge = Annotated[list[Breakpoint], Field(min_length=2, max_length=2)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class TermEntry(_Strict):
    name: str
    rise: Edge | None = None
    fall: Edge | None = None
    values: list[str] | None = None
    centres: Annotated[list[Breakpoint], Field(min_length=2)] | None = None
    centre: Annotated[int, Field(ge=1)] | None = None
    flat_ends: bool | None = None
    blank: Literal[True] | None = None
    missing: Annotated[float, Field(ge=0, le=1)]

    @field_validator("rise", "fall", "centres")
    @classmethod
    def _in_order(cls, points: list[float] | None) -> list[float] | None:
        if points and points != sorted(points):
            raise ValueError(f"the breakpoints must not decrease, but are {points}")
        return points

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        shapes = [self.rise or self.fall, self.values, self.centres, self.blank]
        if sum(shape is not None for shape in shapes) != 1:
            raise ValueError(
                'a term needs one of "rise" and/or "fall", "values", "centres", "blank"'
            )
        if self.rise and self.fall and self.rise[1] > self.fall[0]:
            raise ValueError(f'"rise" {self.rise} must end before "fall" {self.fall} starts')
        if self.centres is None and (self.centre, self.flat_ends) != (None, None):
            raise ValueError('"centre" and "flat_ends" go with "centres"')
        if self.centres and any(low == high for low, high in itertools.pairwise(self.centres)):
            raise ValueError('the "centres" must differ')
        if self.centres and not 1 <= (self.centre or 0) <= len(self.centres):
            raise ValueError(f'"centre" must be a position from 1 to {len(self.centres)}')
        return self


class FeatureEntry(_Strict):
    name: str
    kind: Literal["number", "category"]
    terms: list[TermEntry] = []
    categories: list[str] = []
    missing_codes: list[Breakpoint | str] = []
    usual: Edge | None = None


class ConditionEntry(_Strict):
    feature: str
    is_: str | None = Field(None, alias="is")
    is_not: str | None = None

    @model_validator(mode="after")
    def _one_term(self) -> Self:
        if (self.is_ is None) == (self.is_not is None):
            raise ValueError('a condition needs either "is" or "is_not"')
        return self


class WeightedConditionEntry(ConditionEntry):
    weight: Annotated[Points, Field(gt=0)]


class RuleEntry(_Strict):
    if_: list[ConditionEntry] = Field(alias="if", min_length=1)
    then: dict[str, Points] = Field(min_length=1)


class CombinationsEntry(_Strict):
    """The papers' form."""

    threshold: Annotated[Points, Field(ge=0)]
    conditions: dict[str, list[WeightedConditionEntry]]


class ModelEntry(_Strict):
    format: Literal["fuzzyrule"]
    version: Literal[1]
    target: str | None = None
    classes: list[str | bool | int | float] = Field(min_length=2)
    positive: str | bool | int | float | None = None
    rules: list[RuleEntry] | None = None
    combinations: CombinationsEntry | None = None
    else_: dict[str, Points] = Field(alias="else")
    features: list[FeatureEntry]
    checksum: str | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.rules is None) == (self.combinations is None):
            raise ValueError('a model needs either "rules" or "combinations"')
        return self
