"""E2B(R2). Its elements have the names in `SHAPE`, each in one place only, so a flat list of them is enough."""

from collections.abc import Iterator
from operator import attrgetter
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from pharos.common.arrays import Ints, firsts
from pharos.records.cases.derive import gathered
from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.sources.icsr.elements import Element, elements
from pharos.sources.icsr.shape import SHAPE

_BYTES_AT_ONCE = 3 << 20
_TAG, _TEXT = attrgetter("tag"), attrgetter("text")


def r2_reports(stream: IO[bytes], file: object) -> Iterator[pa.StructArray]:
    batch, done = _Batch(), 0
    for element in elements(stream, file, "{*}safetyreport", "SAFETYREPORT"):
        batch.add(element)
        if stream.tell() - done > _BYTES_AT_ONCE:
            yield batch.reports()
            batch, done = _Batch(), stream.tell()
    if batch.starts:
        yield batch.reports()


class _Batch:
    def __init__(self) -> None:
        self.starts: list[int] = []
        self._lines: list[int | None] = []
        self._tags: list[str] = []
        self._texts: list[str | None] = []

    def add(self, report: Element) -> None:
        self.starts.append(len(self._tags))
        self._lines.append(report.sourceline)
        within = list(report.iter(etree.Element))
        self._tags += map(_TAG, within)
        self._texts += map(_TEXT, within)

    def reports(self) -> pa.StructArray:
        flat = _Flat(self._tags, self._texts, np.array(self.starts))
        extra = {"line": pa.array(self._lines, pa.int64()), "revision": pa.nulls(len(self.starts), pa.int64())}
        columns = [extra[field.name] if field.name in extra else flat.column(field, flat.starts) for field in SHAPE]
        return pa.StructArray.from_arrays(columns, fields=list(SHAPE))


class _Flat:
    """Elements in document order. A report, drug or reaction owns those from its start to the next one's."""

    def __init__(self, tags: list[str], texts: list[str | None], starts: Ints) -> None:
        self.starts, self._texts = starts, pa.array(texts, pa.string())
        written = pa.array(tags, pa.string()).dictionary_encode()
        names = pc.utf8_lower(pc.replace_substring_regex(written.dictionary, r"^\{.*\}", "")).dictionary_encode()
        codes = names.indices.take(written.indices).to_numpy()
        places = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        self._places = dict(zip(names.dictionary.to_pylist(), places, strict=True))

    def column(self, field: pa.Field, starts: Ints) -> pa.Array:
        """A value for each of the blocks that begin at `starts`."""
        if pa.types.is_struct(field.type):
            return pa.StructArray.from_arrays([self.column(f, starts) for f in field.type], fields=list(field.type))
        if field.name not in self._places or not len(starts):
            return pa.nulls(len(starts), field.type)
        places = self._places[field.name]
        owners = _owners(starts, places)
        # A stray element must not pass to the previous report's last drug.
        kept = (owners >= 0) & (_owners(self.starts, starts[owners]) == _owners(self.starts, places))
        places, owners = places[kept], owners[kept]
        if pa.types.is_list(field.type):
            return gathered(owners, self.column(field.type.value_field, places), len(starts))
        if field.name == "activesubstancename":
            names = gathered(owners, self._texts.take(places).fill_null(""), len(starts))
            return pc.utf8_trim(pc.binary_join(names, INGREDIENT_SEPARATOR), INGREDIENT_SEPARATOR)
        # Of several, such as reporters, the first is the primary one.
        first, is_first = np.full(len(starts), -1), firsts(owners)
        first[owners[is_first]] = places[is_first]
        return self._texts.take(pa.array(first, mask=first < 0))


def _owners(starts: Ints, places: Ints) -> Ints:
    return np.searchsorted(starts, places, "right") - 1
