"""The table among a file's cells, without its titles, empty rows and totals."""

import itertools
import os
import re
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fuzzyrule.tables.formats import open_grid
from fuzzyrule.tables.grid import Block
from fuzzyrule.tables.header import find_header, header_width, joined_names
from fuzzyrule.tables.options import ReadOptions
from fuzzyrule.tables.words import listing, tidy, value_key
from metaheur.contracts.errors import InputError

_HEAD_ROWS = 100
_FOOT_ROWS = 4
#: Totals, and the fence that closes a table copied from Markdown.
_FOOTER = re.compile(
    r"((grand )?totals?|sum|summe|gesamt|mean|average|mittelwert|median"
    r"|\u5408\u8ba1|\u603b\u8ba1):?|```"
)


class Sheet:
    """A table's column names, and its rows of trimmed text, block by block."""

    def __init__(
        self, source: str | os.PathLike[str], options: ReadOptions, expected: Collection[str] = ()
    ) -> None:
        self.grid = open_grid(source, options, expected)
        self.notes = self.grid.notes
        self._allows_short_rows = options.short_rows
        blocks = map(self._drop_empty_rows, map(_trimmed, self.grid.blocks))
        self._blocks = filter(len, blocks)
        self._first = next(self._blocks, None)
        if self._first is None and self.grid.names is None:
            raise InputError(f"{source} is empty.")
        self.header = self.grid.names or self._take_header(options, expected)
        self.names = [tidy(cell) or f"column {at}" for at, cell in enumerate(self.header, 1)]

    def blocks(self) -> Iterator[Block]:
        """The data rows, with one column for each name. They can be read once."""
        return filter(len, self._data_blocks())

    def _data_blocks(self) -> Iterator[Block]:
        held, self._first = self._first, None
        for block in self._blocks:
            if held:
                yield self._aligned(held)
            held = block
        if held:
            yield self._aligned(self._drop_totals(held))

    def _drop_empty_rows(self, block: Block) -> Block:
        if self.grid.keeps_empty_rows:
            return block
        return block.where(~_rows_equal_to(block, itertools.repeat("")))

    def _take_header(self, options: ReadOptions, expected: Collection[str]) -> list[str]:
        block = self._first
        assert block is not None
        head = block.head(max(20, min(_HEAD_ROWS, 20_000 // len(block.columns))))
        position, first_data = find_header(head, block.row_numbers.tolist(), options, expected)
        self._first = block.where(np.arange(len(block)) >= first_data)
        rows = block.row_numbers
        if position is None:
            names = [""] * int(np.median(block.widths[first_data:]))
        else:
            is_under = position > 0 and rows[position - 1] == rows[position] - 1
            below = head[position + 1] if first_data > position + 1 else None
            joined = joined_names(head[position - 1] if is_under else None, head[position], below)
            if new := [name for name in joined if name not in head[position]]:
                self.notes.append(f"The header has two rows, which name {listing(new)}.")
            width = header_width([joined, *head[position + 1 :]]) if self.grid.separator else None
            names = list(joined[:width])
        if skipped := [str(rows[at]) for at in range(first_data) if at != position]:
            self.notes.append(f"Skipped as a title or units: row {', '.join(skipped)}.")
        return names

    def _aligned(self, block: Block) -> Block:
        width = len(self.names)
        overflow = block.with_columns(block.columns[width:])
        too_long = block.row_numbers[~_rows_equal_to(overflow, itertools.repeat(""))]
        if len(too_long):
            raise InputError(
                f"Row {too_long[0]} has more cells than the {width} of the header. Put quotes "
                "around a value that holds the separator, or use --separator or --header-row."
            )
        # A cell that is left out moves the rest into the wrong columns. A footnote has only one.
        is_short = (block.widths < width) & (block.widths > 1) & (not self._allows_short_rows)
        if is_short.any():
            at = is_short.argmax()
            raise InputError(
                f"Row {block.row_numbers[at]} has {block.widths[at]} cells, and the table has "
                f"{width} columns. Correct it or, if it lacks its last cells, add --short-rows."
            )
        padding = [pa.repeat("", len(block))] * (width - len(block.columns))
        block = block.with_columns(block.columns[:width] + padding)
        if self.grid.names is None:  # Files joined end to end repeat their header.
            block = block.where(~_rows_equal_to(block, iter(self.header)))
        return block

    def _drop_totals(self, block: Block) -> Block:
        """Drop the last rows that start with a word such as "Total", if no other row has it."""
        keep = np.ones(len(block), dtype=bool)
        for row in range(max(1, len(block) - _FOOT_ROWS), len(block)):
            column = next((one for one in block.columns if one[row].as_py()), block.columns[0])
            word = column[row].as_py()
            if _FOOTER.fullmatch(value_key(word)) and pc.sum(pc.equal(column, word)).as_py() == 1:
                keep[row] = False
                self.notes.append(f"Skipped row {block.row_numbers[row]}: it starts with {word!r}.")
        return block.where(keep)


def _trimmed(block: Block) -> Block:
    return block.with_columns([pc.utf8_trim_whitespace(column) for column in block.columns])


def _rows_equal_to(block: Block, cells: Iterator[str]) -> NDArray[np.bool_]:
    equal = np.ones(len(block), dtype=bool)
    for column, cell in zip(block.columns, cells, strict=False):
        equal &= pc.equal(column, cell).to_numpy(zero_copy_only=False)
        if not equal.any():
            break
    return equal
