"""The contract for reproducing a paper. Each package offers its own parts of one."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from metaheur.contracts.document import Table
from metaheur.contracts.specs import Spec


@dataclass(frozen=True)
class ReproductionSpec(Spec):
    """One part of a paper, named "paper/part".

    `factory` takes a `ReproductionSettings`, and returns or yields `Section`s.

    Attributes:
        order: Parts run from the lowest number up.
        optimizers: Those that the part needs. If one is missing, the part is reported and skipped.
        other_parts: The paper's parts in other packages, each with the package that has it.
    """

    order: int = 0
    optimizers: tuple[str, ...] = ()
    other_parts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ReproductionSettings:
    """How to run a part. Hand the last three on to `metaheur.compare`.

    Attributes:
        quick: Use so few runs that the whole paper takes under a minute.
        workers: Anything that `open_executor` takes.
    """

    quick: bool = False
    workers: Any = None
    storage: str | os.PathLike[str] | None = None
    progress: bool | None = False


class Claim(NamedTuple):
    """A statement of the paper beside the measurement. `holds` is None if that cannot decide."""

    statement: str
    paper: str
    ours: str
    holds: bool | None


def claims_table(title: str, claims: Iterable[Claim], note: str = "", quick: bool = False) -> Table:
    """A `quick` run decides no claim."""
    verdicts = {True: "yes", False: "no", None: "undecided"}
    rows = [(*claim[:3], verdicts[None if quick else claim.holds]) for claim in claims]
    return Table(title, ("Claim", "Paper", "Measured", "Holds"), rows, note)
