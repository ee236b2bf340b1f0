"""Text files: CSV and its relatives, and ARFF."""

import collections
import contextlib
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from fuzzyrule.tables.grid import Block, Grid, check_width
from fuzzyrule.tables.options import ReadOptions
from metaheur.contracts.errors import InputError

_SAMPLE_BYTES = 16_000_000
_BLOCK_CHARACTERS = 4_000_000
#: In order of preference: a comma may also be a decimal mark.
_SEPARATORS = ("\t", ";", "|", ",")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ARFF_ATTRIBUTE = re.compile(rf"\s*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S)", re.IGNORECASE)
_ARFF_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)\s*(?=,|$)")


def read_text(path: Path, options: ReadOptions) -> Grid:
    encoding = options.encoding or _find_encoding(path)
    with _opened(path, encoding) as file:
        start = file.read(1_000_000)
    if start.count("\0") > len(start) / 50:
        raise InputError(
            f"{path.name} is not a CSV, TSV, Excel, Parquet or ARFF file. If it is compressed, "
            "unpack it; if it is text, name its encoding, as in --encoding utf-16-le."
        )
    if re.search(r"^\s*@attribute\s", start, re.IGNORECASE | re.MULTILINE):
        grid = _read_arff(path, encoding)
    else:
        separator = _choose_separator(options.separator, start.split("\n", 200)[:200])
        grid = Grid(_blocks(path, encoding, separator), separator=separator)
    marks = start.count(grid.separator or ",") if grid.separator != " " else len(start.split())
    grid.cell_count = marks * path.stat().st_size / max(1, len(start.encode(encoding)))
    if encoding == "cp1252" and not options.encoding:
        grid.notes.append("Read the text as Windows-1252. If it looks garbled, use --encoding.")
    return grid


def _find_encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:  # End on a whole character: a line end, in UTF-16 too.
        sample = sample[: (sample.rfind(b"\n") + 2) // 2 * 2].rstrip(bytes(range(128, 256)))
    matches = charset_normalizer.from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=100,  # Codes and symbols are no sign of a wrong encoding in a table.
        preemptive_behaviour=False,
    )
    # Text that is valid as UTF-8 is UTF-8, even where another reading looks more like prose.
    return min((match.encoding for match in matches), key="utf_8".__ne__, default="utf_8")


@contextlib.contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Try utf-8, cp1252 or gbk.") from None
    try:
        with path.open(encoding=encoding) as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError:
        raise InputError(
            f"{path.name} cannot be read as {encoding} text. Save it as CSV UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding gbk."
        ) from None


def _choose_separator(given: str | None, lines: list[str]) -> str:
    if given is not None:
        separator = _SEPARATOR_NAMES.get(given.lower(), given)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
            raise InputError(f"--separator takes one character, 'tab' or 'space', not {given!r}.")
        return separator

    def evenness(separator: str) -> float:
        """The share of rows that this separator splits into the same number of cells."""
        widths: collections.Counter[int] = collections.Counter()
        with contextlib.suppress(csv.Error):
            widths.update(len(row) for row in _split(filter(str.strip, lines), separator))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most / max(1, widths.total())

    best = max(_SEPARATORS, key=evenness)
    if evenness(best) <= 0.5 and evenness(" ") > 0.8:
        return " "
    return best if evenness(best) else ","


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _blocks(path: Path, encoding: str, separator: str) -> Iterator[Block]:
    first_row = 1
    with _opened(path, encoding) as file:
        while text := file.read(_BLOCK_CHARACTERS) + file.readline(_BLOCK_CHARACTERS):
            if not text.endswith("\n") and file.read(1):
                raise InputError(f"{path.name} has a line of millions of characters.")
            columns = _split_regular(text, separator)
            if columns:
                blocks: Iterable[Block] = [Block.of_columns(columns, first_row)]
            else:
                blocks = _split_ragged(text, file, separator, first_row)
            for block in blocks:
                first_row += len(block)
                yield block


def _split_regular(text: str, separator: str) -> list[pa.Array] | None:
    """Arrow's parser is ten times faster, but takes only rows of one width, a line each."""
    if separator == " " or ('"' in text and (f'{separator} "' in text or text.count('"') % 2)):
        return None
    try:
        width = len(next(_split([text.partition("\n")[0]], separator))) or 1
        check_width(width)
        names = [str(position) for position in range(width)]
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**26),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except (pa.ArrowInvalid, csv.Error):
        return None
    if len(table) != text.count("\n") + (not text.endswith("\n")):
        return None
    return [column.combine_chunks() for column in table.columns]


def _split_ragged(text: str, rest: TextIO, separator: str, first_row: int) -> Iterator[Block]:
    """Split `text`, and as much of `rest` as its last quoted cell runs into."""
    lines = io.StringIO(text)
    taken: list[str] = []

    def take() -> Iterator[str]:
        for line in itertools.chain(lines, rest):
            taken.append(line)
            yield line

    rows: list[list[str]] = []
    width = 0
    try:
        for row in _split(take(), separator):
            if len(taken) > 1:  # A stray quote would swallow the rows below it.
                list(_split(taken, separator, strict=True))
            taken.clear()
            rows.append(row)
            width = max(width, len(row))
            if lines.tell() == len(text):
                break
            if len(rows) * width > _BLOCK_CHARACTERS / 4:
                yield Block.of_rows(rows, first_row)
                first_row, rows, width = first_row + len(rows), [], 0
    except csv.Error:
        raise InputError(
            f'Row {first_row + len(rows)} opens a quote (") that is not closed, or has a cell of '
            f"over {csv.field_size_limit():,} characters."
        ) from None
    yield Block.of_rows(rows, first_row)


def _read_arff(path: Path, encoding: str) -> Grid:
    def unquote(cell: str) -> str:
        return re.sub(r"\\(.)", r"\1", cell[1:-1]) if re.fullmatch(_QUOTED, cell) else cell

    def split(line: str) -> list[str]:
        if line.startswith("{"):
            raise InputError(f"{path.name} is a sparse ARFF file. Save it in the dense form.")
        if "'" not in line and '"' not in line:
            return line.split(",")
        return [unquote(cell) for cell in _ARFF_CELL.findall(line)]

    def blocks(first_row: int) -> Iterator[Block]:
        with _opened(path, encoding) as file:
            lines = map(str.strip, itertools.islice(file, first_row - 1, None))
            while some := list(itertools.islice(lines, 500_000 // len(kinds))):
                rows = [[] if line.startswith("%") else split(line) for line in some]
                yield Block.of_rows(rows, first_row)
                first_row += len(rows)

    with _opened(path, encoding) as file:
        header = list(itertools.takewhile(lambda line: line.strip().lower() != "@data", file))
    kinds = [(unquote(found[1]), found[2]) for found in map(_ARFF_ATTRIBUTE.match, header) if found]
    if not kinds:
        raise InputError(f"{path.name} declares no @attribute above its @data line.")
    check_width(len(kinds))
    nominal = frozenset(name for name, kind in kinds if kind == "{")
    names = [name for name, _ in kinds]
    return Grid(blocks(len(header) + 2), names, nominal, frozenset(names) - nominal)
