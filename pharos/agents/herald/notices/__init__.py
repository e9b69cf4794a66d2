"""Announcing a run's notices: one message for the new cases, and one for the baseline."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from pharos.agents.herald import bulletins
from pharos.agents.herald.notices.messages import baseline_message, notice_message
from pharos.agents.herald.routes import Audience, Router
from pharos.common.iterables import grouped
from pharos.home import Home
from pharos.records.delivery import Purpose
from pharos.records.message import Bulletin, Message
from pharos.records.notice import Notice
from pharos.records.signal import Signal, bulk
from pharos.store.lease import Lease

# A guess at the longest time between a healthy run's first notice and its last.
_LONGEST_RUN = timedelta(hours=1)


def announce(home: Home, *, skip_running: bool) -> None:
    """Store the messages for each notice that has none, and then mark it. After a crash the same ones are made again.

    A `skip_running`, such as a tick, skips a run that is still working, which announces its sources together.
    """
    for notices in grouped(home.records.scan(Notice, announced=False), lambda notice: notice.run).values():
        if skip_running and _may_grow(home, notices):
            continue
        bulletins.store(home, bulletins_for(Router(home), notices))
        for notice in notices:
            notice.announced = True
        # A conflict is harmless: the other writer has marked the notice, or the next call will.
        home.records.save_all(notices)


def bulletins_for(router: Router, notices: Sequence[Notice], unsaved: Sequence[Signal] = ()) -> list[Bulletin]:
    """The messages about one run's notices. Each recipient hears of their own products."""
    return [*_new_cases(router, notices), *_baselines(router, notices, unsaved)]


def _new_cases(router: Router, notices: Sequence[Notice]) -> Iterator[Bulletin]:
    routing = router.workflows.routing
    public = routing.public_notice or routing.notice
    for route, routed in grouped(notices, lambda notice: routing.notice if notice.own else public).items():
        for audience in router.audiences(route):
            if overviews := [seen for notice in routed if (seen := notice.overview(audience.covers)).products]:
                drugs = {tally.drug for seen in overviews for tally in seen.products}
                yield _bulletin(router, "notice", routed, notice_message(router.wording, overviews), audience, drugs)


def _baselines(router: Router, notices: Sequence[Notice], unsaved: Sequence[Signal]) -> Iterator[Bulletin]:
    if not (covered := [(notice, each) for notice in notices for each in notice.baseline]):
        return
    stored = router.home.records.scan(Signal, omit=bulk(), drug=sorted({each.drug for _, each in covered}))
    signals = [signal for signal in {s.id: s for s in (*stored, *unsaved)}.values() if not signal.state.ended]
    for audience in router.audiences(router.workflows.routing.baseline):
        if own := [(notice, each) for notice, each in covered if audience.covers(each.drug)]:
            products = {(notice.source, each.drug) for notice, each in own}
            message = baseline_message(
                router.wording, own, [s for s in signals if any((f.source, s.drug) in products for f in s.by_source)]
            )
            yield _bulletin(router, "baseline", notices, message, audience, {drug for _, drug in products})


def _bulletin(
    router: Router, purpose: Purpose, notices: Sequence[Notice], message: Message, to: Audience, drugs: set[str]
) -> Bulletin:
    key = " ".join([*(notice.id for notice in notices), to.key, *map(str, to.addresses)])
    bulletin = bulletins.compose(router, purpose, key, message, to.addresses, to.drug, purpose)
    bulletin.drugs = sorted(drugs)
    # Log the notices' ids, so that the audit trail leads from a notice to its messages.
    bulletin.pending_audit[0].new = {"subject": message.subject, "notices": [notice.id for notice in notices]}
    return bulletin


def _may_grow(home: Home, notices: Sequence[Notice]) -> bool:
    """Whether the run that made these notices is still working, and so may add more."""
    lease, now = home.records.get(Lease, "cases"), home.clock()
    return bool(lease and lease.purpose == "run" and not lease.lapsed(now)) and abs(now - notices[0].at) < _LONGEST_RUN
