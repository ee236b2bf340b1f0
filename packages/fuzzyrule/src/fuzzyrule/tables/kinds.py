"""Decides what a column holds: numbers, categories, or something that rules should not use."""

import itertools
import re
from collections.abc import Mapping
from typing import Literal

import numpy as np

from fuzzyrule.tables.header import UNNAMED
from fuzzyrule.tables.numbers import Floats, looks_numeric
from fuzzyrule.tables.words import NOT_NUMBERS

Kind = Literal["numbers", "categories", "an id", "dates", "names or free text", "empty"]

_ID_WORDS = {"id", "ids", "identifier", "uuid", "guid", "mrn", "ssn", "pid", "eid", "usubjid"}
_ID_NAME = re.compile(
    r"((patient|subject|participant|record|case|sample|row|serial|customer|account) ?(code )?"
    r"(id|no|nr|num|number|code|#)?|id|no|nr|#|index|unnamed: 0|\u7f16\u53f7|\u5e8f\u53f7)"
)
_DATE_WORDS = {"date", "dob", "datum", "fecha", "timestamp", "datetime", "dt"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?(\d\d)?)?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.\u5e74]\d\d?[-/.\u6708]\d\d?\u65e5?|\d\d?([-/.]) ?\d\d?\2 ?(\d\d){{1,2}}"
    rf"|\d\d?(st|nd|rd|th|\.)?[- ]?{_MONTH},?[- ]?\d{{2,4}}"
    rf"|{_MONTH}[- ](\d\d?(st|nd|rd|th)?,? )?\d{{2,4}}"
    rf"|(19|20)\d\d-(0\d|1[012]))(,?[ t]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
#: More distinct values than a coded answer has.
_MANY = 12
#: Of a scale that mixes numbers and words.
MOST_STEPS = 8
_SAMPLE = 2000


def kind_of(name: str, is_first: bool, numbers: Floats, texts: Mapping[str, int]) -> Kind:
    """`numbers` are the cells that read as numbers, and `texts` counts the other filled ones."""
    text_cells = sum(texts.values())
    filled = len(numbers) + text_cells
    if filled == 0:
        return "empty"
    sample = dict(itertools.islice(texts.items(), _SAMPLE))
    dates = sum(count for text, count in sample.items() if _DATE.fullmatch(text))
    if dates > sum(sample.values()) / 2 and text_cells > len(numbers):
        return "dates"
    values = np.unique(numbers)
    distinct = len(values) + len(texts)
    is_whole = bool((values == np.round(values)).all())
    if (
        is_whole
        and is_named_as_id(name)
        and (distinct > max(_MANY, filled / 50) or distinct == filled)
    ):
        return "an id"
    if not texts and is_whole:
        return _kind_of_whole_numbers(name, is_first, numbers, values)
    words = sum(not looks_numeric(text) for text in sample) * len(texts) / max(1, len(sample))
    is_mostly_numbers = len(numbers) > text_cells or distinct - words > max(_MANY, 2 * words)
    if is_mostly_numbers and words <= max(20, filled / 10):
        # A scale such as 0, 1, 2, 3+ has few steps, and its worded ones are common.
        is_scale = texts and distinct <= MOST_STEPS and min(texts.values()) >= max(3, filled / 50)
        return "categories" if is_scale else "numbers"
    if distinct > filled / 2 and (distinct > 20 or (distinct == filled > 3)):
        return "names or free text"
    # A name that comes back at each visit: there are many, and none is common.
    is_personal = distinct > max(20, filled / 8) and max(texts.values(), default=0) < filled / 25
    return "an id" if is_personal else "categories"


def is_padded_code(cells: list[str]) -> bool:
    """Whether these are ids such as 007: digits with leading zeros, and mostly distinct."""
    filled = [cell for cell in cells if cell.lower() not in NOT_NUMBERS]
    is_padded = all(map(str.isdecimal, filled)) and any(re.match("0..", cell) for cell in filled)
    return is_padded and len(set(filled)) > 0.9 * len(filled)


def may_be_day_counts(numbers: Floats) -> bool:
    """Whether these could be dates from 2000 to 2039 that lost their format in a spreadsheet."""
    is_recent = len(numbers) > _MANY and numbers.min() >= 36_526 and numbers.max() <= 51_135
    return bool(is_recent and (numbers == np.round(numbers)).all())


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_named_as_id(name: str) -> bool:
    words = _words(name)
    is_id_word = bool(words) and not _ID_WORDS.isdisjoint((words[0], words[-1]))
    return is_id_word or any(map(_ID_NAME.fullmatch, (" ".join(words), name.casefold())))


def _kind_of_whole_numbers(name: str, is_first: bool, numbers: Floats, values: Floats) -> Kind:
    low, high = values[0], values[-1]
    if not _DATE_WORDS.isdisjoint(_words(name)) and low >= 1000 and high > 3000:
        return "dates"  # A spreadsheet's count of days, or 20240131.
    is_calendar = (values // 100 % 100 <= 12).all() and (values % 100 <= 31).all()
    if low > 19_000_000 and high < 21_000_000 and is_calendar:
        return "dates"
    is_counter = len(values) == len(numbers) >= 10 and high - low < 1.1 * len(values)
    if is_counter and (is_first or low in (0, 1)):
        return "an id"  # It would give away the class of a sorted table.
    is_nearly_unique = len(values) > 0.9 * len(numbers) and len(values) > _MANY
    if is_first and is_nearly_unique and UNNAMED.fullmatch(name):
        return "an id"
    return "numbers"
