"""From FAERS's tables to the columns of `REPORT`."""

from collections.abc import Callable
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.countries import country_code
from pharos.records.cases.derive import gathered
from pharos.records.cases.revision import revision
from pharos.records.cases.schema import REPORT
from pharos.sources.faers import values
from pharos.sources.faers.layout import KEY, layout

Columns = dict[str, pa.Array]
Fields = dict[str, tuple[str, Callable[[pa.Array], pa.Array]]]

# Each field of the case model, the column that it comes from, and how.
FIELDS: dict[str, Fields] = {
    "DEMO": {
        "version": ("caseversion", values.small_integers),
        "report_date": ("init_fda_dt", values.days),
        "latest_date": ("fda_dt", values.days),
        "event_date": ("event_dt", values.clinical_dates),
        "death_date": ("death_dt", values.clinical_dates),
        "sender_date": ("mfr_dt", values.clinical_dates),
        "report_type": ("rept_cod", values.code),
        "sender": ("mfr_sndr", values.text),
        "sender_case_id": ("mfr_num", values.text),
        "authority_case_id": ("auth_num", values.text),
        "literature": ("lit_ref", values.text),
        "reporter": ("occp_cod", lambda column: values.each(column, layout().reporters.get)),
        "reporter_country": ("reporter_country", lambda column: values.each(column, _country)),
        "country": ("occr_country", lambda column: values.each(column, _country)),
        "age_group": ("age_grp", lambda column: values.each(column, layout().age_groups.get)),
        "sex": ("sex", lambda column: values.each(column, layout().sexes.get)),
    },
    "DRUG": {
        "seq": ("drug_seq", values.small_integers),
        "role": ("role_cod", values.code),
        "name": ("drugname", values.text),
        "ingredients": ("prod_ai", values.text),
        "route": ("route", values.text),
        "dose_text": ("dose_vbm", values.text),
        "dose_amount": ("dose_amt", values.figure),
        "dose_unit": ("dose_unit", values.text),
        "dose_form": ("dose_form", values.text),
        "dose_frequency": ("dose_freq", values.text),
        "cumulative_dose": ("cum_dose_chr", values.figure),
        "cumulative_dose_unit": ("cum_dose_unit", values.text),
        "dechallenge": ("dechal", values.code),
        "rechallenge": ("rechal", values.code),
        "lot": ("lot_num", values.text),
        "expiry": ("exp_dt", values.clinical_dates),
        "application": ("nda_num", values.figure),
    },
    "REAC": {
        "term": ("pt", values.text),
        # FDA repeats the term here if it came back on rechallenge.
        "recurred": ("drug_rec_act", lambda column: values.each(column, lambda term: bool(term) or None, pa.bool_())),
    },
    "INDI": {"drug_seq": ("drug_seq", values.small_integers), "term": ("indi_pt", values.text)},
    "THER": {
        "drug_seq": ("drug_seq", values.small_integers),
        "start": ("start_dt", values.clinical_dates),
        "end": ("end_dt", values.clinical_dates),
        "duration": ("dur", values.figure),
        "duration_unit": ("dur_cod", values.code),
    },
    "OUTC": {"code": ("outc_cod", values.code)},
    "RPSR": {"code": ("rpsr_cod", values.code)},
}
LISTS = {
    "DRUG": "drugs",
    "REAC": "reactions",
    "INDI": "indications",
    "THER": "therapies",
    "OUTC": "outcomes",
    "RPSR": "report_sources",
}


def demographics(table: pa.Table, published: date | None) -> Columns:
    """A report for each row of DEMO. Of two extracts with the same version of a case, the later `published` wins."""
    raw = _arrays(table)
    report = _converted(raw, "DEMO")
    report["report_id"] = raw[KEY].cast(pa.string())
    # A few legacy reports belong to no case.
    alone = pc.binary_join_element_wise("ISR", report["report_id"], "")
    report["case_id"] = pc.coalesce(values.integers(raw["caseid"]).cast(pa.string()), alone)
    first, latest = report["report_date"], report["latest_date"]
    report["report_date"], report["latest_date"] = pc.coalesce(first, latest), pc.coalesce(latest, first)
    report["country"] = pc.coalesce(*(report[name].cast(pa.string()) for name in ("country", "reporter_country")))
    report["age_years"] = values.measure(raw["age"], raw["age_cod"], layout().years_per_unit, most=130)
    report["age_in_decades"] = values.in_decades(raw["age_cod"], report["age_years"])
    report["weight_kg"] = values.measure(raw["wt"], raw["wt_cod"], layout().kilograms_per_unit, most=700)

    # Legacy reports have no version: they rank below all that have one, by receipt and then by number.
    version = report["version"].fill_null(0).to_numpy()
    received = report["latest_date"].cast(pa.int32()).fill_null(0).to_numpy()
    issued = (published - date(1970, 1, 1)).days if published else received
    day, tie = np.where(version > 0, issued, received), np.where(version > 0, received, raw[KEY].to_numpy())
    report["revision"] = pa.array(revision(version=version, preferred=True, day=day, tie=tie))
    return report


def lists(table: pa.Table, kind: str, owners: pa.Array, reports: int) -> pa.ListArray:
    """A list for each report. `owners` has each row's report, or null."""
    fields = _converted(_arrays(table), kind)
    rows = owners.fill_null(-1).to_numpy().astype(np.int64)
    if "code" in fields:
        items = fields["code"]
        rows[~items.is_valid().to_numpy(zero_copy_only=False)] = -1
        _, order = np.unique(rows << 32 | items.indices.fill_null(0).to_numpy(), return_index=True)
    else:
        item = REPORT.field(LISTS[kind]).type.value_type
        items = pa.StructArray.from_arrays([fields.get(f.name, pa.nulls(len(table), f.type)) for f in item], item.names)
        # Where no drug is suspect the first one is, so drugs go by their numbers.
        keys = rows << 32 | fields["seq"].fill_null(2**31 - 1).to_numpy() if kind == "DRUG" else rows
        order = np.argsort(keys, kind="stable")
    order = order[rows[order] >= 0]
    in_place = len(order) == len(items) and bool((np.diff(order) == 1).all())
    return gathered(rows[order], items if in_place else items.take(order), reports)


def _arrays(table: pa.Table) -> Columns:
    return {name: table[name].combine_chunks() for name in table.column_names}


def _converted(raw: Columns, kind: str) -> Columns:
    return {field: convert(raw[column]) for field, (column, convert) in FIELDS[kind].items()}


def _country(value: str) -> str | None:
    """Older extracts have names. A code is kept even if its country is no more."""
    return country_code(value) or (value if len(value) == 2 and value.isalpha() else None)
