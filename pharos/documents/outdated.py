"""What has happened since a live report was drafted, and is therefore not in it."""

from pharos.common.wording import counted
from pharos.documents.description import Document
from pharos.home import Home
from pharos.records.audit import AuditEntry
from pharos.records.draft import Draft
from pharos.records.link import LinkReview
from pharos.records.signal import Signal, bulk
from pharos.records.source import Source

_STEPS = [
    *("signal raised", "signal decided", "signal reopened", "case judged", "emerging issue declared"),
    *("action added", "action reassigned", "action finished", "action cancelled"),
]


def outdated(home: Home, report: Draft) -> str | None:
    """A sentence on why the report should be drafted again, or None if it is up to date."""
    if not report.state.live:
        return None
    news, cut = [], report.checked_cut or report.data_cut
    for source in home.sources():
        moved = report.positions.get(source.id, source.position) != source.position
        if source.data_cut != cut if source.id == report.source else moved or _has_joined(home, report, source):
            news.append(f"source {source.id} has had new data")
    if steps := _steps_since(home, report, _STEPS) + _links_since(home, report):
        news.append(f"the review has moved on by {counted(steps, 'step')}")
    if not news:
        return None
    effect = "its text stays, but its submission is withdrawn" if report.state.waiting else "its text stays"
    return f"Since this was drafted, {' and '.join(news)}. Draft it again to bring it up to date: {effect}."


def judged_since(home: Home, report: Draft) -> int:
    """How many judgements and links of cases an assessment lacks. These block approval, while new data does not."""
    return (
        _steps_since(home, report, ["case judged"]) + _links_since(home, report) if report.form == "assessment" else 0
    )


def _has_joined(home: Home, report: Draft, source: Source) -> bool:
    """Whether a source that had no case of an assessment's product now has."""
    if not (report.positions and report.drug) or source.id in report.positions:
        return False
    return bool(home.dataset(source.id).product(home.settings.product(report.drug)).values)


def _links_since(home: Home, report: Draft) -> int:
    """How many duplicate decisions on an assessment's cases were made after it was drafted."""
    if report.form != "assessment":
        return 0
    since = report.checked_at or report.created_at
    if not (later := [each for each in home.records.scan(LinkReview) if each.decisions[-1].at > since]):
        return 0
    shown = set(Document.model_validate_json(home.records.require(Draft, report.id).content).case_ids)
    return sum(each.first[1] in shown or each.second[1] in shown for each in later)


def _steps_since(home: Home, report: Draft, steps: list[str]) -> int:
    """How many of these audit actions were taken on the report's signals after it was drafted."""
    if report.form == "assessment" and report.signal_id:
        ids = [report.signal_id]
    elif report.form == "psur" and report.drug:
        ids = [id for each in home.records.scan(Signal, bulk(), drug=report.drug) for id in each.ids]
    else:
        return 0
    since = report.checked_at or report.created_at
    return sum(entry.at > since for entry in home.records.scan(AuditEntry, subject=ids, action=steps))
