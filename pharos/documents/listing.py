"""The line listing: a row for each of a signal's patients."""

from collections.abc import Sequence
from functools import cache

import pyarrow as pa

from pharos.documents.medicines import Row
from pharos.documents.wording import OUTCOMES, REPORTERS, country, listed
from pharos.evidence.deidentify import WITHHELD, outgoing
from pharos.home import Home
from pharos.review.series import Member
from pharos.store.dataset import Dataset

_ALTERED = (
    "Altered: a program has replaced names, dates and other identifiers with tags. It is not the reporter's text."
)
_ADDED = {"raised": "raised with the signal", "narrative": "from its narrative", "suggested": "from its narrative"}


def listing_table(home: Home, cases: Sequence[Row]) -> pa.Table:
    """A row for each of these cases, which have the form of `CaseSeries.cases`."""
    rows, dataset_of = [], cache(home.dataset)
    for case in cases:
        dataset = dataset_of(case["source"])
        cut = {"source": dataset.source.id, "cutoff": dataset.source.cutoff, "data_cut": dataset.source.data_cut}
        rows.append(_line(case) | _narrative(home, case, dataset) | _review(case["patient"]["member"]) | cut)
    return pa.Table.from_pylist(rows)


def _line(case: Row) -> Row:
    patient = case["patient"]
    return {
        "case_id": case["case_id"],
        "case_numbers": listed(f"{case_id} ({source})" for source, case_id in patient["numbers"]),
        "version": case["version"],
        "report_date": patient["report_date"],
        "event_date": case["event_date"],
        "age_years": patient["age_years"],
        "sex": patient["sex"],
        "weight_kg": case["weight_kg"],
        "serious": patient["serious"],
        "country": country(case["country"]),
        "reporter": REPORTERS.get(case["reporter"], case["reporter"]),
        "outcomes": listed(OUTCOMES.get(code, code) for code in patient["outcomes"]),
        "reactions": listed(reaction["term"] for reaction in case["reactions"]),
        "indication": listed(patient["indications"]),
        "onset_days": patient["onset_days"],
        "dechallenge": patient["dechallenge"],
        "rechallenge": patient["rechallenge"],
        "primary_suspect": listed(drug.name for drug in case["suspects"] if drug.primary),
        "suspect_drugs": listed(drug.name for drug in case["suspects"]),
        "doses": listed(f"{drug.name}: {course.text}" for drug in case["suspects"] for course in drug.courses),
        "lots": listed(f"{drug.name}: {drug.lot}" for drug in case["suspects"] if drug.lot),
        "other_drugs": listed(drug.name + f" [{drug.remark}]" * bool(drug.remark) for drug in case["concomitants"]),
        "sender": case["sender"],
    }


def _narrative(home: Home, case: Row, dataset: Dataset) -> Row:
    if not home.settings.deidentify.exports:
        return {"narrative": case["narrative"], "narrative_note": ""}
    text = outgoing(home, case["narrative"], dataset)
    return {"narrative": text, "narrative_note": _ALTERED if text and text != WITHHELD else ""}


def _review(member: Member) -> Row:
    judged = member.judgement
    return {
        "added": _ADDED.get(member.basis, ""),
        "review": member.status,
        "review_comment": listed([judged.excluded, judged.comment]) if judged else "",
    }
