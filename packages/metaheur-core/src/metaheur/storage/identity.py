"""What identifies a stored run's objective, which may change its own data as it runs."""

import sys
from typing import Any

from metaheur.contracts.problem import Problem
from metaheur.storage.fingerprint import Fingerprint, fingerprint


class ObjectiveIdentity:
    """`details` is stored with the run: `data` as the run found it, and `left` as it left it."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._found = self._fingerprint()
        self.details: dict[str, Any] = {
            "python": list(sys.version_info[:2]),
            "code": self._found.code,
            "data": dict(self._found.data),
            "left": {},
        }

    def has_other_code(self, stored: dict[str, Any]) -> bool:
        is_comparable = stored["python"] == self.details["python"]  # Bytecode differs by version.
        return bool(is_comparable and stored["code"] != self.details["code"])

    def changed_data(self, stored: dict[str, Any]) -> list[str]:
        """The names of what is neither as the stored run found it nor as it left it."""
        names = [] if stored["python"] == self.details["python"] else ["Python's version"]
        for name, first in stored["data"].items():
            now = self._found.data.get(name)
            if now in (first, stored.get("left", {}).get(name, first)):
                self.details["data"][name] = first  # A new process will find it so again.
            else:
                names.append(name)
        return names

    def note_own_changes(self) -> None:
        """Forget the objective's counters and caches. A model that it refits still counts."""
        now, data = self._fingerprint().data, self.details["data"]
        for name in self._found.tallies & data.keys():
            if now.get(name) != self._found.data[name]:
                del data[name]
        self.details["left"] = {name: now.get(name) for name in data if now.get(name) != data[name]}

    def _fingerprint(self) -> Fingerprint:
        return fingerprint(*functions_of(self._problem))


def functions_of(problem: Problem) -> list[Any]:
    """The objective and the constraints."""
    return [problem.objective, *problem.listed_constraints]
