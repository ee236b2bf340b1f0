"""Which points stay in a population."""

from metaheur.contracts.optimizer import Array
from metaheur.kernels.compile import inlined, lean_kernel


@inlined
def copy_row(source: Array, row: int, target: Array, place: int) -> None:
    # Assigning a slice would take seconds to compile.
    for j in range(source.shape[1]):
        target[place, j] = source[row, j]


@inlined
def best_and_worst(values: Array) -> tuple[int, int]:
    """The positions of the first least and the first greatest value."""
    best = worst = 0
    least = greatest = values[0]
    for i in range(values.size):
        if values[i] < least:
            best, least = i, values[i]
        if values[i] > greatest:
            worst, greatest = i, values[i]
    return best, worst


@lean_kernel
def keep_better(points: Array, values: Array, trials: Array, scores: Array, ties: bool) -> None:
    """Greedy selection: each trial replaces its own parent if better or, with `ties`, as good."""
    for i in range(scores.size):
        if scores[i] < values[i] or (ties and scores[i] == values[i]):
            values[i] = scores[i]
            copy_row(trials, i, points, i)


@lean_kernel
def replace_worst(points: Array, values: Array, trials: Array, scores: Array) -> int:
    """Each trial in turn replaces the worst point if better. Returns how many did."""
    replaced = 0
    _, worst = best_and_worst(values)
    for i in range(scores.size):
        if scores[i] < values[worst]:
            values[worst] = scores[i]
            copy_row(trials, i, points, worst)
            replaced += 1
            _, worst = best_and_worst(values)
    return replaced
