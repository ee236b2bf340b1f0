"""A trial as the objective sees it, and as the study keeps it."""

import datetime
import enum
import functools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from metaheur.contracts.errors import InputError, MetaheurWarning, NotSupportedError
from metaheur.workflows.study.distributions import (
    CategoricalDistribution,
    Codes,
    Distribution,
    Distributions,
    floats,
    ints,
)
from metaheur.workflows.study.proposer import Proposal

if TYPE_CHECKING:
    from metaheur.workflows.study.study import Study

Choice = TypeVar("Choice")


class TrialPruned(Exception):
    """Raise it in an objective to give a trial up without failing the study."""


class TrialState(enum.IntEnum):
    RUNNING = 0
    COMPLETE = 1
    PRUNED = 2
    FAIL = 3
    WAITING = 4

    def is_finished(self) -> bool:
        return self not in (TrialState.RUNNING, TrialState.WAITING)

    def __str__(self) -> str:
        return f"TrialState.{self.name}"


@dataclass(slots=True, repr=False)
class FrozenTrial:
    """The record of a trial. `fixed` holds the parameters that `enqueue_trial` gave."""

    number: int
    state: TrialState
    value: float | None = None
    codes: Codes = field(default_factory=dict)
    distributions: Distributions = field(default_factory=dict)
    user_attrs: dict[str, Any] = field(default_factory=dict)
    fixed: dict[str, Any] | None = None
    started: float | None = None
    completed: float | None = None

    @property
    def params(self) -> dict[str, Any]:
        ranges = self.distributions
        return {name: ranges[name].value_of(code) for name, code in list(self.codes.items())}

    @property
    def values(self) -> list[float] | None:
        return None if self.value is None else [self.value]

    @property
    def intermediate_values(self) -> dict[int, float]:
        """Optuna's, and always empty: studies do not prune."""
        return {}

    @property
    def datetime_start(self) -> datetime.datetime | None:
        return None if self.started is None else datetime.datetime.fromtimestamp(self.started)

    @property
    def datetime_complete(self) -> datetime.datetime | None:
        return None if self.completed is None else datetime.datetime.fromtimestamp(self.completed)

    @property
    def duration(self) -> datetime.timedelta | None:
        if self.started is None or self.completed is None:
            return None
        return datetime.timedelta(seconds=self.completed - self.started)

    def __repr__(self) -> str:
        return (
            f"FrozenTrial(number={self.number}, state={self.state}, value={self.value}, "
            f"params={self.params}, user_attrs={self.user_attrs})"
        )

    # With these, `objective(study.best_trial)` runs the objective again on the best parameters.
    def suggest_float(self, name: str, *_: Any, **__: Any) -> Any:
        if name not in self.codes:
            raise InputError(f"Trial {self.number} has no parameter {name!r}.")
        return self.distributions[name].value_of(self.codes[name])

    suggest_int = suggest_categorical = suggest_float

    def set_user_attr(self, key: str, value: Any) -> None:
        """Ignored: the record of a finished trial does not change."""


class Trial:
    """Suggests parameters to an objective."""

    def __init__(self, study: "Study", record: FrozenTrial, proposal: Proposal) -> None:
        self.study = study
        self.number = record.number
        self.record = record
        self._proposal = proposal
        #: Applies a change to the record, if each change must be stored.
        self.store: Callable[[FrozenTrial, Callable[[], None]], None] | None = None

    def suggest_float(
        self, name: str, low: float, high: float, *, step: float | None = None, log: bool = False
    ) -> float:
        try:
            distribution = floats(low, high, log, step)
        except (InputError, TypeError) as error:
            raise _bad_parameter(name, error) from None
        return self.suggest(name, distribution)  # type: ignore[no-any-return]

    def suggest_int(self, name: str, low: int, high: int, step: int = 1, log: bool = False) -> int:
        try:
            distribution = ints(low, high, log, step)
        except (InputError, TypeError) as error:
            raise _bad_parameter(name, error) from None
        return self.suggest(name, distribution)  # type: ignore[no-any-return]

    def suggest_categorical(self, name: str, choices: Sequence[Choice]) -> Choice:
        try:
            distribution = CategoricalDistribution(choices)
        except (InputError, TypeError) as error:
            raise _bad_parameter(name, error) from None
        known = self._proposal.space.get(name)
        if isinstance(known, CategoricalDistribution) and _is_same(known, distribution):
            distribution = known
        return self.suggest(name, distribution)  # type: ignore[no-any-return]

    def suggest_uniform(self, name: str, low: float, high: float) -> float:
        return self.suggest_float(name, low, high)

    def suggest_loguniform(self, name: str, low: float, high: float) -> float:
        return self.suggest_float(name, low, high, log=True)

    def suggest_discrete_uniform(self, name: str, low: float, high: float, q: float) -> float:
        return self.suggest_float(name, low, high, step=q)

    def suggest(self, name: str, distribution: Distribution) -> Any:
        """A value from a distribution. Asked for again, a parameter keeps its value."""
        record, proposal = self.record, self._proposal
        if name in record.codes:
            return self._repeat(name, distribution)
        if record.state:
            raise InputError(f"Trial {self.number} has finished, and takes no new parameter.")
        if proposal.space.get(name) is distribution:
            code = proposal.codes[name]
        else:
            code = self._unusual_code(name, distribution)
        if self.store is None:
            record.distributions[name], record.codes[name] = distribution, code
        else:
            self.store(record, functools.partial(_set_parameter, record, name, distribution, code))
        return distribution.value_of(code)

    def set_user_attr(self, key: str, value: Any) -> None:
        value = self.study.ledger.storable(key, value)
        if self.store is not None or self.record.state.is_finished():
            self.study.ledger.change(
                self.record, lambda: self.record.user_attrs.update({key: value})
            )
        else:  # Stored with the trial's end: a write now would make that one wait its turn.
            self.record.user_attrs[key] = value

    @property
    def params(self) -> dict[str, Any]:
        return self.record.params

    @property
    def distributions(self) -> Distributions:
        return dict(self.record.distributions)

    @property
    def user_attrs(self) -> dict[str, Any]:
        return dict(self.record.user_attrs)

    @property
    def datetime_start(self) -> datetime.datetime | None:
        return self.record.datetime_start

    def report(self, *_: Any, **__: Any) -> NoReturn:
        raise lacking("Pruning (trial.report and trial.should_prune)")

    should_prune = report

    def set_constraint(self, *_: Any, **__: Any) -> NoReturn:
        raise lacking("trial.set_constraint")

    def _unusual_code(self, name: str, distribution: Distribution) -> float:
        if not isinstance(name, str):
            raise InputError(f"A parameter's name must be text, not {name!r}.")
        fixed = self.record.fixed or {}
        if name not in fixed:
            return self.study.proposer.code_for(self._proposal, name, distribution)
        try:
            code = distribution.code_of(fixed[name])
        except InputError as error:
            raise _bad_parameter(name, error) from None
        if distribution.coordinate_of(code, distribution) is None:
            message = f"The enqueued {name}={fixed[name]!r} is outside {distribution}."
            warnings.warn(message, MetaheurWarning, stacklevel=4)
        return code

    def _repeat(self, name: str, distribution: Distribution) -> Any:
        first = self.record.distributions[name]
        if first != distribution:
            message = (
                f"The parameter {name!r} was suggested from {first}, then from {distribution}."
            )
            if type(first) is not type(distribution) or isinstance(first, CategoricalDistribution):
                raise InputError(message)
            warnings.warn(f"{message} It keeps its first value.", MetaheurWarning, stacklevel=4)
        return first.value_of(self.record.codes[name])


def lacking(part: str) -> NotSupportedError:
    return NotSupportedError(
        f"{part} is a part of Optuna that metaheur lacks. To keep it, stay with Optuna and pass "
        "sampler=metaheur.OptunaSampler(), or convert a study with study.to_optuna()."
    )


def _set_parameter(record: FrozenTrial, name: str, source: Distribution, code: float) -> None:
    record.distributions[name], record.codes[name] = source, code


def _is_same(known: CategoricalDistribution, given: CategoricalDistribution) -> bool:
    """Whether they hold the very same objects, so that trials may share one."""
    return known == given and all(a is b for a, b in zip(known.choices, given.choices, strict=True))


def _bad_parameter(name: str, error: Exception) -> InputError:
    return InputError(f"Parameter {name!r}: {error}")
