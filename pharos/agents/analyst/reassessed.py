"""Follow-ups to a team's own cases that add no term and no gravity, and yet can start a reporting clock."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from pharos.agents.analyst.deadlines import Version
from pharos.settings import Product
from pharos.store.dataset import Dataset

_COLUMNS = ("serious", "outcomes", "report_kind", "reactions.term", "reactions.serious", "reactions.listed")


class Reassessed(NamedTuple):
    """An event of a serious case that has become serious itself, unlisted, or life-threatening in a trial."""

    drug: str
    case_id: str
    term: str
    # That of the follow-up.
    position: int


def reassessed(dataset: Dataset, products: Sequence[Product], seen: int) -> Iterator[Reassessed]:
    """Since the position `seen`. A fatal case has been noticed with all its terms, and is left out."""
    ids = dataset.find(replace(dataset.everything, at=seen, changed_after=seen), ["case_id"])["case_id"].to_pylist()
    if not ids:
        return
    names = dataset.drug_names.resolve_all(products)
    by_case: dict[str, list[Version]] = defaultdict(list)
    for version in dataset.versions(ids, [*_COLUMNS, *{each.column for each in names.values()}]).to_pylist():
        by_case[version["case_id"]].append(version)
    for case_id, versions in by_case.items():
        last, known = versions[-1], sum(version["position"] <= seen for version in versions)
        if last["serious"] is False or "DE" in last["outcomes"]:
            continue
        # A cell that was blank is no change of mind, or a column added to the export would bring back every case.
        before = _concerns(dataset, versions[known - 1], if_blank=True)
        since = [_concerns(dataset, version, if_blank=False) for version in versions[known:]]
        for term, concerns in since[-1].items():
            if term in before and (new := concerns - before[term]):
                first = next(v for v, each in zip(versions[known:], since, strict=True) if new & each.get(term, set()))
                drugs = (drug for drug, own in names.items() if set(own.values).intersection(last[own.column]))
                yield from (Reassessed(drug, case_id, term, first["position"]) for drug in drugs)


def _concerns(dataset: Dataset, version: Version, *, if_blank: bool) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    in_trial = version["report_kind"] == "trial" if version["report_kind"] else if_blank
    for event in (event for event in version["reactions"] if event["term"]):
        holds = {
            "serious": if_blank if event["serious"] is None else event["serious"],
            "unlisted": if_blank if event["listed"] is None else not event["listed"],
            "life-threatening": in_trial and "LT" in version["outcomes"],
        }
        found[dataset.vocabulary.preferred(event["term"])] |= {name for name, it_holds in holds.items() if it_holds}
    return found
