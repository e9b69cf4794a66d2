"""The JSON API, under the same roles as the pages. A signature needs a password, and so has no route here."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from pharos import screen
from pharos.accounts.rights import Principal
from pharos.console import counts, exploring, queue
from pharos.console.context import CaseReader, Viewer
from pharos.console.pagination import PageNumber, Paging
from pharos.console.schemas import CaseRow, Paged, ScreenRow, SignalRow, SignalWhole, StatusRow, paged
from pharos.records.signal import Level

router = APIRouter(prefix="/api/v1", tags=["v1"])
Prefix = Annotated[str, Query(max_length=500, description="The beginning of a name.")]
_SIZE = 200


@router.get("/me")
def me(desk: Viewer) -> Principal:
    """The token's account, role and products."""
    return desk.who


@router.get("/status", response_model=StatusRow)
def status(desk: Viewer) -> object:
    """Each source's cut-off, and any problem that could be hiding a signal."""
    return {"sources": desk.home.sources(), "problems": desk.problems()}


@router.get("/signals", response_model=Paged[SignalRow])
def list_signals(desk: Viewer, filters: Annotated[queue.QueueFilters, Query()]) -> object:
    """The queue, ranked. If there are `notes`, signals may be missing from it."""
    ranked = queue.read_queue(desk, filters).ranked
    paging = Paging(len(ranked), filters.page, _SIZE)
    rows = SignalRow.each(desk, queue.rows(desk.home, paging.of(ranked)))
    notes = list(dict.fromkeys([*desk.problems(), *(desk.queue_caveats() if rows else ())]))
    if behind := sum(not row.current for row in rows):
        notes.append(f"{behind:,} of these are not `current`. Reading one by its id gives its present figures.")
    return paged(paging, rows, notes=notes)


@router.get("/signals/{signal_id}")
def read_signal(desk: Viewer, signal_id: str) -> SignalWhole:
    return SignalWhole.shown(desk, signal_id)


@router.get("/signals/{signal_id}/cases", response_model=Paged[CaseRow])
def list_signal_cases(
    desk: CaseReader, signal_id: str, count: counts.CountName = "cases", number: PageNumber = 1
) -> object:
    """The cases behind one of the signal's counts."""
    signal = desk.current(signal_id, brief=True)
    return paged(*counts.cases(desk, signal, count, number, _SIZE), notes=desk.caveats(signal))


@router.get("/screen", response_model=Paged[ScreenRow])
def screen_pairs(desk: Viewer, question: Annotated[exploring.Question, Query()]) -> object:
    """Measures for drugs, a reaction or both, the strongest first. With neither, for the watched products."""
    table = exploring.pairs(desk, question)
    paging = Paging(len(table), question.page, _SIZE)
    return paged(paging, table[paging.start : paging.end].to_pylist(), notes=screen.notes(table))


@router.get("/cases", response_model=Paged[CaseRow])
def find_cases(desk: CaseReader, question: Annotated[exploring.CaseQuestion, Query()]) -> object:
    """Newest first. `total` counts all that match; the pages reach the first 1,000."""
    found = exploring.cases(desk, question)
    return paged(found.paging, found.cases, total=found.total, notes=found.notes)


@router.get("/case")
def read_case(desk: CaseReader, id: str, source: str = "") -> dict[str, Any]:
    """One case, whole."""
    return desk.case(desk.dataset_with(id, source), id)


@router.get("/drugs")
def suggest_drugs(desk: Viewer, q: Prefix = "", source: str = "") -> list[str]:
    return exploring.suggest_drugs(desk, source, q)


@router.get("/reactions")
def suggest_reactions(desk: Viewer, q: Prefix = "", source: str = "", level: Level = "term") -> list[str]:
    return exploring.suggest_reactions(desk, source, q, level)


@router.get("/indications")
def suggest_indications(desk: Viewer, q: Prefix = "", source: str = "") -> list[str]:
    return exploring.suggest_indications(desk, source, q)
