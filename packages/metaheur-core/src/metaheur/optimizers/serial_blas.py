"""Keeps an optimizer's linear algebra on one thread, and leaves the objective's alone.

Threads change the order of sums, so a seed would give another run on another machine. On small
matrices they are slower too.
"""

import functools
import threading
from typing import Any

from threadpoolctl import ThreadpoolController

from metaheur.contracts.optimizer import Array, Steps

#: The thread count is the process's: two runs must not save and restore it at once.
_LOCK = threading.RLock()


def on_one_thread(steps: Steps) -> Steps:
    """The same endless steps, each computed with BLAS held to one thread."""
    libraries = _blas_libraries()
    values: Array | None = None
    while True:
        with _LOCK:
            threaded = [(one, count) for one in libraries if (count := one.num_threads) != 1]
            for library, _ in threaded:
                library.set_num_threads(1)
            try:
                points = steps.send(values)  # type: ignore[arg-type]
            finally:
                for library, count in threaded:
                    library.set_num_threads(count)
        values = yield points


@functools.cache
def _blas_libraries() -> list[Any]:
    # Called directly: `ThreadpoolController.limit` costs as much as a generation of CMA-ES.
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
