"""Suspected duplicates, side by side, and the reconciliation of a public source with the team's own cases."""

from collections import Counter
from collections.abc import Collection
from typing import Annotated, Literal

import pyarrow as pa
import pyarrow.compute as pc
from fastapi import APIRouter, Form, Response

from pharos import duplicates
from pharos.accounts.rights import Right
from pharos.common.errors import NotFound
from pharos.console.context import CaseReader, Desk, Reviewer
from pharos.console.downloads import TableFormat, download_table
from pharos.console.forms import Posted, from_form, saved
from pharos.console.pages import page
from pharos.console.pagination import PageNumber, Paging
from pharos.console.routes.case_review import listed_cases
from pharos.documents.medicines import medicines
from pharos.duplicates.grouping import Link
from pharos.records.link import CaseKey
from pharos.review import links
from pharos.review.case_states import own_suspects
from pharos.review.reconciliation import reconcile
from pharos.settings import Product

router = APIRouter()


@router.get("/duplicates")
def duplicates_page(
    desk: CaseReader, product: str = "", standing: links.LinkStatus = "match", number: PageNumber = 1
) -> Response:
    chosen = _product(desk, product)
    found = _links_among(desk, links.cases_of(desk.home, chosen)) if chosen else []
    pairs = [(first, second) for first, second, own in found if own == standing]
    paging = Paging(len(pairs), number)
    shown = paging.of(pairs)
    cases = listed_cases(desk, chosen.key if chosen else "", [case for pair in shown for case in pair])
    values = {"standing": standing, "counts": Counter(own for *_, own in found), "shown": shown, "cases": cases}
    return page(desk.request, "duplicates", product=chosen, products=desk.products, paging=paging, **values)


@router.get("/duplicates/pair")
def pair_page(desk: CaseReader, id: str, other: str, source: str = "", other_source: str = "") -> Response:
    datasets = desk.dataset_with(id, source), desk.dataset_with(other, other_source)
    cases = [desk.case(dataset, each.strip()) for dataset, each in zip(datasets, (id, other), strict=True)]
    keys = [(dataset.source.id, case["case_id"]) for dataset, case in zip(datasets, cases, strict=True)]
    standing, decisions = links.link_between(desk.home, *keys)
    sides = [case | {"source": key[0], "medicines": medicines(case)} for key, case in zip(keys, cases, strict=True)]
    return page(desk.request, "duplicate-pair", sides=sides, standing=standing, decisions=decisions)


@router.post("/duplicates/decisions")
def decide(desk: Reviewer, form: Posted, verdict: Annotated[Literal["confirm", "reject"], Form()]) -> Response:
    from_form(links.DecideLink, form, case=form.get("id"), same_patient=verdict == "confirm").record(
        desk.home, desk.who
    )
    return saved(desk.request, f"They count as {'one patient' if verdict == 'confirm' else 'two'}, in every signal.")


@router.get("/duplicates/reconciliation")
def reconciliation_page(desk: CaseReader, product: str = "", matched: bool = False, number: PageNumber = 1) -> Response:
    chosen = _product(desk, product)
    values = {"product": chosen, "products": desk.products, "matched": matched}
    try:
        table = _reconciled(desk, chosen)
    except NotFound as lacking:
        return page(desk.request, "reconciliation", lacking=lacking, **values)
    rows = table.filter(pc.equal(table["matched"], matched))
    paging, counts = Paging(len(rows), number), Counter(table["matched"].to_pylist())
    shown = rows.slice(paging.start, paging.size).to_pylist()
    caveats = [text for source in desk.home.sources() for text in source.caveats]
    return page(desk.request, "reconciliation", shown=shown, counts=counts, paging=paging, caveats=caveats, **values)


@router.get("/duplicates/reconciliation.{format}")
def reconciliation_file(desk: CaseReader, format: TableFormat, product: str = "") -> Response:
    return download_table(_reconciled(desk, _product(desk, product)), "reconciliation", format)


def same_patient(desk: Desk, case: CaseKey) -> dict[CaseKey, Link]:
    """The patient's other cases, of those that this person may read."""
    found = links.link_to(duplicates.update(desk.home).patients([case])[case], case)
    if not desk.who.products:
        return found
    others = ((key, desk.dataset(key[0])) for key in found)
    return {
        key: found[key] for key, dataset in others if own_suspects(desk.home, desk.who, dataset, dataset.case(key[1]))
    }


def _product(desk: Desk, name: str) -> Product | None:
    if not (name := name or next(iter(desk.products), "")):
        return None
    desk.who.require(Right.READ_CASES, name)
    return desk.home.settings.product(name)


def _reconciled(desk: Desk, product: Product | None) -> pa.Table:
    if not product:
        raise NotFound("No product is watched, so there is nothing to reconcile.")
    return reconcile(desk.home, [product], desk.who.name)


def _links_among(desk: Desk, cases: Collection[CaseKey]) -> list[tuple[CaseKey, CaseKey, links.LinkStatus]]:
    """A role that is limited to some products sees a link only if both its cases are the product's."""
    found: list[tuple[CaseKey, CaseKey, links.LinkStatus]] = [
        link for patient in links.linked_patients(desk.home, cases) for link in patient.links
    ]
    found += [(*pair, "rejected") for pair, same in duplicates.update(desk.home).decided.items() if not same]
    enough = all if desk.who.products else any
    return [link for link in found if enough(case in cases for case in link[:2])]
