"""The line listing: a row for each of a signal's cases."""

import pyarrow as pa

from pharos.documents.medicines import Row
from pharos.documents.series import CaseSeries
from pharos.documents.wording import OUTCOMES, REPORTERS, country, listed
from pharos.records.source import Source
from pharos.review.series import Member

_COPIED = ("case_id", "version", "report_date", "event_date", "age_years", "sex", "weight_kg", "serious")


def listing_table(series: CaseSeries, source: Source) -> pa.Table:
    cut = {"source": source.id, "cutoff": source.cutoff, "data_cut": source.data_cut}
    return pa.Table.from_pylist([_line(case) | _review(series.member(case)) | cut for case in series.cases])


def _line(case: Row) -> Row:
    product = case["product"]
    return {name: case[name] for name in _COPIED} | {
        "country": country(case["country"]),
        "reporter": REPORTERS.get(case["reporter"], case["reporter"]),
        "outcomes": listed(OUTCOMES.get(code, code) for code in case["outcomes"]),
        "reactions": listed(reaction["term"] for reaction in case["reactions"]),
        "indication": listed(product["indications"]),
        "onset_days": product["onset_days"],
        "dechallenge": product["dechallenge"],
        "rechallenge": product["rechallenge"],
        "suspect_drugs": listed(drug.name for drug in case["suspects"]),
        "doses": listed(f"{drug.name}: {course.text}" for drug in case["suspects"] for course in drug.courses),
        "lots": listed(f"{drug.name}: {drug.lot}" for drug in case["suspects"] if drug.lot),
        "other_drugs": listed(drug.name + f" [{drug.remark}]" * bool(drug.remark) for drug in case["concomitants"]),
        "sender": case["sender"],
        "narrative": case["narrative"],
    }


def _review(member: Member | None) -> Row:
    judged = member.judgement if member else None
    return {
        "review": member and member.status,
        "review_comment": listed([judged.excluded, judged.comment]) if judged else "",
    }
