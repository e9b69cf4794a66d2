"""From reports in `SHAPE` to the columns of `REPORT`, a column at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Ints, holds
from pharos.common.countries import country_code
from pharos.common.resources import ingest_data
from pharos.records.cases.revision import DELETED, revision
from pharos.sources.faers import values
from pharos.sources.faers.layout import layout
from pharos.sources.lists import Columns, drug_lists, flagged, nested, ranked

# All that FDA's public files have in the narrative.
_EVENT_DATE = r"^CASE EVENT DATE:? *(?P<date>\d*)$"


class _Block:
    def __init__(self, array: pa.StructArray) -> None:
        self._array = array

    def raw(self, *path: str) -> pa.Array:
        return pc.struct_field(self._array, list(path))

    def text(self, *path: str) -> pa.Array:
        return values.text(self.raw(*path))

    def coded(self, *path: str) -> pa.DictionaryArray:
        return self.raw(*path).dictionary_encode()

    def code(self, codes: str, *path: str) -> pa.Array:
        listed = ingest_data("e2b")[codes]
        return values.each(self.coded(*path), lambda code: listed.get(code.removesuffix(".0")))

    def code_or_text(self, codes: str, name: str) -> pa.Array:
        listed = ingest_data("e2b")[codes]
        known = values.each(self.coded(name), lambda code: listed.get(code.zfill(3)))
        return pc.coalesce(known.cast(pa.string()), self.text(name))

    def yes(self, name: str) -> pa.Array:
        return values.each(self.coded(name), {"1": True, "1.0": True, "2": False, "2.0": False}.get, pa.bool_())

    def dates(self, *path: str) -> pa.DictionaryArray:
        """Less any time of day."""
        coded = self.coded(*path)
        days = pc.replace_substring_regex(coded.dictionary, r"^\s*(\d{8}|\d{4}-\d\d-\d\d)[\dT+-].*", r"\1")
        return pa.DictionaryArray.from_arrays(coded.indices, days)

    def items(self, *path: str) -> tuple[Ints, "_Block"]:
        lists = self.raw(*path)
        return np.asarray(pc.list_parent_indices(lists), np.int64), _Block(lists.flatten())


def to_reports(array: pa.StructArray) -> pa.Table:
    report, size = _Block(array), len(array)
    patient = _Block(report.raw("patient"))
    columns = _identity(report) | _origin(report) | drug_lists(*_drugs(patient, size), size)

    rows, reaction = patient.items("reaction")
    term = pc.coalesce(*map(reaction.text, ("reactionmeddrapt", "reactionmeddrallt", "primarysourcereaction")))
    outcome = reaction.code("outcome", "reactionoutcome")
    fields = {"term": term, "outcome": outcome, "serious": reaction.code("reaction_serious", "termhighlighted")}
    fields["serious"] = pc.equal(fields["serious"], "Y")
    columns["reactions"] = nested("reactions", rows, fields, size)

    flags = {code: holds(report.yes(name)) for name, code in ingest_data("e2b")["seriousness"].items()}
    flags["DE"] = flags["DE"] | (np.bincount(rows[holds(pc.equal(outcome, "fatal"))], minlength=size) > 0)
    columns["outcomes"] = flagged(flags, size)
    columns["serious"] = pc.if_else(np.any(list(flags.values()), axis=0), True, report.yes("serious"))

    narrative = patient.text("summary", "narrativeincludeclinical")
    stated = pc.struct_field(pc.extract_regex(narrative, _EVENT_DATE), "date")
    columns["narrative"] = pc.if_else(stated.is_null(), narrative, None)
    onsets = pa.table(
        {"row": rows, "date": values.clinical_dates(reaction.dates("reactionstartdate")).cast(pa.string())}
    )
    first = onsets.drop_null().group_by("row").aggregate([("date", "min")])
    onset = first["date_min"].take(pc.index_in(np.arange(size), first["row"].combine_chunks())).combine_chunks()
    columns["event_date"] = pc.coalesce(values.clinical_dates(stated.dictionary_encode()).cast(pa.string()), onset)
    return pa.table(columns | _patient(patient, columns["event_date"]))


def _identity(report: _Block) -> Columns:
    report_id, version = report.text("safetyreportid"), values.small_integers(report.coded("safetyreportversion"))
    first, latest = values.days(report.dates("receivedate")), values.days(report.dates("receiptdate"))
    first, latest = pc.coalesce(first, latest), pc.coalesce(latest, first)
    rank = revision(version=version.fill_null(0).to_numpy(), day=latest.cast(pa.int32()).fill_null(0).to_numpy())
    # A nullified case's number is never used again.
    withdrawn = holds(report.yes("casenullification"))
    return {
        "case_id": pc.coalesce(report.text("worldwideid"), report.text("@case_number"), report_id),
        "report_id": report_id,
        "version": version,
        "revision": pc.if_else(withdrawn, DELETED, pc.coalesce(report.raw("revision"), pa.array(rank))),
        "withdrawn": pa.array(withdrawn),
        "report_date": first,
        "latest_date": latest,
    }


def _origin(report: _Block) -> Columns:
    def country(*path: str) -> pa.Array:
        return values.each(report.coded(*path), country_code).cast(pa.string())

    reporter_country = pc.coalesce(country("primarysource", "reportercountry"), country("primarysourcecountry"))
    sender, number = report.text("sender", "senderorganization"), report.text("companynumb")
    # FDA names itself as the sender, and the company as the source of the company's own number.
    is_company = pc.equal(report.text("reportduplicate", "duplicatenumb"), number)
    company = pc.if_else(is_company, report.text("reportduplicate", "duplicatesource"), None)
    literature = report.text("primarysource", "literaturereference")
    sources = {"SDY": holds(pc.equal(report.text("reporttype"), "2")), "LIT": holds(literature.is_valid())}
    return {
        "report_type": report.code("report_type", "fulfillexpeditecriteria"),
        "report_kind": _kind(report),
        "sender": pc.if_else(holds(pc.starts_with(sender, "FDA-Public Use")), company, sender),
        "sender_case_id": number,
        "authority_case_id": report.text("authoritynumb"),
        "literature": literature,
        "reporter": report.code("reporter", "primarysource", "qualification"),
        "reporter_country": reporter_country,
        "country": pc.coalesce(country("occurcountry"), reporter_country),
        "report_sources": flagged(sources, len(number)),
    }


def _kind(report: _Block) -> pa.Array:
    """A report from a study is from a trial only if it says so. Programmes and surveys are studies too."""
    kind = report.code("report_kind", "reporttype").cast(pa.string())
    in_trial = pc.equal(report.text("primarysource", "observestudytype"), "1")
    return pc.if_else(holds(pc.and_(in_trial, pc.equal(kind, "solicited"))), "trial", kind)


def _patient(patient: _Block, onset: pa.Array) -> Columns:
    unit = patient.code("time_unit", "patientonsetageunit")
    age = values.measure(patient.coded("patientonsetage"), unit, layout().years_per_unit, most=130)
    lived = pc.days_between(values.days(patient.dates("patientbirthdate")), values.days(onset.dictionary_encode()))
    by_birth = pc.if_else(pc.greater_equal(lived, 0), pc.round(pc.divide(lived, 365.25), 2), None)
    kilograms = pa.repeat("KG", len(age)).dictionary_encode()
    return {
        "age_years": pc.coalesce(age, by_birth),
        "age_in_decades": values.in_decades(unit, age),
        "age_group": patient.code("age_group", "patientagegroup"),
        "sex": patient.code("sex", "patientsex"),
        "weight_kg": values.measure(patient.coded("patientweight"), kilograms, {"KG": 1}, most=700),
        "death_date": values.clinical_dates(patient.dates("patientdeath", "patientdeathdate")),
        "history": patient.text("patientmedicalhistorytext"),
        "tests": patient.text("resultstestsprocedures"),
    }


def _drugs(patient: _Block, size: int) -> tuple[Ints, Columns]:
    rows, drug = patient.items("drug")
    # openFDA's `openfda.substance_name` is not used: it pools every product that shares the name.
    return rows, {
        "role": ranked(rows, drug.code("role", "drugcharacterization"), size),
        "name": drug.text("medicinalproduct"),
        "ingredients": drug.text("activesubstance", "activesubstancename"),
        "route": drug.code_or_text("route", "drugadministrationroute"),
        "dose_text": drug.text("drugdosagetext"),
        "dose_amount": drug.text("drugstructuredosagenumb"),
        "dose_unit": drug.code_or_text("dose_unit", "drugstructuredosageunit"),
        "dose_form": drug.text("drugdosageform"),
        "cumulative_dose": drug.text("drugcumulativedosagenumb"),
        "cumulative_dose_unit": drug.code_or_text("dose_unit", "drugcumulativedosageunit"),
        "action": drug.code("action", "actiondrug"),
        "dechallenge": drug.code("dechallenge", "drugadditional"),
        "rechallenge": drug.code("rechallenge", "drugrecurreadministration"),
        "lot": drug.text("drugbatchnumb"),
        "application": drug.text("drugauthorizationnumb"),
        "term": drug.text("drugindication"),
        "start": values.clinical_dates(drug.dates("drugstartdate")),
        "end": values.clinical_dates(drug.dates("drugenddate")),
        "duration": drug.text("drugtreatmentduration"),
        "duration_unit": drug.code("time_unit", "drugtreatmentdurationunit"),
    }
