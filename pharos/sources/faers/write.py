"""Invented cases as a FAERS quarter, for the demo and for tests. What FAERS has no column for is left out."""

import zipfile
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from pharos.records.cases.schema import REPORT
from pharos.sources.faers.layout import KEY, SEPARATOR
from pharos.sources.faers.reports import FIELDS, LISTS, Columns

_SEQUENCE = {"INDI": "indi_drug_seq", "THER": "dsg_drug_seq"}


def write_quarter(reports: pa.Table, path: Path, quarter: str = "2026Q2", deleted: Iterable[object] = ()) -> Path:
    """Write a table with any of the columns of `REPORT`, whose case ids are numbers, as a zip at `path`.

    As in FAERS, a case is serious if it has an outcome.
    """
    report = {
        field.name: reports[field.name].combine_chunks()
        if field.name in reports.column_names
        else pa.nulls(len(reports), field.type)
        for field in REPORT
    }
    report["version"] = report["version"].fill_null(1)
    report["latest_date"] = pc.coalesce(report["latest_date"], report["report_date"])
    case_ids = report["case_id"].cast(pa.string())
    keys = {KEY: pc.binary_join_element_wise(case_ids, report["version"].cast(pa.string()), ""), "caseid": case_ids}
    tables = {"DEMO": keys | _columns(report, "DEMO") | _measures(report)}
    for kind, name in LISTS.items():
        items, owners = report[name].flatten(), pc.list_parent_indices(report[name])
        nested = pa.types.is_struct(items.type)
        fields = dict(zip(items.type.names, items.flatten(), strict=True)) if nested else {"code": items}
        if "recurred" in fields:
            fields["recurred"] = pc.if_else(fields["recurred"], fields["term"].cast(pa.string()), None)
        tables[kind] = {key: column.take(owners) for key, column in keys.items()} | _columns(fields, kind)

    tag = quarter[2:].upper()
    files = {f"ASCII/{kind}{tag}.txt": _text(columns) for kind, columns in tables.items()}
    if ids := "".join(f"{case_id}\n" for case_id in deleted):
        files[f"Deleted/DELETE{tag}.txt"] = f" \n{ids}".encode()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def _columns(fields: Columns, kind: str) -> Columns:
    columns = {}
    for field, (column, _) in FIELDS[kind].items():
        text = fields.get(field, pa.nulls(len(next(iter(fields.values()))))).cast(pa.string())
        name = _SEQUENCE.get(kind, column) if column == "drug_seq" else column
        columns[name] = pc.replace_substring(text, "-", "") if column.endswith("_dt") else text
    return columns


def _measures(report: Columns) -> Columns:
    age, weight = report["age_years"], report["weight_kg"]
    group = pc.index_in(report["age_group"].cast(pa.string()), pa.array(["child", "adult", "elderly"]))
    return {
        "age": age.cast(pa.string()),
        "age_cod": pc.if_else(age.is_valid(), "YR", ""),
        "age_grp": pa.array(["C", "A", "E"]).take(group),
        "wt": weight.cast(pa.string()),
        "wt_cod": pc.if_else(weight.is_valid(), "KG", ""),
    }


def _text(columns: Columns) -> bytes:
    fields = (pc.replace_substring_regex(column, r"[$\r\n]", " ").fill_null("") for column in columns.values())
    rows = pc.binary_join_element_wise(*fields, SEPARATOR)
    lines = pa.concat_arrays([pa.array([SEPARATOR.join(columns)]), rows, pa.array([""])])
    return bytes(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
