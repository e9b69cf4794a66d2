"""A product's periodic report: its interval, its source, and how each signal stood at the data lock point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from pharos.common.errors import UsageError
from pharos.documents import store
from pharos.documents.compose import Composer
from pharos.documents.rates import rates
from pharos.documents.series import read_series
from pharos.documents.tabulation import read_reported, tabulate, uncovered
from pharos.evidence.literature.log import screened
from pharos.evidence.products import SearchNames
from pharos.home import Home
from pharos.records.case_review import CaseReview
from pharos.records.draft import FORM_NAMES, Draft, DraftState
from pharos.records.review import Action, Conclusion, Origin, Raising, State
from pharos.records.signal import CurrentSignal, Signal, bulk
from pharos.records.source import DAY, Period
from pharos.review.links import confirmed_duplicates
from pharos.review.queue import ranked
from pharos.review.series import judged_cases
from pharos.screen.unresolved import name_caveats
from pharos.settings import Product
from pharos.store.dataset import Dataset

_YEARS = range(1900, 2200)


@dataclass(frozen=True)
class SignalOverview:
    """A product's signals as they stood at the lock point, the most pressing first."""

    # Validated, and open or closed in the interval. `new` has the ids of those that were validated in it.
    ongoing: list[Signal]
    closed: list[Signal]
    new: set[str]
    # Not yet validated: opened by the lock point, and opened after it. They appear only in warnings to the writer.
    candidates: list[Signal]
    late_candidates: list[Signal]
    # What authorities asked about a topic that was open in the interval, validated or not.
    requests: list[tuple[Signal, Raising]]
    # Closed as a potential or an identified risk, in the interval or before it.
    risks: list[Signal]
    # The actions that were finished in the interval.
    taken: list[tuple[Signal, Action]]
    # As they stand now: validated, requested or emerging ones that changed after the lock point.
    late: list[Signal]

    @property
    def validated(self) -> list[Signal]:
        return [*self.closed, *self.ongoing]


@dataclass(frozen=True)
class Assessed:
    """A signal's approved assessment, and its conclusion."""

    report: Draft
    conclusion: str


def draft_psur(
    home: Home,
    datasets: Sequence[Dataset],
    product: Product,
    evidence: Callable[[str, date | None], CurrentSignal],
    actor: str,
    start: date | None = None,
    end: date | None = None,
    *,
    anew: bool = False,
) -> Draft:
    """The cases are those of one of the `datasets`. The signals are the product's, whatever their source or origin.

    `evidence` gives a signal by its id, with the cases received up to a day.
    `end` is the data lock point, by default the source's last day. The interval is by default the year up to it.
    """
    dataset = _main_dataset(datasets, product)
    source, drug = dataset.source, product.key
    store.require_finished(source)
    if not source.cutoff:
        raise UsageError(f"The cases of source {source.id} have no dates, and so there is no interval.")
    period = _interval(start, end or source.cutoff)
    listed = list(home.records.scan(Signal, bulk(but=["raisings"]), drug=drug))
    until = period.end if any(each.cutoff and each.cutoff > period.end for each in home.sources()) else None
    # Count evidence only for signals that were ever validated. The others may be thousands, and are only listed.
    validated = (each for each in listed if any(step.state is State.VALIDATED for step in each.history))
    current = {each.id: evidence(each.id, until) for each in validated}
    signals: dict[str, Signal] = {each.id: each for each in listed} | current
    found, (copies, excluded) = overview(list(signals.values()), period), _set_aside(home, dataset, listed)
    reported = read_reported(dataset, dataset.product(product), period.end, copies)
    literature = screened(home, drug, period)
    document = Composer(home).document(
        "psur",
        drug=drug,
        substance=SearchNames(home).substances(product),
        period=period,
        source=source,
        due=period.end + timedelta(days=70 if (period.end - period.start).days < 366 else 90),
        reported=reported,
        tabulation=tabulate(reported, period),
        rates=rates(reported.without(excluded), product.exposure, source.coverage, period),
        uncovered=uncovered(source, period),
        caveats=name_caveats(dataset, product),
        overview=found,
        literature=literature,
        assessed={each.id: _assessed(home, signals[each.id], period.end) for each in found.closed},
        reviewed={
            each.id: read_series(home, current[each.id].model_copy(update={"raisings": each.raisings}), 0)
            for each in found.validated
        },
        screened=product in home.settings.products or any(signal.opened_as != "raised" for signal in listed),
    )
    draft = store.NewDraft(
        form="psur",
        subject=f"{drug} {period.start} {period.end}",
        title=f"{FORM_NAMES['psur']}: {drug}, {period.start} to {period.end}",
        document=document,
        source=source.id,
        cutoff=source.cutoff,
        data_cut=source.data_cut,
        drug=drug,
        period=period,
        quotes_reviewers=bool(found.validated or found.taken or found.requests or found.late or literature.relevant),
    )
    return store.save_drafts(home, [draft], actor, anew=anew, text_from=_last_written(home, drug, period))[0]


def overview(signals: Sequence[Signal], period: Period) -> SignalOverview:
    """Sort the signals into the PSUR's sections. Only `late` reflects what happened after the lock point."""
    signals = ranked(signals)
    then = {signal.id: _as_at(signal, period.end) for signal in signals if signal.opened_at.date() <= period.end}
    covered = [each for each in then.values() if not each.ending or each.ending.at.date() >= period.start]
    waiting = [each for each in signals if not (each.validated or each.state.ended)]
    return SignalOverview(
        ongoing=[each for each in covered if each.validated and not each.state.ended],
        closed=[each for each in covered if each.validated and each.state.ended],
        new={each.id for each in covered if each.validated and _validated_on(each) >= period.start},
        candidates=[each for each in waiting if each.id in then],
        late_candidates=[each for each in waiting if each.id not in then],
        requests=[(each, raising) for each in covered for raising in _requests(each)],
        risks=[each for each in then.values() if each.outcome not in (None, Conclusion.REFUTED)],
        taken=[
            (each, action)
            for each in then.values()
            for action in each.actions
            if action.done and not action.done.cancelled and action.done.at.date() >= period.start
        ],
        late=[each for each in signals if _standing(each) != (_standing(then[each.id]) if each.id in then else None)],
    )


def _set_aside(home: Home, dataset: Dataset, signals: Sequence[Signal]) -> tuple[set[str], set[tuple[str, str]]]:
    """What reviewers set aside in this source: the ids of duplicates, and each other excluded case's id and term."""
    source, by_id = dataset.source.id, {signal.id: signal for signal in signals}
    copies, excluded = set[str](), set[tuple[str, str]]()
    for id in {review.signal_id for review in home.records.scan(CaseReview, signal_id=list(by_id), source=source)}:
        signal = by_id[id]
        terms = {"term": [signal.reaction], "group": home.vocabulary.groups.get(signal.reaction, ())}.get(signal.level)
        for member in judged_cases(home, id).values():
            if not (member.excluded and member.judgement and member.source == source):
                continue
            if not member.judgement.is_duplicate:
                excluded |= {(member.case_id, term) for term in terms or ()}
            elif source in ({name for name, _ in member.judgement.duplicate_of or ()} or {source}):
                copies.add(member.case_id)
    return copies | confirmed_duplicates(home, source, copies), excluded


def _main_dataset(datasets: Sequence[Dataset], product: Product) -> Dataset:
    """The company's own source if it has cases of the product, and else the source with most."""

    def merit(dataset: Dataset) -> tuple[bool, int]:
        cases = dataset.total(dataset.everything.where(dataset.product(product)))
        return bool(cases) and dataset.source.own, cases

    return max(datasets, key=merit)


def _interval(start: date | None, end: date) -> Period:
    if end.year not in _YEARS:
        raise UsageError(f"The data lock point {end} is not a likely date.")
    after = end + DAY
    start = start or after.replace(year=after.year - 1, day=1) + timedelta(days=after.day - 1)
    if start > end:
        raise UsageError(f"The interval begins on {start}, after its end on {end}.")
    return Period(start=start, end=end)


def _as_at(signal: Signal, lock: date) -> Signal:
    """A copy without the steps that people took after that day."""
    history = [step for step in signal.history if step.at.date() <= lock]
    later = signal.history[len(history) :]
    state = later[0].old if later else signal.state
    # A page reopens an ended signal without a decision.
    if (
        history
        and history[-1].state.ended
        and not any(history[-1].at < p.at and p.at.date() <= lock for p in signal.pages)
    ):
        state = history[-1].state
    declared = [each for each in signal.declarations if each.at.date() <= lock]
    steps = {
        "state": state,
        "history": history,
        "raisings": [each for each in signal.raisings if each.at.date() <= lock],
        "actions": [_action_as_at(action, lock) for action in signal.actions if action.at.date() <= lock],
        "emerging": declared[-1] if declared else None,
        "earlier_emerging": declared[:-1],
    }
    return signal.model_copy(update=steps)


def _action_as_at(action: Action, lock: date) -> Action:
    then = action.model_copy()
    if then.done and then.done.at.date() > lock:
        then.done = None
    if change := next((each for each in action.reassignments if each.at.date() > lock), None):
        then.owner, then.due = change.old_owner, change.old_due
    return then


def _validated_on(signal: Signal) -> date:
    steps = [step for step in signal.history if step.state is State.VALIDATED]
    return max((step.at for step in steps if step.old is not step.state), default=steps[0].at).date()


def _requests(signal: Signal) -> list[Raising]:
    return [raising for raising in signal.raisings if raising.origin is Origin.REGULATOR]


def _standing(signal: Signal) -> tuple[str, int, int] | None:
    """What a PSUR would report of the signal, to compare at two dates. None if it would not be reported."""
    if not (signal.validated or signal.emerging or _requests(signal)):
        return None
    verdict = signal.ending.verdict if signal.ending else "ongoing" if signal.validated else "open"
    return verdict, len(signal.declarations), len(_requests(signal))


def _assessed(home: Home, signal: Signal, lock: date) -> Assessed | None:
    """The latest approved assessment of the evaluation that had ended by the lock point."""
    reopened = [step.at for step in signal.history if step.old.ended and not step.state.ended]
    for listed in store.reports(home, DraftState.APPROVED, form="assessment", signal_id=signal.id):
        if all((at <= listed.created_at) == (at.date() <= lock) for at in reopened):
            report = home.records.require(Draft, listed.id)
            texts = [each.written.text for each in store.sections_of(report) if each.conclusion and each.written]
            return Assessed(report, "\n\n".join(texts)) if texts else None
    return None


def _last_written(home: Home, drug: str, period: Period) -> Draft | None:
    """The product's latest PSUR that has written text. A PSUR for a new interval starts from that text."""
    versions = [
        each
        for each in store.reports(home, form="psur", drug=drug)
        if each.state.live or each.state == DraftState.APPROVED
    ]
    written = {
        report.id: (report.period.end, report.created_at, report.version)
        for report in versions
        if report.writers and report.period and report.period.end <= period.end
    }
    return home.records.require(Draft, max(written, key=written.__getitem__)) if written else None
