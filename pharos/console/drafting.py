"""What the pages and the API share about reports: who may draft what, and the reading of a stored one."""

from datetime import date

from pydantic import BaseModel, ConfigDict, Field

from pharos.accounts.rights import Right
from pharos.console.context import Desk
from pharos.documents.description import Document, Figure
from pharos.documents.series import MOST_CASES
from pharos.operations.reports import Reports
from pharos.records.draft import Draft, Form
from pharos.review.raising import find_product


class Wanted(BaseModel):
    """A document, and what it is to be about. The fields are the options of `pharos report`."""

    model_config = ConfigDict(extra="forbid")

    form: Form
    signal: str | None = None
    case: str | None = None
    product: str | None = None
    source: str | None = None
    since: date | None = None
    until: date | None = None
    limit: int = Field(MOST_CASES, ge=1, le=MOST_CASES)


def draft(desk: Desk, wanted: Wanted) -> Draft:
    signal, product = desk.signal(wanted.signal) if wanted.signal else None, wanted.product
    if product:
        desk.who.require(Right.WRITE, product)
    if wanted.case:
        dataset = desk.dataset(wanted.source or (signal.source if signal else None))
        own = desk.own_suspects(dataset, desk.case(dataset, wanted.case))
        product = product or (signal.drug if signal else next(iter(own), None))
    elif product and not signal and wanted.form == "psur":
        # The name may be another for a watched product, under which the report is then filed.
        desk.who.require(Right.WRITE, find_product(desk.home, product, [desk.dataset(wanted.source)]).key)
    return Reports(desk.home, desk.who.name).draft(**dict(wanted.model_copy(update={"product": product})))


def log_reading(desk: Desk, report: Draft, document: Document, format: str) -> None:
    if report.patient_level:
        desk.log("report read", report.id, format=format, state=report.state, cases=len(document.case_ids))


def figures(document: Document) -> list[Figure]:
    return [block for part in document.parts for block in part.blocks if isinstance(block, Figure)]
