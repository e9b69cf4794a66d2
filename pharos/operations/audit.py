"""Finding entries of the audit log by what a person types."""

import re

from pharos.documents.store import reports
from pharos.home import Home


def subjects(home: Home, typed: str) -> list[str]:
    """The subjects that it may mean. A report is meant in all its versions."""
    series = re.sub(r"(?i)-v\d+$", "", typed).upper()
    return [*in_any_case(typed), *(name for each in reports(home, series=series) for name in (each.id, each.series))]


def in_any_case(typed: str) -> list[str]:
    """The log is indexed by exact text, so each usual way to write it is looked up."""
    return list(dict.fromkeys([typed, typed.upper(), typed.lower(), typed.title()]))
