"""A case's medicines, each once, with the doses, dates and indications that its report spreads over many rows."""

import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from operator import itemgetter
from typing import Any

from pharos.common.iterables import grouped
from pharos.documents.wording import day, listed
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SUSPECT_ROLES

Row = dict[str, Any]
_UNITS = {"YR": "year", "MON": "month", "WK": "week", "DAY": "day", "HR": "hour", "MIN": "minute"}
_REMARKS = {"DN": "not administered", "I": "interacting"}
_UNKNOWN = {"UNK", "UNKNOWN", "ASKU", "NOT AVAILABLE", "NOT REPORTED", "PRODUCT USED FOR UNKNOWN INDICATION"}


@dataclass(frozen=True)
class Course:
    """One dose of a medicine, and when it was given."""

    dose: str
    route: str
    dates: str
    duration: str

    @property
    def text(self) -> str:
        return listed([self.dose, self.route, self.dates, self.duration and f"for {self.duration}"], ", ")


@dataclass(frozen=True)
class Medicine:
    """One medicine of a case. Where the report's rows for it differ, a text field lists all their values."""

    name: str
    suspect: bool
    # The reporter ranked it first among the suspects.
    primary: bool
    # What the reader must know about its role.
    remark: str
    courses: list[Course]
    form: str
    indication: str
    action: str
    lot: str
    expiry: str
    application: str
    # The distinct answers given, among Y, N and D (does not apply).
    dechallenge: list[str]
    rechallenge: list[str]

    @property
    def dose(self) -> str:
        return self._by_course("dose")

    @property
    def route(self) -> str:
        return self._by_course("route")

    @property
    def dates(self) -> str:
        return self._by_course("dates")

    @property
    def duration(self) -> str:
        return self._by_course("duration")

    def _by_course(self, field: str) -> str:
        """One field of all courses. Differing values are numbered, so that doses and dates can be matched."""
        values = [getattr(course, field) for course in self.courses]
        if len(set(values)) < 2:
            return listed(values)
        return "; ".join(f"#{number} {value or 'not reported'}" for number, value in enumerate(values, 1))


def medicines(case: Row) -> list[Medicine]:
    rows = grouped(case["drugs"], lambda d: (_name(d), d["role"] in SUSPECT_ROLES, _REMARKS.get(d["role"], "")))
    indications, therapies = (grouped(case[name], itemgetter("drug_seq")) for name in ("indications", "therapies"))
    found = []
    for (name, suspect, remark), doses in rows.items():
        numbers = dict.fromkeys(dose["seq"] for dose in doses)
        courses = [c for seq in numbers for c in _courses([d for d in doses if d["seq"] == seq], therapies[seq])]
        found.append(
            Medicine(
                name=name,
                suspect=suspect,
                primary=any(dose["role"] == "PS" for dose in doses),
                remark=remark,
                courses=_distinct(courses),
                form=_all(doses, "dose_form"),
                indication=_all((indication for seq in numbers for indication in indications[seq]), "term"),
                action=_all(doses, "action"),
                lot=_all(doses, "lot"),
                expiry=_all(doses, "expiry"),
                application=_all(doses, "application"),
                dechallenge=_answers(doses, "dechallenge"),
                rechallenge=_answers(doses, "rechallenge"),
            )
        )
    return found


def _courses(doses: list[Row], therapies: list[Row]) -> list[Course]:
    """The courses under one sequence number. Several doses become one course, as their dates cannot be matched."""
    if len(doses) > 1 and therapies:
        dates, durations = listed(map(_dates, therapies), " and "), listed(map(_duration, therapies), " and ")
        return [Course(listed(map(_dose, doses)), _all(doses, "route"), dates, durations)]
    times = [(_dates(therapy), _duration(therapy)) for therapy in therapies] or [("", "")]
    return [Course(_dose(dose), _known(dose["route"]), *time) for dose in doses for time in times]


def _distinct(courses: list[Course]) -> list[Course]:
    """Drop each course that only repeats another with less detail, which reports often do."""

    def is_part_of(course: Course, other: Course) -> bool:
        return course != other and all(a in ("", b) for a, b in zip(astuple(course), astuple(other), strict=True))

    given = [course for course in dict.fromkeys(courses) if course.text]
    return [course for course in given if not any(is_part_of(course, other) for other in given)]


def _name(drug: Row) -> str:
    ingredients = (drug["ingredients"] or "").replace(INGREDIENT_SEPARATOR, " / ")
    if drug["name"] and drug["ingredients"] and drug["name"] != drug["ingredients"]:
        return f"{drug['name']} ({ingredients})"
    return ingredients or drug["name"] or "Unnamed product"


def _all(rows: Iterable[Row], field: str) -> str:
    return listed(_known(row[field]) for row in rows)


def _answers(rows: Iterable[Row], field: str) -> list[str]:
    return sorted({row[field] for row in rows} & {"Y", "N", "D"})


def _known(text: str | None) -> str:
    """The text, or empty if it only says "unknown", so that the box still counts as a gap."""
    return "" if not text or text.upper().rstrip(".") in _UNKNOWN else text


def _dose(drug: Row) -> str:
    """The reporter's words, and whatever the coded amount and frequency add to them."""
    text, amount = _known(drug["dose_text"]), _known(drug["dose_amount"]).removesuffix(".0")
    frequency, words = _known(drug["dose_frequency"]), re.findall(r"\d+(?:\.\d+)?|[A-Z]+", text.upper())
    coded = [amount, drug["dose_unit"]] if amount and amount not in words else []
    added = listed([*coded, frequency if frequency.upper() not in words else None], " ")
    return f"{text} ({added})" if text and added else text or added


def _duration(course: Row) -> str:
    amount, unit = _known(course["duration"]).removesuffix(".0"), course["duration_unit"]
    if unit in _UNITS:
        unit = _UNITS[unit] + "s" * (amount != "1")
    return amount and listed([amount, unit], " ")


def _dates(course: Row) -> str:
    start, end = day(course["start"]), day(course["end"])
    if start and start == end:
        return start
    return f"{start} to {end}" if start and end else f"from {start}" if start else end and f"until {end}"
