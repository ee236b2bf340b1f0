"""Writes a table back as CSV with each row's class and probabilities, a block at a time."""

import codecs
import itertools
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from fuzzyrule.model.columns import Array
from fuzzyrule.model.rule_base import RuleBase
from fuzzyrule.tables import ModelReader

#: Written at a time, so that many classes need no more memory than two.
_MOST_PROBABILITIES = 500_000
#: The bytes that call for nothing. 0xC2 starts the control characters past ASCII.
_ORDINARY = bytes(set(range(32, 256)) - set(b'\x7f\xc2",;=+@-'))
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
#: A spreadsheet would run these as formulas, unless they are only a number or a dash.
_FORMULA = r"^\s*[=+@-]"
_HARMLESS = r"^[-+]?([\d.,]+([eE][-+]?\d+)?%?)?$"


def predictions_csv(
    rules: RuleBase, reader: ModelReader, for_spreadsheet: bool = False
) -> Iterator[bytes]:
    """The pieces of a UTF-8 file.

    For a spreadsheet, text beyond ASCII gets the mark that Excel needs, and a table with
    semicolons and decimal commas keeps them: where those are usual, Excel reads no other kind.
    """
    blocks = iter(reader)
    first = list(itertools.islice(blocks, 1))
    is_continental = reader.sheet.grid.separator == ";" and reader.has_decimal_commas
    separator = ";" if for_spreadsheet and is_continental else ","
    added = ["prediction", *(f"probability_{label}" for label in rules.classes)]
    names = []
    for name in reader.names:
        while name in added or (name.endswith(" (input)") and name in names):
            name = f"{name} (input)"
        names.append(name)
    labels = as_cells(pa.array([str(label) for label in rules.classes]))
    header = separator.join(as_cells(pa.array(names + added)).to_pylist()).encode() + b"\n"

    def pieces() -> Iterator[bytes]:
        step = _MOST_PROBABILITIES // len(rules.classes)
        for block, frame in itertools.chain(first, blocks):
            for at in range(0, len(frame), step):
                probabilities = rules.predict_proba(frame.iloc[at : at + step])
                cells = [as_cells(column[at : at + step]) for column in block.columns]
                cells.append(labels.take(probabilities.argmax(axis=1)))
                yield _lines(cells, probabilities, separator)

    rest = pieces()
    start = header + next(rest, b"")  # A fault in the first rows leaves no output at all.
    yield codecs.BOM_UTF8 + start if for_spreadsheet and not start.isascii() else start
    yield from rest


def _lines(cells: list[pa.Array], probabilities: Array, separator: str) -> bytes:
    shares = [pa.array(column).cast(pa.string()) for column in probabilities.T]
    if separator == ";":
        shares = [pc.replace_substring(column, ".", ",") for column in shares]
    shares[-1] = pc.binary_join_element_wise(shares[-1], "", "\n")
    return _text_of(pc.binary_join_element_wise(*cells, *shares, separator))


def as_cells(texts: pa.Array) -> pa.Array:
    """Quoted where CSV needs it, and inert in a spreadsheet and on a terminal."""
    special = _text_of(texts).translate(None, _ORDINARY)
    if not special:
        return texts
    if not special.strip(b"-"):  # Negative numbers and dates, most likely.
        signed = texts.filter(pc.starts_with(texts, "-"))
        if pc.all(pc.match_substring_regex(signed, _HARMLESS), min_count=0).as_py():
            return texts
    encoded = texts.dictionary_encode()
    cells = pc.replace_substring_regex(encoded.dictionary, _CONTROL, "")
    is_formula = pc.and_not(
        pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _HARMLESS)
    )
    cells = pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    cells = pc.if_else(pc.match_substring_regex(cells, r'[",;\t\n]'), quoted, cells)
    return cells.take(encoded.indices)


def _text_of(texts: pa.Array) -> bytes:
    whole = pa.ListArray.from_arrays([0, len(texts)], texts)
    text: bytes = pc.binary_join(whole, "")[0].as_buffer().to_pybytes()
    return text
