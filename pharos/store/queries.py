"""A file of `esql/` with its values: bound when PHAROS runs it, and written in when a person does.

ES|QL 8.19 has no list parameter, and its `IN` drops a case that has several values. So a set of names is bound as one
value, in Lucene's query syntax, which the files give to `QSTR`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache

from pharos.common.resources import resource
from pharos.records.cases.selection import AnyOf
from pharos.records.source import Period

EVERY_CASE = "*"
PARAMETER = re.compile(r"// \?(\w+) \((\w+)\): (.+)")
"""A line of a file's heading that describes a parameter: its name, type and meaning."""

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


@dataclass(frozen=True)
class Query:
    name: str
    values: Mapping[str, str | int | float]

    def filled(self, prefix: str) -> str:
        """Ready to paste into Kibana."""
        lines = [line for line in query_text(self.name, prefix).splitlines() if not PARAMETER.fullmatch(line)]
        return re.sub(r"\?(\w+)", lambda found: _literal(self.values[found[1]]), "\n".join(lines))


@cache
def query_text(name: str, prefix: str) -> str:
    """An index name cannot be bound. The prefix is safe to write in, as the settings allow it only plain characters."""
    return re.sub(r"(?m)^FROM pharos-", f"FROM {prefix}-", resource("esql", f"{name}.esql").read_text("utf-8"))


def of_pair(
    name: str, source: str, product: AnyOf, condition: AnyOf, among: str = EVERY_CASE, **more: str | int | float
) -> Query:
    values = {"source": source, "product": matching(product), "reaction": matching(condition), "among": among}
    return Query(name, {**values, **more})


def matching(condition: AnyOf) -> str:
    """Within quotes, Lucene gives a meaning only to the quote and the backslash. No stored value is empty."""
    quoted = ('"' + re.sub(r'["\\]', r"\\\g<0>", value) + '"' for value in condition.values or [""])
    return f"{condition.column}:({' OR '.join(quoted)})"


def received_by(until: date | None) -> str:
    return f"report_date:[* TO {until}]" if until else EVERY_CASE


def received_in(periods: Iterable[Period]) -> str:
    spans = " OR ".join(f"[{period.start} TO {period.end}]" for period in periods)
    return f"report_date:({spans})" if spans else f"NOT {EVERY_CASE}"


def clipped(periods: Iterable[Period], first: date, last: date) -> list[Period]:
    spans = ((max(period.start, first), min(period.end, last)) for period in periods)
    return [Period(start=start, end=end) for start, end in spans if start <= end]


def _literal(value: str | int | float) -> str:
    if not isinstance(value, str):
        return repr(value)
    # Nothing is escaped between triple quotes, which makes a list of names easier to read.
    if '"' in value and '""' not in value and value.isprintable() and not value.endswith('"'):
        return f'"""{value}"""'
    return f'"{value.translate(_ESCAPES)}"'
