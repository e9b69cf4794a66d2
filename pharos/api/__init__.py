"""PHAROS from Python. Answers are Arrow tables, from the code that the command line and the console run."""

from collections.abc import Mapping, Sequence
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

import pyarrow as pa

from pharos import screen as screening
from pharos.accounts.rights import local_principal, local_user
from pharos.api.caveats import DataWarning, warn
from pharos.api.periodic import Periodic
from pharos.api.reviewing import Reviewing, Texts, several
from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import product_key
from pharos.evidence.literature.log import ArticleLog
from pharos.home import Home
from pharos.records.cases.schema import CASE
from pharos.review import queue
from pharos.review.links import DecideLink, pairs_table, product_named
from pharos.review.reconciliation import reconcile
from pharos.review.typed import day
from pharos.screen.request import Role
from pharos.screen.scores import MEASURES
from pharos.sources.funnel import Funnel

if TYPE_CHECKING:
    from pharos.operations.reports import Reports
    from pharos.study import Study

__all__ = ["DataWarning", "Pharos"]

_SIGNAL = pa.schema(
    dict.fromkeys(("id", "source", "drug", "reaction", "level", "tier", "state", "owner"), pa.string())
    | {"paged": pa.bool_(), "priority": pa.float64(), "opened_at": pa.timestamp("us", "UTC"), "cutoff": pa.date32()}
    | dict.fromkeys(("cases", "drug_cases", "reaction_cases", "total_cases", "serious_cases", "deaths"), pa.int64())
    | dict.fromkeys(MEASURES, pa.float64())
    | {"held_back": pa.string(), "reasons": pa.list_(pa.string())}
    | {"origin": pa.string(), "outcome": pa.string(), "important": pa.bool_()}
)


class FilterOptions(TypedDict, total=False):
    since: date | str
    until: date | str
    countries: Texts
    sexes: Texts
    age_groups: Texts
    min_age: float
    max_age: float
    reporters: Texts
    outcomes: Texts
    indications: Texts
    serious: bool
    deduplicate: bool
    role: Role
    brand_only: bool
    classes: Mapping[str, Texts]


class ScreenOptions(FilterOptions, total=False):
    all_drugs: bool
    reactions: Texts
    groups: bool
    min_cases: int
    comparators: Texts
    fisher: bool
    stratify: bool
    adjust: bool
    adjust_for: Texts
    together_with: Texts


class Pharos(Reviewing):
    """A home: the folder given, else `$PHAROS_HOME`, else the current one."""

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self.home = Home(None if path is None else Path(path).expanduser())

    def __repr__(self) -> str:
        return f"Pharos({str(self.home.path)!r})"

    def ingest(self, *paths: str | PathLike[str], source: str | None = None, force: bool = False) -> Funnel:
        """As `pharos ingest`."""
        from pharos.sources.ingest import ingest

        if not paths:
            raise UsageError("Name a file, folder or zip to ingest.")
        return ingest(self.home, [Path(path).expanduser() for path in paths], source=source, force=force)

    def undo_ingest(self, file: str | PathLike[str], *, source: str | None = None) -> Funnel:
        """As `pharos ingest --undo`."""
        from pharos.sources.ingest import undo

        return undo(self.home, Path(file).expanduser(), source=source)

    def screen(self, drugs: Texts = (), *, source: str | None = None, **options: Unpack[ScreenOptions]) -> pa.Table:
        """As `pharos screen`: with no drug named, the watched products."""
        request = screening.Request.of(drugs=drugs, **options)
        table = screening.screen(self.home.dataset(source), self.home.settings, request)
        warn(screening.notes(table))
        return table

    def cases(
        self,
        drug: Texts | None = None,
        reaction: str | None = None,
        *,
        group: str | None = None,
        text: str | None = None,
        columns: Sequence[str] = (),
        limit: int | None = None,
        source: str | None = None,
        **filters: Unpack[FilterOptions],
    ) -> pa.Table:
        """The cases that `screen` counts, newest first. With several drugs, the cases with any of them, each once.

        `text` is words that must all be in the narrative.
        """
        if unknown := [column for column in columns if column not in CASE.names]:
            raise NotFound(f"A case has no column {unknown[0]}. It has {', '.join(CASE.names)}.")
        dataset, narrowed = self.home.dataset(source), screening.Filters.of(**filters)
        names = screening.Names(dataset, self.home.settings, narrowed)
        named = dataset.everything.where(
            *([names.any_drug(several(drug))] if drug else ()),
            *(names.reactions([reaction], "term").values() if reaction else ()),
            *(names.reactions([group], "group").values() if group else ()),
        )
        cases, notes = screening.select(dataset, narrowed, named, text)
        warn(dict.fromkeys([*notes, *names.notes]))
        return dataset.find(cases, columns, limit)

    def study(self, protocol: str | PathLike[str], out: str | PathLike[str]) -> "Study":
        """As `pharos study`. The answer has the `tables` that were written to the folder, and the `summary`."""
        from pharos.study import run_study

        study = run_study(self.home, Path(protocol).expanduser(), Path(out).expanduser())
        warn(study.notes)
        return study

    def signals(self, drug: str | None = None) -> pa.Table:
        """Every signal, ended ones too, highest priority first. `cutoff` says as of when its figures are."""
        from pharos.agents.herald import attention

        warn(attention(self.home))
        rows = [
            dict(signal)
            | dict(signal.measures)
            | {
                "reasons": [reason.text for reason in signal.reasons],
                "cutoff": signal.cutoff if signal.dated else None,
                "outcome": signal.outcome,
                "important": signal.important,
            }
            for signal in queue.signals(self.home, reasons=True, **({"drug": product_key(drug)} if drug else {}))
        ]
        return pa.Table.from_pylist(rows, _SIGNAL)

    def duplicates(self, product: str | None = None) -> pa.Table:
        """As `pharos duplicates`."""
        return pairs_table(self.home, local_user(), product)

    def link(
        self,
        case: str,
        other: str,
        same_patient: bool = True,
        *,
        comment: str = "",
        source: str | None = None,
        other_source: str | None = None,
    ) -> None:
        """Confirm that two cases are one patient, or reject it."""
        DecideLink(case, other, same_patient, comment, source, other_source).record(self.home, local_principal())

    def reconcile(
        self, product: str | None = None, *, source: str | None = None, since: date | str | None = None
    ) -> pa.Table:
        """As `pharos reconcile`."""
        products = [product_named(self.home, product)] if product else self.home.settings.products
        return reconcile(self.home, products, local_user(), source, day(since) if since else None)

    @property
    def reports(self) -> "Reports":
        """Drafting, writing and submitting documents. Signing is the console's."""
        from pharos.operations.reports import Reports

        return Reports(self.home, local_user())

    @property
    def articles(self) -> ArticleLog:
        """The literature log: each product's new articles, and the decisions on them."""
        return ArticleLog(self.home, local_principal())

    @property
    def periodic(self) -> Periodic:
        return Periodic(self.home, local_principal())
