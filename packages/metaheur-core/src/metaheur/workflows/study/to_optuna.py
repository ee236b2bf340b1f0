"""Copies a study into an Optuna storage, for its plots and for optuna-dashboard."""

import contextlib
import functools
import itertools
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import optuna
import sqlalchemy.exc
import sqlalchemy.orm
from optuna import distributions as theirs
from optuna.storages._rdb import models

from metaheur.contracts.errors import InputError
from metaheur.contracts.files import replacing
from metaheur.storage.database import Storage, is_memory, storage_path
from metaheur.storage.registry import to_text
from metaheur.workflows.study import distributions as ours
from metaheur.workflows.study.trial import FrozenTrial

_TRIALS_AT_ONCE = 1000


def export_study(
    name: str,
    direction: Any,
    trials: Sequence[FrozenTrial],
    user_attrs: Mapping[str, Any],
    storage: Storage | None,
) -> optuna.Study:
    def create_in(target: Any) -> optuna.Study:
        try:
            study = optuna.create_study(storage=target, study_name=name, direction=direction)
        except optuna.exceptions.DuplicatedStudyError:
            raise InputError(
                f"{storage} already holds an Optuna study named {name!r}: export to another file."
            ) from None
        except (sqlalchemy.exc.SQLAlchemyError, ImportError) as error:
            raise InputError(f"Optuna cannot open that storage: {error}") from error
        for key, value in _plain(user_attrs).items():
            study.set_user_attr(key, value)
        return study

    storage = None if is_memory(storage) else storage
    copies = map(_Converter(trials).convert, trials)
    if storage is None or "://" in os.fspath(storage).removeprefix("sqlite:///"):
        study = create_in(None if storage is None else os.fspath(storage))
        study.add_trials(copies)
        return study
    path = storage_path(storage)
    with replacing(path) as draft:
        if path.exists() and path.stat().st_size:
            _check_is_optunas(path)
            shutil.copyfile(path, draft)
        # The draft is synced once at its end, so Optuna's many commits need not be.
        database = optuna.storages.RDBStorage("sqlite://", {"creator": lambda: _unsynced(draft)})
        try:
            _insert(database, create_in(database)._study_id, copies)
        finally:
            database.remove_session()
            database.engine.dispose()
    return optuna.load_study(study_name=name, storage=f"sqlite:///{path}")


def _insert(
    database: optuna.storages.RDBStorage, study_id: int, trials: Iterator[optuna.trial.FrozenTrial]
) -> None:
    """Add trials in bulk: Optuna's `add_trials` makes several queries for each parameter."""
    numbered = enumerate(trials)
    as_json = functools.lru_cache(maxsize=10_000)(theirs.distribution_to_json)
    with sqlalchemy.orm.Session(database.engine) as session, session.begin():
        while group := list(itertools.islice(numbered, _TRIALS_AT_ONCE)):
            heads = [
                models.TrialModel(
                    study_id=study_id,
                    number=number,
                    state=trial.state,
                    datetime_start=trial.datetime_start,
                    datetime_complete=trial.datetime_complete,
                )
                for number, trial in group
            ]
            session.add_all(heads)
            session.flush()
            tables: dict[Any, list[dict[str, Any]]] = {}
            for head, (_, trial) in zip(heads, group, strict=True):
                for model, row in _rows(trial, as_json):
                    tables.setdefault(model, []).append({"trial_id": head.trial_id, **row})
            for model, rows in tables.items():
                session.execute(model.__table__.insert(), rows)


def _rows(trial: optuna.trial.FrozenTrial, as_json: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    if trial.value is not None:
        value, kind = models.TrialValueModel.value_to_stored_repr(trial.value)
        yield models.TrialValueModel, {"objective": 0, "value": value, "value_type": kind}
    for name, one in trial.distributions.items():
        code = one.to_internal_repr(trial.params[name])
        row = {"param_name": name, "param_value": code, "distribution_json": as_json(one)}
        yield models.TrialParamModel, row
    for model, attrs in (
        (models.TrialUserAttributeModel, trial.user_attrs),
        (models.TrialSystemAttributeModel, trial.system_attrs),
    ):
        for key, attr in attrs.items():
            yield model, {"key": key, "value_json": json.dumps(attr)}


def _unsynced(path: os.PathLike[str]) -> sqlite3.Connection:
    connection = sqlite3.connect(path)
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
    return connection


def _check_is_optunas(path: os.PathLike[str]) -> None:
    try:
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.execute("SELECT 1 FROM studies, version_info")
    except sqlite3.Error:
        raise InputError(f"{path} exists and is not an Optuna storage: choose another.") from None


class _Converter:
    """Optuna lets a name have one kind of range, and one list of choices, in all trials.

    So a name's choices are merged, and a second kind of range goes under a name of its own.
    """

    def __init__(self, trials: Sequence[FrozenTrial]) -> None:
        self._kinds: dict[str, str] = {}
        choices: dict[str, dict[str, Any]] = {}
        for name, one in dict.fromkeys(pair for t in trials for pair in t.distributions.items()):
            self._kinds.setdefault(name, _kind(one))
            if isinstance(one, ours.CategoricalDistribution):
                plain = map(_plain_choice, one.choices, one.labels)
                choices.setdefault(name, {}).update(zip(one.labels, plain, strict=True))
        self._choices = {
            name: (by_label, theirs.CategoricalDistribution(list(by_label.values())))
            for name, by_label in choices.items()
        }

    def convert(self, trial: FrozenTrial) -> optuna.trial.FrozenTrial:
        params: dict[str, Any] = {}
        ranges: dict[str, theirs.BaseDistribution] = {}
        for name, code in trial.codes.items():
            source = trial.distributions[name]
            key = name if _kind(source) == self._kinds[name] else f"{name} ({_kind(source)})"
            if isinstance(source, ours.CategoricalDistribution):
                by_label, ranges[key] = self._choices[name]
                params[key] = by_label[source.labels[int(code)]]
            else:
                params[key], ranges[key] = code, _numbers(source, code)
        copy = optuna.create_trial(
            state=optuna.trial.TrialState[trial.state.name],
            value=trial.value,
            params=params,
            distributions=ranges,
            user_attrs=_plain(trial.user_attrs),
            system_attrs={} if trial.fixed is None else {"fixed_params": _plain(trial.fixed)},
        )
        copy.datetime_start = trial.datetime_start or copy.datetime_start
        copy.datetime_complete = trial.datetime_complete or copy.datetime_complete
        return copy


def _kind(source: ours.Distribution) -> str:
    if isinstance(source, ours.CategoricalDistribution):
        return "categorical"
    kind = "int" if isinstance(source, ours.IntDistribution) else "float"
    return f"log {kind}" if source.log else kind


def _plain_choice(choice: Any, label: str) -> Any:
    choice = choice.item() if isinstance(choice, np.generic) else choice
    return choice if type(choice) in (type(None), bool, int, float, str) else label


def _numbers(
    source: ours.FloatDistribution | ours.IntDistribution, code: float
) -> theirs.BaseDistribution:
    is_int = isinstance(source, ours.IntDistribution)
    kind: Any = theirs.IntDistribution if is_int else theirs.FloatDistribution
    low, high, step = source.low, source.high, source.step
    coordinate = source.coordinate_of(code, source)
    if coordinate is None or (source.is_whole and source.code_at(coordinate) != code):
        # An enqueued value may lie off the range, which Optuna would refuse.
        low, high, step = min(low, code), max(high, code), 1 if is_int else None
    elif source.is_whole:
        high = source.code_at(source.bounds[1])
    return kind(low, high, log=source.log, step=step)  # type: ignore[no-any-return]


def _plain(attrs: Mapping[str, Any]) -> dict[str, Any]:
    return dict(json.loads(to_text(attrs))) if attrs else {}
