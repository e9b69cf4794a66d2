"""Notices. Anyone may see the counts of their own products; the cases need the right to read cases."""

from typing import Literal

from fastapi import APIRouter, Response

from pharos.accounts.rights import Right
from pharos.agents.herald.notices import counts, reading
from pharos.agents.herald.notices.messages import terms_in_words
from pharos.common.wording import product_key
from pharos.console.context import Desk, Viewer
from pharos.console.pages import page
from pharos.console.pagination import PageNumber, Paging
from pharos.records.notice import Ground, Notice, NoticedCase

router = APIRouter()


@router.get("/notices")
def notices_page(desk: Viewer, product: str = "", number: PageNumber = 1) -> Response:
    found = reading.overviews(desk.home.records, _chosen(desk, product))
    paging = Paging(len(found), number)
    return page(
        desk.request,
        "notices",
        notices=paging.of(found),
        paging=paging,
        product=product_key(product),
        products=sorted({*desk.products, product_key(product)} - {""}),
        problems=desk.problems(),
        grounds=counts.WORDS,
    )


@router.get("/notices/{notice_id}")
def notice_page(
    desk: Viewer, notice_id: str, product: str = "", ground: Ground | Literal[""] = "", number: PageNumber = 1
) -> Response:
    notice, chosen = reading.find(desk.home.records, notice_id, desk.who.sees), _chosen(desk, product)
    cases = reading.cases_of(notice, chosen, ground or None) if desk.who.may(Right.READ_CASES) else []
    paging = Paging(len(cases), number)
    return page(
        desk.request,
        "notice",
        notice=reading.overview(notice, chosen),
        products=sorted(
            {product_key(product), *(t.drug for t in counts.tallies(notice) if desk.who.sees(t.drug))} - {""}
        ),
        product=product_key(product),
        ground=ground,
        grounds=counts.WORDS,
        terms=terms_in_words,
        rows=_rows(desk, notice, list(paging.of(cases))),
        paging=paging,
    )


def _chosen(desk: Desk, product: str) -> reading.Sees:
    return lambda drug: desk.who.sees(drug) and product_key(product) in ("", drug)


def _rows(desk: Desk, notice: Notice, noticed: list[NoticedCase]) -> list[tuple[object, ...]]:
    """Each case as it was noticed, as it is now (or None, if it was withdrawn), and its signals."""
    if not noticed:
        return []
    dataset, ids = desk.dataset(notice.source), list(dict.fromkeys(case.case_id for case in noticed))
    live = {case["case_id"]: case for case in dataset.cases(ids, ("case_id", "report_date")).to_pylist()}
    desk.log_reading(dataset, "cases listed", notice.id, len(ids))
    signals = reading.signals_of(desk.home, notice.source, noticed)
    return [(case, live.get(case.case_id), own) for case, own in zip(noticed, signals, strict=True)]
