"""One table in each format. In every one of them, a user's text stays text."""

import csv
import io
import math
import re
import textwrap
from collections.abc import Callable
from typing import Any

from tabulate import LATEX_ESCAPE_RULES, tabulate

from metaheur.contracts.document import Cell, Table

TEXT_WIDTH = 100
#: Longer cells are prose, which is wrapped and aligned left.
_PROSE_WIDTH = 36
_ROWS_A_PAGE = 40
_LATEX_ESCAPES = str.maketrans(
    LATEX_ESCAPE_RULES | {"|": r"\textbar{}", "±": r"$\pm$", "[": "{[}", "*": "{*}"}
)


def printable(text: str) -> str:
    """One line, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<|$~&])", r"\\\1", printable(text))


def escape_latex(text: str) -> str:
    return printable(text).translate(_LATEX_ESCAPES)


def shown_cells(table: Table) -> list[list[str]]:
    """The cells as a reader sees them. A first cell that repeats the one above is left blank."""
    rows = [[_show(cell, table.number_format) for cell in row] for row in table.rows]
    for above, row, cells in zip(table.rows, table.rows[1:], rows[1:], strict=False):
        if isinstance(row[0], str) and row[0] == above[0]:
            cells[0] = ""
    return rows


def alignments(table: Table) -> list[str]:
    """Columns of numbers go right, even if they are text such as "1.5 ± 0.2"."""

    def is_number(cell: Cell) -> bool:
        return not isinstance(cell, str) or not re.search(r"[^\W\de]", cell)

    return [
        "right" if all(is_number(row[column]) for row in table.rows) else "left"
        for column in range(len(table.columns))
    ]


def to_text(table: Table) -> str:
    rows = [[textwrap.fill(cell, _PROSE_WIDTH) for cell in row] for row in shown_cells(table)]
    body = _lay_out(table, rows, printable, "simple")
    note = textwrap.fill(printable(table.note), TEXT_WIDTH, break_on_hyphens=False)
    return f"{printable(table.title)}\n\n{body}\n\n{note}".rstrip()


def to_markdown(table: Table) -> str:
    """The table alone, without its title and note."""
    return _lay_out(table, _marked(table, escape_markdown, "**{}**"), escape_markdown, "pipe")


def to_latex(table: Table) -> str:
    """It needs the packages booktabs, graphicx and longtable."""
    rows = _marked(table, escape_latex, r"\textbf{{{}}}")
    layout = ""
    for column, side in enumerate(alignments(table)):
        is_prose = any(len(str(row[column])) > _PROSE_WIDTH for row in table.rows)
        layout += r"p{0.28\linewidth}" if is_prose else side[0]
    caption = rf"\caption{{{escape_latex(f'{table.title}. {table.note}'.strip())}}}"
    head = [r"\toprule", " & ".join(map(escape_latex, table.columns)) + r" \\", r"\midrule"]
    body = [*(" & ".join(row) + r" \\" for row in rows), r"\bottomrule"]
    if len(rows) > _ROWS_A_PAGE:
        start = [rf"\begin{{longtable}}{{{layout}}}", caption + r" \\", *head, r"\endfirsthead"]
        return "\n".join([*start, *head, r"\endhead", *body, r"\end{longtable}"])
    shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    start = [r"\begin{table}[htbp]", r"\centering\small", caption, shrink]
    tabular = [rf"\begin{{tabular}}{{{layout}}}", *head, *body, r"\end{tabular}}"]
    return "\n".join([*start, *tabular, r"\end{table}"])


def to_csv(table: Table) -> str:
    def safe(cell: Cell) -> Cell:
        if isinstance(cell, str):  # A spreadsheet would run it as a formula.
            return f"'{cell}" if re.match(r"\s*[=+\-@]\s*\S", cell) else cell
        return None if _is_missing(cell) else cell

    buffer = io.StringIO()
    rows = [table.columns, *table.rows]
    csv.writer(buffer, lineterminator="\n").writerows(map(safe, row) for row in rows)
    return buffer.getvalue()


def to_records(table: Table) -> list[dict[str, Cell]]:
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def to_frame(table: Table) -> Any:
    import pandas as pd

    return pd.DataFrame(list(table.rows), columns=list(table.columns))


def _is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _show(cell: Cell, number_format: str) -> str:
    if _is_missing(cell):
        return "-"
    if isinstance(cell, float):
        return format(cell, number_format)
    return f"{cell:,}" if isinstance(cell, int) else printable(str(cell))


def _marked(table: Table, escape: Callable[[str], str], stress: str) -> list[list[str]]:
    rows = [list(map(escape, row)) for row in shown_cells(table)]
    for row, column in table.bold:
        rows[row][column] = stress.format(rows[row][column])
    return rows


def _lay_out(table: Table, rows: list[list[str]], escape: Callable[[str], str], style: str) -> str:
    headers = list(map(escape, table.columns))
    sides = alignments(table) if rows else None
    return str(tabulate(rows, headers, style, disable_numparse=True, colalign=sides))
