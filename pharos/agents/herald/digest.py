"""The weekly digest: the findings that did not page, any faults, and the age of the data."""

from datetime import datetime

from pharos.agents.herald.bulletins import post
from pharos.agents.herald.escalation import periodic_reviews
from pharos.agents.herald.health import attention
from pharos.agents.herald.messages import Wording, brief, tiered
from pharos.agents.herald.routes import Router
from pharos.common.wording import counted
from pharos.evidence import literature
from pharos.home import Home
from pharos.records.figures import Tier
from pharos.records.literature import Search
from pharos.records.message import Line, Message, Part
from pharos.records.review import State
from pharos.records.run import Run, VolumeSpike
from pharos.records.signal import Signal, bulk
from pharos.review.periodic.schedule import standings
from pharos.review.queue import ranked

# Held-back rises came closest to paging, so they get this many times the usual number of lines.
_ROOM_FOR_HELD = 3


def post_digest(router: Router, since: datetime, key: str) -> None:
    home = router.home
    signals = ranked(home.records.scan(Signal, omit=bulk()))
    recent = (signal for signal in signals if signal.state is State.NEW or signal.changed_at >= since)
    held_back = [signal.seen_in(each.source) for signal in recent for each in signal.by_source if each.held_back]
    held_back.sort(key=lambda signal: signal.changed_at < since)
    searches = literature.news(home, since)
    runs = list(home.records.scan(Run, omit=("opened", "changed", "paged")))
    spikes = [spike for run in runs if (run.finished_at or run.started_at) >= since for spike in run.spikes]
    faults, freshness, head = _faults(home, runs), _freshness(home), home.audit.head()
    reviews = [each for each in standings(home) if each.due]
    for audience in router.audiences(router.workflows.digest.to):
        own = [signal for signal in signals if audience.covers(signal.drug) and not signal.state.ended]
        held = [signal for signal in held_back if audience.covers(signal.drug)]
        quiet = [signal for signal in own if signal.state is State.NEW and not (signal.held_back or signal.paged)]
        new = sum(signal.opened_at >= since for signal in quiet)
        paged = sum(bool(signal.pages) and signal.pages[-1].at >= since for signal in own)
        news = [f"{len(held):,} held back"] * bool(held) + [f"{new:,} new" if new else "nothing new"]
        message = Message(
            subject=f"Weekly digest: {', '.join(news + ['needs attention'] * bool(faults))}",
            lead=f"{counted(len(own), 'open signal')}: {paged:,} paged since {since:%Y-%m-%d}, "
            f"{sum(bool(signal.unanswered_since) for signal in own):,} with a page unanswered. {freshness}",
            parts=[
                *router.wording.listing("Held back", held, _held, limit=_ROOM_FOR_HELD * router.wording.lines),
                *[Part(heading="Needs attention", lines=faults)] * bool(faults),
                *periodic_reviews(router.wording, "Periodic reviews", [r for r in reviews if audience.covers(r.drug)]),
                *_not_paged(router.wording, quiet, since),
                *_volume(router, [spike for spike in spikes if audience.covers(spike.drug)]),
                *_articles(router.wording, [search for search in searches if audience.covers(search.drug)]),
            ],
            footer=[
                "The whole queue: pharos signals list",
                *([f"Audit entry {int(head.id):,}: pharos audit verify --head {head.hash}"] if head else []),
            ],
            link=router.wording.console,
        )
        post(router, "digest", f"{key} {audience.key}", message, audience.addresses, audience.drug)


def _held(signal: Signal) -> str:
    return f"{signal.held_back} {tiered(signal)}"


def _not_paged(wording: Wording, signals: list[Signal], since: datetime) -> list[Part]:
    new = [signal for signal in signals if signal.opened_at >= since]
    older = [signal for signal in signals if signal.opened_at < since]
    return [
        *wording.listing("New, not paged", [s for s in new if s.tier is not Tier.MONITORING], tiered),
        *wording.listing("New, MONITORING", [s for s in new if s.tier is Tier.MONITORING], brief),
        *wording.listing("From earlier weeks, not yet looked at", older, tiered),
    ]


def _volume(router: Router, spikes: list[VolumeSpike]) -> list[Part]:
    days = counted(router.home.settings.detection.spike_days, "day")
    lines = [
        Line(label=s.drug, text=f"{s.cases:,} reports in the {days} to {s.end}, against {s.expected:,.1f} ({s.source})")
        for s in sorted(spikes, key=lambda spike: -spike.cases / max(spike.expected, 1))
    ]
    return router.wording.part("More reports than usual", lines)


def _articles(wording: Wording, searches: list[Search]) -> list[Part]:
    """Failed searches come first, so that a failure is not mistaken for a week without articles."""
    lines = [Line(label=s.drug, text=s.summary) for s in searches if s.status == "not searched"]
    # Each product's best article, then each one's second.
    articles = sorted(((n, s.drug, a) for s in searches for n, a in enumerate(s.articles)), key=lambda each: each[0])
    lines += (Line(label=article.title, text=f"({drug})", link=article.url) for _, drug, article in articles)
    return wording.part("In the literature", lines)


def _freshness(home: Home) -> str:
    today = home.clock().date()
    return " ".join(
        f"The data of {source.id} ends on {source.cutoff}, {counted((today - source.cutoff).days, 'day')} ago."
        for source in home.sources()
        if source.cutoff
    )


def _faults(home: Home, runs: list[Run]) -> list[Line]:
    """The problems and run warnings that could be hiding a signal."""
    done = [run for run in runs if run.outcome == "done"]
    return [Line(text=text) for text in dict.fromkeys([*attention(home), *(done[-1].warnings if done else ())])]
