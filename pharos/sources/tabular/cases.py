"""From a table's rows to its cases. A case may have one row with lists in its cells, or many rows."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.countries import country_code
from pharos.common.errors import InputError
from pharos.common.resources import ingest_data
from pharos.common.tables.read import LINE
from pharos.records.cases.derive import Rows
from pharos.records.cases.revision import DELETED, revision
from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.sources import words
from pharos.sources.lists import Columns, drug_lists, flagged, holds, nested, places
from pharos.sources.tabular.cells import Cells, kilograms, version, years

_OF_A_DRUG = ("role", "ingredients", "indication", "route", "dose", "lot", "dechallenge", "rechallenge")
_THERAPY = {"start": "start_date", "end": "end_date"}


class Cases:
    """`cells` has all the rows of each of its cases."""

    def __init__(self, cells: Cells, list_separator: str | None) -> None:
        ids = cells.text("case_id").dictionary_encode()
        self._ids, self._size = ids.dictionary, len(ids.dictionary)
        self._cells, self._case = cells, np.asarray(ids.indices, np.int64)
        separator = re.escape(list_separator) if list_separator else r"[;|\n]"
        # Not inside brackets, as in AQUORAL [GLYCEROL;SILICON DIOXIDE].
        self._separator = re.compile(rf"(?:{separator})(?![^(\[]{{0,200}}[)\]])" if list_separator != "none" else "$^")

    def table(self) -> pa.Table:
        columns = self._latest_version()
        cells = self._cells
        age = cells.text("age")
        if "age_unit" in cells:
            with_unit = pc.binary_join_element_wise(age, cells.free_text("age_unit"), " ")
            cells = cells.taking(np.arange(len(age)), age=pc.coalesce(with_unit, age))
        of_rows = {
            "age_years": cells.read("age", years, pa.float64()),
            "event_date": self._cells.read("event_date", cells.dates.iso),
            "weight_kg": self._cells.read("weight", kilograms, pa.float64()),
            "country": self._cells.read("country", country_code),
            "sex": self._cells.word("sex"),
            "reporter": self._cells.word("reporter"),
            "report_kind": self._cells.word("report_kind"),
            "sender_case_id": pc.coalesce(self._cells.free_text("company_case_id"), self._cells.text("case_id")),
        } | {name: self._cells.free_text(name) for name in ("sender", "narrative", "history")}
        columns |= {name: self._first(column) for name, column in of_rows.items() if column.null_count < len(column)}
        return pa.table(columns | self._seriousness() | self._drugs() | self._reactions())

    def _latest_version(self) -> Columns:
        """Also drops the rows of earlier versions."""
        cells = self._cells
        numbers = cells.read("version", version, pa.int32(), must_be="a whole number").fill_null(-1).to_numpy()
        first, latest = cells.day("date"), cells.day("latest_date")
        dates = pa.table({"case": self._case, "first": pc.coalesce(first, latest), "last": pc.coalesce(latest, first)})
        spans = dates.group_by("case").aggregate([("first", "min"), ("last", "max")]).sort_by("case")
        if "date" in cells or "latest_date" in cells:
            undated = spans["first_min"].is_null().take(self._case)
            cells.note(cells.rows[LINE].filter(undated), "the case has no receipt date, so is in no week's count")
        highest = np.full(self._size, -1, np.int32)
        np.maximum.at(highest, self._case, numbers)
        withdrawn = self._any(pc.equal(cells.word("withdrawn", "yes_no", must_be="yes or no"), "Y"))
        if "version" in cells:
            kept = np.flatnonzero(numbers == highest[self._case])
            self._cells, self._case = cells.taking(kept), self._case[kept]
        rank = revision(version=highest, day=spans["last_max"].cast(pa.int32()).fill_null(0).to_numpy())
        return {
            "case_id": self._ids,
            "version": pa.array(highest, mask=highest < 0),
            "revision": pa.array(np.where(withdrawn, DELETED, rank)),
            "withdrawn": pa.array(withdrawn),
            "report_date": spans["first_min"].combine_chunks(),
            "latest_date": spans["last_max"].combine_chunks(),
        }

    def _first(self, column: pa.Array) -> pa.Array:
        """Each case's first value."""
        rows, first = np.flatnonzero(holds(column.is_valid())), np.full(self._size, len(column))
        np.minimum.at(first, self._case[rows], rows)
        return column.take(pa.array(first, mask=first == len(column)))

    def _any(self, test: pa.Array) -> np.ndarray:
        return np.bincount(self._case[holds(test)], minlength=self._size) > 0

    def _seriousness(self) -> Columns:
        cells, codes = self._cells, list(ingest_data("table")["words"]["outcome"])

        def criteria(text: str) -> int | None:
            """As bits. A reaction's outcome, or a plain yes or no, is understood and names no criterion."""
            found = 0
            for part in re.split(r"[;|,\n]", text):
                if code := words.word("outcome", part):
                    found |= 1 << codes.index(code)
                elif not (words.word("reaction_outcome", part) or words.word("yes_no", part)):
                    return found or None
            return found

        if not any(name in cells for name in ("outcome", "serious", "death", "reaction_outcome")):
            return {}
        bits = np.zeros(len(self._case), np.int64)
        for name in ("outcome", "serious"):
            bits |= cells.read(name, criteria, pa.int64()).fill_null(0).to_numpy()
        flags = {code: self._any(pa.array(bits >> at & 1 > 0)) for at, code in enumerate(codes)}
        flags["DE"] |= self._any(pc.equal(cells.word("death", "yes_no"), "Y"))
        flags["DE"] |= self._any(
            pc.match_substring_regex(cells.text("reaction_outcome"), r"(?i)(^|[;|] ?)(fatal|death|died)")
        )
        said = cells.read("serious", lambda text: words.word("yes_no", text) or "")
        serious = np.any([self._any(pc.equal(said, "Y")), *flags.values()], axis=0)
        known = serious | self._any(pc.equal(said, "N"))
        return {"outcomes": flagged(flags, self._size), "serious": pa.array(serious, mask=~known)}

    def _split(self, column: str) -> pa.ListArray:
        texts = self._cells.text(column).dictionary_encode()
        lists = [
            [
                None if words.is_missing(item.strip().upper()) else item.strip()
                for item in self._separator.split(text.rstrip(";|"))
            ]
            for text in texts.dictionary.to_pylist()
        ]
        return pa.array(lists, pa.list_(pa.string())).take(texts.indices)

    def _items(self, column: str, beside: Sequence[str]) -> tuple[Rows, Cells]:
        """Each item of a column's lists, its row, and the items in the same place in the cells beside it."""
        lists = self._split(column)
        rows, items = np.asarray(pc.list_parent_indices(lists), np.int64), {column: lists.flatten()}
        count = pc.list_value_length(lists).fill_null(0).to_numpy()[rows]
        for name in (name for name in beside if name in self._cells):
            others = self._split(name)
            found = pc.list_value_length(others).fill_null(0).to_numpy()[rows]
            # One value holds for every item, unless it is an ingredient.
            unmatched = (found != count) & ((found != 1) | (name == "ingredients"))
            if name == "role" and (wrong := rows[unmatched & (found > 0)]).size:
                cause = "this row does not have as many roles as drugs"
                raise InputError(self._cells.file, cause, self._cells.rows[LINE][wrong[0]].as_py())
            at = others.offsets.to_numpy()[rows] + np.where(found == count, places(rows), 0)
            whole = self._cells.free_text(name)
            if name == "ingredients":
                whole = pc.binary_join(
                    pa.ListArray.from_arrays(others.offsets, others.values.fill_null("")), INGREDIENT_SEPARATOR
                )
            items[name] = pc.if_else(count == 1, whole.take(rows), others.values.take(pa.array(at, mask=unmatched)))
        named = np.flatnonzero(holds(items[column].is_valid()))
        return rows[named], self._cells.taking(rows[named], **{name: item.take(named) for name, item in items.items()})

    def _distinct(self, table: pa.Table) -> tuple[Rows, Columns]:
        """Rows repeat a drug for each reaction, and a reaction for each drug."""
        keys = [name for name in table.column_names if table[name].null_count < len(table)] or ["case"]
        numbered = table.select(keys).append_column("at", [np.arange(len(table))])
        first = numbered.group_by(keys, use_threads=False).aggregate([("at", "min")])
        kept = table.take(
            first.select(["case", "at_min"]).sort_by([("case", "ascending"), ("at_min", "ascending")])["at_min"]
        )
        return kept["case"].to_numpy(), {name: kept[name].combine_chunks() for name in kept.column_names}

    def _drugs(self) -> Columns:
        rows, drug = self._items("drug", (*_OF_A_DRUG, *_THERAPY.values()))
        role = drug.word("role", must_be="suspect, concomitant, interacting, or PS, SS, C, I or DN")
        drugs = {
            "case": pa.array(self._case[rows]),
            "name": drug.text("drug"),
            # A drug whose role is not given may be the suspect, and leaving it out could hide a signal.
            "role": role.fill_null("S"),
            "ingredients": drug.text("ingredients"),
            "term": drug.text("indication"),
            "route": drug.text("route"),
            "dose_text": drug.text("dose"),
            "lot": drug.text("lot"),
        }
        drugs |= {name: drug.word(name, "yes_no") for name in ("dechallenge", "rechallenge")}
        drugs |= {field: drug.read(name, drug.dates.iso) for field, name in _THERAPY.items()}
        rows, other = self._items("concomitant", ())
        others = {"case": self._case[rows], "name": other.text("concomitant"), "role": pa.repeat("C", len(rows))}
        both = pa.concat_tables([pa.table(drugs), pa.table(others)], promote_options="default")
        return drug_lists(*self._distinct(both), self._size)

    def _reactions(self) -> Columns:
        rows, reaction = self._items("reaction", ["reaction_outcome", "serious", "listed", "related", "organ_class"])
        # The column `outcome` may hold the case's criteria instead, which is nothing to note.
        outcome = reaction.read("reaction_outcome", lambda text: words.word("reaction_outcome", text) or "")
        outcome = pc.if_else(pc.equal(outcome, ""), None, outcome)
        table = pa.table({"case": self._case[rows], "term": reaction.text("reaction"), "outcome": outcome})
        serious = reaction.read("serious", lambda text: words.word("yes_no", text) or "")
        table = table.append_column("serious", pc.if_else(pc.equal(serious, ""), None, pc.equal(serious, "Y")))
        for name in ("listed", "related"):
            table = table.append_column(name, pc.equal(reaction.word(name), "Y"))
        table = table.append_column("organ_class", reaction.text("organ_class"))
        return {"reactions": nested("reactions", *self._distinct(table), self._size)}
