"""Notices. Anyone may see the counts of their own products; the cases need the right to read cases."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, Literal

from fastapi import APIRouter, Response

from pharos.accounts.rights import Right
from pharos.agents.herald.notices.messages import terms_in_words
from pharos.common.wording import product_key
from pharos.console.context import CaseReader, Desk, Reviewer, Viewer
from pharos.console.forms import FormText, Posted, from_form, saved
from pharos.console.pages import page
from pharos.console.pagination import PageNumber, Paging
from pharos.records.notice import Ground, Overview
from pharos.review import notices
from pharos.review.notices import MarkCase, NoticeEntry

router = APIRouter(prefix="/notices")
api = APIRouter(prefix="/api/v1/notices", tags=["v1"])


@router.get("")
def notices_page(desk: Viewer, product: str = "", number: PageNumber = 1) -> Response:
    found = notices.overviews(desk.home, _chosen(desk, product))
    paging = Paging(len(found), number)
    waiting = notices.worklist(desk.home, _chosen(desk, product))
    return page(desk.request, "notices", notices=paging.of(found), paging=paging, **_frame(desk, product, waiting))


@router.get("/waiting")
def worklist_page(desk: CaseReader, product: str = "", number: PageNumber = 1) -> Response:
    waiting = notices.worklist(desk.home, _chosen(desk, product))
    paging = Paging(len(waiting), number)
    rows = _rows(desk, "waiting cases", paging.of(waiting))
    return page(desk.request, "notices", rows=rows, paging=paging, **_frame(desk, product, waiting))


@router.get("/{notice_id}")
def notice_page(
    desk: Viewer, notice_id: str, product: str = "", ground: Ground | Literal[""] = "", number: PageNumber = 1
) -> Response:
    notice, chosen = notices.find(desk.home.records, notice_id, desk.who.sees), _chosen(desk, product)
    seen = notices.overview(desk.home, notice, chosen)
    paging = Paging(sum(tally.grounds.get(ground, 0) if ground else tally.cases for tally in seen.products), number)
    cases = notices.cases_of(desk.home, notice, chosen, ground or None) if desk.who.may(Right.READ_CASES) else ()
    return page(
        desk.request,
        "notice",
        notice=seen,
        products=sorted({product_key(product), *(t.drug for t in notice.tallies if desk.who.sees(t.drug))} - {""}),
        product=product_key(product),
        ground=ground,
        terms=terms_in_words,
        rows=_rows(desk, notice.id, list(islice(cases, paging.start, paging.end))),
        paging=paging,
    )


@router.post("/cases")
def mark_case(desk: Reviewer, form: Posted) -> Response:
    marked = from_form(MarkCase, form, case_id=form.get("id"))
    marked.record(desk.home, desk.who)
    return saved(desk.request, f"The case is marked as {marked.how}.")


@router.post("/{notice_id}/read")
def mark_read(desk: Reviewer, notice_id: str, product: FormText = "") -> Response:
    notices.mark_read(desk.home, desk.who, notice_id, _chosen(desk, product))
    return saved(desk.request, "The notice is marked as read.")


@api.get("/waiting")
def list_waiting_cases(desk: CaseReader) -> list[dict[str, Any]]:
    """Your own sources' noticed cases that nobody has dealt with, the soonest due first."""
    return notices.listed(desk.home, desk.who)


@api.post("/cases")
def deal_with_a_case(desk: Reviewer, marked: MarkCase) -> list[dict[str, Any]]:
    return [each.row for each in marked.record(desk.home, desk.who)]


@api.post("/{notice_id}/read")
def mark_notice_read(desk: Reviewer, notice_id: str) -> Overview:
    """A public source's notice, for your products."""
    return notices.mark_read(desk.home, desk.who, notice_id)


def noticed_panel(desk: Desk, source: str, case_id: str) -> dict[str, object] | None:
    """For a case's own page."""
    if not (entries := notices.history(desk.home, source, case_id, desk.who.sees)):
        return None
    can_be_marked = any(each.case.own and not each.taken_back for each in entries)
    signals = notices.signals_of(desk.home, [each.case for each in entries])
    return {"entries": entries, "signals": signals, "seen": can_be_marked and notices.history_stamp(entries)}


def _chosen(desk: Desk, product: str) -> notices.Sees:
    return lambda drug: desk.who.sees(drug) and product_key(product) in ("", drug)


def _frame(desk: Desk, product: str, waiting: Sequence[NoticeEntry]) -> dict[str, object]:
    products = sorted({*desk.products, product_key(product)} - {""})
    return {
        "waiting": waiting,
        "product": product_key(product),
        "products": products,
        "problems": desk.problems(),
    }


def _rows(desk: Desk, subject: str, entries: Sequence[NoticeEntry]) -> list[tuple[object, ...]]:
    """Each case as it was noticed, as it is now (or None, if it is gone), its signals, and its form's stamp."""
    live: dict[tuple[str, str], object] = {}
    stamps: dict[tuple[str, str], str] = {}
    for source in sorted({each.case.source for each in entries if not each.taken_back}):
        ids = sorted({each.case.case_id for each in entries if each.case.source == source})
        dataset = desk.dataset(source)
        live |= {(source, c["case_id"]): c for c in dataset.cases(ids, ("case_id", "report_date")).to_pylist()}
        if any(each.case.own for each in entries):
            histories = notices.histories(desk.home, source, ids, desk.who.sees)
            stamps |= {(source, case_id): notices.history_stamp(own) for case_id, own in histories.items()}
        desk.log_reading(dataset, "cases listed", subject, len(ids))
    keys = [(each.case.source, each.case.case_id) for each in entries]
    signals = notices.signals_of(desk.home, [each.case for each in entries])
    return list(zip(entries, map(live.get, keys), signals, map(stamps.get, keys), strict=True))
