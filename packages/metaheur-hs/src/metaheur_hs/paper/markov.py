"""The paper's discrete model of harmony search: its formulas, and simulations to set beside them.

Each variable takes one of `values` whole numbers, of which 0 is the optimal one.
"""

from dataclasses import dataclass
from math import comb
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from metaheur.contracts.optimizer import Array

Harmonies = NDArray[np.int8]

#: Table 1.
HMS, HMCR, PAR = 20, 0.9, 0.7


@dataclass(frozen=True)
class DiscreteSearch:
    """A pitch adjustment picks "any" value, as Eq. 2 assumes, or a "neighbour", as HS does."""

    dimensions: int
    values: int
    pitch: Literal["any", "neighbour"] = "any"

    def epsilon(self) -> float:
        """Eq. 2: the least chance that a new harmony is the optimum."""
        count, drawn, adjusted = self.dimensions, (1 - HMCR) / self.values, HMCR * PAR / self.values
        return sum(comb(count, k) * drawn ** (count - k) * adjusted**k for k in range(count + 1))

    def hit_rate(self, trials: int, rng: np.random.Generator) -> float:
        """How often a harmony from the worst memory is the optimum."""
        memory = np.broadcast_to(self._worst_memory(), (trials, HMS, self.dimensions))
        return float((~self._improvise(memory, rng).any(axis=1)).mean())

    def still_missing(
        self, iterations: int, runs: int, rng: np.random.Generator, learns: bool
    ) -> Array:
        """The share of runs without the optimum after 0, 1, ... iterations (Eq. 7).

        If the search `learns`, a harmony with a smaller sum replaces the worst member.
        """
        memory = np.tile(self._worst_memory(), (runs, 1, 1))
        shares = np.ones(iterations + 1)
        for iteration in range(1, iterations + 1):
            new = self._improvise(memory, rng)
            if learns:
                sums = memory.sum(axis=2)
                better = np.flatnonzero(new.sum(axis=1) < sums.max(axis=1))
                memory[better, sums.argmax(axis=1)[better]] = new[better]
            memory = memory[new.any(axis=1)]
            shares[iteration] = len(memory) / runs
        return shares

    def _worst_memory(self) -> Harmonies:
        return np.full((HMS, self.dimensions), self.values - 1, dtype=np.int8)

    def _improvise(self, memories: Harmonies, rng: np.random.Generator) -> Harmonies:
        """One new harmony from each of many memories."""
        shape = len(memories), self.dimensions
        members = rng.integers(HMS, size=shape)
        copied = np.take_along_axis(memories, members[:, None], axis=1)[:, 0]
        drawn = rng.integers(self.values, size=shape)
        stepped = np.clip(copied + rng.choice([-1, 1], shape), 0, self.values - 1)
        pitched = np.where(
            rng.random(shape) < PAR, drawn if self.pitch == "any" else stepped, copied
        )
        return np.where(rng.random(shape) < HMCR, pitched, drawn).astype(np.int8)


def stated_rates(dimensions: int) -> tuple[float, float]:
    """Fig. 3: the success rates of HS and of changing one dimension."""
    return ((HMS - 1) / HMS) ** dimensions, (HMS - 1) / HMS / dimensions


def flawed_memory(
    dimensions: int, one_in_each: Literal["harmony", "dimension"]
) -> NDArray[np.bool_]:
    """Which entries of Eq. 9 are not optimal. The two readings agree only if dimensions = HMS."""
    flaws = np.zeros((HMS, dimensions), dtype=bool)
    places = np.arange(HMS if one_in_each == "harmony" else dimensions)
    flaws[places % HMS, places % dimensions] = True
    return flaws


def simulated_rates(
    flaws: NDArray[np.bool_], trials: int, rng: np.random.Generator
) -> tuple[float, float]:
    """How often each method makes a flawless harmony from this memory."""
    dimensions = flaws.shape[1]
    flawless = trials
    for column in flaws.T:  # HS takes every variable from a random member.
        flawless -= int(column[rng.integers(HMS, size=flawless)].sum())
    member, donor = rng.integers(HMS, size=(2, trials))
    changed = rng.integers(dimensions, size=trials)
    left = flaws.sum(axis=1)[member] - flaws[member, changed] + flaws[donor, changed]
    return flawless / trials, float((left == 0).mean())
