"""A study's trials and attributes, in memory."""

import contextlib
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from metaheur.contracts.errors import InputError
from metaheur.workflows.study.trial import FrozenTrial, TrialState


class Ledger:
    """Every change goes through `lock`. `StoredLedger` also keeps it in a registry."""

    def __init__(self, sign: float) -> None:
        self.sign = sign
        self.lock = threading.RLock()
        self.trials: list[FrozenTrial] = []
        #: The finished trials, in the order in which they finished.
        self.finished: list[FrozenTrial] = []
        self.best: FrozenTrial | None = None
        self.user_attrs: dict[str, Any] = {}
        self._waiting: deque[FrozenTrial] = deque()

    def start(self) -> FrozenTrial:
        """Start the first enqueued trial, or else a new one."""
        self.open()
        while self._waiting and self._waiting[0].state is not TrialState.WAITING:
            self._waiting.popleft()
        if not self._waiting:
            self.trials.append(FrozenTrial(len(self.trials), TrialState.RUNNING))
        trial = self._waiting.popleft() if self._waiting else self.trials[-1]
        trial.state, trial.started = TrialState.RUNNING, time.time()
        return trial

    def finish(self, trial: FrozenTrial, state: TrialState, value: float | None) -> None:
        trial.value, trial.completed, trial.state = value, time.time(), state
        self._file(trial)
        self.changed(trial)

    def append(self, trial: FrozenTrial) -> None:
        """Add an enqueued or finished trial, under the next number."""
        with self.lock:
            self.open()
            trial.number = len(self.trials)
            self.trials.append(trial)
            self._file(trial)
            self.changed(trial)

    def change(self, trial: FrozenTrial | None, apply: Callable[[], None]) -> None:
        """Change a running trial or, with None, the study's attributes."""
        with self.lock:
            self.open()
            if trial is not None and trial.state.is_finished():
                raise InputError(f"Trial {trial.number} has finished, and cannot be changed.")
            apply()
            self.changed(trial)

    def loss(self, trial: FrozenTrial) -> float:
        return math.nan if trial.value is None else self.sign * trial.value

    def _file(self, trial: FrozenTrial) -> None:
        if trial.state is TrialState.WAITING:
            self._waiting.append(trial)
        elif trial.state is not TrialState.RUNNING:
            if self.finished and trial.distributions == self.finished[-1].distributions:
                # One dict for all saves memory, and the garbage collector's time.
                trial.distributions = self.finished[-1].distributions
            self.finished.append(trial)
            best = self.best
            if trial.value is not None and (best is None or self.loss(trial) < self.loss(best)):
                self.best = trial

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, lock=threading.RLock())

    # What follows matters only to a ledger that is stored.

    def refresh(self) -> None:
        """Before reading: take in what others have written."""

    def open(self) -> None:
        """Before a change: become the one writer."""

    def changed(self, trial: FrozenTrial | None) -> None:
        """After a change: have it written."""

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Stay the one writer for a whole block, and write everything at its end."""
        yield

    def storable(self, name: str, value: Any) -> Any:
        """A user's value in the form in which it is kept."""
        return value
