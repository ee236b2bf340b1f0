"""The promise that a seed decides a run, however it is evaluated."""

import functools
import os
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pytest

from metaheur.contracts.problem import Problem
from metaheur.engine.result import Progress, Result
from metaheur.testing.subject import BOX, BUDGET, Subject, bowl, proposals

#: Calls the function on standard input, and saves what it returns.
_CHILD = (
    "import pickle, sys; result = pickle.load(sys.stdin.buffer)(); "
    "open(sys.argv[1], 'wb').write(pickle.dumps(result))"
)


class Repeatability:
    @pytest.mark.parametrize("noise", [0.0, 1.0])
    def test_a_seed_gives_one_run_scalar_vectorized_or_on_workers(
        self, subject: Subject, noise: float
    ) -> None:
        def run(vectorized: bool, **settings: Any) -> Result:
            problem = Problem(bowl, BOX, vectorized, noise=noise)
            return subject.minimize(problem, None, keep_points=True, **settings)

        scalar = run(vectorized=False)
        _assert_same(scalar, run(vectorized=True))
        with ThreadPoolExecutor(2) as threads:
            _assert_same(scalar, run(vectorized=False, workers=threads))

    def test_neither_reads_nor_changes_global_random_state(self, subject: Subject) -> None:
        def run_after_seeding(seed: int) -> Result:
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            before = _global_states()
            result = subject.minimize(keep_points=True)
            assert _global_states() == before, "draw from search.rng only"
            return result

        python_state, numpy_state = pickle.loads(_global_states())
        try:
            _assert_same(run_after_seeding(1), run_after_seeding(2))
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002

    def test_one_instance_serves_two_runs_at_once(self, subject: Subject) -> None:
        alone = list(proposals(subject.build(), BOX, BUDGET))
        shared = subject.build()
        other = proposals(shared, BOX, BUDGET, lambda points: -bowl(points))
        for expected, points in zip(alone, proposals(shared, BOX, BUDGET), strict=True):
            assert np.array_equal(points, expected), "keep a run's state in local variables"
            next(other, None)

    def test_resumes_in_a_new_process_as_if_never_interrupted(
        self, subject: Subject, tmp_path: Path
    ) -> None:
        whole = subject.minimize(keep_points=True)

        def interrupt(progress: Progress) -> None:
            if progress.nfev >= whole.nfev // 2:
                raise KeyboardInterrupt

        run = functools.partial(subject.minimize, storage=tmp_path / "runs.db", name="run")
        with pytest.raises(KeyboardInterrupt):
            run(callback=interrupt)
        resumed = _in_new_process(functools.partial(run, keep_points=True), subject, tmp_path)
        assert not resumed.from_storage
        _assert_same(whole, resumed)


def _assert_same(first: Result, second: Result) -> None:
    np.testing.assert_array_equal(first.points, second.points, "The same seed gave other points.")
    np.testing.assert_array_equal(first.values, second.values)
    assert (first.fun, first.nit, first.reason) == (second.fun, second.nit, second.reason)


def _global_states() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _in_new_process(function: Any, subject: Subject, folder: Path) -> Any:
    # A class from a test file cannot be imported there, so its module travels with it.
    module = sys.modules.get(getattr(subject.optimizer, "__module__", ""))
    if module:
        cloudpickle.register_pickle_by_value(module)
    try:
        payload = cloudpickle.dumps(function)
    finally:
        if module:
            cloudpickle.unregister_pickle_by_value(module)
    answer = folder / "answer.pickle"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", _CHILD, str(answer)]
    subprocess.run(command, input=payload, env=environment, check=True)
    return pickle.loads(answer.read_bytes())
