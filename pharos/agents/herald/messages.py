"""What each message about signals says."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from pharos.common.wording import counted, figure, moment, some
from pharos.records.delivery import Delivery
from pharos.records.figures import Tier
from pharos.records.message import Line, Message, Part
from pharos.records.signal import Signal
from pharos.review.queue import ranked

_REASONS = 3
# A page gives these as its figures.
_IN_FIGURES = ("rise", "strength")


class Wording:
    def __init__(self, console_url: str, lines: int) -> None:
        self.console = console_url
        self.lines = lines

    def link(self, signal: Signal) -> str:
        return f"{self.console}/signals/{signal.id}"

    def page(self, signal: Signal, delivery: Delivery) -> Message:
        """A page, or its escalation."""
        tier = delivery.tier or signal.tier
        subject = f"{tier}: {signal.name}"
        against = [Line(text=reason.text) for reason in signal.reasons if reason.bearing == "against"]
        favour = [Line(text=r.text) for r in signal.reasons if r.bearing == "for" and r.code not in _IN_FIGURES]
        parts = [
            Part(lines=_figures(signal)),
            Part(heading="For it", lines=favour[:_REASONS]),
            Part(heading="Against it", lines=against or [Line(text="The checks found nothing against it.")]),
            Part(heading="What to do", lines=_actions(signal)),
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
            link=self.link(signal),
            tier=tier,
            signal=signal.id,
            page=max(len(signal.pages), 1),
            weekly=signal.weekly,
        )

    def update(self, signal: Signal, delivery: Delivery) -> Message:
        return Message(subject=f"Update: {signal.name}", lead=delivery.note, link=self.link(signal), signal=signal.id)

    def summary(self, told: Sequence[tuple[Signal, Delivery]]) -> Message:
        """Many pages, escalations or updates as one message. Every CRITICAL is named."""
        purpose, latest = told[0][1].purpose, {signal.id: delivery for signal, delivery in told}
        signals = ranked({signal.id: signal for signal, _ in told}.values())
        footer = [_cutoffs(signals), "The whole queue: pharos signals list"]
        if purpose == "update":
            parts = self.listing("What changed", signals, lambda signal: latest[signal.id].note, len(signals))
            return Message(subject=f"Updates to {counted(len(signals), 'signal')}", parts=parts, footer=footer)
        critical = [signal for signal in signals if latest[signal.id].tier is Tier.CRITICAL]
        high = [signal for signal in signals if latest[signal.id].tier is not Tier.CRITICAL]
        tiers = ", ".join(f"{len(own):,} {tier}" for tier, own in (("CRITICAL", critical), ("HIGH", high)) if own)
        adjective = "unanswered" if purpose == "escalation" else "new"
        return Message(
            subject=f"{counted(len(signals), f'{adjective} page')}: {tiers}",
            lead="Acknowledge each in the console, or with: pharos signals ack ID",
            parts=[*self.listing("CRITICAL", critical, brief, len(critical)), *self.listing("HIGH", high, brief)],
            footer=footer,
            link=self.console,
            tier=Tier.CRITICAL if critical else Tier.HIGH,
        )

    def baseline(self, signals: Sequence[Signal]) -> Message:
        tiers = Counter(signal.tier for signal in signals)
        products = sorted({signal.drug for signal in signals})
        scope = products[0] if len(products) == 1 else counted(len(products), "product")
        spread = ", ".join(
            f"{tiers[tier]:,} {tier}" for tier in reversed(Tier) if tiers[tier] and tier is not Tier.NONE
        )
        return Message(
            subject=f"Baseline: {counted(len(signals), 'open signal')} for {scope}",
            lead=f"This is what the data already held{f' ({spread})' * bool(spread)}, so nobody was paged. "
            "From now on, a page means news.",
            parts=self.listing("Look at these first", ranked(signals), tiered),
            footer=[_cutoffs(signals), "The whole queue: pharos signals list"],
            link=self.console,
        )

    def listing(
        self, heading: str, signals: Sequence[Signal], text: Callable[[Signal], str], limit: int | None = None
    ) -> list[Part]:
        shown = signals[: limit or self.lines]
        lines = [Line(label=each.name, text=f"{text(each)} ({each.id})", link=self.link(each)) for each in shown]
        return self.part(heading, lines, len(signals))

    @staticmethod
    def part(heading: str, lines: list[Line], total: int) -> list[Part]:
        """With a count of the lines left out; no part at all for no lines."""
        more = [Line(text=f"and {total - len(lines):,} more")] * (total > len(lines))
        return [Part(heading=heading, lines=lines + more)] if lines else []


def brief(signal: Signal) -> str:
    measures, rise = signal.measures, signal.rise
    facts = [_against(measures.cases, measures.expected)]
    if measures.prr is not None:
        facts.append(f"PRR {figure(measures.prr)}")
    if rise and rise.cases != measures.cases:
        # A long history can dilute the PRR, and the tier then rests on the recent one.
        recent = f" (PRR {figure(rise.prr)})" if rise.prr is not None else ""
        facts.append(f"{rise.cases:,} since {rise.start}{recent}")
    if signal.deaths:
        facts.append(f"{signal.deaths:,} fatal")
    return ", ".join(facts)


def tiered(signal: Signal) -> str:
    return brief(signal) if signal.tier is Tier.NONE else f"{signal.tier}, {brief(signal)}"


def _figures(signal: Signal) -> list[Line]:
    measures, rise = signal.measures, signal.rise
    outcomes = f"{signal.serious_cases:,} serious, {signal.deaths:,} fatal"
    lines = [Line(label="In all", text=f"{_against(measures.cases, measures.expected)}; {outcomes}")]
    prr = "none: this source has too few cases of other products to compare with"
    if measures.prr is not None:
        prr = figure(measures.prr)
        if measures.prr_low is not None and measures.prr_high is not None:
            prr += f" (95% interval {figure(measures.prr_low)} to {figure(measures.prr_high)})"
    if rise:
        lines.append(Line(label="Recently", text=f"{_against(rise.cases, rise.expected)}, {rise.start} to {rise.end}"))
        if rise.prr is not None:
            prr += f"; {figure(rise.prr)} in the recent window"
    lines.append(Line(label="PRR", text=prr))
    if signal.related:
        lines.append(Line(label="Also as", text=some(signal.related)))
    lines += [Line(label="Where", text=reason.text) for reason in signal.reasons if reason.code == "country"]
    return [*lines, Line(label="Data", text=f"{signal.source}, up to {signal.cutoff}")]


def _actions(signal: Signal) -> list[Line]:
    if not signal.unanswered_since and signal.history:
        last = signal.history[-1]
        return [Line(text=f"Nothing now: it is {signal.state}, by {last.actor} at {moment(last.at)}.")]
    deadline = f" by {moment(signal.escalate_at)}, or it is escalated" if signal.escalate_at else ""
    lines = [Line(text=f"Acknowledge it{deadline}: pharos signals ack {signal.id}")]
    if signal.due:
        lines.append(Line(text=f"Review the cases, and validate or close it by {signal.due}."))
    return lines


def _against(cases: int, expected: float | None) -> str:
    return counted(cases, "case") + ("" if expected is None else f" against {figure(expected)} expected")


def _cutoffs(signals: Iterable[Signal]) -> str:
    latest = dict(sorted((signal.source, signal.cutoff) for signal in signals))
    return "Data: " + "; ".join(f"{source}, up to {cutoff}" for source, cutoff in latest.items())
