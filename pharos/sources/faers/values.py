"""FAERS's text as numbers, dates and codes. Each distinct value is converted once. What cannot be read is null."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.derive import recoded

_TEXT = pa.string()
_DATE = re.compile(r"(\d{4})(?:[-/]?(\d\d)(?:[-/]?(\d\d))?)?(?:\.0|[ T][\d:]+)?", re.ASCII)


def integers(column: pa.Array) -> pa.Array:
    """Whole numbers, also as pandas saves them: `61.0`."""
    if pa.types.is_dictionary(column.type):
        return integers(column.dictionary).take(column.indices)
    if pc.all(pc.ascii_is_decimal(column)).as_py():
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    return pc.struct_field(pc.extract_regex(column, r"^\s*(?P<n>\d{1,18})(?:\.0+)?\s*$"), "n").cast(pa.int64())


def small_integers(column: pa.Array) -> pa.Array:
    whole = integers(column)
    return pc.if_else(pc.less(whole, 2**31), whole, None).cast(pa.int32())


def text(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return recoded(column.indices, text(column.dictionary))
    trimmed = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def code(column: pa.DictionaryArray) -> pa.DictionaryArray:
    return recoded(column.indices, pc.utf8_upper(text(column.dictionary)))


def figure(column: pa.DictionaryArray) -> pa.DictionaryArray:
    """A number that is kept as text, less the `.0` that pandas adds."""
    return recoded(column.indices, pc.replace_substring_regex(text(column.dictionary), r"^(\d+)\.0$", r"\1"))


def each(column: pa.DictionaryArray, convert: Callable[[str], object], type: pa.DataType = _TEXT) -> pa.Array:
    converted = pa.array([convert(value.strip().upper()) for value in column.dictionary.to_pylist()], type)
    return recoded(column.indices, converted) if type == _TEXT else converted.take(column.indices)


def measure(amounts: pa.Array, units: pa.Array, factors: Mapping[str, float], most: float) -> pa.Array:
    """In one unit. Null without a known unit, or beyond what is humanly possible."""
    value = pc.multiply(each(amounts, _number, pa.float64()), each(units, factors.get, pa.float64()))
    return pc.if_else(pc.and_(pc.greater_equal(value, 0), pc.less_equal(value, most)), pc.round(value, 6), None)


def in_decades(units: pa.Array, ages: pa.Array) -> pa.Array:
    """True for each age that was given in decades, and otherwise null."""
    return pc.if_else(ages.is_valid(), each(units, {"DEC": True}.get, pa.bool_()), None)


def clinical_dates(column: pa.DictionaryArray) -> pa.DictionaryArray:
    return each(column, _iso)


def days(column: pa.DictionaryArray) -> pa.Array:
    """A partial date is its first day."""
    return each(column, lambda value: (iso := _iso(value)) and date.fromisoformat(f"{iso}-01-01"[:10]), pa.date32())


def _number(value: str) -> float | None:
    with suppress(ValueError):
        return float(value.replace(",", ".") if re.fullmatch(r"\d+,\d\d?", value) else value)
    return None


def _iso(value: str) -> str | None:
    if match := _DATE.fullmatch(value):
        with suppress(ValueError):
            if date(*(int(part or 1) for part in match.groups())).year >= 1900:
                return "-".join(filter(None, match.groups()))
    return None
