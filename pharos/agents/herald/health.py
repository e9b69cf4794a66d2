"""PHAROS's own problems: undelivered messages, overdue data and failed runs."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

from pharos.agents.herald.batches import Outgoing
from pharos.agents.herald.jobs import clock_faults
from pharos.common.clock import is_ahead
from pharos.common.iterables import grouped
from pharos.common.wording import counted, moment
from pharos.home import Home
from pharos.records.base import Value
from pharos.records.delivery import Address, DeliveryState
from pharos.records.message import Bulletin
from pharos.records.notice import Notice
from pharos.records.run import Run
from pharos.records.signal import Signal, bulk
from pharos.records.source import Source
from pharos.records.watch import Watch

_TICK_GRACE = timedelta(minutes=30)


class Problem(Value):
    kind: Literal["failed", "undelivered", "overdue", "unattended"]
    # The channel and recipient, or the source.
    subject: str
    text: str
    # The signals that people have not been told of.
    signals: list[str] = []


def attention(home: Home) -> list[str]:
    """Every problem that could be hiding a signal. `status`, the console and the digest all show these."""
    sources, last_run = home.sources(), home.records.last(Run)
    found = [*home.damage(), *(problem.text for problem in problems(home))]
    found += [text for source in sources for text in _unwatched(home, source)]
    if not sources:
        found.append("No cases are stored yet. Begin with `pharos ingest PATH` or `pharos fetch faers`.")
    if not home.settings.products:
        found.append("No product is watched. Name them in pharos.toml.")
    if last_run and last_run.outcome == "failed":
        found.append(f"The last run failed, at {moment(last_run.started_at)}. {last_run.error}")
    if last_run and is_ahead(last_run.started_at, now := home.clock()):
        found.append(
            f"The clock says {moment(now)}, but the last run was at {moment(last_run.started_at)}. Check the clock: "
            "escalations and reminders go by it."
        )
    return found + clock_faults(home)


def _unwatched(home: Home, source: Source) -> list[str]:
    """Warnings about a source: data or products that no run has looked at, and the last run's own warnings."""
    watch = home.records.get(Watch, source.id)
    if source.unfinished or not watch or not watch.has_seen(source):
        return [*source.caveats, f"Source {source.id} has data that no run has looked at. Start `pharos run`."]
    # One sentence for each product, so that an account that is limited to it still sees the warning.
    added = [product.key for product in home.settings.products if product.key not in watch.products]
    return watch.warnings + [
        f"No run has looked at {name} in source {source.id}. Start `pharos run`." for name in added
    ]


def problems(home: Home) -> list[Problem]:
    """A problem for each recipient with undelivered messages, each overdue source, and missed escalations."""
    lately = home.clock() - _TICK_GRACE
    # An update about a decision normally waits for the next tick, so a recent one is no problem.
    items = [i for i in owed(home) if (d := i.delivery).purpose != "update" or d.error or d.planned_at < lately]
    found = [undelivered(address, own) for address, own in by_address(items).items()] + overdue(home)
    if late := awaiting_escalation(home, lately):
        text = (
            f"{counted(len(late), 'page')} should have been escalated by now. Is `pharos tick` or `schedule` running?"
        )
        found.append(Problem(kind="unattended", subject="tick", text=text, signals=[signal.id for signal in late]))
    if silent := [n for n in home.records.scan(Notice, announced=False) if n.at < lately]:
        text = f"Nobody has been told of {counted(len(silent), 'notice')} from a run that stopped. Start `pharos tick`."
        found.append(Problem(kind="undelivered", subject="notices", text=text))
    return found


def awaiting_escalation(home: Home, by: datetime) -> list[Signal]:
    signals = home.records.scan(Signal, omit=bulk(), escalating=True)
    return [signal for signal in signals if escalation_is_due(signal, by, home.clock())]


def escalation_is_due(signal: Signal, by: datetime, now: datetime) -> bool:
    """Whether to escalate `by` this time. A page dated in the future had a wrong clock, and is escalated at once."""
    return bool(signal.escalate_at and (signal.escalate_at <= by or is_ahead(signal.unanswered_since or now, now)))


def owed(home: Home, whole: bool = False) -> list[Outgoing]:
    """The undelivered items. Unless `whole`, signals are read without their large fields and cannot be saved."""
    signals = home.records.scan(Signal, omit=() if whole else bulk(), undelivered=True)
    records: list[Signal | Bulletin] = [*signals, *home.records.scan(Bulletin, undelivered=True)]
    return [Outgoing(record, delivery) for record in records for delivery in record.deliveries if delivery.owed]


def by_address(items: Iterable[Outgoing]) -> dict[Address, list[Outgoing]]:
    return grouped(items, lambda item: item.delivery.address)


def undelivered(address: Address, items: list[Outgoing]) -> Problem:
    deliveries = [item.delivery for item in items]
    failed = [each for each in deliveries if each.state is DeliveryState.FAILED]
    error = next((each.error for each in (*failed, *deliveries) if each.error), "`pharos tick` sends what is waiting.")
    since = moment(min(each.planned_at for each in deliveries))
    return Problem(
        kind="failed" if failed else "undelivered",
        subject=str(address),
        text=f"{address}: {counted(len(deliveries), 'message')} not delivered, the oldest from {since}. {error}",
        signals=sorted({item.record.id for item in items if isinstance(item.record, Signal)}),
    )


def overdue(home: Home) -> list[Problem]:
    found = []
    for source in home.sources():
        allowed = home.settings.alerts.allowed_age(source.id)
        if source.cutoff and (age := (home.clock().date() - source.cutoff).days) > allowed:
            text = (
                f"The data of source {source.id} is overdue: it ends on {source.cutoff}, {age:,} days ago, and "
                f"{allowed} are allowed. Until newer data is ingested, silence does not mean that all is well."
            )
            found.append(Problem(kind="overdue", subject=f"{source.id} {source.cutoff}", text=text))
    return found
