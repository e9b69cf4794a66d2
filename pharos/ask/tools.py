"""What a question can look up. Every tool only reads, and itself checks the rights of whoever asked."""

from collections import Counter
from typing import Any, Literal, NamedTuple

from pharos.accounts.rights import Forbidden, Principal, Right
from pharos.agents.analyst.weighing import current
from pharos.agents.herald.health import overdue
from pharos.ask import wording
from pharos.ask.arguments import (
    CasesArguments,
    CountArguments,
    LabelArguments,
    ScreenArguments,
    SeriesArguments,
    SignalArguments,
    ToolArguments,
)
from pharos.common.errors import NotFound, UsageError
from pharos.common.wording import counted, product_key, some
from pharos.evidence import labels, literature
from pharos.evidence.deidentify import outgoing
from pharos.home import Home
from pharos.records.cases.names import tidy
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.signal import Level, Signal, bulk
from pharos.review.queue import in_source
from pharos.screen import Filters, Names, Request, notes, screen, select
from pharos.screen.display import strongest
from pharos.screen.filtering import is_recorded, lacking, require
from pharos.screen.names import BRAND_ALONE
from pharos.settings import Product
from pharos.store.dataset import Dataset

_ROWS, _PERIODS, _CASES, _NARRATIVE = 10, 26, 5, 4000
_MEASURES = (
    "drug",
    "reaction",
    "cases",
    "expected",
    "prr",
    "prr_low",
    "prr_high",
    "ror",
    "ic025",
    "ebgm",
    "eb05",
    "tier",
    "counted_as",
)
# Named one by one, so that a field added to signals later cannot reach a viewer through here.
_OF_A_SIGNAL = {"id", "source", "drug", "reaction", "tier", "state", "paged", "deaths", "held_back", "related"}
_OF_A_CASE = ("case_id", "sex", "age_group", "outcomes", "suspect_drugs", "terms", "narrative")


class Result(NamedTuple):
    text: str
    # What JSON can hold.
    data: Any


class Toolbox:
    """`for_model` says that results go to a language model, and not straight to the asker."""

    def __init__(self, home: Home, who: Principal, dataset: Dataset, *, for_model: bool) -> None:
        self._home, self.who, self._dataset, self._for_model = home, who, dataset, for_model

    def run(self, tool: str, asked: ToolArguments) -> Result:
        result: Result = getattr(self, tool)(asked)
        return result

    def count(self, asked: CountArguments) -> Result:
        """How many cases pass all the filters given."""
        self._require(Right.READ_AGGREGATES, asked.drug)
        selection, caveats = self._selection(asked)
        data = self._about(asked.drug, caveats) | {"cases": self._dataset.total(selection)}
        return Result(wording.count(data), data)

    def screen(self, asked: ScreenArguments) -> Result:
        """Counts and disproportionality for one pair, a drug's first reactions, or a reaction's first drugs."""
        self._require(Right.READ_AGGREGATES, asked.drug)
        if not (asked.drug or asked.reaction):
            raise UsageError("Name a drug or a reaction.")
        request = Request.of(
            drugs=asked.drug or (),
            all_drugs=not asked.drug,
            reactions=asked.reaction or (),
            groups=self._level(asked.reaction) == "group",
            min_cases=0 if asked.drug and asked.reaction else 1 if asked.order == "cases" else 3,
            **asked.filters,
        )
        table = screen(self._dataset, self._home.settings, request, prior_of_last_run=True)
        first = table.sort_by([("cases", "descending")]) if asked.order == "cases" else strongest(table, _ROWS)
        rows = first[:_ROWS].select([name for name in _MEASURES if name in table.column_names]).to_pylist()
        data = self._about(asked.drug, notes(table)) | {"pairs": len(table), "rows": rows}
        # The text is made from the exact figures. Rounding twice could change its last digit.
        short = [{name: round(v, 3) if isinstance(v, float) else v for name, v in row.items()} for row in rows]
        return Result(wording.screen(data, asked.order), data | {"rows": short})

    def series(self, asked: SeriesArguments) -> Result:
        """Cases by period of first receipt. The latest periods only."""
        self._require(Right.READ_AGGREGATES, asked.drug)
        (selection, caveats), cutoff, counts = self._selection(asked), self._dataset.source.cutoff, Counter[str]()
        require(self._dataset, "report_date", selection)
        if undated := lacking(self._dataset, "report_date", selection):
            caveats.append(f"Left out: {counted(undated, 'case')} with no date of receipt.")
        unit: Literal["week", "day"] = "week" if asked.by == "week" else "day"
        for row in self._dataset.count(selection, unit).to_pylist():
            if not cutoff or row[unit] <= cutoff:
                counts[row[unit].isoformat()[: {"week": 10, "month": 7, "year": 4}[asked.by]]] += row["cases"]
        caveats += [f"These are the latest {_PERIODS} of {len(counts):,}."] * (len(counts) > _PERIODS)
        data = self._about(asked.drug, caveats) | {"by": asked.by, "cases": dict(sorted(counts.items())[-_PERIODS:])}
        return Result(wording.series(data), data)

    def signal(self, asked: SignalArguments) -> Result:
        """Signals, the most urgent first, with their tier, state and reasons. With no argument, all that are open."""
        signals = self._signals(asked)
        whole = (self._home.records.require(Signal, signal.id) for signal in signals[:_ROWS])
        shown = [current(self._home, signal).seen_in(self._dataset.source.id) for signal in whole]
        rows: list[Any] = [
            signal.model_dump(mode="json", include=_OF_A_SIGNAL)
            | {"cases": signal.measures.cases, "prr": signal.measures.prr}
            | {"reasons": [reason.text for reason in signal.reasons] if len(signals) <= 2 else []}
            for signal in shown
        ]
        if not is_recorded(self._dataset, "outcomes"):
            rows = [row | {"deaths": row["deaths"] or None} for row in rows]
        doubts = [*self._dataset.source.caveats, *(problem.text for problem in overdue(self._home))]
        data = self._about(asked.drug, doubts) | {"signals": len(signals), "rows": rows}
        data["open_only"] = not (asked.id or asked.reaction)
        return Result(wording.signals(data), data)

    def label(self, asked: LabelArguments) -> Result:
        """Whether a reaction is listed on the drug's label, with the section and the sentence."""
        self.who.require(Right.READ_AGGREGATES, asked.drug)
        product, *others = self._products(asked.drug)
        if others:
            raise UsageError(
                f"Name one of these, since each has its own label: {some([product.key, *(p.key for p in others)])}."
            )
        found = labels.listings(self._home, product, {0: [asked.reaction]}).get(0)
        return Result(wording.label(product.key, asked.reaction, found), found.model_dump() if found else None)

    def literature(self, asked: SignalArguments) -> Result:
        """What the stored PubMed searches found for signals. It makes no new search."""
        searches = [(signal, literature.for_signal(self._home, signal)) for signal in self._signals(asked)[:3]]
        rows: list[Any] = [
            {"drug": signal.drug, "reaction": signal.reaction, "summary": search.summary}
            | {"articles": [each.model_dump(mode="json", exclude_none=True) for each in search.articles[:_CASES]]}
            for signal, search in searches
        ]
        return Result(wording.literature(rows), rows)

    def cases(self, asked: CasesArguments) -> Result:
        """One case by its id, or the newest few of a drug that pass the filters. Not every role may read cases."""
        self.who.require(Right.READ_CASES, *filter(None, [asked.drug]))
        if self._for_model and not self._home.settings.model.takes_cases:
            raise Forbidden("Cases may not go to this model (model.send_cases). Open them in the console.")
        if not (asked.case_id or asked.drug):
            raise UsageError("Name a case id or a drug.")
        wanted = [AnyOf("case_id", [asked.case_id])] if asked.case_id else []
        rows: dict[str, Any] = {}
        for drug in [asked.drug] if asked.drug else self.who.products or [None]:
            selection, caveats = self._selection(asked.model_copy(update={"drug": drug}))
            found = self._dataset.find(selection.where(*wanted), _OF_A_CASE, _CASES)
            rows |= {case["case_id"]: case for case in found.to_pylist()}
        if not rows:
            raise NotFound("No case that you may read matches.")
        for case in rows.values():
            text = case["narrative"] and case["narrative"][: 2 * _NARRATIVE]
            text = outgoing(self._home, text, self._dataset) if self._for_model else text
            case["narrative"] = text and text[:_NARRATIVE] + " …" * (len(text) > _NARRATIVE)
        said = [] if asked.case_id else self._about(asked.drug, caveats)["notes"]
        return Result(wording.cases(list(rows.values()), said, newest=not asked.case_id), list(rows.values()))

    def _about(self, drug: str | None, caveats: list[str]) -> dict[str, Any]:
        source = self._dataset.source
        about = {"drug": drug and tidy(drug), "source": source.id, "cutoff": source.cutoff and str(source.cutoff)}
        return about | {
            "notes": [
                wording.BRAND_ALONE if note == BRAND_ALONE else self.who.redacted(note)
                for note in dict.fromkeys(caveats)
            ]
        }

    def _level(self, reaction: str | None) -> Level:
        name = tidy(reaction or "")
        return "group" if name in self._dataset.vocabulary.groups and name not in self._dataset.stored_terms else "term"

    def _require(self, right: Right, drug: str | None) -> None:
        """With no drug named, the figures would be of everyone's products."""
        self.who.require(right, drug or "")

    def _selection(self, asked: CountArguments) -> tuple[Selection, list[str]]:
        """The cases that pass the filters, and the warnings to show with their count."""
        dataset, filters = self._dataset, Filters.of(**asked.filters)
        names = Names(dataset, self._home.settings, filters)
        drugs = names.drugs([asked.drug]).values() if asked.drug else ()
        wanted, unwanted = (
            names.reactions([name], self._level(name)).values() if name else ()
            for name in (asked.reaction, asked.without)
        )
        cases, caveats = select(dataset, filters, dataset.everything.where(*drugs, *wanted).without(*unwanted))
        if asked.seriousness == "non-fatal":
            require(dataset, "outcomes", cases)
            cases = cases.without(AnyOf("outcomes", ["DE"]))
            if unknown := lacking(dataset, "outcomes", cases):
                caveats.append(f"This includes {counted(unknown, 'case')} whose outcome is not given.")
        return cases, [*caveats, *names.notes]

    def _products(self, drug: str) -> list[Product]:
        """The products whose signals and labels apply to a drug: the watched ones that include it or are part of it."""
        settings, found = self._home.settings, []
        watched = {each: set(self._dataset.product(each, "spellings").values) for each in settings.products}
        for named in Names(self._dataset, settings, Filters()).products(drug):
            own = set(self._dataset.product(named, "spellings").values)
            sharing = [each for each, names in watched.items() if own and names and (own <= names or names <= own)]
            found += [named] if named in settings.products or not sharing else sharing
        return [product for product in dict.fromkeys(found) if self.who.sees(product.key)] or [settings.product(drug)]

    def _signals(self, asked: SignalArguments) -> list[Signal]:
        self.who.require(Right.READ_AGGREGATES, *filter(None, [asked.drug]))
        where = {"id": [product_key(asked.id)]} if asked.id else {}
        where |= {"drug": [product.key for product in self._products(asked.drug)]} if asked.drug else {}
        reaction = self._dataset.vocabulary.preferred(tidy(asked.reaction or ""))
        signals = [
            signal
            for signal in self._home.records.scan(Signal, bulk(but=["terms"]), **where)
            if self.who.sees(signal.drug)
            and (asked.id or in_source([signal], self._dataset.source.id))
            and (asked.id or reaction or not signal.state.ended)
            and (not reaction or reaction in map(str.upper, (signal.reaction, *signal.terms, *signal.related)))
        ]
        return sorted(signals, key=lambda signal: (not signal.paged, -signal.priority))
