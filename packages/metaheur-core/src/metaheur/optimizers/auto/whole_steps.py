"""For mixed problems: step one whole coordinate, and let the continuous ones follow.

Such a step is seldom a gain by itself, so no other part takes it.
"""

import numpy as np

from metaheur.optimizers.auto.descent import Descent
from metaheur.optimizers.auto.ledger import Found, Ledger, Part
from metaheur.optimizers.auto.populations import search_continuous


def step_whole_coordinates(ledger: Ledger, allowance: float) -> Part[None]:
    """Try each step up and down once, and go on with one that gains."""
    columns = ledger.grain.nonzero()[0]
    if len(columns) == ledger.dimension:
        return
    end = ledger.spent + allowance
    moves = [(column, sign) for column in ledger.rng.permutation(columns) for sign in (-1, 1)]
    while moves and ledger.spent < end:
        column, sign = moves[-1]
        home = ledger.best
        point = ledger.snap(home.point)
        point[column] += sign * ledger.grain[column]
        if 0 < point[column] < 1:
            if ledger.walled_batches:
                yield from search_continuous(ledger, point, end - ledger.spent)
            else:
                start = Found(point, (yield point[np.newaxis]).item())
                yield from Descent(ledger, start).run(end - ledger.spent)
        if not ledger.is_gain(home.value, ledger.best.value):
            moves.pop()
