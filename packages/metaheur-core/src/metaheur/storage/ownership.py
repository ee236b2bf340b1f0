"""Who is writing a run. A dead process owns nothing, so a killed run needs no unlocking."""

import json
import os
import secrets
import socket
import weakref

import psutil

_owners_here: "weakref.WeakValueDictionary[str, Owner]" = weakref.WeakValueDictionary()


class Owner:
    """A writer in this process. It counts until it is retired or forgotten."""

    def __init__(self) -> None:
        pid = os.getpid()
        process = {"host": socket.gethostname(), "pid": pid, "started": _started(pid)}
        self.mark = json.dumps({**process, "token": secrets.token_hex(8)})
        _owners_here[self.mark] = self

    def retire(self) -> None:
        _owners_here.pop(self.mark, None)


def live_process(mark: str) -> int | None:
    """The id of the owner's process if the owner is still at work on this machine.

    Another machine's process cannot be seen. Its run is taken over, and its next write refused.
    """
    owner = json.loads(mark)
    pid = int(owner["pid"])
    if owner["host"] != socket.gethostname():
        return None
    if pid == os.getpid():
        return pid if mark in _owners_here else None
    started = _started(pid)  # Process ids are used again.
    return pid if started is not None and abs(started - owner["started"]) < 2 else None


def _started(pid: int) -> float | None:
    try:
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else float(process.create_time())
    except psutil.Error:
        return None
