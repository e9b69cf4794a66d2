"""From VAERS's three tables to the columns of `REPORT`.

Rows of DATA that share an id are several people's reports of one patient, and make one case together.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import holds
from pharos.common.resources import ingest_data
from pharos.records.cases.revision import revision
from pharos.sources import words
from pharos.sources.lists import Columns, drug_lists, flagged, nested
from pharos.sources.tabular.cells import Cells, years
from pharos.sources.tabular.groups import Groups, distinct

_ABROAD = "FR"
# Not the comma in "1,000 mg".
_BETWEEN_MEDICINES = r"\s*(?:[;\n]|,\s)[\s;,]*"
_COMMA_IN_LIST = r",(\D)"


def to_reports(data: Cells, vaccines: Cells, symptoms: Cells) -> pa.Table:
    cases, layout = Groups(data.text("case_id")), ingest_data("vaers")
    first, latest = cases.span(data.day("date"))
    flags = {
        code: np.any([cases.any(data.is_yes(column)) for column in columns], axis=0)
        for code, columns in layout["outcomes"].items()
    }
    illness = pc.binary_join_element_wise("Ill when vaccinated:", words.known(data.text("illness")), " ")
    of_rows = {
        "event_date": data.iso("event_date"),
        "death_date": data.iso("death_date"),
        "sender_case_id": data.text("sender_case_id"),
        "country": pc.if_else(holds(pc.equal(pc.utf8_upper(data.text("state")), _ABROAD)), None, "US"),
        "age_years": _age(data),
        "sex": data.word("sex"),
        "history": _both(words.known(data.text("history")), illness),
        "tests": words.known(data.text("tests")),
    }
    recovery = cases.first(data.read("recovered", layout["recovered"].get).cast(pa.string()))
    return pa.table(
        {name: cases.first(column) for name, column in of_rows.items()}
        | {
            "case_id": cases.ids,
            "revision": pa.array(revision(day=latest.cast(pa.int32()).fill_null(0).to_numpy())),
            "report_date": first,
            "latest_date": latest,
            "narrative": cases.joined(data.text("narrative"), "\n\n"),
            "outcomes": flagged(flags, cases.size),
            "serious": pa.array(np.any(list(flags.values()), axis=0)),
            # VAERS does not say which of the terms a patient died of.
            "reactions": _reactions(cases, symptoms, pc.if_else(flags["DE"], None, recovery)),
        }
        | _drugs(cases, data, vaccines)
    )


def _age(data: Cells) -> pa.Array:
    """As reported, or else as CDC calculated it from the dates. Despite its name, CAGE_MO is a fraction of a year."""
    reported, whole, part = (data.read(name, years, pa.float64()) for name in ("age", "whole_years", "part_year"))
    return pc.coalesce(reported, pc.add(whole, pc.if_else(holds(pc.less(part, 1)), part, 0)))


def _both(one: pa.Array, other: pa.Array) -> pa.Array:
    return pc.coalesce(pc.binary_join_element_wise(one, other, "\n"), one, other)


def _reactions(cases: Groups, symptoms: Cells, recovery: pa.Array) -> pa.ListArray:
    columns = [symptoms.text(f"SYMPTOM{number}") for number in range(1, 6)]
    row_by_row = np.arange(5 * len(symptoms.rows)).reshape(5, -1).T.ravel()
    owners = np.repeat(cases.places(symptoms.text("case_id")), 5)
    rows, found = distinct(pa.table({"case": owners, "term": pa.concat_arrays(columns).take(row_by_row)}).drop_null())
    return nested("reactions", rows, {"term": found["term"], "outcome": recovery.take(rows)}, cases.size)


def _drugs(cases: Groups, data: Cells, vaccines: Cells) -> Columns:
    owners, routes = cases.places(vaccines.text("case_id")), ingest_data("vaers")["routes"]
    vaccinated = cases.first(data.iso("start_date")).take(owners)
    given = pa.table(
        {
            "case": owners,
            "role": pa.repeat("S", len(owners)),
            "name": pc.coalesce(vaccines.text("name"), vaccines.text("type")),
            "ingredients": vaccines.text("type"),
            "lot": words.known(vaccines.text("lot")),
            "dose_text": pc.binary_join_element_wise("Dose", words.known(vaccines.text("dose")), " "),
            "route": pa.array(list(routes.values())).take(pc.index_in(vaccines.text("route"), pa.array(list(routes)))),
            "start": vaccinated,
            "end": vaccinated,
        }
    )
    listed = pc.replace_substring_regex(words.known(data.text("medicines")), _COMMA_IN_LIST, r";\1")
    lists = pc.split_pattern_regex(listed, _BETWEEN_MEDICINES)
    takers = cases.of_row[np.asarray(pc.list_parent_indices(lists))]
    others = pa.table({"case": takers, "role": pa.repeat("C", len(takers)), "name": words.known(lists.flatten())})
    # In a case without a vaccine, the first medicine would be taken for the suspect.
    others = others.filter(np.isin(takers, owners)).drop_null()
    return drug_lists(*distinct(pa.concat_tables([given, others], promote_options="default")), cases.size)
