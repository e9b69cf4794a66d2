"""What a notice and a baseline's summary say. However many cases there are, each is a few lines of counts."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import quote, urlencode

from pharos.agents.herald.messages import Wording, cutoffs, tiered
from pharos.agents.herald.notices.counts import count, gravity, in_words
from pharos.common.wording import counted
from pharos.records.figures import Tier
from pharos.records.message import Line, Message, Part
from pharos.records.notice import Covered, Ground, Notice, NoticedCase, Tally
from pharos.records.signal import Signal
from pharos.review.queue import ranked

# With more products than this, each gets only as many terms, or the message is a wall of them.
_FEW = 3


def notice_path(notice_id: str, drug: str | None = None) -> str:
    """In the console."""
    return f"/notices/{quote(notice_id, safe='')}" + (f"?{urlencode({'product': drug})}" if drug else "")


def notice_message(wording: Wording, told: Sequence[tuple[Notice, list[NoticedCase]]]) -> Message:
    rows = sorted(((n, tally) for n, cases in told for tally in count(cases)), key=lambda row: gravity(row[1]))
    # A case of two products is under each, but is one case.
    reasons = {(notice.id, case.case_id, ground) for notice, cases in told for case in cases for ground in case.grounds}
    grounds = Counter[Ground](ground for _, _, ground in reasons)
    total = len({(notice, case) for notice, case, _ in reasons})
    lead = [f"To be read, whatever the statistics say: {in_words(grounds)}."]
    if due := min((tally.due for _, tally in rows if tally.due), default=None):
        tense = "was" if due < told[0][0].at.date() else "is"
        lead.append(f"The first 15-day report, if one is required, {tense} due on {due}.")
    if unlabelled := {tally.drug for _, tally in rows if "listedness unknown" in tally.grounds}:
        lead.append(f"There is no label for {_scope(unlabelled)}, so listedness is unknown.")
    fatal_terms = Counter(
        (notice.id, case.drug, term)
        for notice, cases in told
        for case in cases
        if "fatal" in case.grounds
        for term in set(case.terms)
    )

    def named(tally: Tally) -> list[str]:
        return list(tally.terms)[: _FEW if len(rows) > _FEW else None]

    lines = [
        Line(
            label=tally.drug,
            text=_counts(notice, tally, {term: fatal_terms[notice.id, tally.drug, term] for term in named(tally)}),
            link=wording.console + notice_path(notice.id, tally.drug),
        )
        for notice, tally in rows[: wording.lines]
    ]
    if rest := [tally for _, tally in rows[wording.lines :]]:
        fatal = sum(tally.grounds.get("fatal", 0) for tally in rest)
        lines.append(_more(len(rest), sum(tally.cases for tally in rest), fatal))
    deaths = f", {grounds['fatal']:,} fatal" * bool(grounds["fatal"])
    return Message(
        subject=f"Notice: {counted(total, 'case')} of {_scope({tally.drug for _, tally in rows})}{deaths}",
        lead=" ".join(lead),
        parts=[Part(heading="By product and term", lines=lines)],
        footer=[
            cutoffs((notice.source, notice.cutoff) for notice, _ in told),
            f"The cases: pharos notices {' '.join(notice.id for notice, _ in told)}",
            "A notice needs no acknowledgement, and is not escalated.",
        ],
        link=wording.console + (notice_path(told[0][0].id) if len(told) == 1 else "/notices"),
    )


def baseline_message(wording: Wording, covered: Sequence[tuple[Notice, Covered]], signals: list[Signal]) -> Message:
    rows = sorted(covered, key=lambda row: (-row[1].fatal, -row[1].designated, -row[1].serious, row[1].drug))
    lines = [Line(label=each.drug, text=f"{notice.source}: {taken_in([each])}") for notice, each in rows]
    if rest := [each for _, each in rows[wording.lines :]]:
        lines[wording.lines :] = [_more(len(rest), sum(each.cases for each in rest), sum(each.fatal for each in rest))]
    tiers = Counter[Tier](signal.tier for signal in signals if signal.tier is not Tier.NONE)
    spread = ", ".join(f"{tiers[tier]:,} {tier}" for tier in reversed(Tier) if tiers[tier])
    fatal, drugs = sum(each.fatal for _, each in rows), {each.drug for _, each in rows}
    return Message(
        subject=f"Baseline: {counted(len(signals), 'open signal')} for {_scope(drugs)}"
        + f", {counted(fatal, 'death')}" * bool(fatal),
        lead=f"This is what the data already held: {taken_in([each for _, each in rows])}"
        f"{', counted under each product and source' * (len(rows) > 1)}. No page or notice tells of these cases. "
        "From now on, a page means news.",
        parts=[
            *[Part(heading="Taken in, deaths first", lines=lines)] * (len(rows) > 1),
            *wording.listing(
                f"Open signals{f' ({spread})' * bool(spread)}, the most urgent first", ranked(signals), tiered
            ),
        ],
        footer=[cutoffs((notice.source, notice.cutoff) for notice, _ in rows), "The whole queue: pharos signals list"],
        link=wording.console,
    )


def terms_in_words(tally: Tally, deaths: Mapping[str, int] | None = None) -> str:
    """With `deaths`, only the terms that it has."""

    def number(cases: int, fatal: int) -> str:
        return f"{cases:,}" if not fatal else f"{fatal:,} fatal" if fatal == cases else f"{fatal:,} of {cases:,} fatal"

    deaths = deaths or dict.fromkeys(tally.terms, 0)
    terms = [f"{term} ({number(tally.terms[term], fatal)})" for term, fatal in deaths.items()]
    more = tally.term_count - len(terms)
    return ", ".join(terms) + f" and {counted(more, 'more term')}" * bool(more)


def _counts(notice: Notice, tally: Tally, deaths: Mapping[str, int]) -> str:
    sentences = [
        f"{counted(tally.cases, 'case')} in {notice.source}: {in_words(tally.grounds)}",
        terms_in_words(tally, deaths),
        tally.follow_ups and f"A follow-up made {tally.follow_ups:,} of them serious or fatal",
        tally.due and f"First due on {tally.due}",
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def taken_in(covered: Sequence[Covered]) -> str:
    cases, fatal, serious, designated = (
        sum(getattr(each, name) for each in covered) for name in ("cases", "fatal", "serious", "designated")
    )
    return f"{counted(cases, 'case')}, {fatal:,} fatal, {serious:,} serious, {designated:,} with a designated event"


def _more(lines: int, cases: int, fatal: int) -> Line:
    return Line(text=f"and {lines:,} more, with {counted(cases, 'case')}, {fatal:,} fatal")


def _scope(drugs: Collection[str]) -> str:
    return " and ".join(sorted(drugs)) if len(drugs) <= 2 else counted(len(drugs), "product")
