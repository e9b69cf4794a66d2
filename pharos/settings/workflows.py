"""The YAML in `workflows/`, validated. A key in the home's file of the same name replaces the shipped one."""

import re
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo, available_timezones

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationError

from pharos.common.errors import InputError
from pharos.common.resources import resource
from pharos.records.delivery import RecipientRole, SharedChannel
from pharos.settings.base import ConfigSection, Many

Stop = Literal[SharedChannel, RecipientRole]
PagedTier = Literal["CRITICAL", "HIGH"]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS: tuple[Weekday, ...] = get_args(Weekday)
_MAX_BYTES = 100_000


def _time_of_day(value: object) -> str:
    if not re.fullmatch(r"\d{1,2}:\d\d", text := str(value)):
        raise ValueError("write a time on the 24-hour clock, such as 07:00")
    return text.zfill(5)


def _zone(name: object) -> object:
    """Accept a time zone in any letter case. Listing the zones is slow, so try the name as typed first."""
    try:
        return ZoneInfo(str(name))
    except (KeyError, ValueError, OSError):
        return next((zone for zone in available_timezones() if zone.lower() == str(name).lower()), name)


def _without_jira(route: tuple[Stop, ...]) -> tuple[Stop, ...]:
    if "jira" in route:
        raise ValueError("Jira takes only pages: one ticket a signal")
    return route


Stops = Annotated[Many[Annotated[Stop, BeforeValidator(lambda stop: str(stop).lower())]], Field(min_length=1)]
MessageRoute = Annotated[Stops, AfterValidator(_without_jira)]


class When(ConfigSection):
    days: Annotated[
        Many[Annotated[Weekday, BeforeValidator(lambda day: str(day).lower()[:3])]], Field(min_length=1)
    ] = DAYS
    at: Annotated[time, BeforeValidator(_time_of_day)]
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)]

    def latest(self, now: datetime) -> datetime:
        """The most recent scheduled time, up to `now`. An hour that the clocks repeat counts once."""
        today = now.astimezone(self.timezone).date()
        days = (today - timedelta(days=back) for back in range(8))
        times = (datetime.combine(d, self.at, self.timezone) for d in days if DAYS[d.weekday()] in self.days)
        return next(moment for each in times if (moment := each.astimezone(UTC)) <= now)


class PageRoute(ConfigSection):
    to: Stops
    priority: Literal["P1", "P2"]


class Routing(ConfigSection):
    pages: dict[PagedTier, PageRoute]
    summarise_above: PositiveInt
    notice: MessageRoute
    public_notice: MessageRoute | None = None
    baseline: MessageRoute
    operator: MessageRoute


class ReminderSchedule(When):
    to: MessageRoute
    min_age_hours: float = Field(ge=0, le=8760)


class Escalation(ConfigSection):
    after_hours: dict[PagedTier, Annotated[float, Field(gt=0, le=8760)]]
    to: Stops
    review_days: dict[PagedTier, Annotated[int, Field(gt=0, le=3650)]]
    reminder: ReminderSchedule
    approval: dict[Literal["chase", "escalate", "stall"], MessageRoute]
    overdue_action: MessageRoute
    emerging_issue: MessageRoute
    jira_poll_minutes: PositiveFloat


class Digest(When):
    to: MessageRoute
    lines: PositiveInt


class Nightly(When):
    steps: Annotated[Many[Literal["gather", "run"]], Field(min_length=1)]


class Handoffs(ConfigSection):
    after_pages: Many[Literal["literature", "drafts"]]
    weekly_literature: bool


class Workflows(ConfigSection):
    """One field for each file."""

    nightly: Nightly
    handoffs: Handoffs
    routing: Routing
    escalation: Escalation
    digest: Digest


class _Loader(yaml.BaseLoader):
    """Reads every value as text, since YAML would take an unquoted 12:30 for the number 750."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


def load_workflows(home: Path | None) -> Workflows:
    """The shipped workflows, with the home's own keys in their place if a home is given."""
    values = {name: _read(resource("workflows", f"{name}.yaml")) for name in Workflows.model_fields}
    own = {path.stem.lower(): path for path in sorted(home.glob("workflows/[!.]*.y*ml"))} if home else {}
    for name, path in own.items():
        if name not in values:
            raise InputError(path, f"there is no such workflow; there are {', '.join(values)}")
        values[name] = _merged(values[name], _read(path))
    try:
        return Workflows.model_validate(values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        file, *keys = (part for part in error["loc"] if isinstance(part, str) and part != "[key]")
        cause = "there is no such key" if error["type"] == "extra_forbidden" else error["msg"]
        if keys[-1:] == ["audit"]:
            cause = "the audit log cannot be switched off"
        cause = f"`{'.'.join(keys)}`: {cause.removeprefix('Value error, ')}"
        raise InputError(own[file], cause, _line(own[file], keys)) from None


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(path, f"a workflow may have at most {_MAX_BYTES:,} bytes")
    try:
        values = yaml.load(path.read_bytes(), _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(path, f"this is not valid YAML: {error.problem}", line) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(path, "this is not plain YAML in UTF-8") from None
    if not isinstance(values, dict):
        raise InputError(path, "a workflow is made of `key: value` lines")
    return values


def _merged(shipped: Any, own: Any) -> Any:
    if isinstance(shipped, dict) and isinstance(own, dict):
        return shipped | {key: _merged(shipped.get(key), value) for key, value in own.items()}
    return own


def _line(path: Path, keys: list[str]) -> int | None:
    node, line = yaml.compose(path.read_bytes(), yaml.BaseLoader), None
    for key in keys:
        for name, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if name.value == key:
                node, line = value, name.start_mark.line + 1
    return line
