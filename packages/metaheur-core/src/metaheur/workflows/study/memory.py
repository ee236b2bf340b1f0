"""What a study has learned: its space of parameters, and the trials that have finished."""

import heapq
import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from metaheur.contracts.optimizer import Array
from metaheur.engine.space import Space
from metaheur.workflows.study.distributions import (
    CategoricalDistribution,
    Codes,
    Distribution,
    Distributions,
)

#: Repeats are looked for among this many branches of a conditional space.
_MAX_BRANCHES = 64


class Outcome(NamedTuple):
    """A finished trial. `loss` is its value, to be minimised; NaN if it has none."""

    loss: float
    codes: Codes
    distributions: Distributions


class Memory:
    """The space holds every parameter seen so far, so conditional ones have coordinates too."""

    def __init__(self) -> None:
        self.space: Distributions = {}
        self.count = 0
        #: The parameters whose code is not their coordinate.
        self._transformed: list[tuple[str, Distribution]] = []
        self._valid: list[Outcome] = []
        self._losses: dict[
            tuple[tuple[str, Distribution], ...], dict[tuple[float, ...], float]
        ] = {}
        self._branches: list[tuple[tuple[str, ...], dict[tuple[float, ...], float]]] = []
        self._last_branch: tuple[Distributions, dict[tuple[float, ...], float]] = ({}, {})
        self._rivals: dict[str, tuple[Distribution, int]] = {}
        self._changes: Counter[str] = Counter()

    def add(self, outcome: Outcome) -> bool:
        """Remember a trial, and say whether that changed the space."""
        self.count += 1
        if math.isfinite(outcome.loss):
            self._valid.append(outcome)
        distributions, losses = self._last_branch
        is_usual = distributions == outcome.distributions and not self._rivals
        has_changed = not is_usual and self._adopt(outcome.distributions)
        if not is_usual:
            distributions = outcome.distributions
            branch = tuple(distributions.items())
            is_new = branch not in self._losses
            losses = self._losses.setdefault(branch, {})
            self._last_branch = distributions, losses
            if has_changed:
                self._branches = []
            for candidate in self._losses if has_changed else [branch] if is_new else []:
                self._offer_branch(candidate)
        losses[tuple(map(outcome.codes.__getitem__, distributions))] = outcome.loss
        return has_changed

    def loss_of(self, codes: Codes) -> float | None:
        """The loss of an earlier trial whose parameters these would repeat."""
        for names, losses in self._branches:
            loss = losses.get(tuple(map(codes.__getitem__, names)))
            # A trial that failed part-way used only some parameters, and must not bar the rest.
            if loss is not None and (not math.isnan(loss) or len(names) == len(codes)):
                return loss
        return None

    def box(self) -> Space:
        ranges = self.space.values()
        return Space(
            [one.bounds for one in ranges],
            [one.is_whole for one in ranges],
            unordered=[isinstance(one, CategoricalDistribution) for one in ranges],
        )

    def codes_at(self, point: Array) -> Codes:
        codes = dict(zip(self.space, point.tolist(), strict=True))
        for name, distribution in self._transformed:
            codes[name] = distribution.code_at(codes[name])
        return codes

    def best_points(self, count: int, box: Space, rng: np.random.Generator) -> tuple[Array, Array]:
        """The best trials that lie in the space, as points and losses, best first."""
        points, losses = [], []
        for outcome in heapq.nsmallest(4 * count, self._valid, key=lambda outcome: outcome.loss):
            # A parameter that the trial did not use may be anything.
            point = box.decode(rng.uniform(box.lower, box.upper)[None])[0]
            for index, (name, distribution) in enumerate(self.space.items()):
                if name in outcome.codes:
                    origin = outcome.distributions[name]
                    coordinate = distribution.coordinate_of(outcome.codes[name], origin)
                    point[index] = np.nan if coordinate is None else coordinate
            if not np.isnan(point).any():
                points.append(point.clip(box.low, box.high))
                losses.append(outcome.loss)
            if len(points) == count:
                break
        return np.array(points).reshape(-1, len(self.space)), np.array(losses)

    def _offer_branch(self, branch: tuple[tuple[str, Distribution], ...]) -> None:
        is_current = all(self.space[name] == distribution for name, distribution in branch)
        if branch and is_current and len(self._branches) < _MAX_BRANCHES:
            self._branches.append((tuple(name for name, _ in branch), self._losses[branch]))

    def _adopt(self, distributions: Distributions) -> bool:
        """Take in new parameters, and changed ranges once they last.

        A range that depends on another parameter changes all the time, so each change of a range
        must be seen twice as many times in a row as the one before.
        """
        adopted = {}
        for name, distribution in distributions.items():
            rival, streak = self._rivals.pop(name, (distribution, 0))
            if name not in self.space:
                adopted[name] = distribution
            elif self.space[name] != distribution:
                streak = streak + 1 if rival == distribution else 1
                if streak >= 2 ** self._changes[name]:
                    self._changes[name] += 1
                    adopted[name] = distribution
                else:
                    self._rivals[name] = distribution, streak
        if adopted:
            self.space = {**self.space, **adopted}  # A new dict: open proposals keep theirs.
            self._transformed = [
                (name, one)
                for name, one in self.space.items()
                if one.is_whole or getattr(one, "log", False)
            ]
        return bool(adopted)
