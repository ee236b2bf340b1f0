"""The best point of a run and the history of its improvements, in bounded memory."""

import numpy as np

from metaheur.contracts.optimizer import INFEASIBLE, INVALID, Array
from metaheur.engine.ranking import PLAIN, rank, values_of
from metaheur.engine.result import History

#: A longer history is thinned to half of this, evenly on a log scale of evaluations.
MAX_HISTORY = 20_000
#: Improving batches wait unsorted up to this many values: one pass over many is cheaper.
_MAX_WAITING = 8_192


class Record:
    """Ranks outcomes, and remembers the best."""

    def __init__(self, sign: float) -> None:
        self.sign = sign
        self.point: Array | None = None
        self.ranked = INVALID
        self.value = np.nan
        self.violation = 0.0
        self._nfev = np.empty(0, dtype=np.int64)
        self._values = np.empty(0)
        self._waiting: list[tuple[int, bytes]] = []
        self._waiting_count = 0

    def add(self, first: int, points: Array, outcomes: Array) -> Array:
        """Note the evaluations from index `first` on, and return their ranked values."""
        if outcomes.ndim == 1:
            ranked = outcomes if self.sign > 0.0 else -outcomes
            best = ranked.argmin()
            least = ranked.item(best)
            # The usual batch needs no ranking. argmin finds NaN first, which fails this test.
            if least >= -PLAIN and ranked.item(ranked.argmax()) <= PLAIN:
                if least < self.ranked:
                    self.point, self.ranked = points[best].copy(), least
                    self.value = self.sign * least
                    self._note(first, ranked)
                return ranked
        ranked = rank(outcomes, self.sign)
        best = ranked.argmin()
        if ranked[best] < self.ranked:
            values = values_of(outcomes)
            self.point, self.ranked = points[best].copy(), ranked.item(best)
            self.value = values.item(best)
            self.violation = outcomes.item(best, 1) if outcomes.ndim == 2 else 0.0
            self._note(first, np.where(ranked < INFEASIBLE, self.sign * values, np.inf))
        return ranked

    def history(self) -> History:
        """The improvements so far. Reading them changes nothing that a later reading shows."""
        nfev, values = self._merged()
        return History(nfev, self.sign * values)

    def _note(self, first: int, values: Array) -> None:
        self._waiting.append((first, values.tobytes()))
        self._waiting_count += len(values)
        if self._waiting_count > _MAX_WAITING:
            self._nfev, self._values = self._merged()
            self._waiting, self._waiting_count = [], 0

    def _merged(self) -> tuple[np.ndarray, Array]:
        if not self._waiting:
            return self._nfev, self._values
        firsts, blocks = zip(*self._waiting, strict=True)
        sizes = np.fromiter(map(len, blocks), np.int64) // 8
        offsets = np.repeat(np.array(firsts) - (sizes.cumsum() - sizes), sizes)
        nfev = np.concatenate([self._nfev, offsets + np.arange(1, len(offsets) + 1)])
        values = np.concatenate([self._values, np.frombuffer(b"".join(blocks))])
        keep = np.flatnonzero(values < np.minimum.accumulate(np.append(np.inf, values[:-1])))
        if len(keep) > MAX_HISTORY:
            marks = np.geomspace(nfev[keep[0]], nfev[keep[-1]], MAX_HISTORY // 2)
            keep = keep[np.unique(np.searchsorted(nfev[keep], marks, side="right") - 1)]
        return nfev[keep], values[keep]
