"""The evaluations of a `minimize` run, stored as chunks of outcomes.

A chunk keeps no points but its best: a replay proposes them again, and checks its checksum.
"""

import threading
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from metaheur.contracts.optimizer import Array
from metaheur.engine.ranking import rank
from metaheur.engine.record import Record
from metaheur.engine.run import Plan
from metaheur.storage.database import Database
from metaheur.storage.pacing import Pacer
from metaheur.storage.registry import Claim

#: Waiting points are reduced to a chunk at this many bytes, so that memory stays flat.
_WAITING_BYTES = 1_000_000


@dataclass(frozen=True)
class Chunk:
    """Consecutive evaluations from the index `first` on."""

    first: int
    outcomes: Array
    checksum: int
    best_point: Array

    @property
    def end(self) -> int:
        return self.first + len(self.outcomes)

    def add_to(self, record: Record) -> None:
        points = np.broadcast_to(self.best_point, (len(self.outcomes), len(self.best_point)))
        record.add(self.first, points, self.outcomes.copy())


def checksum(points: Array | bytes, before: int = 0) -> int:
    return zlib.crc32(points if isinstance(points, bytes) else points.tobytes(), before)


def read_chunks(database: Database, run_id: int, first: int = 0) -> Iterator[Chunk]:
    """A run's chunks in order. They are read a few at a time, so as not to block writers."""
    query = (
        "SELECT first, count, checksum, best_point, outcomes FROM chunks "
        "WHERE run = ? AND first >= ? ORDER BY first LIMIT 16"
    )
    while True:
        with database.transaction(write=False) as sql:
            rows = sql.execute(query, [run_id, first]).fetchall()
        if not rows:
            return
        for start, count, crc, point, blob in rows:
            outcomes = np.frombuffer(blob, "<f8").reshape(count, -1)
            outcomes = outcomes[:, 0] if outcomes.shape[1] == 1 else outcomes
            first = start + count
            yield Chunk(start, outcomes, crc, np.frombuffer(point, "<f8"))


class Journal:
    """A listener of the run loop that stores what it hears.

    Every step can be cut short by Ctrl-C and done again: nothing is dropped before it is stored.
    """

    def __init__(self, claim: Claim, plan: Plan, outcome_shape: tuple[int, ...]) -> None:
        self._claim = claim
        self._plan = plan
        self._outcome_shape = outcome_shape
        self._waiting: list[tuple[int, int, bytes, bytes]] = []
        self._waiting_bytes = 0
        self._chunks: dict[int, Chunk] = {}
        self._lock = threading.RLock()
        self._pacer = Pacer(self.write, self._lock)
        self._best = Record(plan.sign)
        #: Columns of the run's row to set at the next write.
        self.changes: dict[str, Any] = {}

    def __call__(self, first: int, points: Array, outcomes: Array) -> None:
        self._waiting.append((first, len(outcomes), points.tobytes(), outcomes.tobytes()))
        self._waiting_bytes += points.nbytes
        if self._waiting_bytes > _WAITING_BYTES:
            self._seal()
        self._pacer.touch()

    def remember(self, chunk: Chunk) -> None:
        """Count a chunk towards the best point that the registry shows."""
        chunk.add_to(self._best)

    def write(self, **columns: Any) -> None:
        """Store all that waits, and set `columns` of the run's row."""
        with self._lock:
            self._pacer.cancel()
            self._seal()
            run_id = self._claim.run.id
            with self._claim.writing(**{**self._summary(), **self.changes, **columns}) as sql:
                for chunk in self._chunks.values():
                    row = [run_id, chunk.first, len(chunk.outcomes), chunk.checksum]
                    blobs = [a.astype("<f8").tobytes() for a in (chunk.best_point, chunk.outcomes)]
                    added = sql.execute(
                        "INSERT OR IGNORE INTO chunks VALUES (?, ?, ?, ?, ?, ?)", row + blobs
                    ).rowcount
                    count = added * len(chunk.outcomes)
                    sql.execute("UPDATE runs SET nfev = nfev + ? WHERE id = ?", [count, run_id])
            self._chunks = {}

    def _summary(self) -> dict[str, Any]:
        best = self._best
        if best.point is None:
            return {}
        x = self._plan.space.decode(best.point[None])[0]
        return {"result": {"x": x.tolist(), "fun": best.value, "violation": best.violation}}

    def _seal(self) -> None:
        with self._lock:
            count = len(self._waiting)
            groups: list[list[tuple[int, int, bytes, bytes]]] = []
            end = -1
            for piece in sorted(self._waiting[:count]):
                if piece[0] != end:
                    groups.append([])
                groups[-1].append(piece)
                end = piece[0] + piece[1]
            for group in groups:
                chunk = self._chunks[group[0][0]] = self._chunk(group)
                self.remember(chunk)
            del self._waiting[:count]
            self._waiting_bytes = 0

    def _chunk(self, pieces: list[tuple[int, int, bytes, bytes]]) -> Chunk:
        firsts, _, point_blocks, outcome_blocks = zip(*pieces, strict=True)
        points = b"".join(point_blocks)
        outcomes = np.frombuffer(b"".join(outcome_blocks)).reshape(-1, *self._outcome_shape)
        best = rank(outcomes, self._plan.sign).argmin()
        best_point = np.frombuffer(points).reshape(len(outcomes), -1)[best].copy()
        return Chunk(firsts[0], outcomes, checksum(points), best_point)
