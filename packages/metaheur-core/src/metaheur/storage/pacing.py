"""Decides when to write: at once for slow work, in groups for quick work, and never late."""

import threading
import warnings
from collections.abc import Callable
from time import perf_counter

from metaheur.contracts.errors import MetaheurWarning, RegistryError

#: The share of the time that writing may take, as long as no change waits too long for it.
_SHARE = 0.03
_LONGEST_WAIT = 0.5
#: The timer fires this much after a write is due: a busy caller then writes first, by itself.
_TIMER_SLACK = 0.05


class Pacer:
    """Calls `write`, under `lock`, soon after each `touch`.

    `burst` is how many seconds of idle time may be saved up, to write several changes at once.
    """

    def __init__(self, write: Callable[[], None], lock: threading.RLock, burst: float = 0) -> None:
        self._write = write
        self._lock = lock
        self._burst = burst
        self._due = perf_counter() + (-burst if burst else _LONGEST_WAIT / 2)
        self._timer: threading.Timer | None = None

    def touch(self) -> None:
        """Note that there is something to write."""
        wait = self._due - perf_counter()
        if wait <= 0:
            self.flush()
        elif self._timer is None:
            # Not a daemon: the interpreter waits for it, so an exit loses nothing.
            timer = self._timer = threading.Timer(wait + _TIMER_SLACK, self._on_time)
            timer.daemon = False
            timer.start()

    def flush(self) -> None:
        with self._lock:
            self.cancel()
            began = perf_counter()
            self._write()
            ended = perf_counter()
            paid_off = max(self._due, began - self._burst) + (ended - began) / _SHARE
            self._due = min(paid_off, ended + _LONGEST_WAIT)

    def cancel(self) -> None:
        timer, self._timer = self._timer, None
        if timer is not None:
            timer.cancel()

    def _on_time(self) -> None:
        with self._lock:
            if self._timer is threading.current_thread():
                try:
                    self.flush()
                except RegistryError as error:
                    # The change is still pending: the caller's next write tries again, and raises.
                    warnings.warn(str(error), MetaheurWarning, stacklevel=1)
