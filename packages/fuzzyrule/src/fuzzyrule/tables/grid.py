"""What every file format is turned into: blocks of cells, all of them text."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fuzzyrule.tables.options import MAX_COLUMNS
from metaheur.contracts.errors import InputError


@dataclasses.dataclass
class Block:
    """Some rows of a file: one Arrow string array a column, with "" for an empty cell."""

    row_numbers: NDArray[np.int64]
    columns: list[pa.Array]
    #: The number of cells that each row was written with.
    widths: NDArray[np.int64]

    @classmethod
    def of_columns(cls, columns: list[pa.Array], first_row: int) -> "Block":
        rows = len(columns[0])
        return cls(np.arange(first_row, first_row + rows), columns, np.full(rows, len(columns)))

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], first_row: int) -> "Block":
        widths = np.array([len(row) for row in rows])
        check_width(widths.max())
        columns = list(itertools.zip_longest(*rows, fillvalue="")) or [("",) * len(rows)]
        arrays = [pa.array(column, pa.string()) for column in columns]
        return cls(np.arange(first_row, first_row + len(rows)), arrays, widths)

    def with_columns(self, columns: list[pa.Array]) -> "Block":
        return dataclasses.replace(self, columns=columns)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def where(self, keep: NDArray[np.bool_]) -> "Block":
        if keep.all():
            return self
        mask = pa.array(keep)
        columns = [column.filter(mask) for column in self.columns]
        return Block(self.row_numbers[keep], columns, self.widths[keep])

    def row_of(self, position: int, text: str) -> int:
        """The number of the first row that has `text` in the column at `position`."""
        return int(self.row_numbers[self.columns[position].index(text).as_py()])

    def head(self, count: int) -> list[tuple[str, ...]]:
        return list(zip(*(column[:count].to_pylist() for column in self.columns), strict=True))


@dataclasses.dataclass
class Grid:
    """A file's cells, and what its format says about them."""

    blocks: Iterator[Block]
    #: The column names, where the format stores them apart from the rows.
    names: list[str] | None = None
    #: The columns that the format declares to be categories.
    categories: frozenset[str] = frozenset()
    #: The columns that it declares to be numbers, which are written with a decimal point.
    numbers: frozenset[str] = frozenset()
    #: Of a text file.
    separator: str | None = None
    #: In a typed file an empty row is a case with nothing known, not a gap in the layout.
    keeps_empty_rows: bool = False
    #: Exact or estimated, and known before the rows are read.
    cell_count: float = 0
    notes: list[str] = dataclasses.field(default_factory=list)


def check_width(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"The table has {count:,} columns. The limit is {MAX_COLUMNS:,}.")
