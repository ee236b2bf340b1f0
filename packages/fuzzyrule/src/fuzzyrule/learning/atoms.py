"""What rules are made of during the search, before their terms are rounded and named."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from fuzzyrule.model.terms import Blank, Term

#: With both sides of one ramp named, this gives a feature five terms.
MAX_ATOMS_PER_FEATURE = 4


class Ramp(NamedTuple):
    """Rises from 0 at `start` to 1 at `end`, in its axis's standard units. A refit moves both."""

    feature: int
    start: float
    end: float


class Given(NamedTuple):
    """A term that a refit leaves as it is."""

    feature: int
    term: Term


Atom: TypeAlias = Ramp | Given
#: An atom, and whether it is negated.
Clause: TypeAlias = tuple[Atom, bool]
#: Clauses joined by AND: at most one a feature, in the features' order.
Premise: TypeAlias = tuple[Clause, ...]


def is_blank(atom: Atom) -> bool:
    return isinstance(atom, Given) and isinstance(atom.term, Blank)


def joined(premise: Premise, clause: Clause) -> Premise:
    return tuple(sorted((*premise, clause), key=lambda one: one[0].feature))


def atoms_of(premises: Iterable[Premise]) -> list[Atom]:
    return list(dict.fromkeys(atom for premise in premises for atom, _ in premise))


def substituted(premises: Iterable[Premise], new: dict[Atom, Atom]) -> list[Premise]:
    return [
        tuple((new.get(atom, atom), negated) for atom, negated in premise) for premise in premises
    ]
