"""Signals on a terminal."""

from collections.abc import Sequence
from datetime import date

from rich.table import Column, Table
from rich.text import Text

from pharos.charts import sparkline_text
from pharos.cli.common import TIER_STYLES, labelled_rows, terminal
from pharos.common.wording import counted, figure
from pharos.records.attachment import Attachment
from pharos.records.signal import CurrentSignal, Signal
from pharos.records.source import Source
from pharos.review.history import history
from pharos.review.queue import urgency

_MARKS = {"for": ("+", "green"), "against": ("-", "red"), "context": ("·", "dim")}


def print_queue(signals: Sequence[Signal], sources: Sequence[Source] = (), today: date = date.min) -> None:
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
    cuts = {source.id: source.data_cut for source in sources}
    for signal in signals:
        why = "paged" if signal.paged else "held back" if signal.held_back else "rising" if signal.rise else ""
        dated = signal.dated and signal.data_cut and cuts.get(signal.source, signal.data_cut) != signal.data_cut
        table.add_row(
            signal.id,
            Text(signal.badge, TIER_STYLES[signal.badge]),
            _title(signal) + (f" (figures to {signal.cutoff})" if dated else ""),
            f"{signal.measures.cases:,}" if signal.data_cut else "-",
            figure(signal.measures.prr) if signal.measures.prr is not None else "-",
            urgency(signal, today) or why or signal.opened_as.replace("rising", "rose"),
            signal.state,
        )
    terminal().print(table)


def print_summary(signal: CurrentSignal) -> None:
    """The headline, the figures, the weeks and the reasons."""
    console, m = terminal(), signal.measures
    console.print(
        Text.assemble((signal.badge, TIER_STYLES[signal.badge]), "  ", (_title(signal), "bold"), f"  {signal.id}")
    )
    rows = labelled_rows()
    expected = "" if m.expected is None else f" against {figure(m.expected)} expected"
    fatal = f"{signal.deaths:,}" + " or more" * (not signal.records_outcomes)
    serious = f"{signal.serious_cases:,} serious" if signal.states_seriousness else "seriousness not recorded"
    rows.add_row("Cases", f"{m.cases:,}{expected}; {serious}, {fatal} fatal")
    if signal.patients is not None and signal.patients < m.cases:
        rows.add_row("Patients", f"{signal.patients:,}, without duplicates and excluded cases")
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
    extent = signal.extent
    rows.add_row("Data", f"{signal.source}, {extent}" if signal.data_cut else "none yet")
    console.print(rows)
    if signal.other_sources:
        console.print(_side_by_side(signal))
    chain = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for reason in signal.reasons:
        chain.add_row(Text(*_MARKS[reason.bearing]), Text(reason.text))
    console.print(chain)


def print_signal(signal: CurrentSignal, literature: str, attached: Sequence[Attachment]) -> None:
    print_summary(signal)
    rows = labelled_rows()
    rows.add_row("Priority", f"{signal.priority:g}: {signal.priority_text}")
    if listing := signal.listing:
        rows.add_row("Label", Text(" ".join(filter(None, (f"{listing.status}.", listing.sentence, listing.note)))))
    rows.add_row("Literature", Text(literature))
    review = [f"{name} {value}" for name, value in (("owner", signal.owner), ("due", signal.due)) if value]
    rows.add_row("Review", Text(", ".join([signal.ending.verdict if signal.ending else signal.state, *review])))
    if signal.disagreement:
        rows.add_row("Merged", Text(signal.disagreement))
    for action in signal.actions:
        rows.add_row(f"Action {action.number}", Text(f"{action.kind}: {action.standing}"))
    for each in attached:
        if not each.removed:
            rows.add_row("Attached", Text(f"{each.id} {each.url or each.name}"))
    for event in history(signal, attached):
        who = f" by {event.actor}" if event.actor else ""
        rows.add_row(f"{event.at:%Y-%m-%d %H:%M}", Text(f"{event.what}{who}. {event.text}"))
    for delivery in signal.deliveries:
        rows.add_row(
            "Delivery", Text(f"{delivery.purpose} to {delivery.address}: {delivery.state} {delivery.error or ''}")
        )
    newest = ", ".join(signal.case_ids[:10])
    more = f"({counted(len(signal.case_ids), 'case')}, newest first; all with --json)"
    rows.add_row("Case ids", Text(f"{newest} {more}" if newest else "none"))
    terminal().print(rows)


def _side_by_side(signal: CurrentSignal) -> Table:
    numbers = (Column(name, justify="right") for name in ("Cases", "Serious", "Fatal", "Expected", "PRR"))
    table = Table("Source", *numbers, "Tier", "Data to", box=None, pad_edge=False)
    for each in signal.by_source:
        serious = f"{each.serious_cases:,}" if each.states_seriousness else "-"
        counts = (f"{each.measures.cases:,}", serious, f"{each.deaths:,}" + " or more" * (not each.records_outcomes))
        ratios = ("-" if value is None else figure(value) for value in (each.measures.expected, each.measures.prr))
        table.add_row(Text(each.source), *counts, *ratios, each.tier, str(each.cutoff) if each.dated else "undated")
    return table


def _title(signal: Signal) -> str:
    return f"{signal.name}{' (group)' * (signal.level == 'group')}"
