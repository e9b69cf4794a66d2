"""Explore's queries about any drug or reaction. `pharos.screen` runs them, within the person's products."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field, StringConstraints, model_validator

from pharos import charts, screen
from pharos.accounts.rights import Forbidden, Right
from pharos.common.errors import UsageError
from pharos.common.wording import product_key
from pharos.console.charts import Picture, picture
from pharos.console.context import LISTED, Case, Desk
from pharos.console.pagination import Paging
from pharos.console.place import ListOrder, Neighbours
from pharos.records.cases.names import american
from pharos.records.cases.selection import Selection
from pharos.records.signal import Level
from pharos.screen.caveats import with_notes
from pharos.screen.display import forest_rows, strongest
from pharos.screen.filtering import stated_indications
from pharos.screen.request import Role
from pharos.store.dataset import Dataset

_Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
_PLOTTED = 12
# To get one page, an engine must also find all the cases before it.
_REACHABLE = 1000
# A guess at what one request may hold in memory.
_EXPORTABLE = 250_000
_EXPORTED = (*(name for name in LISTED if name != "age_in_decades"), "version", "event_date", "serious")
_CODED = {
    "country": "countries",
    "sex": "sexes",
    "age_group": "age_groups",
    "reporter": "reporters",
    "outcome": "outcomes",
}


class Question(BaseModel):
    """There is no filter by exact age: with a date and a country, it would single a patient out."""

    drug: list[_Name] = Field([], max_length=20, description="Repeat it to see drugs side by side.")
    reaction: _Name = ""
    level: Level = "term"
    source: str = ""
    since: date | None = None
    until: date | None = None
    country: str = ""
    sex: str = ""
    age_group: str = ""
    reporter: str = ""
    outcome: str = ""
    indication: _Name = Field("", description="Any drug of the case was given for this term or group.")
    serious: bool | None = None
    deduplicate: bool = Field(False, description="Count one case for each patient.")
    role: Role = "suspect"
    brand_only: bool = Field(False, description="Count a brand alone, and not as its ingredient.")
    min_cases: int | None = Field(None, ge=0, le=1_000_000_000)
    page: int = Field(1, ge=1)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty boxes too."""
        given = {name: value for name, value in values.items() if value != ""}
        return given | {"drug": [name for name in values.get("drug", ()) if name.strip()]}

    @property
    def filters(self) -> dict[str, object]:
        coded = {plural: getattr(self, name) for name, plural in _CODED.items() if getattr(self, name)}
        plain = self.model_dump(include={"since", "until", "serious", "deduplicate", "role", "brand_only"})
        return plain | coded | {"indications": self.indication or ()}

    @property
    def codes(self) -> dict[str, str]:
        """Each coded filter's value as its list in the form has it: `sex=female` is F."""
        given = {name: getattr(self, name) for name in _CODED}
        with suppress(UsageError):
            read = screen.Filters.of(**self.filters)
            given = {name: ",".join(getattr(read, plural)) for name, plural in _CODED.items()}
        return given

    @property
    def text_of_filters(self) -> str:
        """The filters in words, for an export."""
        given = (
            self.model_dump(mode="json", exclude={"page", "source", *["brand_only"] * (not self.brand_only)})
            | self.codes
        )
        named = {name: " + ".join(value) if isinstance(value, list) else value for name, value in given.items()}
        return "; ".join(f"{name}={value}" for name, value in named.items() if value not in ("", None))

    @property
    def narrowed(self) -> bool:
        return self.filters != Question().filters or self.min_cases is not None


class CaseQuestion(Question):
    text: _Name = Field("", description="Words that must all be in the narrative.")
    of: _Name = Field("", description="One of the drugs, to list its cases. Otherwise a case must name them all.")

    @property
    def listed_drugs(self) -> list[str]:
        return [name for name in self.drug if product_key(name) == product_key(self.of)][:1] or self.drug


@dataclass(frozen=True)
class CasePage:
    source: str
    total: int
    paging: Paging
    cases: list[Case]
    notes: list[str]


def pairs(desk: Desk, question: Question) -> pa.Table:
    """The strongest first. Where drugs are compared, each reaction's rows stand together."""
    desk.who.require(Right.READ_AGGREGATES, *question.drug)
    drugs, compared = question.drug or desk.who.products, len(question.drug) > 1
    request = screen.Request.of(
        drugs=drugs,
        all_drugs=bool(question.reaction and not drugs),
        reactions=question.reaction or (),
        groups=question.level == "group",
        min_cases=_fewest_cases(question),
        **question.filters,
    )
    found = desk.datasets.screen(desk.dataset(question.source), request)
    table = strongest(found, len(found))
    if compared:
        places = pc.index_in(table["reaction"], table["reaction"].unique())
        keys = pa.table({"place": places, "drug": table["drug"]})
        table = table.take(pc.sort_indices(keys, [("place", "ascending"), ("drug", "ascending")]))
    return with_notes(table, map(desk.who.redacted, screen.notes(table)))


def forest(table: pa.Table) -> Picture:
    return picture(charts.forest, forest_rows(table.slice(0, _PLOTTED), "prr"))


def cases(desk: Desk, question: CaseQuestion) -> CasePage:
    """A page of the cases that name all the drugs, newest first."""
    dataset = desk.dataset(question.source)
    selection, notes = _selection(desk, dataset, question)
    total = dataset.total(selection)
    paging = Paging(min(total, _REACHABLE), question.page)
    columns = (*LISTED, "narrative") if question.text else LISTED
    found = dataset.find(selection, columns, paging.end).slice(paging.start).to_pylist() if total else []
    desk.log_reading(dataset, "cases listed", _subject(question), len(found))
    return CasePage(dataset.source.id, total, paging, found, notes)


def place_in_list(desk: Desk, question: CaseQuestion, case_id: str) -> Neighbours | None:
    dataset = desk.dataset(question.source)
    selection, _ = _selection(desk, dataset, question)
    return ListOrder(ids=dataset.find(selection, ["case_id"], _REACHABLE)["case_id"].to_pylist()).of(case_id)


def all_cases(desk: Desk, question: CaseQuestion) -> pa.Table:
    """The whole list, without narratives."""
    dataset = desk.dataset(question.source)
    selection, notes = _selection(desk, dataset, question)
    if (total := dataset.total(selection)) > _EXPORTABLE:
        raise UsageError(f"An export holds {_EXPORTABLE:,} cases, and there are {total:,}. Narrow the dates.")
    table = dataset.find(selection, _EXPORTED)
    desk.log_reading(dataset, "cases listed", _subject(question), len(table))
    return with_notes(table, notes)


def suggest_drugs(desk: Desk, source: str, typed: str) -> list[str]:
    if desk.who.products:
        return [name for name in desk.who.products if typed.upper().strip() in name]
    classes = [name.upper() for name in desk.home.settings.vocabulary.classes if typed.upper().strip() in name.upper()]
    return [*classes, *desk.dataset(source).drug_names.suggest(typed)]


def suggest_reactions(desk: Desk, source: str, typed: str, level: Level) -> list[str]:
    """Without a source, from the terms of all sources."""
    datasets = [desk.dataset(name) for name in ([source] if source else [each.id for each in desk.home.sources()])]
    known = {name for each in datasets for name in (each.groups.members if level == "group" else each.stored_terms)}
    return _containing(typed, known)


def suggest_indications(desk: Desk, source: str, typed: str) -> list[str]:
    return _containing(typed, stated_indications(desk.dataset(source)))


def _containing(typed: str, known: Iterable[str]) -> list[str]:
    wanted = american(" ".join(typed.upper().split()))
    found = [name for name in known if wanted in american(name)]
    return sorted(found, key=lambda name: (not american(name).startswith(wanted), len(name), name))[:10]


def _selection(desk: Desk, dataset: Dataset, question: CaseQuestion) -> tuple[Selection, list[str]]:
    desk.who.require(Right.READ_CASES, *question.drug)
    if desk.who.products and (not question.drug or question.role == "any"):
        raise Forbidden(f"You may read cases only where one of these is a suspect: {', '.join(desk.who.products)}.")
    filters = screen.Filters.of(**question.filters)
    names = screen.Names(dataset, desk.home.settings, filters)
    named = dataset.everything.where(
        *names.drugs(question.listed_drugs, needed=all).values(),
        *(names.reactions([question.reaction], question.level).values() if question.reaction else ()),
    )
    chosen, notes = screen.select(dataset, filters, named, question.text)
    return chosen, [*map(desk.who.redacted, (*notes, *names.notes))]


def _subject(question: CaseQuestion) -> str:
    return " + ".join(question.listed_drugs).upper()


def _fewest_cases(question: Question) -> int | None:
    if question.min_cases is not None:
        return question.min_cases
    if not question.drug:
        return 3
    # In a comparison, a missing row would read as no case.
    return 1 if len(question.drug) > 1 and not question.reaction else None
