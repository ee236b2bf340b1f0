"""One call of `Study.optimize`: runs trials until a count, a time or a stop."""

import contextlib
import gc
import logging
import math
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from time import perf_counter
from typing import TYPE_CHECKING, Any

from metaheur.contracts.errors import InputError, NotSupportedError
from metaheur.contracts.options import real_number, whole_number
from metaheur.engine.progress import progress_bar
from metaheur.workflows.study.trial import FrozenTrial, Trial, TrialPruned, TrialState

if TYPE_CHECKING:
    from metaheur.workflows.study.study import Study

logger = logging.getLogger("metaheur")


class Session:
    def __init__(
        self,
        study: "Study",
        objective: Callable[[Trial], Any],
        n_trials: int | None,
        timeout: float | None,
        catch: Iterable[type[Exception]] | type[Exception],
        callbacks: Iterable[Callable[["Study", FrozenTrial], Any]],
        collects_garbage: bool,
    ) -> None:
        if not callable(objective):
            raise InputError(f"The objective must be a function of a trial, not {objective!r}.")
        self.n_trials = sys.maxsize if n_trials is None else whole_number("n_trials", n_trials, 0)
        self.is_stopped = False
        self._study, self._objective = study, objective
        seconds = math.inf if timeout in (None, math.inf) else real_number("timeout", timeout, 0)
        self._deadline = perf_counter() + seconds
        self._catch = tuple(catch) if isinstance(catch, Iterable) else (catch,)
        if not all(isinstance(kind, type) for kind in self._catch):
            raise InputError(f"catch must be exception classes, not {catch!r}.")
        self._callbacks = [callbacks] if callable(callbacks) else list(callbacks)
        self._collects_garbage = collects_garbage
        self._started = 0
        self._lock = threading.Lock()
        self._bar: Any = None

    def run(self, n_jobs: int, progress: bool | None) -> None:
        with contextlib.ExitStack() as stack:
            if progress is not False:
                total = None if self.n_trials == sys.maxsize else self.n_trials
                self._bar = stack.enter_context(progress_bar(total, " trials", progress))
            if n_jobs == 1:
                self._work()
            else:
                self._work_in_threads(n_jobs)

    def _work_in_threads(self, n_jobs: int) -> None:
        from metaheur.engine.workers import worker_count

        count = worker_count(n_jobs, "n_jobs")
        with ThreadPoolExecutor(count) as pool:
            try:
                threads = [pool.submit(self._work) for _ in range(count)]
                wait(threads, return_when=FIRST_EXCEPTION)
            finally:
                self.is_stopped = True
        for thread in threads:
            thread.result()

    def _work(self) -> None:
        study = self._study
        while self._take_turn():
            record = self._run_trial(study.start_trial())
            if self._collects_garbage:
                gc.collect()
            for callback in self._callbacks:
                callback(study, record)
            if self._bar is not None:
                if record is study.ledger.best:
                    self._bar.set_postfix_str(f"best={record.value:.6g}", refresh=False)
                self._bar.update()

    def _take_turn(self) -> bool:
        with self._lock:
            self._started += 1
            is_left = self._started <= self.n_trials and perf_counter() <= self._deadline
        return is_left and not self.is_stopped

    def _run_trial(self, trial: Trial) -> FrozenTrial:
        study = self._study
        try:
            return study.tell(trial, self._objective(trial))
        except TrialPruned:
            return study.tell(trial, state=TrialState.PRUNED)
        except BaseException as error:
            if trial.record.state is not TrialState.RUNNING:  # It was the storage that failed.
                raise
            record = study.tell(trial, state=TrialState.FAIL)
            if not isinstance(error, self._catch) or isinstance(error, NotSupportedError):
                raise
            logger.warning("Trial %d failed with %r, at %s.", trial.number, error, record.params)
            return record
