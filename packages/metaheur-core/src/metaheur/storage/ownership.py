"""Who is writing a run. A dead process owns nothing, so a killed run needs no unlocking."""

import json
import os
import secrets
import socket

import psutil

_forgotten: set[str] = set()


def new_owner() -> str:
    """A mark that names this process, and differs at every call."""
    process = {"host": socket.gethostname(), "pid": os.getpid(), "started": _started(os.getpid())}
    return json.dumps({**process, "token": secrets.token_hex(8)})


def forget_owner(owner: str) -> None:
    """Count one of this process's marks as dead, when it could not be wiped from the file."""
    _forgotten.add(owner)


def live_process(owner: str | None) -> int | None:
    """The id of the owner's process if it still runs on this machine.

    Another machine's process cannot be seen. Its run is taken over, and its next write refused.
    """
    if owner is None or owner in _forgotten:
        return None
    mark = json.loads(owner)
    if mark["host"] != socket.gethostname():
        return None
    started = _started(mark["pid"])
    is_same = started is not None and abs(started - mark["started"]) < 2
    return int(mark["pid"]) if is_same else None


def _started(pid: int) -> float | None:
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else float(process.create_time())
    except psutil.Error:
        return None
