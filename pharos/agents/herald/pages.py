"""What a page says, alone or in a summary of many."""

from collections import Counter
from collections.abc import Sequence

from pharos.agents.herald.messages import Wording, brief, cases_against, cutoffs, finding, tiered, title
from pharos.common.wording import counted, figure, moment, some
from pharos.records.delivery import Delivery
from pharos.records.figures import Tier
from pharos.records.message import Line, Message, Part
from pharos.records.signal import Page, Signal
from pharos.review.queue import ranked
from pharos.settings.workflows import PagedTier

SignalDelivery = tuple[Signal, Delivery]

_REASONS = 3
# Reasons that a page leaves out of its arguments, because its figures already show them.
_IN_FIGURES = ("rise", "strength")


def paged_tier(tier: Tier | None) -> PagedTier:
    """The tier by which a page is routed: HIGH, even if the pair's own is lower, or else CRITICAL."""
    return "CRITICAL" if tier is Tier.CRITICAL else "HIGH"


def page_of(signal: Signal, delivery: Delivery) -> Page:
    """The page that this delivery sends or escalates."""
    before = [page for page in signal.pages if page.at <= delivery.planned_at] or signal.pages
    own = [page for page in before if (page.at, page.why_now) == (delivery.planned_at, delivery.note)]
    return (own or before or [Page(at=delivery.planned_at, tier=signal.tier, why_now=delivery.note)])[-1]


def _as_paged(signal: Signal, delivery: Delivery) -> Signal:
    """The signal with the page's figures, so that a retry or an escalation repeats the same numbers."""
    figures = page_of(signal, delivery).figures
    return signal.model_copy(update=dict(figures)) if figures and delivery.purpose != "update" else signal


def page(wording: Wording, items: Sequence[SignalDelivery]) -> Message:
    """A page, or its escalation. Co-suspects share one: it names them all, with the figures of the first."""
    signal, delivery = items[0]
    page, signal = page_of(signal, delivery), _as_paged(signal, delivery)
    signals = [_as_paged(*each) for each in items]
    tier = Tier(paged_tier(delivery.tier or signal.tier))
    drugs = sorted({*(each.drug for each in signals), *page.co_suspects})
    subject = f"{tier}: {some(drugs, 4)} – {finding(signal)}"
    against = [Line(text=reason.text) for reason in signal.reasons if reason.bearing == "against"]
    favour = [Line(text=r.text) for r in signal.reasons if r.bearing == "for" and r.code not in _IN_FIGURES]
    of_one = f" ({signal.drug})" * (len(drugs) > 1)
    parts = [
        Part(lines=[*_news(signal, page, drugs), *_figures(signal, page, of_one)]),
        *wording.listing("Each product has its own signal", signals if items[1:] else [], tiered, len(signals)),
        Part(heading=f"For it{of_one}", lines=favour[:_REASONS]),
        Part(heading=f"Against it{of_one}", lines=against or [Line(text="The checks found nothing against it.")]),
        Part(heading="What to do", lines=_actions(signals)),
    ]
    return Message(
        subject=f"Unanswered {subject}" if delivery.purpose == "escalation" else subject,
        lead=delivery.note,
        parts=[part for part in parts if part.lines],
        footer=[
            f"The evidence: pharos signals show {signal.id}",
            f"A draft assessment: pharos report assessment --signal {signal.id} --out draft.pdf",
            "A statistical signal is a reason to look, not proof that the product caused harm.",
        ],
        link=wording.link(signal),
        tier=tier,
        signal=signal.id,
        page=max(len(signal.pages), 1),
        co_suspects={each.id: max(len(each.pages), 1) for each in signals[1:]},
        weekly=page.weekly,
    )


def update(wording: Wording, signal: Signal, delivery: Delivery) -> Message:
    lead, *lines = delivery.note.split("\n")
    parts = wording.part("", [Line(text=line) for line in lines], len(lines))
    return Message(
        subject=f"Update: {title(signal)}", lead=lead, parts=parts, link=wording.link(signal), signal=signal.id
    )


def summary(wording: Wording, items: Sequence[SignalDelivery]) -> Message:
    """Many pages, escalations or updates as one message. Every CRITICAL is named, and every page with a death."""
    purpose, latest = items[0][1].purpose, {signal.id: delivery for signal, delivery in items}
    signals = ranked({signal.id: _as_paged(signal, delivery) for signal, delivery in items}.values())
    footer = [cutoffs((each.source, each.data_to) for each in signals), "The whole queue: pharos signals list"]
    if purpose == "baseline":
        # Format 1 kept a baseline's deliveries on its first signals, and some may still be owed.
        parts = wording.listing("Look at these first", signals, tiered)
        return Message(subject="Baseline: what the data already held", parts=parts, footer=footer, link=wording.console)
    if purpose == "update":
        parts = wording.listing("What changed", signals, lambda signal: latest[signal.id].note, len(signals))
        return Message(subject=f"Updates to {counted(len(signals), 'signal')}", parts=parts, footer=footer)
    pages = {signal.id: page_of(signal, latest[signal.id]) for signal in signals}

    def text(signal: Signal) -> str:
        page = pages[signal.id]
        others = [drug for drug in page.co_suspects if drug != signal.drug]
        figures = brief(signal, recent=not page.cases)
        if page.cases == signal.measures.cases and not page.from_narratives:
            figures += "; all are new"
        elif page.cases:
            figures = f"new: {_new_cases(signal, page)}; in all: {figures}"
        return figures + f"; one page with {some(others)}" * bool(others)

    critical = [signal for signal in signals if latest[signal.id].tier is Tier.CRITICAL]
    high = [signal for signal in signals if latest[signal.id].tier is not Tier.CRITICAL]
    high.sort(key=lambda signal: not pages[signal.id].deaths)
    room = max(wording.lines, sum(bool(pages[signal.id].deaths) for signal in high))
    # A page that co-suspects share counts once, under the highest of their tiers.
    tiers = Counter({pages[s.id].key or s.id: paged_tier(latest[s.id].tier) for s in (*high, *critical)}.values())
    adjective = "unanswered" if purpose == "escalation" else "new"
    return Message(
        subject=f"{counted(tiers.total(), f'{adjective} page')}: "
        + ", ".join(f"{number:,} {tier}" for tier, number in sorted(tiers.items())),
        lead="Acknowledge each in the console, or with: pharos signals ack ID",
        parts=[*wording.listing("CRITICAL", critical, text, len(critical)), *wording.listing("HIGH", high, text, room)],
        footer=footer,
        link=wording.console,
        tier=Tier.CRITICAL if critical else Tier.HIGH,
    )


def _new_cases(signal: Signal, page: Page) -> str:
    fatal = f", {page.deaths:,} fatal" * (signal.level != "deaths")
    uncoded = f" (for {page.from_narratives:,} only the narrative gives the reaction)" * bool(page.from_narratives)
    return cases_against(signal, page.cases) + uncoded + fatal


def _news(signal: Signal, page: Page, drugs: list[str]) -> list[Line]:
    lines = []
    if page.cases:
        lines.append(Line(label="New", text=_new_cases(signal, page)))
    if page.earlier_decision:
        lines.append(Line(label="Earlier decision", text=page.earlier_decision))
    if [term.upper() for term in page.terms] not in ([], [signal.reaction.upper()]):
        lines.append(Line(label="Reported as", text=some(page.terms)))
    if drugs[1:]:
        lines.append(Line(label="Co-suspects", text=f"The cases cannot tell these apart: {', '.join(drugs)}."))
    return lines


def _figures(signal: Signal, page: Page, of_one: str) -> list[Line]:
    measures, rise = signal.measures, signal.rise
    serious = f"{signal.serious_cases:,} serious, " * (signal.level != "lot" and signal.states_seriousness)
    outcomes = f"; {serious}{signal.deaths:,} fatal" * (signal.level != "deaths")
    basis = " at the reaction's share of all cases" * (measures.expected is not None)
    in_all = cases_against(signal, measures.cases, measures.expected) + basis
    lines = [Line(label="In all", text=f"{in_all}{outcomes}{of_one}")]
    if page.patients is not None and page.patients < measures.cases:
        lines.append(Line(label="Patients", text=f"{page.patients:,}, without duplicates and excluded cases{of_one}"))
    prr = "none: this source has too few cases of other products to compare with"
    if measures.prr is not None:
        prr = figure(measures.prr)
        if measures.prr_low is not None and measures.prr_high is not None:
            prr += f" (95% interval {figure(measures.prr_low)} to {figure(measures.prr_high)})"
    if rise:
        recently = (
            f"{cases_against(signal, rise.cases, rise.expected)} from {rise.basis_text}, {rise.start} to {rise.end}"
        )
        lines.append(Line(label="Recently", text=recently))
    if measures.prr is not None or signal.level in ("term", "group"):
        lines.append(Line(label="PRR", text=prr))
    if related := [name for name in signal.related if name not in page.terms]:
        lines.append(Line(label="Reported with these cases", text=some(related)))
    lines += [Line(label="Where", text=reason.text) for reason in signal.reasons if reason.code == "country"]
    return [*lines, Line(label="Data", text=f"{signal.source}, {signal.extent}")]


def _actions(signals: list[Signal]) -> list[Line]:
    waiting = [signal for signal in signals if signal.unanswered_since or not signal.history]
    if not waiting:
        last = signals[0].history[-1]
        return [Line(text=f"Nothing now: it is {signals[0].state}, by {last.actor} at {moment(last.at)}.")]
    escalate_at = min(filter(None, (signal.escalate_at for signal in waiting)), default=None)
    deadline = f" by {moment(escalate_at)}, or it is escalated" if escalate_at else ""
    lines = [Line(text=f"Acknowledge it{deadline}: pharos signals ack {' '.join(signal.id for signal in waiting)}")]
    if due := min(filter(None, (signal.due for signal in waiting)), default=None):
        lines.append(Line(text=f"Review the cases, and validate or close it by {due}."))
    return lines
