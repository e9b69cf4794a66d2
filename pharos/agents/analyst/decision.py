"""From a weighed pair and its stored signal, if any, to the signal as it should now be, and its page."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from pydantic import JsonValue

from pharos.agents.analyst.findings import Finding
from pharos.agents.analyst.priority import priority
from pharos.agents.analyst.reasons import ANNOTATIONS, FROM_CASES
from pharos.agents.analyst.reasons.count_reasons import count_reasons, why_now
from pharos.agents.analyst.weighing import Weighed
from pharos.agents.sentinel.portfolio import FATAL, SERIOUS
from pharos.common.wording import counted
from pharos.records.audit import AuditEvent
from pharos.records.figures import Reason, Tier
from pharos.records.review import State
from pharos.records.run import Outcome, VolumeSpike
from pharos.records.signal import Page, Signal, signal_id

ACTOR = "ANALYST"


@dataclass(frozen=True)
class Occasion:
    """When, and on which data, signals are decided."""

    source: str
    data_cut: str
    cutoff: date
    now: datetime
    spikes: Mapping[str, VolumeSpike]
    # As `AuditLog.event`.
    event: Callable[..., AuditEvent]


def decide(weighed: Weighed, stored: Signal | None, occasion: Occasion) -> Outcome:
    """It changes nothing stored, so it can be made again when a reviewer's write comes first."""
    pair, signal = weighed.pair, _renewed(weighed, stored, occasion)
    earlier = stored.reasons if stored else []
    signal.reasons = [
        *count_reasons(pair, signal, occasion.spikes.get(signal.drug)),
        *(weighed.reading.reasons if weighed.reading else (each for each in earlier if each.code in FROM_CASES)),
        *weighed.other_sources,
        *(_withdrawn(stored, signal) if stored else []),
        *(each for each in earlier if each.code in ANNOTATIONS),
    ]

    def audit(action: str, old: JsonValue, new: JsonValue) -> None:
        signal.pending_audit.append(occasion.event(ACTOR, action, signal.id, old=old, new=new, cutoff=signal.cutoff))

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
    page = _page(weighed, pair.finding, signal, occasion) if pair.finding and pair.finding.pages else None
    if page:
        audit("page decided", None, {"why": page.why_now, "data_cut": signal.data_cut, **figures})
        if signal.state.ended:
            audit("signal reopened", signal.state.value, State.NEW.value)
            signal.state = State.NEW
    signal.priority, signal.priority_text = priority(pair, signal)
    changed = bool(stored and _substance(stored) != _substance(signal))
    if changed or page:
        signal.changed_at = occasion.now
    update = _update(stored, signal) if stored and stored.paged and not (page or stored.state.ended) else None
    return Outcome(signal=signal, opened=stored is None, changed=changed, page=page, update=update)


def page_tier(tier: Tier) -> Tier:
    return max(tier, Tier.HIGH, key=lambda each: each.rank)


def _substance(signal: Signal) -> tuple[object, ...]:
    """A cumulative export brings every case again, and that changes none of this."""
    return signal.case_ids, signal.serious_cases, signal.deaths, signal.tier


def _renewed(weighed: Weighed, stored: Signal | None, occasion: Occasion) -> Signal:
    pair, excess, portfolio = weighed.pair, weighed.excess, weighed.pair.product.portfolio
    gravity = portfolio.gravity[pair.rows]
    values: dict[str, Any] = {
        name: getattr(weighed, name) for name in ("measures", "tier", "weekly", "course", "subgroups", "listing")
    }
    values |= {"cutoff": occasion.cutoff, "data_cut": occasion.data_cut, "terms": pair.terms}
    values |= {"rise": excess.rise, "rise_case_ids": excess.case_ids, "held_back": excess.held_back}
    values |= {"serious_cases": int((gravity >= SERIOUS).sum()), "deaths": int((gravity == FATAL).sum())}
    values["related"] = sorted({*pair.related, *(stored.related if stored else ())} - {pair.reaction.name})
    if pair.narrated is not None:
        values["narrative_case_ids"] = portfolio.ids(pair.narrated)
    if weighed.reading:
        values |= vars(weighed.reading)
    if stored:
        # Planning its deliveries adds to these lists, and may be done twice.
        lists = {name: list(getattr(stored, name)) for name in ("deliveries", "history", "pending_audit")}
        return stored.model_copy(update=values | lists)
    return Signal(
        id=signal_id(occasion.source, pair.product.name, *pair.reaction),
        source=occasion.source,
        drug=pair.product.name,
        level=pair.reaction.level,
        reaction=pair.reaction.name,
        opened_at=occasion.now,
        changed_at=occasion.now,
        opened_as=pair.opens_as,
        **values,
    )


def _page(weighed: Weighed, finding: Finding, signal: Signal, occasion: Occasion) -> Page:
    portfolio = weighed.pair.product.portfolio
    fatal = (portfolio.gravity[finding.rows] == FATAL).tolist()
    story = (occasion.source, occasion.data_cut, *finding.reaction, *sorted((finding.product, *finding.co_suspects)))
    page = Page(
        at=occasion.now,
        tier=page_tier(signal.tier),
        why_now=why_now(finding, portfolio),
        terms=list(finding.terms),
        cases=len(fatal),
        deaths=sum(fatal),
        from_narratives=finding.from_narratives,
        co_suspects=list(finding.co_suspects),
        key=hashlib.sha256("\n".join(story).encode()).hexdigest()[:16],
    )
    signal.paged, signal.pages = True, [*signal.pages, page]
    signal.paged_cases = signal.paged_cases | dict(zip(portfolio.ids(finding.rows), fatal, strict=True))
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


def _update(stored: Signal, signal: Signal) -> str | None:
    gone = _gone(stored, signal)
    if not gone or (4 * gone < stored.measures.cases and signal.tier.rank >= stored.tier.rank):
        return None
    return (
        f"{gone:,} of its {counted(stored.measures.cases, 'case')} were withdrawn or recoded. "
        f"It now has {signal.measures.cases:,}, and its tier is {signal.tier}."
    )
