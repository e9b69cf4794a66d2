"""The cases behind each of a signal's counts."""

from typing import Literal

from pharos.accounts.rights import Right
from pharos.console.context import LISTED, Case, Desk
from pharos.console.pagination import Paging
from pharos.records.cases.selection import FATAL, SERIOUS, AnyOf, Selection
from pharos.records.signal import CurrentSignal

CountName = Literal["cases", "serious", "fatal", "rise", "narratives"]
_GRAVITY: dict[CountName, list[str]] = {"serious": [SERIOUS, FATAL], "fatal": [FATAL]}


def case_ids(desk: Desk, signal: CurrentSignal, count: CountName) -> list[str]:
    named = {"rise": signal.rise_case_ids, "narratives": signal.narrative_case_ids}.get(count, signal.case_ids)
    if not (named and count in _GRAVITY):
        return named
    grave = Selection(signal.source, scope="live").where(AnyOf("case_id", named), AnyOf("seriousness", _GRAVITY[count]))
    found: list[str] = desk.dataset(signal.source).find(grave, ["case_id"])["case_id"].to_pylist()
    return found


def cases(
    desk: Desk, signal: CurrentSignal, count: CountName, number: int, size: int = Paging.size
) -> tuple[Paging, list[Case]]:
    """A page of them."""
    desk.who.require(Right.READ_CASES)
    ids = case_ids(desk, signal, count)
    paging = Paging(len(ids), number, size)
    if not ids:
        return paging, []
    dataset = desk.dataset(signal.source)
    found: list[Case] = dataset.cases(paging.of(ids), LISTED).to_pylist()
    desk.log_reading(dataset, "cases listed", signal.id, len(found))
    return paging, found
