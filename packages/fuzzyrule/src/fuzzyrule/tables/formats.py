"""Opens whatever DATA names: a text file, a workbook, a Parquet file or a bundled table."""

import datetime
import os
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fuzzyrule.datasets import DATASETS, load_dataset
from fuzzyrule.tables.delimited import read_text
from fuzzyrule.tables.grid import Block, Grid, check_width
from fuzzyrule.tables.options import MAX_WORKBOOK_BYTES, ReadOptions
from fuzzyrule.tables.words import name_key
from metaheur.contracts.errors import InputError, unknown_name

_BLOCK_CELLS = 500_000
#: The first bytes of .xlsx and .ods, and of .xls.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_grid(
    source: str | os.PathLike[str], options: ReadOptions, expected: Collection[str] = ()
) -> Grid:
    """The cells of a table. `expected` column names help to choose among a workbook's sheets."""
    path = Path(source).expanduser()
    if not path.is_file():
        if str(source) in DATASETS:
            frame = load_dataset(str(source), as_in_papers=options.as_in_papers)
            table = pa.Table.from_pandas(frame, preserve_index=False)
            return Grid(_arrow_blocks(table.to_batches()), table.column_names)
        problem = "is not an ordinary file" if path.exists() else "does not exist"
        raise InputError(f"{source} {problem}. Name a file, or one of: {', '.join(DATASETS)}.")
    with path.open("rb") as file:
        signature = file.read(4)
    if signature in _WORKBOOK_SIGNATURES:
        return _read_workbook(path, options.sheet, expected)
    if options.sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {path.name} is not one.")
    if signature == b"PAR1" and path.suffix.lower() not in (".csv", ".tsv"):
        return _read_parquet(path)
    return read_text(path, options)


def _read_parquet(path: Path) -> Grid:
    import pyarrow.parquet

    def unreadable(error: Exception) -> InputError:
        return InputError(f"{path.name} cannot be read as Parquet: {error}")

    def blocks() -> Iterator[Block]:
        try:
            with file:
                yield from _arrow_blocks(file.iter_batches(_BLOCK_CELLS // max(1, len(names))))
        except (pa.ArrowException, OSError) as error:
            raise unreadable(error) from None

    try:
        file = pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise unreadable(error) from None
    schema = file.schema_arrow
    names = schema.names
    check_width(len(names))
    declared = frozenset(field.name for field in schema if pa.types.is_dictionary(field.type))
    cells = file.metadata.num_rows * len(names)
    floats = frozenset(field.name for field in schema if _is_fractional(field.type))
    return Grid(blocks(), names, declared, floats, keeps_empty_rows=True, cell_count=cells)


def _is_fractional(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def _arrow_blocks(batches: Iterator[pa.RecordBatch]) -> Iterator[Block]:
    def as_text(column: pa.Array) -> pa.Array:
        if pa.types.is_nested(column.type):
            column = pa.array([str(cell or "") for cell in column.to_pylist()], pa.string())
        return pc.fill_null(column.cast(pa.string()), "")

    first_row = 1
    for batch in batches:
        yield Block.of_columns([as_text(column) for column in batch.columns], first_row)
        first_row += len(batch)


def _read_workbook(path: Path, wanted: str | None, expected: Collection[str]) -> Grid:
    import python_calamine as calamine

    try:
        _check_workbook_size(path)
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            if wanted is None:
                shown = calamine.SheetVisibleEnum.Visible
                names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
            else:
                names = [_find_sheet(wanted, book.sheet_names)]
            merges = path.suffix.lower() != ".ods"  # Calamine does not read them from ODS.
            sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
            sheet = _choose_sheet(sheets, expected)
            notes = [f"Used the sheet {sheet.name!r}."] if len(book.sheet_names) > 1 else []
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path.name} cannot be read as a workbook ({error}). If it has a password, remove "
            "it; if it is an archive, unpack it."
        ) from None
    check_width(sheet.width)
    blocks = _sheet_blocks(sheet, (merges and sheet.merged_cell_ranges) or [])
    return Grid(blocks, cell_count=sheet.height * sheet.width, notes=notes)


def _check_workbook_size(path: Path) -> None:
    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:  # Sheets unpack to about ten times their size.
            size = max(size, sum(member.file_size for member in archive.infolist()) // 10)
    if size > MAX_WORKBOOK_BYTES:
        raise InputError(
            f"{path.name} is past the limit for a workbook, {MAX_WORKBOOK_BYTES // 10**6} MB "
            "(ten times that unpacked). Save it as CSV."
        )


def _find_sheet(wanted: str, names: list[str]) -> str:
    for name in [*(name for name in names if name == wanted), *names]:
        if name_key(name) == name_key(wanted):
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise unknown_name("sheet", wanted, names)


def _choose_sheet(sheets: list[Any], expected: Collection[str]) -> Any:
    """The one sheet that holds the data, as against notes or a code book."""

    def has_expected(sheet: Any) -> bool:
        wanted = set(map(name_key, expected))
        rows = sheet.to_python(nrows=50)
        return any(wanted <= {name_key(_cell_text(cell)) for cell in row} for row in rows)

    if not sheets:
        raise InputError("The workbook has no visible sheet. Name one with --sheet.")
    matching = [sheet for sheet in sheets if expected and has_expected(sheet)]
    tables = matching or [sheet for sheet in sheets if min(sheet.width, sheet.height) > 1]
    largest, *others = sorted(tables or sheets, key=lambda sheet: -sheet.height)
    if tables and others and (matching or others[0].height * 5 > largest.height):
        listed = ", ".join(f"{sheet.name!r} ({sheet.height:,} rows)" for sheet in tables)
        raise InputError(f"The workbook has several tables: {listed}. Choose one with --sheet.")
    return largest


def _sheet_blocks(sheet: Any, merged: list[Any]) -> Iterator[Block]:
    rows = sheet.to_python()
    top, left = sheet.start or (0, 0)
    # Cells merged downwards show one value beside all of their rows.
    for (first, column), (last, last_column) in merged:
        if column == last_column and 0 <= column - left < sheet.width and first >= top:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    step = _BLOCK_CELLS // max(1, sheet.width)
    for first in range(0, len(rows), step):
        cells = [list(map(_cell_text, row)) for row in rows[first : first + step]]
        yield Block.of_rows(cells, top + first + 1)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        if cell.is_integer() and abs(cell) < 1e17:
            return f"{cell:.0f}"
        # A fourth decimal tells the number 1.234 from text that may mean a thousand.
        text = repr(cell)
        return f"{text}0" if text[-4:-3] == "." and 1 <= abs(cell) < 1000 else text
    if isinstance(cell, datetime.timedelta):
        return f"{cell.days * 24 + cell.seconds // 3600}:{cell.seconds // 60 % 60:02}"
    return str(cell)
