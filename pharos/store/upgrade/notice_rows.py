"""The migration to format 3 that gives each noticed case a record of its own."""

from datetime import date, datetime, timedelta

from pharos.records.notice import (
    Deadline,
    Handled,
    Handling,
    Notice,
    NoticedCase,
    NoticedEvent,
    NoticeProgress,
    noticed_case_id,
)
from pharos.records.source import Source
from pharos.store.upgrade.base import Changes, Json, Read

# Format 2 did not record what was done with a case. Older notices do not wait, or years of them would be overdue.
_RECENT = timedelta(days=30)


def notices_as_rows(read: Read) -> Changes:
    """A notice is rewritten after its rows, so that a killed upgrade does it again. Format 1 had no notices."""
    sources = {source["id"]: Source.model_validate(source) for source in read(Source.kind)}
    # The position that the last run reached. An earlier one would not do: a case that was sent again has a later one.
    seen = {watch["id"]: len(watch.get("extracts", ())) for watch in read("watch")}
    holders = [told for told in read("told") if told.get("notice")]
    notices = {told["notice"]["id"]: told["notice"] for told in holders} | {n["id"]: n for n in read(Notice.kind)}
    last_run = max((datetime.fromisoformat(run["started_at"]) for run in read("run")), default=None)
    judged = {(each["source"], each["case_id"]): each["judgements"][-1] for each in read("case_review")}
    for old in notices.values():
        if "cases" not in old:
            continue
        source = sources[old["source"]]
        notice = Notice.model_validate(old | {"own": source.own})
        recent = last_run is None or last_run - notice.at <= _RECENT or not notice.announced
        cases = sorted(old["cases"], key=lambda case: (case["due"] or "", case["drug"], case["case_id"]))
        rows = [_row(notice, case, number, seen.get(source.id, 0)) for number, case in enumerate(cases)]
        for row in rows if notice.own else ():
            judgement = judged.get((row.source, row.case_id))
            if judgement and datetime.fromisoformat(judgement["at"]) >= notice.at:
                row.handled = [Handled(at=judgement["at"], actor=judgement["actor"], how=Handling.READ)]
            row.waiting = recent and not row.handled
        notice.count(rows)
        notice.waiting = recent and bool(rows) and not notice.own
        yield from ((record.kind, record.model_dump(mode="json")) for record in (*rows, notice))
    yield from (("told", told | {"notice": None, "holds_notice": False}) for told in holders)
    begun = {progress["id"] for progress in read(NoticeProgress.kind)}
    yield from ((NoticeProgress.kind, {"id": id, "position": seen[id]}) for id in seen.keys() - begun)


def _row(notice: Notice, case: Json, number: int, position: int) -> NoticedCase:
    grounds = case["grounds"]
    gravity = 2 if "fatal" in grounds else int(bool(case["due"] or {"unlisted", "listedness unknown"} & set(grounds)))
    due = case["due"] and date.fromisoformat(case["due"])
    return NoticedCase(
        id=noticed_case_id(notice.id, grounds, number),
        notice_id=notice.id,
        source=notice.source,
        case_id=case["case_id"],
        drug=case["drug"],
        at=notice.at,
        grounds=grounds,
        events=[NoticedEvent(term, gravity, position) for term in case["terms"] or [None]],
        follow_up=case["follow_up"],
        own=notice.own,
        deadline=Deadline(due, due - timedelta(days=15), False) if due else None,
    )
