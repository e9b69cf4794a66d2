"""Signals on a terminal."""

from collections.abc import Sequence

from rich.table import Column, Table
from rich.text import Text

from pharos.charts import sparkline_text
from pharos.cli.common import TIER_STYLES, labelled_rows, terminal
from pharos.common.wording import counted, figure
from pharos.records.signal import Signal

_MARKS = {"for": ("+", "green"), "against": ("-", "red"), "context": ("·", "dim")}


def print_queue(signals: Sequence[Signal]) -> None:
    if not signals:
        return
    table = Table(
        Column("Id", no_wrap=True),
        Column("Tier", no_wrap=True),
        Column("Product and reaction", overflow="fold"),
        Column("Cases", justify="right", no_wrap=True),
        Column("PRR", justify="right", no_wrap=True),
        Column("Why", no_wrap=True),
        "State",
        box=None,
        pad_edge=False,
    )
    for signal in signals:
        why = "paged" if signal.paged else "held back" if signal.held_back else "rising" if signal.rise else ""
        table.add_row(
            signal.id,
            Text(signal.tier, TIER_STYLES[signal.tier]),
            _title(signal),
            f"{signal.measures.cases:,}",
            figure(signal.measures.prr) if signal.measures.prr is not None else "-",
            why or signal.opened_as.replace("rising", "rose"),
            signal.state,
        )
    terminal().print(table)


def print_summary(signal: Signal) -> None:
    """The headline, the figures, the weeks and the reasons."""
    console, m = terminal(), signal.measures
    console.print(
        Text.assemble((signal.tier, TIER_STYLES[signal.tier]), "  ", (_title(signal), "bold"), f"  {signal.id}")
    )
    rows = labelled_rows()
    expected = "" if m.expected is None else f" against {figure(m.expected)} expected"
    rows.add_row("Cases", f"{m.cases:,}{expected}; {signal.serious_cases:,} serious, {signal.deaths:,} fatal")
    intervals = (("PRR", m.prr, m.prr_low, m.prr_high), ("ROR", m.ror, m.ror_low, m.ror_high))
    ratios = [
        f"{name} {figure(v)} ({figure(low)} to {figure(high)})"
        for name, v, low, high in intervals
        if v and low and high
    ]
    ratios += [f"{name} {value:.1f}" for name, value in (("IC025", m.ic025), ("EB05", m.eb05)) if value is not None]
    if ratios:
        rows.add_row("Measures", ", ".join(ratios))
    if signal.weekly:
        weekly = [week.cases for week in signal.weekly]
        rows.add_row("Weekly", f"{sparkline_text(signal.weekly, len(weekly))} peak {max(weekly):,}")
    rows.add_row("Data", f"{signal.source}, up to {signal.cutoff}")
    console.print(rows)
    chain = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for reason in signal.reasons:
        chain.add_row(Text(*_MARKS[reason.bearing]), Text(reason.text))
    console.print(chain)


def print_signal(signal: Signal, literature: str) -> None:
    print_summary(signal)
    rows = labelled_rows()
    rows.add_row("Priority", f"{signal.priority:g}: {signal.priority_text}")
    if listing := signal.listing:
        rows.add_row("Label", Text(" ".join(filter(None, (f"{listing.status}.", listing.sentence, listing.note)))))
    rows.add_row("Literature", Text(literature))
    review = [f"{name} {value}" for name, value in (("owner", signal.owner), ("due", signal.due)) if value]
    rows.add_row("Review", Text(", ".join([signal.state, *review])))
    events = [(signal.opened_at, f"Opened as {signal.opened_as}.")]
    events += [(page.at, f"Paged as {page.tier}: {page.why_now}") for page in signal.pages]
    events += [(step.at, f"{step.state.capitalize()} by {step.actor}. {step.reason}") for step in signal.history]
    events += [(comment.at, f"{comment.actor}: {comment.text}") for comment in signal.comments]
    for at, text in sorted(events, key=lambda event: event[0]):
        rows.add_row(f"{at:%Y-%m-%d %H:%M}", Text(text))
    for delivery in signal.deliveries:
        rows.add_row(
            "Delivery", Text(f"{delivery.purpose} to {delivery.address}: {delivery.state} {delivery.error or ''}")
        )
    newest = ", ".join(signal.case_ids[:10])
    rows.add_row("Case ids", Text(f"{newest} ({counted(len(signal.case_ids), 'case')}, newest first; all with --json)"))
    terminal().print(rows)


def _title(signal: Signal) -> str:
    return f"{signal.name}{' (group)' * (signal.level == 'group')}"
