"""From a weighed pair and its stored signal, if any, to the signal as it should now be, and whether to page."""

from typing import Literal

from pydantic import JsonValue

from pharos.agents.analyst.annotations import CODES as ANNOTATIONS
from pharos.agents.analyst.paging import why_now
from pharos.agents.analyst.pair import Pair
from pharos.agents.analyst.priority import priority
from pharos.agents.analyst.reasons.count_reasons import count_reasons
from pharos.agents.analyst.weighing import Weighed
from pharos.agents.sentinel.scan import Scan
from pharos.common.wording import counted, some
from pharos.home import Home
from pharos.records.figures import Reason, Tier
from pharos.records.review import State
from pharos.records.run import Outcome
from pharos.records.signal import Page, Signal, signal_id

ACTOR = "ANALYST"


def decide(home: Home, scan: Scan, weighed: Weighed, *, baseline: bool) -> Outcome:
    """It changes nothing stored, so it can be made again when a reviewer's write comes first."""
    pair, stored = weighed.pair, weighed.pair.stored
    signal = _renewed(home, scan, weighed)
    changed = bool(stored and (stored.case_digest, stored.tier) != (signal.case_digest, signal.tier))
    finding = Outcome(signal=signal, opened=stored is None, changed=changed, baseline=baseline)
    news = None if baseline else why_now(pair, signal, scan.test)
    if pair.news and not pair.lead and not news and signal.state.ended:
        signal.held_back = f"It was {signal.state}, and since then its cases have not doubled nor its tier risen."
    withdrawn = _withdrawn(stored, signal) if stored else []
    kept = [reason for reason in stored.reasons if reason.code in ANNOTATIONS] if stored else []
    counts = count_reasons(pair, signal, weighed.spike, home.vocabulary)
    signal.reasons = [*counts, *weighed.reasons, *withdrawn, *kept]
    signal.priority, signal.priority_text = priority(pair, signal)

    def audit(action: str, old: JsonValue, new: JsonValue) -> None:
        event = home.audit.event(ACTOR, action, signal.id, old=old, new=new, cutoff=signal.cutoff)
        signal.pending_audit = [*signal.pending_audit, event]

    figures: dict[str, JsonValue] = {
        "tier": signal.tier.value,
        "cases": signal.measures.cases,
        "prr": signal.measures.prr,
    }
    if not stored:
        audit("signal opened", None, {"drug": signal.drug, "reaction": signal.reaction, **figures})
    elif stored.tier != signal.tier:
        audit("tier changed", {"tier": stored.tier.value, "cases": stored.measures.cases}, figures)
    if signal.held_back and not (stored and stored.held_back):
        audit("page held back", None, signal.held_back)
    if news:
        finding.page = _page(home, signal, news)
        audit("page decided", None, {"why": news, "data_cut": signal.data_cut, **figures})
        if signal.state.ended:
            audit("signal reopened", signal.state.value, State.NEW.value)
            signal.state = State.NEW
    elif baseline and pair.news and not signal.last_heard:
        signal.last_heard = signal.standing
    elif stored and stored.paged and not stored.state.ended:
        finding.update = _update(pair, stored, signal)
    return finding


def _renewed(home: Home, scan: Scan, weighed: Weighed) -> Signal:
    pair, source, now = weighed.pair, scan.dataset.source, home.clock()
    values = weighed.findings | {"changed_at": now, "cutoff": scan.test.windows.calendar.cutoff}
    values["data_cut"] = source.data_cut
    if pair.stored:
        # Planning its deliveries adds to these lists, and may be done twice.
        lists = {name: list(getattr(pair.stored, name)) for name in ("deliveries", "history", "pending_audit")}
        return pair.stored.model_copy(update=values | lists)
    opened_as: Literal["rising", "standing", "designated"] = (
        "rising" if pair.look else "designated" if pair.reaction.name in home.vocabulary.designated else "standing"
    )
    return Signal(
        id=signal_id(source.id, pair.product.name, *pair.reaction),
        source=source.id,
        drug=pair.product.name,
        level=pair.reaction.level,
        reaction=pair.reaction.name,
        opened_at=now,
        opened_as=opened_as,
        **values,
    )


def _page(home: Home, signal: Signal, why: str) -> Page:
    page = Page(at=home.clock(), tier=max(signal.tier, Tier.HIGH, key=lambda tier: tier.rank), why_now=why)
    signal.paged, signal.pages, signal.last_heard, signal.held_back = True, [*signal.pages, page], signal.standing, None
    return page


def _gone(stored: Signal, signal: Signal) -> int:
    return 0 if stored.case_digest == signal.case_digest else len(set(stored.case_ids) - set(signal.case_ids))


def _withdrawn(stored: Signal, signal: Signal) -> list[Reason]:
    earlier = sum(int(reason.figures["cases"] or 0) for reason in stored.reasons if reason.code == "withdrawn")
    if not (gone := earlier + _gone(stored, signal)):
        return []
    return [
        Reason(
            code="withdrawn",
            bearing="against" if 3 * gone >= signal.measures.cases else "context",
            text=f"Withdrawn, or recoded by a follow-up, since the signal opened: {counted(gone, 'case')}.",
            figures={"cases": gone},
        )
    ]


def _update(pair: Pair, stored: Signal, signal: Signal) -> str | None:
    gone = _gone(stored, signal)
    if gone and (4 * gone >= stored.measures.cases or signal.tier.rank < stored.tier.rank):
        return (
            f"{gone:,} of its {counted(stored.measures.cases, 'case')} were withdrawn or recoded. "
            f"It now has {signal.measures.cases:,}, and its tier is {signal.tier}."
        )
    rising = {other.reaction.name for other in pair.related if other.news}
    joined = [name for name in signal.related if name in rising and name not in stored.related]
    return f"The story now also shows as {some(joined)}." if joined else None
