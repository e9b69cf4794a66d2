"""A signal's series of cases, and the judgement of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter, Response

from pharos.console.context import LISTED, Case, CaseReader, Desk, Reviewer
from pharos.console.forms import Posted, from_form, saved
from pharos.console.pages import page, url
from pharos.console.pagination import PageNumber, Paging
from pharos.console.schemas import Paged, Schema, paged
from pharos.records.case_review import Causality, Judgement
from pharos.records.link import CaseKey
from pharos.records.signal import CurrentSignal
from pharos.review.causality import Judge
from pharos.review.series import Member, reviewed_series

router = APIRouter(prefix="/signals/{signal_id}")
api = APIRouter(prefix="/api/v1/signals/{signal_id}", tags=["v1"])


class MemberRow(Schema):
    source: str
    case_id: str
    basis: str
    status: str
    judgement: Judgement | None
    counted_as: tuple[str, str] | None


@dataclass(frozen=True)
class SeriesPosition:
    """A case within a signal's series, which is followed by the cases that are suggested for it."""

    cases: list[Member]
    index: int
    categories = tuple(Causality)

    @property
    def member(self) -> Member:
        return self.cases[self.index]

    def step(self, by: int) -> Member | None:
        return self.cases[self.index + by] if 0 <= self.index + by < len(self.cases) else None

    @property
    def next_waiting(self) -> Member | None:
        members = self.cases
        return next((each for each in (*members[self.index + 1 :], *members[: self.index]) if each.waiting), None)


@router.get("/cases")
def series_page(desk: CaseReader, signal_id: str, status: str = "", number: PageNumber = 1) -> Response:
    signal = desk.current(signal_id, brief=True)
    series = reviewed_series(desk.home, signal)
    members = [member for member in series.members if status in ("", member.status)]
    paging = Paging(len(members), number)
    shown = paging.of(members)
    found = {
        "shown": shown,
        "cases": listed_cases(desk, signal.id, [member.key for member in shown]),
        "caveats": desk.caveats(signal),
    }
    return page(desk.request, "series", signal=signal, series=series, status=status, paging=paging, **found)


@router.post("/judgements")
def judge(desk: Reviewer, signal_id: str, form: Posted) -> Response:
    """Goes on to the next case that waits."""
    signal = desk.current(signal_id)
    member = from_form(Judge, form, case_id=form.get("id")).record(desk.home, signal, desk.who)
    place = place_of(desk, signal, *member.key)
    if following := place and place.next_waiting:
        to = url("/case", source=following.source, id=following.case_id, signal=signal.id)
        return saved(desk.request, f"The last case is saved as {member.status}. This is the next that waits.", to)
    return saved(desk.request, "Every case has been read.", f"/signals/{signal.id}")


@api.get("/judgements", response_model=Paged[MemberRow])
def list_judgements(desk: CaseReader, signal_id: str, number: PageNumber = 1) -> object:
    """The reviewed series: the cases that people added, and then the signal's own, each with its judgement."""
    signal = desk.current(signal_id, brief=True)
    members = reviewed_series(desk.home, signal).members
    paging = Paging(len(members), number, 200)
    desk.log("cases listed", signal.id, source=signal.source, cases=len(paging.of(members)))
    return paged(paging, paging.of(members))


@api.post("/judgements", response_model=MemberRow)
def judge_a_case(desk: Reviewer, signal_id: str, judged: Judge) -> object:
    return judged.record(desk.home, desk.current(signal_id), desk.who)


def place_of(desk: Desk, signal: CurrentSignal | None, source: str, case_id: str) -> SeriesPosition | None:
    if signal is None:
        return None
    series = reviewed_series(desk.home, signal, stamped=[(source, case_id)])
    cases = [*series.members, *series.suggested]
    return next((SeriesPosition(cases, n) for n, each in enumerate(cases) if each.key == (source, case_id)), None)


def listed_cases(desk: Desk, subject: str, keys: Sequence[CaseKey]) -> dict[CaseKey, Case]:
    """The listed columns of those that are live. The reading is audited under `subject`."""
    found: dict[CaseKey, Case] = {}
    for source in sorted({source for source, _ in keys}):
        dataset = desk.dataset(source)
        cases = dataset.cases([id for of, id in keys if of == source], LISTED).to_pylist()
        desk.log_reading(dataset, "cases listed", subject, len(cases))
        found |= {(source, case["case_id"]): case for case in cases}
    return found
