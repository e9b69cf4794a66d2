"""Elastic Workflows: two that start PHAROS's jobs through the console, and a watchdog that alerts when they stop."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import yaml

from pharos.settings.workflows import DAYS, When
from pharos.store.engines.elastic.cluster import Json
from pharos.store.queries import Query

TOKEN_TO_FILL_IN = "PASTE-THE-SCHEDULERS-TOKEN-HERE"
_TICK_EVERY = "5m"
_WATCH_EVERY = "1h"
# How long a nightly job may take. A guess, with room for a quarter of FAERS.
_NIGHT_HOURS = 6
_RETRY = {"max-attempts": 3, "delay": "30s"}


@dataclass(frozen=True)
class WorkflowOptions:
    console_url: str
    night: When
    # The id of the Kibana connector that sends the watchdog's alerts: by mail if there are addresses, else Slack.
    connector: str
    mail_to: Sequence[str] = ()
    token: str = field(default=TOKEN_TO_FILL_IN, repr=False)

    @property
    def channel(self) -> str:
        return "email" if self.mail_to else "slack"


def workflows(prefix: str, plan: WorkflowOptions) -> dict[str, str]:
    """The YAML of each, by its id."""
    definitions = {
        "nightly": _starting("nightly", {"rrule": _rule(plan.night)}, plan),
        "tick": _starting("tick", {"every": _TICK_EVERY}, plan),
        "watchdog": _watchdog(prefix, plan),
    }
    # An id cannot hold an underscore. With one hyphen, the homes a_b and a-b would replace each other's workflows.
    return {
        f"{prefix.replace('_', '--')}-{name}": yaml.dump(
            {"name": f"{prefix}-{name}", "enabled": True, "tags": [prefix], **body}, None, _Dumper, sort_keys=False
        )
        for name, body in definitions.items()
    }


def watchdog_query(prefix: str, night: When) -> str:
    return Query("silence", {"night_hours": 24 * _longest_gap(night) + _NIGHT_HOURS}).filled(prefix)


def _starting(job: str, schedule: Json, plan: WorkflowOptions) -> Json:
    request = {
        "url": f"{{{{ consts.console_url }}}}/api/v1/jobs/{job}",
        "method": "POST",
        "headers": {"Authorization": "Bearer {{ consts.token }}"},
    }
    return {
        "description": f"Starts `pharos {job}` through the PHAROS console.",
        "triggers": _triggers(schedule),
        "consts": {"console_url": plan.console_url.rstrip("/"), "token": plan.token},
        "steps": [{"name": f"start_{job}", "type": "http", "with": request, "on-failure": {"retry": _RETRY}}],
    }


def _watchdog(prefix: str, plan: WorkflowOptions) -> Json:
    def alert(name: str, why: str) -> Json:
        message = f"PHAROS may be down, so silence does not mean that all is well. {why} Run `pharos doctor`."
        mail = {"to": list(plan.mail_to), "subject": "PHAROS has gone silent"} if plan.mail_to else {}
        return {"name": name, "type": plan.channel, "connector-id": plan.connector, "with": mail | {"message": message}}

    last = "steps.silence.output.values[0]"
    return {
        "description": "Alerts, without PHAROS's help, when its tick or its nightly job has stopped.",
        "triggers": _triggers({"every": _WATCH_EVERY}),
        "steps": [
            {
                "name": "silence",
                "type": "elasticsearch.esql.query",
                "with": {"query": watchdog_query(prefix, plan.night) + "\n", "format": "json"},
                "on-failure": {"retry": _RETRY, "fallback": [alert("say_unreadable", "Its records cannot be read.")]},
            },
            {
                "name": "if_silent",
                "type": "if",
                "condition": "steps.silence.output.values.length > 0",
                "steps": [alert("say_silent", f"Last tick: {{{{ {last}[0] }}}}. Last night: {{{{ {last}[1] }}}}.")],
            },
        ],
    }


def _triggers(schedule: Json) -> list[Json]:
    return [{"type": "scheduled", "with": schedule}, {"type": "manual"}]


def _rule(when: When) -> Json:
    days = {"freq": "DAILY"}
    weekdays = {"freq": "WEEKLY", "byweekday": [day[:2].upper() for day in DAYS if day in when.days]}
    time = {"interval": 1, "tzid": when.timezone.key, "byhour": [when.at.hour], "byminute": [when.at.minute]}
    return {**(days if set(when.days) == set(DAYS) else weekdays), **time}


def _longest_gap(when: When) -> int:
    """The most days between two scheduled nights."""
    numbers = [n for n, day in enumerate(DAYS * 2) if day in when.days]
    return max(later - earlier for earlier, later in pairwise(numbers))


class _Dumper(yaml.SafeDumper):
    """Writes YAML that people can edit: a query keeps its line breaks, and there are no aliases."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)
