"""Numbers as people type them: 1,5 and 1 234.5, (7) and 7-, 12% and $3."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fuzzyrule.tables.categories import blank_keys
from fuzzyrule.tables.grid import Block, Grid
from fuzzyrule.tables.options import ReadOptions
from fuzzyrule.tables.words import NOT_NUMBERS, tidy, value_key
from metaheur.contracts.errors import InputError

_POINT_FORM = re.compile(
    r"(\d*|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?(e[-+]?\d+)?"
)
_COMMA_FORM = re.compile(r"(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d*)?(e[-+]?\d+)?")
_SIGNED = re.compile(r"([-+(]?) ?[$\u20ac\u00a3\u00a5]? ?(-?)(.*?) ?[%$\u20ac\u00a3]?([-)]?)")
#: A number with a limit sign, a word or a unit beside it: "<5", "ca. 70", "70 kg".
_DECORATED = re.compile(
    r"(?:[<>=\u2264\u2265~\u2248]+ ?|[^\W\d_]+\.? )?(-?[\d.,]*\d)"
    r"(?: ?[^\W\d_][\w/^\u00b0]*| ?[+*]|\u00b0\w)?"
)
#: Values that only a decimal point, or only a decimal comma, explains.
_POINT_PROOF = r"^-?(\d*\.(\d{1,2}|\d{4,})|0\.\d+|\d{4,}\.\d+|\d+(,\d{3})+\.\d+|\d+(,\d{3}){2,})$"
_COMMA_PROOF = r"^-?(\d*,(\d{1,2}|\d{4,})|0,\d+|\d{4,},\d+|\d+(\.\d{3})+,\d+|\d+(\.\d{3}){2,})$"
_PLAIN = r"^-?\d+(\.\d+)?([eE][-+]?\d+)?$"
#: Names and dates, which need no closer look.
_WORD = r"^[^\x1b]*([a-df-zA-DF-Z]|\d[-/:]\d)"
#: 1,234 or 1.234: a little over one, or over a thousand.
_AMBIGUOUS = r"^-?[1-9]\d{0,2}[.,]\d{3}$"

Floats = NDArray[np.float64]


def readings(text: str) -> dict[str, float]:
    """The value of `text` with each decimal mark that makes it a number."""
    text = unicodedata.normalize("NFKC", tidy(text)).lower()
    text = text.replace("\u2212", "-").replace("\u2013", "-").replace("\u2019", "'")
    signed = _SIGNED.fullmatch(text)
    if not signed or (signs := signed[1] + signed[2] + signed[4]) not in ("", "+", "-", "()"):
        return {}
    digits, values = signed[3], {}
    for mark, form in ((".", _POINT_FORM), (",", _COMMA_FORM)):
        if form.fullmatch(digits) and re.match(r"[.,]?\d", digits):
            value = float(re.sub(rf"[^\de+\-{mark}]", "", digits).replace(",", "."))
            if "%" in text:  # As a spreadsheet holds it, so that its CSV gives the same rules.
                value = float(Decimal(repr(value)).scaleb(-2))
            values[mark] = -value if signs in ("-", "()") else value
    return values


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_PLAIN, text) or readings(text))


def number_within(text: str) -> str | None:
    """The "5" of "<5" or of "5 mg"."""
    found = _DECORATED.fullmatch(tidy(text))
    return found[1] if found and is_number(found[1]) else None


def looks_numeric(text: str) -> bool:
    """True of "5", "<5" and "5 mg", but not of "Ward 5"."""
    return is_number(text) or (not text[:1].isalpha() and number_within(text) is not None)


class NumberReader:
    """Reads the number columns of one file. Its first block settles the decimal marks for all."""

    def __init__(
        self,
        grid: Grid,
        names: Sequence[str],
        first: Block,
        options: ReadOptions,
        in_thousands: Collection[int] = (),
    ) -> None:
        """`in_thousands` are the columns in which 1.234 may well be over a thousand."""
        self.names, self.options = names, options
        self.missing = [NOT_NUMBERS | blank_keys(options, name) for name in names]
        #: The spellings of a missing value seen so far among numbers.
        self.markers: set[str] = set()
        #: The columns in which numbers have a percent sign.
        self.percents: set[str] = set()
        proofs = _proven_marks(first)
        in_file = set().union(*proofs)
        self.marks = [
            "." if name in grid.numbers else options.decimal or _only(proof) or _only(in_file)
            for name, proof in zip(names, proofs, strict=True)
        ]
        # With nothing proven, 1.234 is a decimal, except where a thousand is as likely.
        is_likely = grid.separator == "," or (grid.separator != ";" and "," not in in_file)
        self.trusts_point = [is_likely and at not in in_thousands for at in range(len(names))]

    def read(self, block: Block, position: int, advice: str = "") -> Floats:
        """A column's values, with NaN for a missing one. Stray text is an error."""
        values, strays = self.attempt(block, position)
        if not strays:
            return values
        column = block.columns[position]
        if self.options.stray == "missing":
            return values
        if self.options.stray == "number":
            inner = pa.array([number_within(text) or "" for text in strays])
            found = pc.index_in(column, pa.array(strays))
            repaired = list(block.columns)
            repaired[position] = pc.coalesce(inner.take(found), column)
            return self.attempt(block.with_columns(repaired), position)[0]
        name, inside = self.names[position], number_within(strays[0])
        others = f" (nor are {len(strays) - 1:,} other values)" if len(strays) > 1 else ""
        as_number = f"--stray number to read it as {inside}, or " if inside else ""
        raise InputError(
            f"Row {block.row_of(position, strays[0])}, column {name!r}: {strays[0][:60]!r} is "
            f"not a number{others}. Correct it, or add {as_number}--stray missing to take it as "
            f"missing. {advice}".strip()
        )

    def attempt(self, block: Block, position: int) -> tuple[Floats, list[str]]:
        """A column's values, with NaN for all but numbers, and its distinct stray texts."""
        column = block.columns[position]
        plain = self._cast(column, position)
        if plain is not None:
            values, strays = plain, list[str]()
        else:
            encoded = column.dictionary_encode()
            distinct, strays = self._read_distinct(encoded.dictionary, block, position)
            values = distinct[encoded.indices.to_numpy()]
        for text in self.options.missing_in(self.names[position]):
            code = next(iter(readings(text).values()), np.nan)  # 999 also stands for 999.0.
            values = np.where(values == code, np.nan, values)
        if plain is None and not strays:
            self._check_percents(block, position, values)
        return values, strays

    def _check_percents(self, block: Block, position: int, values: Floats) -> None:
        """Beside "12%", a bare 15 may be a slip for 15%, or a hundred times that."""
        column, name = block.columns[position], self.names[position]
        has_sign = np.asarray(pc.match_substring(column, "%"))
        if not (has_sign & ~np.isnan(values)).any():
            return
        self.percents.add(name)
        if len(bare := np.flatnonzero(~has_sign & (abs(values) > 0))):
            raise InputError(
                f"Row {block.row_numbers[bare[0]]}, column {name!r}: {column[bare[0]].as_py()!r} "
                f"has no percent sign, but {column[has_sign.argmax()].as_py()!r} has one. Write "
                "all with the sign or none, or leave the column out with --drop."
            )

    def _cast(self, column: pa.Array, position: int) -> Floats | None:
        """The whole column at once, if it holds nothing but plain numbers and empty cells."""
        mark = self.marks[position]
        point_is_decimal = mark == "." or (mark is None and self.trusts_point[position])
        if not point_is_decimal and _any(pc.match_substring(column, ".")):
            return None
        if mark == ",":
            column = pc.replace_substring(column, ",", ".")
        if _any(empty := pc.equal(column, "")):
            column = pc.if_else(empty, None, column)
        try:
            column[:50].cast(pa.float64())  # A cast that fails is slow.
            values: Floats = column.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None
        return None if np.isinf(values).any() else values

    def _read_distinct(
        self, texts: pa.Array, block: Block, position: int
    ) -> tuple[Floats, list[str]]:
        mark = self.marks[position]
        pointed = pc.replace_substring(texts, ",", ".") if mark == "," else texts
        plain = pc.and_not(
            pc.match_substring_regex(pointed, _PLAIN), pc.match_substring_regex(texts, _AMBIGUOUS)
        )
        values = np.array(pc.if_else(plain, pointed, None).cast(pa.float64()), dtype=float)
        strays, markers = [], set()
        odd = np.flatnonzero(~np.isfinite(values))
        texts = texts.take(odd)
        has_word = pc.match_substring_regex(texts, _WORD).to_pylist()
        for index, text, is_text in zip(odd, texts.to_pylist(), has_word, strict=True):
            values[index] = np.nan
            if (key := text.lower() if text.isascii() else value_key(text)) in self.missing[
                position
            ]:
                markers.add(key)
                continue
            options = {} if is_text else readings(text)
            if len(set(options.values())) > 1:
                chosen = mark or ("." if self.trusts_point[position] and "," not in text else None)
                if chosen is None:
                    raise InputError(
                        f"Row {block.row_of(position, text)}, column {self.names[position]!r}: "
                        f"{text!r} is {options['.']:g} with --decimal point, and "
                        f"{options[',']:g} with --decimal comma. Add one of the two."
                    )
                options = {chosen: options[chosen]}
            value = next(iter(options.values()), np.nan)
            if np.isfinite(value):
                values[index] = value
            else:
                strays.append(text)
        if np.isfinite(values).sum() > len(strays):
            self.markers |= markers
        return values, strays


def _proven_marks(block: Block) -> list[set[str]]:
    """For each column, the decimal marks that its first rows prove."""
    rows = max(1, min(len(block), 20_000, 1_000_000 // len(block.columns)))
    cells = pa.concat_arrays([column[:rows] for column in block.columns])
    proven: list[set[str]] = [set() for _ in block.columns]
    for mark, proof in ((".", _POINT_PROOF), (",", _COMMA_PROOF)):
        for position in np.unique(np.flatnonzero(pc.match_substring_regex(cells, proof)) // rows):
            proven[position].add(mark)
    return proven


def _only(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def _any(flags: pa.Array) -> bool:
    return bool(pc.any(flags).as_py())
