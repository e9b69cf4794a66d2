"""The home as one person may see it. Routes reach signals, cases and reports only through a `Desk`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from fastapi import Depends, Request

from pharos.accounts.rights import Forbidden, Principal, Right
from pharos.accounts.users import principal_of
from pharos.agents.analyst.weighing import current
from pharos.agents.herald import attention
from pharos.api.periodic import Periodic
from pharos.common.errors import NotFound
from pharos.console.datasets import Datasets
from pharos.console.identity import TheHome, Visitor, identify, is_api
from pharos.home import Home
from pharos.operations.current import frozen
from pharos.operations.reports import Reports
from pharos.records.signal import CurrentSignal, Signal
from pharos.review.case_states import find_case, no_such_case, own_suspects
from pharos.review.changes import signal_by_id, visible
from pharos.store.dataset import Dataset

Case = dict[str, Any]
# The columns that a list of cases shows. Reading these is much cheaper than reading whole cases.
LISTED = (
    "case_id",
    "report_date",
    "age_years",
    "age_in_decades",
    "sex",
    "country",
    "reporter",
    "outcomes",
    "suspect_drugs",
    "terms",
)


@dataclass
class Desk:
    request: Request
    home: Home
    visitor: Visitor

    @cached_property
    def who(self) -> Principal:
        return principal_of(self.visitor.account)

    @property
    def products(self) -> Sequence[str]:
        """Those that the role is limited to, or else the watched ones."""
        return self.who.products or [product.key for product in self.home.settings.products]

    @property
    def datasets(self) -> Datasets:
        datasets: Datasets = self.request.app.state.datasets
        return datasets

    def dataset(self, source: str | None) -> Dataset:
        return self.datasets.get(source.lower() if source else None)

    def signal(self, signal_id: str) -> Signal:
        return visible(signal_by_id(self.home, signal_id), signal_id, self.who)

    def current(self, signal_id: str, *, brief: bool = False) -> CurrentSignal:
        """With the evidence of the cases as they are now. `brief` is for a page that shows no reasons or onset."""
        return current(self.home, self.signal(signal_id), dataset_of=self.dataset, read=self.datasets.read, brief=brief)

    def is_current(self, signal: Signal) -> bool:
        """Whether its figures were counted from the source's present cases."""
        return signal.data_cut == self._data_cuts.get(signal.source, signal.data_cut)

    @cached_property
    def _data_cuts(self) -> dict[str, str]:
        return {source.id: source.data_cut for source in self.home.sources()}

    def caveats(self, signal: Signal) -> list[str]:
        """The warnings to show with a current signal's figures."""
        found = (
            self.datasets.caveats(self.dataset(id), signal.drug) for id in self._data_cuts if signal.figures_in(id)
        )
        return [
            *frozen(self.home, signal),
            *dict.fromkeys(self.who.redacted(text) for texts in found for text in texts),
        ]

    def queue_caveats(self) -> list[str]:
        """The warnings to show with the counts of all this person's products."""
        sources = self._data_cuts if self.products else ()
        return [
            self.who.redacted(text)
            for each in sources
            for text in self.datasets.caveats(self.dataset(each), *self.products)
        ]

    @cached_property
    def reports(self) -> Reports:
        return Reports(self.home, self.who)

    @property
    def periodic(self) -> Periodic:
        return Periodic(self.home, self.who)

    def case(self, dataset: Dataset, case_id: str) -> Case:
        """One whole case. A limited role gets it only if one of its products is a suspect."""
        self.who.require(Right.READ_CASES)
        for case in dataset.cases([case_id]).to_pylist():
            if not self.who.products or own_suspects(self.home, self.who, dataset, case):
                self.log_reading(dataset, "case read", case_id, 1)
                return dict(case)
        raise no_such_case(case_id)

    def dataset_with(self, case_id: str, source: str | None) -> Dataset:
        """The named source, or else the one that has this case."""
        try:
            return self.dataset(source or find_case(self.home, case_id)[0])
        except NotFound:
            # In the same words as for another product's case, which a limited role must not learn of.
            if source:
                raise
            raise no_such_case(case_id) from None

    def problems(self) -> list[str]:
        """The problems that could be hiding a signal, except those that name a product that this person may not see."""
        hidden = [re.escape(each.key) for each in self.home.settings.products if not self.who.sees(each.key)]
        names = re.compile(rf"(?<!\w)(?:{'|'.join(hidden)})(?!\w)")
        return [
            text for text in map(self.who.redacted, attention(self.home)) if not (hidden and names.search(text.upper()))
        ]

    def log_reading(self, dataset: Dataset, action: str, subject: str, cases: int) -> None:
        self.log(action, subject, source=dataset.source.id, data_cut=dataset.source.data_cut, cases=cases)

    def log(self, action: str, subject: str, **facts: Any) -> None:
        self.home.audit.append(self.home.audit.event(self.who.name, action, subject, new=facts))


@dataclass(frozen=True)
class Needs:
    """A route's guard. The route table's test finds each route's right here."""

    right: Right

    async def __call__(self, request: Request, home: TheHome, visitor: Annotated[Visitor, Depends(identify)]) -> Desk:
        desk = request.state.desk = Desk(request, home, visitor)
        desk.who.require(self.right)
        # A cookie changes nothing through the API, which has no CSRF check; a token cannot mint another, or sign.
        if request.method == "POST" and visitor.by_token != is_api(request):
            raise Forbidden("Changes through the API need a token, and the console's forms need a login.")
        return desk


Viewer = Annotated[Desk, Depends(Needs(Right.READ_AGGREGATES))]
CaseReader = Annotated[Desk, Depends(Needs(Right.READ_CASES))]
Reviewer = Annotated[Desk, Depends(Needs(Right.DECIDE))]
Writer = Annotated[Desk, Depends(Needs(Right.WRITE))]
Approver = Annotated[Desk, Depends(Needs(Right.SIGN))]
Admin = Annotated[Desk, Depends(Needs(Right.MANAGE))]
