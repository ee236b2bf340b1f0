"""Grows rules one move at a time, refitting after each, until no move earns its price."""

from collections.abc import Callable, Mapping, Sequence

from fuzzyrule.learning.atoms import Premise
from fuzzyrule.learning.directions import Directions
from fuzzyrule.learning.draft import Draft
from fuzzyrule.learning.moves import Budget, Moves
from fuzzyrule.learning.refit import refit
from fuzzyrule.learning.sample import Sample
from fuzzyrule.learning.scan import Scanner
from fuzzyrule.model.terms import Term


def search(
    sample: Sample,
    offered: Mapping[str, Sequence[Term]],
    budget: Budget,
    directions: Directions,
    on_move: Callable[[], object],
) -> Draft:
    scanner, draft = Scanner(sample, offered, budget.price), Draft.without_rules(sample)

    def improved(candidates: list[Premise]) -> Draft | None:
        fresh = [one for one in dict.fromkeys(candidates) if one not in draft.premises]
        for trial in Moves(draft, fresh, directions).promising(budget):
            trial = refit(trial, directions, 2, 0.05 * budget.price)
            if budget.cost(trial) < budget.cost(draft) - 0.1 * budget.price:
                return trial
        return None

    for _ in range(10 + min(budget.conditions, budget.rules * budget.length) * 5 // 4):
        shorter = _shortened(draft.premises)
        opposites = [_opposite(premise) for premise in draft.premises if len(premise) == 1]
        parents = dict.fromkeys([*draft.premises, *shorter, *opposites])
        open_parents = [parent for parent in parents if len(parent) < budget.length]
        better = improved(scanner.extensions(draft, open_parents) + shorter)
        if better is None and budget.length > 1:
            # Two conditions may matter together though neither does alone.
            singles = scanner.extensions(draft, [()])
            better = improved(scanner.extensions(draft, [(), *singles, *map(_opposite, singles)]))
        if better is None:
            break
        draft = better
        on_move()
    return draft


def _shortened(premises: Sequence[Premise]) -> list[Premise]:
    long = [premise for premise in premises if len(premise) > 1]
    return [premise[:at] + premise[at + 1 :] for premise in long for at in range(len(premise))]


def _opposite(single: Premise) -> Premise:
    return tuple((atom, not negated) for atom, negated in single)
