"""Finds the row of column names among a file's first rows."""

import collections
import itertools
import re
import statistics
from collections.abc import Collection

from fuzzyrule.tables.numbers import is_number, looks_numeric
from fuzzyrule.tables.options import ReadOptions
from fuzzyrule.tables.words import NOT_NUMBERS, listing, name_key
from metaheur.contracts.errors import InputError

#: What a column with no name is called.
UNNAMED = re.compile(r"column \d+")

Row = tuple[str, ...]


def find_header(
    head: list[Row], row_numbers: list[int], options: ReadOptions, expected: Collection[str]
) -> tuple[int | None, int]:
    """The positions in `head` of the header, if any, and of the first row of data.

    `expected` holds the column names of a model, which settle the matter if they are there.
    """
    if options.header_row is not None:
        if options.header_row not in row_numbers[: len(head)]:
            raise InputError(
                f"--header-row names row {options.header_row}, which is empty or too far down."
            )
        position = row_numbers.index(options.header_row)
        return position, position + 1
    named = _row_with(expected, head)
    if options.no_header or (named is None and expected and all(map(UNNAMED.fullmatch, expected))):
        return None, _first_wide_row(head)
    position = _guess_header(head, row_numbers) if named is None else named
    return position, position + 1 + _starts_with_units(head[position + 1 :])


def joined_names(above: Row | None, header: Row, below: Row | None) -> Row:
    """The names in a header of two rows, as merged cells leave them.

    A heading such as "Blood pressure" spans the empty cells to its right, and gives way to the
    names beneath it. It is put in front of those that would otherwise repeat.
    """
    if below and any(low and not name for name, low in zip(header, below, strict=True)):
        is_gap = [bool(low and not name) for name, low in zip(header, below, strict=True)]
        names = [
            low if low and any(is_gap[at : at + 2]) else name
            for at, (name, low) in enumerate(zip(header, below, strict=True))
        ]
        above = header
    elif above and _filled(above) > 1:  # One cell alone is a title.
        names = [name or high for name, high in zip(header, above, strict=True)]
    else:
        return header
    headings = [""]
    for cell in above:
        headings.append(cell or headings[-1])
    counts = collections.Counter(names)
    return tuple(
        f"{heading} {name}".strip() if name and counts[name] > 1 and heading != name else name
        for heading, name in zip(headings[1:], names, strict=True)
    )


def header_width(rows: list[Row]) -> int:
    """Past its last name, a header reaches over a column only if most rows fill that."""
    for width in range(len(rows[0]), 0, -1):
        if rows[0][width - 1] or sum(bool(row[width - 1]) for row in rows) > len(rows) / 2:
            return width
    return 0


def _row_with(expected: Collection[str], head: list[Row]) -> int | None:
    if not expected:
        return None
    keys = set(map(name_key, expected))
    found = []
    for row in head:
        found.append(len(keys.intersection(map(name_key, row))))
        if found[-1] == len(keys):
            break
    if not max(found):
        return None
    best = found.index(max(found))
    if best and found[best - 1]:  # The names may be spread over a header of two rows.
        joined = joined_names(None, head[best - 1], head[best])
        if len(keys.intersection(map(name_key, joined))) > found[best]:
            return best - 1
    return best


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _first_wide_row(head: list[Row]) -> int:
    usual = statistics.median(_filled(row) for row in head[len(head) // 2 :])
    return next(at for at, row in enumerate(head) if _filled(row) > usual / 2)


def _guess_header(head: list[Row], row_numbers: list[int]) -> int:
    """The row with the most names, among those above the first row of data."""
    first = _first_wide_row(head)
    below = _Columns(head[first + 1 :])
    # Export details, such as "Rows,120", can be as wide as a narrow table. A gap ends them.
    details = sum(1 for _ in itertools.takewhile(lambda row: _filled(row) <= 2, head[:10]))
    for at in range(first + 1, min(details + 1, len(head))):
        if row_numbers[at] > row_numbers[at - 1] + 1 and below.are_named_by(head[at]):
            first = at
    last = first + (5 if below.numeric else 2)
    above = itertools.takewhile(lambda at: not below.fit(head[at]), range(len(head))[first:last])
    position = max(above, key=lambda at: len(set(head[at]) - {""}), default=None)
    if position is not None:
        return position
    if head[first] == tuple(map(str, range(len(head[first])))):
        return first
    raise InputError(
        f"Row {row_numbers[first]} ({listing(filter(None, head[first]), 4)}) looks like data, not "
        f"like column names. Add --no-header if the table has none, or --header-row "
        f"{row_numbers[first]} if these are the names."
    )


def _starts_with_units(rows: list[Row]) -> bool:
    """Whether the first row has only dashes, or words over the numbers and little else."""
    if len(rows) < 2:
        return False
    if re.fullmatch(r"[-=]+", "".join(rows[0])):
        return True
    below = _Columns(rows[1:])
    cells = [rows[0][at] for at in below.numeric if rows[0][at].lower() not in NOT_NUMBERS]
    is_worded = bool(cells) and not any(map(looks_numeric, cells))
    return is_worded and not below.known_in(rows[0]) and _filled(rows[0]) < 2 * len(cells)


class _Columns:
    """What some rows say about each column, to tell a row of data from a row of names."""

    def __init__(self, rows: list[Row]) -> None:
        self.numeric: list[int] = []
        self.recurring: dict[int, set[str]] = {}
        for position, cells in enumerate(zip(*rows[len(rows) // 4 :], strict=True)):
            counts = collections.Counter(cell for cell in cells if cell.lower() not in NOT_NUMBERS)
            if sum(counts[cell] for cell in counts if looks_numeric(cell)) > counts.total() / 2:
                self.numeric.append(position)
            elif recurring := {cell for cell, count in counts.items() if count > 1}:
                self.recurring[position] = recurring

    def are_named_by(self, row: Row) -> bool:
        return bool(self.numeric) and all(row[at] for at in self.numeric) and not self.fit(row)

    def known_in(self, row: Row) -> int:
        """How many cells of `row` are categories of their columns."""
        return sum(row[at] in values for at, values in self.recurring.items())

    def fit(self, row: Row) -> bool:
        """Whether `row` reads as data."""
        cells = [row[at] for at in self.numeric if row[at].lower() not in NOT_NUMBERS]
        numbers, known = sum(map(is_number, cells)), self.known_in(row)
        if not cells:
            return known > 0 and known >= len(self.recurring) / 2
        return numbers > 0 and numbers + known >= len(cells) - numbers
