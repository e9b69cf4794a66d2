"""A EudraVigilance line listing: a row for each case, with its reactions and drugs packed into cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Ints, holds
from pharos.common.countries import country_code
from pharos.common.resources import ingest_data
from pharos.common.tables.read import LINE, header
from pharos.records.cases.revision import revision
from pharos.records.cases.schema import INGREDIENT_SEPARATOR
from pharos.sources import words
from pharos.sources.faers import values
from pharos.sources.lists import Columns, drug_lists, flagged, nested
from pharos.sources.tabular.cells import Cells
from pharos.sources.tabular.columns import REQUIRED
from pharos.sources.tabular.table import TableExtract

_BETWEEN = r"(?i),? *(?:<br */?> *)+"
# The form is: PT (duration - outcome - criteria)
_REACTION = r"^(?P<term>.*?) ?\([^()]*? [-–] (?P<outcome>[^()]*?) [-–](?P<criteria>[^()]*)\)[,.]*$"
# The form is: BRAND [SUBSTANCES] (role - indication - action - [duration - dose - route])
_DRUG = (
    r"^(?P<name>.*?) ?(?:\[(?P<substances>[^\[\]]*(?:\[[^\[\]]*\][^\[\]]*)*)\] ?)?\((?P<role>[A-Za-z]{1,2}) [-–] "
    r"(?P<term>.*?) [-–] (?P<action>[^-–]*) [-–] ?(?:\[(?P<duration>.*?) [-–] (?P<dose>.*?) [-–] (?P<route>.*?)"
    r"(?: [-–] More in ICSR)?\])?\)[,.]*$"
)


class LineListing(TableExtract):
    format = "EudraVigilance listing"
    public_source = "eudravigilance"

    def wanted(self) -> header.Columns:
        return header.Columns(self.name, ingest_data("eudravigilance")["headers"], REQUIRED)

    def cases(self, cells: Cells) -> pa.Table:
        size, received, literature = len(cells.rows), cells.day("date"), cells.free_text("literature")
        return pa.table(
            {
                "case_id": cells.text("case_id"),
                "revision": revision(day=received.cast(pa.int32()).fill_null(0).to_numpy()),
                "report_date": received,
                "latest_date": received,
                "literature": literature,
                "report_sources": flagged({"LIT": holds(literature.is_valid())}, size),
                "reporter": cells.word("reporter"),
                "country": values.each(cells.text("country").dictionary_encode(), country_code),
                "age_group": cells.read("age_band", ingest_data("eudravigilance")["age_groups"].get),
                "sex": cells.word("sex"),
            }
            | self._reactions(cells, size)
            | self._drugs(cells, size)
        )

    def _items(self, cells: Cells, column: str, pattern: str) -> tuple[Ints, Cells]:
        """Each item's row, and its parts. Of an item in another form, such as one cut short, only the name is kept."""
        if column != "concomitant":
            cut = cells.rows[LINE].filter(pc.ends_with(cells.text(column), "..."))
            cells.note(cut, f"EMA cut this list of {column}s short; the rest are in its ICSR form")
        # In a workbook, items are on lines of their own.
        packed = pc.replace_substring_regex(cells.free_text(column), r"\),? *\n", ")<br>")
        packed = pc.replace_substring_regex(packed, r"[\pZ\p{Cc}]{2,}|[^\PZ ]|\p{Cc}", " ")
        lists = pc.split_pattern_regex(pc.utf8_trim_whitespace(packed), _BETWEEN)
        given = holds(pc.not_equal(lists.flatten(), ""))
        rows = np.asarray(pc.list_parent_indices(lists), np.int64)[given]
        items = lists.flatten().filter(given).dictionary_encode()
        parts = pc.extract_regex(items.dictionary, pattern)
        fields = dict(zip(parts.type.names, parts.flatten(), strict=True))
        if len(odd := rows[holds(parts.is_null().take(items.indices))]):
            cells.note(cells.rows[LINE].take(odd), f"only the name of a {column} could be read")
            start = pc.extract_regex(items.dictionary, r"^(?P<name>[^(\[]*)(?:\[(?P<substances>[^\]]*)\])?").flatten()
            for name, found in zip(parts.type.names, start if "substances" in fields else start[:1], strict=False):
                fields[name] = pc.coalesce(fields[name], found)
        return rows, cells.taking(
            rows, **{name: values.text(part).take(items.indices) for name, part in fields.items()}
        )

    def _reactions(self, cells: Cells, size: int) -> Columns:
        rows, reaction = self._items(cells, "reaction", _REACTION)
        fields = {"term": reaction.text("term"), "outcome": reaction.word("outcome", "reaction_outcome")}
        criteria = pc.split_pattern(reaction.text("criteria"), ",")
        codes = values.each(criteria.flatten().dictionary_encode(), lambda text: words.word("outcome", text) or "OT")
        owners = rows[np.asarray(pc.list_parent_indices(criteria))]
        flags = {
            code: np.bincount(owners[holds(pc.equal(codes, code))], minlength=size) > 0
            for code in ingest_data("table")["words"]["outcome"]
        }
        serious = np.bincount(owners, minlength=size) > 0
        unread = np.bincount(rows[holds(reaction.text("outcome").is_null())], minlength=size) > 0
        return {
            "reactions": nested("reactions", rows, fields, size),
            "outcomes": flagged(flags, size),
            "serious": pa.array(serious, mask=unread & ~serious),
        }

    def _drugs(self, cells: Cells, size: int) -> Columns:
        tables = []
        for column, roles, usual in (("drug", {"I": "I"}, "S"), ("concomitant", {"N": "DN", "NA": "DN"}, "C")):
            rows, drug = self._items(cells, column, _DRUG)
            substances = values.each(drug.text("substances").dictionary_encode(), _ingredients).cast(pa.string())
            fields = {
                "row": rows,
                "role": values.each(drug.text("role").dictionary_encode(), roles.get)
                .cast(pa.string())
                .fill_null(usual),
                "name": pc.coalesce(drug.text("name"), substances),
                "ingredients": substances,
                "term": drug.free_text("term"),
                "action": pc.utf8_lower(pc.replace_substring(drug.free_text("action"), "Drug ", "")),
                "dose_text": drug.free_text("dose"),
                "route": drug.free_text("route"),
                "duration": pc.struct_field(pc.extract_regex(drug.text("duration"), r"^(?P<n>[\d.]+)d$"), "n"),
            }
            tables.append(pa.table(fields | {"duration_unit": pc.if_else(fields["duration"].is_valid(), "DY", None)}))
        drugs = pa.concat_tables(tables).sort_by("row")
        return drug_lists(drugs["row"].to_numpy(), {n: drugs[n].combine_chunks() for n in drugs.column_names}, size)


def _ingredients(listed: str) -> str | None:
    names = (name for name in listed.split(", ") if name not in ingest_data("eudravigilance")["qualifiers"])
    return INGREDIENT_SEPARATOR.join(dict.fromkeys(names)) or None
