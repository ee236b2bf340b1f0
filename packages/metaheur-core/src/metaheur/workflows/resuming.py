"""A `minimize` run in a registry: started, resumed, or read back if it has finished."""

import dataclasses
import heapq
import secrets
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from metaheur.contracts.errors import InputError, MetaheurWarning
from metaheur.contracts.optimizer import Array
from metaheur.contracts.problem import Problem
from metaheur.engine.loop import Listener, Loop
from metaheur.engine.ranking import rank
from metaheur.engine.record import Record
from metaheur.engine.result import Result
from metaheur.engine.run import Plan, Run
from metaheur.storage.fingerprint import fingerprint
from metaheur.storage.journal import Chunk, Journal, read_chunks
from metaheur.storage.registry import Registry, StoredRun, result_columns
from metaheur.storage.replay import Diverged, replay
from metaheur.workflows.settings import differences, plan_settings

_FINAL_REASONS = ("budget", "iterations", "target", "converged")
#: How many of the best stored points a run goes on from when it cannot be replayed.
_RESTART_POINTS = 30


class StoredMinimization:
    """One named run. `seed_was_given` is False if the stored seed may stand in for the plan's."""

    def __init__(
        self,
        registry: Registry,
        name: str | None,
        problem: Problem,
        plan: Plan,
        seed_was_given: bool,
    ) -> None:
        self._registry = registry
        self._problem = problem
        self._name = f"{plan.name}-{secrets.token_hex(4)}" if name is None else name
        self._identity = self._identify()
        stored = registry.find(self._name)
        if stored is None or not stored.nfev:
            stored = self._start_afresh(plan)
        if stored.kind != "minimize":
            raise InputError(f"The name {name!r} belongs to a {stored.kind}: use another name.")
        self._stored = stored
        self.plan = (
            plan if seed_was_given else dataclasses.replace(plan, seed=stored.settings["seed"])
        )

    def complete(self, loop: Loop, accept_changed_objective: bool, replay_all: bool) -> Result:
        """Check that this is the stored run, and bring it to its end."""
        self._check(loop, accept_changed_objective)
        if self._stored.state == "finished":
            if replay_all:
                self._restore(loop)
            return self._read_back()
        claim = self._registry.claim(self._name)
        self._stored = claim.run  # Another process may have gone on with it meanwhile.
        journal = Journal(claim, self.plan, loop.objective.outcome_shape)
        ending: dict[str, Any] = {"state": "failed"}
        try:
            result = dataclasses.replace(self._drive(loop, journal), name=self._name)
            is_final = result.reason in _FINAL_REASONS
            ending = {"state": "finished" if is_final else "stopped", **result_columns(result)}
            return result
        except KeyboardInterrupt:
            ending = {"state": "interrupted"}
            raise
        finally:
            try:
                self._drop_changing_data(journal)
                journal.write(**ending)
            finally:
                claim.abandon()

    def _start_afresh(self, plan: Plan) -> StoredRun:
        with self._registry.database.transaction():
            stored = self._registry.find(self._name)
            if stored is not None:
                is_dead_start = stored.state in ("failed", "interrupted") and not stored.nfev
                if stored.kind != "minimize" or not is_dead_start:
                    return stored
                self._registry.delete(self._name)  # It holds nothing: a mended objective may run.
            settings = plan_settings(plan, self._problem)
            return self._registry.add(self._name, "minimize", settings, details=self._identity)

    def _drive(self, loop: Loop, journal: Journal) -> Result:
        details = journal.changes["details"] = {**self._stored.details, **self._identity}
        for chunk in self._chunks():
            journal.remember(chunk)
        try:
            run, awaited = self._restore(loop)
        except Diverged:
            details["restart"] = self._restart_point()
            self._stored = dataclasses.replace(self._stored, details=details)
            warnings.warn(
                f"The run {self._name!r} cannot be replayed: its optimizer now proposes other "
                f"points, as it may after an upgrade. Its {self._stored.nfev:,} evaluations are "
                "kept, and the rest of the budget is spent from the best of them.",
                MetaheurWarning,
                stacklevel=4,
            )
            run, awaited = self._restore(loop)

        def after_first_evaluation(*_: object) -> None:
            self._drop_changing_data(journal)
            loop.listeners = listeners

        listeners: list[Listener] = [journal, *loop.listeners]
        loop.listeners = [after_first_evaluation, *listeners]
        if awaited is not None:
            loop.finish_batch(run, *awaited)
        loop.drive(run)
        return run.result()

    def _restore(self, loop: Loop) -> tuple[Run, Any]:
        plan, record, spent = self.plan, Record(self.plan.sign), 0
        if restart := self._stored.details.get("restart"):
            spent = restart["spent"]
            plan = dataclasses.replace(plan, start=np.array(restart["points"]))
            if plan.iterations is not None:
                done = spent // plan.optimizer.iteration_cost(len(plan.space.lower))
                plan = dataclasses.replace(plan, iterations=max(1, plan.iterations - done))
            for chunk in self._chunks():
                if chunk.first < spent:
                    chunk.add_to(record)
        run = Run(plan, spent, record)
        return run, replay(run, self._chunks(spent), loop.listeners)

    def _restart_point(self) -> dict[str, Any]:
        best = heapq.nsmallest(_RESTART_POINTS, self._chunks(), key=self._least)
        spent = max((chunk.end for chunk in self._chunks()), default=0)
        return {"spent": spent, "points": [chunk.best_point.tolist() for chunk in best]}

    def _read_back(self) -> Result:
        result = self._registry.result(self._stored)
        note = f" This result comes from storage: the run {self._name!r} had finished."
        return dataclasses.replace(result, message=result.message + note)

    def _check(self, loop: Loop, accept_changed_objective: bool) -> None:
        stored = self._stored
        changed = differences(stored.settings, plan_settings(self.plan, self._problem))
        advice = "Use another name, or delete that run with `metaheur runs delete`."
        if not accept_changed_objective and (change := self._objective_change(loop)):
            changed.append(change)
            advice += " To go on with a changed objective, pass accept_changed_objective=True."
        if changed:
            lines = "".join(f"\n  {line}" for line in changed)
            raise InputError(f"The stored run {self._name!r} is another one:{lines}\n{advice}")

    def _objective_change(self, loop: Loop) -> str | None:
        then, now = self._stored.details, self._identity
        is_same_python = then["python"] == now["python"]  # Bytecode differs between versions.
        if is_same_python and then["code"] != now["code"]:
            return "objective: its code, or a constraint's, has changed"
        names = [name for name, digest in then["data"].items() if now["data"].get(name) != digest]
        # Captured data may be a mere log path or start time, so the values decide.
        if (names or not is_same_python) and not self._gives_stored_values(loop):
            return f"objective: it gives other values (changed: {', '.join(names) or 'Python'})"
        return None

    def _gives_stored_values(self, loop: Loop) -> bool:
        first = next(self._chunks(), None)
        if first is None:
            return False
        best = min(self._chunks(), key=self._least)
        for chunk in {first.first: first, best.first: best}.values():
            index = int(rank(chunk.outcomes, self.plan.sign).argmin())
            outcomes: Array = loop.objective.evaluate(
                self.plan.space.decode(chunk.best_point[None])
            )
            if loop.noise:
                loop.noise.add(chunk.first + index, outcomes)
            if not np.allclose(outcomes[0], chunk.outcomes[index], 1e-12, 0, equal_nan=True):
                return False
        return True

    def _identify(self) -> dict[str, Any]:
        given = self._problem.constraints
        constraints = given if isinstance(given, list | tuple) else [given] if given else []
        found = fingerprint(self._problem.objective, *constraints)
        return {"python": list(sys.version_info[:2]), "code": found.code, "data": found.data}

    def _drop_changing_data(self, journal: Journal) -> None:
        """What the objective itself changes, such as a counter or a cache, does not identify it."""
        now = self._identify()["data"]
        kept = {name: was for name, was in self._identity["data"].items() if now.get(name) == was}
        self._identity["data"] = kept
        journal.changes["details"] = {**self._stored.details, **self._identity}

    def _chunks(self, first: int = 0) -> Iterator[Chunk]:
        return read_chunks(self._registry.database, self._stored.id, first)

    def _least(self, chunk: Chunk) -> float:
        return float(rank(chunk.outcomes, self.plan.sign).min())
