"""What a report is made of, as data. `metaheur.reporting` turns it into text, files and pages."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

#: None and NaN are shown as a dash.
Cell: TypeAlias = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Rows of cells. Floats are shown by `number_format`, and saved to CSV and JSON in full.

    `bold` holds the (row, column) places to stress. The title also names the table's files.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    number_format: str = ".3g"
    bold: Collection[tuple[int, int]] = ()


@dataclass(frozen=True)
class Plot:
    """`draw` sizes and fills an empty matplotlib `Figure`; it runs only if the plot is wanted."""

    title: str
    draw: Callable[[Any], None]
    note: str = ""


@dataclass(frozen=True)
class Listing:
    """Text whose lines and spaces matter, such as rules."""

    title: str
    text: str


#: Text is a paragraph.
Block: TypeAlias = str | Table | Plot | Listing


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """`data` holds tables that are saved as CSV but not shown. A single CSV gets the first."""

    title: str
    sections: Sequence[Section]
    introduction: Sequence[str] = ()
    data: Sequence[Table] = ()

    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]
