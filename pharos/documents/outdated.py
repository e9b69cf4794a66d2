"""What has happened since a live report was drafted, and is therefore not in it."""

from pharos.common.wording import counted
from pharos.home import Home
from pharos.records.audit import AuditEntry
from pharos.records.draft import Draft
from pharos.records.signal import Signal, bulk

_STEPS = [
    *("signal raised", "signal decided", "signal reopened", "case judged", "emerging issue declared"),
    *("action added", "action reassigned", "action finished", "action cancelled"),
]


def outdated(home: Home, report: Draft) -> str | None:
    """Why it should be drafted again."""
    if not report.state.live:
        return None
    news, cut = [], report.checked_cut or report.data_cut
    if any(each.id == report.source and each.data_cut != cut for each in home.sources()):
        news.append(f"source {report.source} has had new data")
    if steps := _steps_since(home, report, _STEPS):
        news.append(f"the review has moved on by {counted(steps, 'step')}")
    if not news:
        return None
    effect = "its text stays, but its submission is withdrawn" if report.state.waiting else "its text stays"
    return f"Since this was drafted, {' and '.join(news)}. Draft it again to bring it up to date: {effect}."


def judged_since(home: Home, report: Draft) -> int:
    """How many judgements an assessment's table of cases lacks. New data is no such fault: it names its cut-off."""
    return _steps_since(home, report, ["case judged"]) if report.form == "assessment" else 0


def _steps_since(home: Home, report: Draft, steps: list[str]) -> int:
    if report.form == "assessment" and report.signal_id:
        ids = [report.signal_id]
    elif report.form == "psur" and report.drug:
        ids = [id for each in home.records.scan(Signal, bulk(), drug=report.drug) for id in each.ids]
    else:
        return 0
    since = report.checked_at or report.created_at
    return sum(entry.at > since for entry in home.records.scan(AuditEntry, subject=ids, action=steps))
