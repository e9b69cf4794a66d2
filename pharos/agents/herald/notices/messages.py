"""What a notice and a baseline's summary say. However many cases there are, each is a few lines of counts."""

from collections import Counter
from collections.abc import Collection, Sequence
from urllib.parse import quote, urlencode

from pharos.agents.herald.messages import Wording, cutoffs, tiered
from pharos.common.wording import counted
from pharos.records.figures import Tier
from pharos.records.message import Line, Message, Part
from pharos.records.notice import Covered, Ground, Notice, Overview, ProductTally, grounds_in_words
from pharos.records.signal import Signal
from pharos.review.queue import ranked

# With more products than this, each lists only this many terms, to keep the message short.
_FEW = 3


def notice_path(notice_id: str, drug: str | None = None) -> str:
    """The path of a notice's page in the console."""
    return f"/notices/{quote(notice_id, safe='')}" + (f"?{urlencode({'product': drug})}" if drug else "")


def notice_message(wording: Wording, overviews: Sequence[Overview]) -> Message:
    rows = sorted(((notice, tally) for notice in overviews for tally in notice.products), key=lambda row: row[1].rank)
    grounds = sum((Counter(notice.grounds) for notice in overviews), Counter[Ground]())
    lead = [f"To be read, whatever the statistics say: {grounds_in_words(grounds)}."]
    if due := min((tally.due for _, tally in rows if tally.due), default=None):
        tense = "was" if due < overviews[0].at.date() else "is"
        lead.append(f"The first report, if one is required, {tense} due on {due}.")
    if unlabelled := {tally.drug for _, tally in rows if tally.no_label and "listedness unknown" in tally.grounds}:
        lead.append(f"There is no label for {_scope(unlabelled)}, so listedness is unknown.")
    lines = [
        Line(
            label=tally.drug,
            text=_counts(notice.source, tally, _FEW if len(rows) > _FEW else None),
            link=wording.console + notice_path(notice.id, tally.drug),
        )
        for notice, tally in rows[: wording.lines]
    ]
    if rest := [tally for _, tally in rows[wording.lines :]]:
        fatal = sum(tally.grounds.get("fatal", 0) for tally in rest)
        lines.append(_more(len(rest), sum(tally.cases for tally in rest), fatal))
    cases, deaths = sum(notice.cases for notice in overviews), f", {grounds['fatal']:,} fatal" * bool(grounds["fatal"])
    footer = [
        cutoffs((notice.source, notice.cutoff) for notice in overviews),
        f"The cases: pharos notices {' '.join(notice.id for notice in overviews)}",
    ]
    if cases < sum(tally.cases for _, tally in rows):
        footer.insert(0, "A case of two products is in each product's line, and once in the total.")
    if any(notice.own for notice in overviews):
        footer.append("Each of your own cases waits until it is marked as reported, not reportable or read.")
    return Message(
        subject=f"Notice: {counted(cases, 'case')} of {_scope({tally.drug for _, tally in rows})}{deaths}",
        lead=" ".join(lead),
        parts=[Part(heading="By product and term", lines=lines)],
        footer=footer,
        link=wording.console + (notice_path(overviews[0].id) if len(overviews) == 1 else "/notices"),
    )


def baseline_message(wording: Wording, covered: Sequence[tuple[Notice, Covered]], signals: list[Signal]) -> Message:
    rows = sorted(covered, key=lambda row: (-row[1].fatal, -row[1].designated, -row[1].serious, row[1].drug))
    lines = [Line(label=each.drug, text=f"{notice.source}: {baseline_counts([each])}") for notice, each in rows]
    if rest := [each for _, each in rows[wording.lines :]]:
        lines[wording.lines :] = [_more(len(rest), sum(each.cases for each in rest), sum(each.fatal for each in rest))]
    tiers = Counter[Tier](signal.tier for signal in signals if signal.tier is not Tier.NONE)
    spread = ", ".join(f"{tiers[tier]:,} {tier}" for tier in reversed(Tier) if tiers[tier])
    fatal, drugs = sum(each.fatal for _, each in rows), {each.drug for _, each in rows}
    return Message(
        subject=f"Baseline: {counted(len(signals), 'open signal')} for {_scope(drugs)}"
        + f", {counted(fatal, 'death')}" * bool(fatal),
        lead=f"The data already held {baseline_counts([each for _, each in rows])}"
        f"{', counted under each product and source' * (len(rows) > 1)}. These cases do not page, and only "
        "your own recent ones are in a notice. From now on, only new cases can page.",
        parts=[
            *[Part(heading="Taken in, deaths first", lines=lines)] * (len(rows) > 1),
            *wording.listing(
                f"Open signals{f' ({spread})' * bool(spread)}, the most urgent first", ranked(signals), tiered
            ),
        ],
        footer=[cutoffs((notice.source, notice.cutoff) for notice, _ in rows), "The whole queue: pharos signals list"],
        link=wording.console,
    )


def terms_in_words(tally: ProductTally, most: int | None = None) -> str:
    def number(cases: int, fatal: int) -> str:
        return f"{cases:,}" if not fatal else f"{fatal:,} fatal" if fatal == cases else f"{fatal:,} of {cases:,} fatal"

    terms = [f"{term} ({number(cases, tally.deaths.get(term, 0))})" for term, cases in tally.terms.items()][:most]
    more = tally.term_count - len(terms)
    return ", ".join(terms) + f" and {counted(more, 'more term')}" * bool(more)


def _counts(source: str, tally: ProductTally, most_terms: int | None) -> str:
    sentences = [
        f"{counted(tally.cases, 'case')} in {source}: {grounds_in_words(tally.grounds)}",
        terms_in_words(tally, most_terms),
        tally.follow_ups and f"{tally.follow_ups:,} of them came by follow-up",
        tally.due and f"First due on {tally.due}",
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def baseline_counts(covered: Sequence[Covered]) -> str:
    cases, fatal, serious, designated = (
        sum(getattr(each, name) for each in covered) for name in ("cases", "fatal", "serious", "designated")
    )
    return f"{counted(cases, 'case')}, {fatal:,} fatal, {serious:,} serious, {designated:,} with a designated event"


def _more(lines: int, cases: int, fatal: int) -> Line:
    return Line(text=f"and {lines:,} more, with {counted(cases, 'case')}, {fatal:,} fatal")


def _scope(drugs: Collection[str]) -> str:
    return " and ".join(sorted(drugs)) if len(drugs) <= 2 else counted(len(drugs), "product")
