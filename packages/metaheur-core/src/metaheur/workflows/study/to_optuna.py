"""Copies a study into an Optuna storage, for its plots and for optuna-dashboard."""

import contextlib
import json
import os
import shutil
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna import distributions as theirs

from metaheur.contracts.errors import InputError
from metaheur.contracts.files import replacing
from metaheur.storage.database import Storage, storage_path
from metaheur.storage.registry import to_text
from metaheur.workflows.study import distributions as ours
from metaheur.workflows.study.trial import FrozenTrial


def export_study(
    name: str,
    direction: Any,
    trials: Sequence[FrozenTrial],
    user_attrs: Mapping[str, Any],
    storage: Storage | None,
) -> optuna.Study:
    def copy_into(target: Any) -> optuna.Study:
        try:
            study = optuna.create_study(storage=target, study_name=name, direction=direction)
        except optuna.exceptions.DuplicatedStudyError:
            raise InputError(f"{storage} already holds an Optuna study named {name!r}.") from None
        for key, value in _plain(user_attrs).items():
            study.set_user_attr(key, value)
        study.add_trials(_trial(trial) for trial in trials)
        return study

    if storage is None or "://" in os.fspath(storage).removeprefix("sqlite:///"):
        return copy_into(None if storage is None else os.fspath(storage))
    path = storage_path(storage)
    with replacing(path) as draft:
        if path.exists() and path.stat().st_size:
            _check_is_optunas(path)
            shutil.copyfile(path, draft)
        # The draft is synced once at its end, so Optuna's many commits need not be.
        database = optuna.storages.RDBStorage("sqlite://", {"creator": lambda: _unsynced(draft)})
        try:
            copy_into(database)
        finally:
            database.remove_session()
            database.engine.dispose()
    return optuna.load_study(study_name=name, storage=f"sqlite:///{path}")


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


def _trial(trial: FrozenTrial) -> optuna.trial.FrozenTrial:
    ranges = {name: _distribution(trial.distributions[name], c) for name, c in trial.codes.items()}
    copy = optuna.create_trial(
        state=optuna.trial.TrialState[trial.state.name],
        value=trial.value,
        params={name: ranges[name].to_external_repr(code) for name, code in trial.codes.items()},
        distributions=ranges,
        user_attrs=_plain(trial.user_attrs),
        system_attrs={} if trial.fixed is None else {"fixed_params": _plain(trial.fixed)},
    )
    copy.datetime_start = trial.datetime_start or copy.datetime_start
    copy.datetime_complete = trial.datetime_complete or copy.datetime_complete
    return copy


def _distribution(source: ours.Distribution, code: float) -> theirs.BaseDistribution:
    if isinstance(source, ours.CategoricalDistribution):
        simple = (type(None), bool, int, float, str)
        pairs = zip(source.choices, source.labels, strict=True)
        return theirs.CategoricalDistribution([c if type(c) in simple else t for c, t in pairs])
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
    return dict(json.loads(to_text(attrs)))
