"""When a team's own case is due. Where the data leaves a doubt, the earlier day is taken."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from pharos.records.evidence import Listedness
from pharos.records.notice import Deadline
from pharos.records.source import Ingested, Source

COLUMNS = ("version", "latest_date", "report_kind")
"""What is read of each version, besides its outcomes and first receipt."""
Version = Mapping[str, Any]

_EXPEDITED = timedelta(days=15)
# For a fatal or life-threatening, unexpected reaction in a clinical trial.
_URGENT = timedelta(days=7)
# A choice: a first receipt this long before a follow-up was dealt with before PHAROS saw the case.
_HISTORY = timedelta(days=30)


def deadline(
    source: Source, versions: Sequence[Version], place: int, listing: Listedness, seen: int, today: date
) -> Deadline:
    """Of an event that `versions[place]` brought. `seen` is the position that the last run reached."""
    start, estimated = _day_zero(source, versions, place, seen)
    if start is None:
        return Deadline(today, None, True)
    # A date that lies ahead is a mistake.
    start = min(start, today)
    urgent = any(_is_urgent(version, listing) for version in versions[place:])
    return Deadline(start + (_URGENT if urgent else _EXPEDITED), start, estimated)


def is_follow_up(source: Source, versions: Sequence[Version], place: int, seen: int) -> bool:
    """The first logged version counts as one only if the case is from before the source was watched or logged."""
    if place:
        return True
    first, latest = versions[0]["report_date"], versions[0].get("latest_date")
    if not (first and latest) or latest - first <= _HISTORY:
        return False
    if versions[0]["position"] <= len(source.before_log):
        return True
    return not any(each.periods and each.periods[0].start <= first for each in _earlier(source, versions[0], seen))


def _day_zero(source: Source, versions: Sequence[Version], place: int, seen: int) -> tuple[date | None, bool]:
    """The day on which the team learned of it, and whether that is an estimate."""
    version = versions[place]
    if not place:
        # Versions that were never exported may have had the event, so as a rule the first receipt counts.
        received = version["latest_date" if is_follow_up(source, versions, place, seen) else "report_date"]
        return (received, False) if received else (_last_day(_earlier(source, version, seen)), True)
    before, received = versions[place - 1], version["latest_date"]
    known = before["latest_date"] or before["report_date"]
    dated = received and (not known or received > known)
    skipped = version["version"] and before["version"] and version["version"] > before["version"] + 1
    if dated and not skipped:
        return received, False
    covered = _last_day(_earlier(source, version, max(seen, before["position"])))
    earliest = max(filter(None, (known, covered)), default=None)
    return min(earliest, received) if earliest and dated else earliest, True


def _earlier(source: Source, version: Version, seen: int) -> list[Ingested]:
    """The exports that lacked this version. One of the same night is left out, since it may be a part of the same."""
    return [each for each in source.extracts if each.position < version["position"] and each.position <= seen]


def _last_day(extracts: Sequence[Ingested]) -> date | None:
    ends = (min(each.periods[-1].end, each.at.date()) for each in extracts if each.periods)
    return max(ends, default=max((each.at.date() for each in extracts), default=None))


def _is_urgent(version: Version, listing: Listedness) -> bool:
    """A death is unexpected unless the label says that the reaction can be fatal."""
    if version["report_kind"] != "trial":
        return False
    listed = listing.status == "listed"
    return not (listed and listing.fatal) if "DE" in version["outcomes"] else "LT" in version["outcomes"] and not listed
