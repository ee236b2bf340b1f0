"""Names one feature's terms, so that each clause reads as a person would say it."""

from collections.abc import Collection
from typing import NamedTuple

from fuzzyrule.learning.atoms import Atom, Clause, Given
from fuzzyrule.learning.axes import Axis
from fuzzyrule.learning.sample import Sample
from fuzzyrule.model.terms import Blank, Categories, Term, Trapezoid, number_text

#: A ramp is both "Low" and "High" only if neither is true of more than this share of the rows.
BALANCED = 0.72
#: The hedges of the terms on one side, from the middle outwards, by their number.
_HEDGES = (
    (),
    ("",),
    ("", "very "),
    ("", "very ", "extremely "),
    ("fairly ", "", "very ", "extremely "),
)


class Sides(NamedTuple):
    """The term for an atom and the term for its negation. One is enough: "not" gives the other."""

    plain: Term | None
    opposite: Term | None = None


def name_clauses(
    sample: Sample, axis: Axis, clauses: Collection[Clause]
) -> dict[Clause, tuple[Term, bool]]:
    """Each clause's term and whether it is negated, in the order of the terms."""
    atoms = {atom.term: atom for atom, _ in clauses if isinstance(atom, Given)}
    if axis.feature.terms:
        sides = {atom: Sides(term) for term, atom in atoms.items()}
    else:
        sides = _name_ramps(sample, axis, atoms, clauses) | _name_groups(sample, axis, atoms)
        if Blank() in atoms:
            name = "an empty cell" if "missing" in axis.feature.categories else "missing"
            sides[atoms[Blank()]] = Sides(Blank(name))
    named: dict[Clause, tuple[Term, bool]] = {}
    for atom, (plain, opposite) in sides.items():
        for negated, own, other in ((True, opposite, plain), (False, plain, opposite)):
            if (atom, negated) in clauses and (term := own or other):
                named[atom, negated] = term, own is None
    return named


def _name_ramps(
    sample: Sample, axis: Axis, atoms: dict[Term, Given], clauses: Collection[Clause]
) -> dict[Given, Sides]:
    """Ramps below the middle of the data give falling terms, and those above it rising ones."""
    edges = sorted(term.rise for term in atoms if isinstance(term, Trapezoid) and term.rise)
    ramps = [atoms[Trapezoid("", rise=edge)] for edge in edges]
    shares = [sample.mean_degree(ramp) for ramp in ramps]
    lows = first_high = sum(share > 0.5 for share in shares)
    middle = min(range(len(ramps)), key=lambda at: abs(shares[at] - 0.5), default=None)
    if middle is not None and (axis.pair or abs(shares[middle] - 0.5) <= BALANCED - 0.5):
        lows = middle + ((ramps[middle], True) in clauses)
        first_high = middle + ((ramps[middle], False) not in clauses)
    low_names = _names(axis, "low", lows)[::-1]
    high_names = _names(axis, "high", len(ramps) - first_high)
    sides = {}
    for at, (ramp, edge) in enumerate(zip(ramps, edges, strict=True)):
        mean, rest = _means(sample, ramp)
        sides[ramp] = Sides(
            Trapezoid(high_names[at - first_high], edge, missing=mean)
            if at >= first_high
            else None,
            Trapezoid(low_names[at], fall=edge, missing=rest) if at < lows else None,
        )
    return sides


def _name_groups(sample: Sample, axis: Axis, atoms: dict[Term, Given]) -> dict[Given, Sides]:
    sides = {}
    for values in sorted(term.values for term in atoms if isinstance(term, Categories)):
        atom = atoms[Categories("", values)]
        mean, rest = _means(sample, atom)
        name = values[0] if len(values) == 1 else f"one of [{', '.join(values)}]"
        last = axis.feature.categories[-1]
        opposite = Categories(last, (last,), missing=rest) if axis.pair else None
        sides[atom] = Sides(Categories(name, values, missing=mean), opposite)
    return sides


def _names(axis: Axis, side: str, count: int) -> list[str]:
    if axis.pair:
        return [number_text(axis.pair[side == "high"])] * count
    return [f"{hedge}{side}".capitalize() for hedge in _HEDGES[count]]


def _means(sample: Sample, atom: Atom) -> tuple[float, float]:
    """The degrees of an empty cell, for the atom and for its opposite."""
    mean = round(sample.mean_degree(atom), 2)
    return mean, round(1 - mean, 2)
