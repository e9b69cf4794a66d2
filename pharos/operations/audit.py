"""Finding entries of the audit log by what a person types."""

import re

from pharos.documents.store import reports
from pharos.home import Home


def subjects(home: Home, typed: str) -> list[str]:
    """The audit subjects that the typed text may mean. A report's id matches all its versions."""
    series = re.sub(r"(?i)-v\d+$", "", typed).upper()
    return [*in_any_case(typed), *(name for each in reports(home, series=series) for name in (each.id, each.series))]


def in_any_case(typed: str) -> list[str]:
    """The text in each usual letter case, since the log is indexed by exact text."""
    return list(dict.fromkeys([typed, typed.upper(), typed.lower(), typed.title()]))
