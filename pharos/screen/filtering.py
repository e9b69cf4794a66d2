"""From filters to the cases that pass them. Every interface comes through here.

A filter on a field that the source does not record is refused, since its answer would be zero. Where only some cases
have the field, a note counts those that are left out.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Literal, NamedTuple

import pyarrow.compute as pc

from pharos.common.countries import EU, EU_MEMBERS, country_name
from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import counted
from pharos.records.cases.codes import DEATH_TERMS, OUTCOMES
from pharos.records.cases.names import tidy
from pharos.records.cases.profile import UNSTATED
from pharos.records.cases.selection import NON_SERIOUS, AnyOf, Keyword, Selection
from pharos.screen.request import Filters
from pharos.store.dataset import Dataset

Field = Literal[
    "report_date",
    "country",
    "sex",
    "age_group",
    "age_years",
    "reporter",
    "indications",
    "serious",
    "outcomes",
    "narrative",
]
FIELDS: dict[Field, str] = {
    "report_date": "date of receipt",
    "country": "country",
    "sex": "sex",
    "age_group": "age",
    "age_years": "age in years",
    "reporter": "reporter",
    "indications": "indication",
    "serious": "seriousness",
    "outcomes": "outcome",
    "narrative": "narrative",
}
"""What can be filtered on, and what messages call it."""
_CODED_AS_DEATH = AnyOf("terms", DEATH_TERMS)


class NotRecorded(UsageError):
    """The source lacks a field that the question needs."""


class Selected(NamedTuple):
    cases: Selection
    # What the filters could not see: days that the source does not cover, and cases that lack a field.
    notes: list[str]


class _Step(NamedTuple):
    field: Field
    narrow: Callable[[Selection], Selection]


def select(dataset: Dataset, filters: Filters, among: Selection | None = None, text: str | None = None) -> Selected:
    """The cases that pass, of `among` or else of the whole source. `text` is sought in narratives.

    Raises `NotRecorded`.
    """
    cases = among or dataset.everything
    notes, keep = dataset.source.caveats_between(filters.since, filters.until), cases == dataset.everything
    if filters.deduplicate:
        copies = AnyOf("case_id", dataset.duplicate_ids())
        notes.append(
            f"Left out: {counted(dataset.total(cases.where(copies)), 'duplicate')} in source {dataset.source.id}."
        )
        cases, keep = cases.without(copies), False
    for field, narrow in _steps(dataset, filters, text):
        require(dataset, field, cases)
        if left_out := lacking(dataset, field, cases, keep=keep):
            which = f"that {'gives' if left_out == 1 else 'give'} no {FIELDS[field]}"
            notes.append(f"Left out: {counted(left_out, 'case')} of source {dataset.source.id} {which}.")
        if field == "country":
            notes += _only_eu(dataset, filters.countries, cases, keep)
        cases = narrow(cases)
    return Selected(cases, [*notes, *_unused_outcomes(dataset, filters.outcomes), *_unranked(dataset, filters)])


def is_recorded(dataset: Dataset, field: Field) -> bool:
    """Whether any of the source's cases has the field. One that is coded as a death is fatal even in a bare table."""
    if field == "outcomes":
        return bool(_outcomes(dataset))
    cases = dataset.everything.without(_CODED_AS_DEATH) if field == "serious" else dataset.everything
    total = dataset.total(cases, keep=True)
    return not total or lacking(dataset, field, cases, keep=True) < total


def require(dataset: Dataset, field: Field, cases: Selection) -> None:
    if is_recorded(dataset, field):
        return
    text = f"Source {dataset.source.id} does not record the {FIELDS[field]} of its cases, so it cannot answer this."
    if field in ("outcomes", "serious") and (deaths := dataset.total(cases.where(_CODED_AS_DEATH))):
        text += f" A reaction such as Death is coded in {deaths:,} of the cases, and others may have been fatal too."
    raise NotRecorded(text)


def lacking(dataset: Dataset, field: Field, cases: Selection, *, keep: bool = False) -> int:
    """How many of these cases have no value in the field."""
    match field:
        case "outcomes":
            # A non-serious case has no outcome to record.
            known = AnyOf("outcomes", OUTCOMES), AnyOf("seriousness", [NON_SERIOUS])
            return dataset.total(cases.without(*known), keep=keep)
        case "serious":
            having = cases.where(AnyOf("serious", ["true", "false"]))
        case "indications":
            having = cases.where(AnyOf("indications.term", stated_indications(dataset)))
        case "report_date":
            having = replace(cases, since=cases.since or date.min)
        case "age_years":
            having = replace(cases, min_age=cases.min_age or 0)
        case "narrative":
            having = replace(cases, narrated=True)
        case _:
            return dataset.total(cases.without(AnyOf(field, _values(dataset, field))), keep=keep)
    return dataset.total(cases, keep=keep) - dataset.total(having, keep=keep)


def _steps(dataset: Dataset, filters: Filters, text: str | None) -> Iterator[_Step]:
    """In the order in which they leave cases out, so that a case that lacks two fields is in one note."""
    if filters.since or filters.until:
        yield _Step("report_date", lambda cases: replace(cases, since=filters.since, until=filters.until))
    countries = (*filters.countries, *EU_MEMBERS) if EU in filters.countries else filters.countries
    if countries:
        yield _Step("country", lambda cases: cases.where(AnyOf("country", countries)))
    if filters.sexes:
        yield _Step("sex", lambda cases: cases.where(AnyOf("sex", filters.sexes)))
    if filters.age_groups:
        yield _Step("age_group", lambda cases: cases.where(AnyOf("age_group", filters.age_groups)))
    if filters.min_age is not None or filters.max_age is not None:
        yield _Step("age_years", lambda cases: replace(cases, min_age=filters.min_age, max_age=filters.max_age))
    if filters.reporters:
        yield _Step("reporter", lambda cases: cases.where(AnyOf("reporter", filters.reporters)))
    if filters.indications:
        yield _Step("indications", lambda cases: cases.where(_given_for(dataset, filters.indications)))
    if filters.serious is not None:
        yield _Step("serious", lambda cases: cases.where(AnyOf("serious", ["true" if filters.serious else "false"])))
    if filters.outcomes:
        yield _Step("outcomes", lambda cases: cases.where(AnyOf("outcomes", filters.outcomes)))
    if text:
        yield _Step("narrative", lambda cases: replace(cases, text=text))


def stated_indications(dataset: Dataset) -> list[str]:
    """The stored terms, less those that say only that the indication is unknown."""
    terms = dataset.count(dataset.everything, "indications.term", keep=True)["indications.term"]
    return list(terms.filter(pc.invert(pc.match_substring_regex(terms, UNSTATED))).to_pylist())


def _given_for(dataset: Dataset, names: Sequence[str]) -> AnyOf:
    vocabulary, stated, found = dataset.vocabulary, stated_indications(dataset), []
    for name in map(tidy, names):
        meant = vocabulary.terms_of(name)
        if not (terms := [term for term in stated if vocabulary.preferred(term) in meant]):
            raise NotFound(
                f"No case in source {dataset.source.id} has the indication {name}.{nearest_terms(name, stated)}"
            )
        found += terms
    return AnyOf("indications.term", found)


def nearest_terms(name: str, known: Sequence[str]) -> str:
    """What the user may have meant, to follow a sentence."""
    from rapidfuzz import fuzz, process

    close = process.extract(name, [each for each in known if each != name], scorer=fuzz.WRatio, score_cutoff=80)
    return f" The nearest terms are {', '.join(each for each, _, _ in close[:3])}." if close else ""


def _values(dataset: Dataset, column: Keyword) -> list[str]:
    return list(dataset.count(dataset.everything, column, keep=True)[column].to_pylist())


def _outcomes(dataset: Dataset) -> set[str]:
    """Those that the source itself states."""
    return set(
        dataset.count(dataset.everything.without(_CODED_AS_DEATH), "outcomes", keep=True)["outcomes"].to_pylist()
    )


def _unused_outcomes(dataset: Dataset, wanted: Sequence[str]) -> list[str]:
    """Sources differ in the outcomes that they ask about, and a table may say only whether the patient died."""
    used = _values(dataset, "outcomes") if wanted else []
    notes = [
        f"No case of source {dataset.source.id} has the outcome {OUTCOMES[code]}, which it may not record."
        for code in wanted
        if code not in used
    ]
    if used == ["DE"] and "DE" not in wanted:
        raise NotRecorded(f"Source {dataset.source.id} records no outcome but death, so it cannot answer this.")
    return notes


def _only_eu(dataset: Dataset, countries: Sequence[str], cases: Selection, keep: bool) -> list[str]:
    members = [code for code in countries if code in EU_MEMBERS]
    if not members or EU in countries or not (found := dataset.total(cases.where(AnyOf("country", [EU])), keep=keep)):
        return []
    return [
        f"Left out: {counted(found, 'case')} of source {dataset.source.id} whose country is given only as EU, and may "
        f"be {' or '.join(map(country_name, members))}. Ask for the country EU to count them with all its members."
    ]


def _unranked(dataset: Dataset, filters: Filters) -> list[str]:
    if filters.role != "primary":
        return []
    if not (ranked := _values(dataset, "primary_drugs")):
        raise NotRecorded(f"Source {dataset.source.id} ranks no suspects, so no drug in it is the primary suspect.")
    if not (found := dataset.total(dataset.everything.without(AnyOf("primary_drugs", ranked)), keep=True)):
        return []
    return [f"No drug is ranked as the primary suspect in {counted(found, 'case')} of source {dataset.source.id}."]
