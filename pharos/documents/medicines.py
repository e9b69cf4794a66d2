"""A case's medicines, each once, with the doses, dates and indications that its report spreads over many rows."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pharos.documents.wording import day, listed
from pharos.records.cases.schema import INGREDIENT_SEPARATOR, SUSPECT_ROLES

Row = dict[str, Any]
_UNITS = {"YR": "year", "MON": "month", "WK": "week", "DAY": "day", "HR": "hour", "MIN": "minute"}
_UNKNOWN = {"UNK", "UNKNOWN", "ASKU", "NOT AVAILABLE", "NOT REPORTED", "PRODUCT USED FOR UNKNOWN INDICATION"}


@dataclass(frozen=True)
class Medicine:
    """Where the rows differ, a text holds all their values."""

    name: str
    suspect: bool
    # What the reader must know about its role.
    remark: str
    # Each amount with its own frequency.
    dose: str
    route: str
    form: str
    indication: str
    dates: str
    duration: str
    action: str
    lot: str
    expiry: str
    application: str
    # Of Y, N and D (does not apply).
    dechallenge: list[str]
    rechallenge: list[str]


def medicines(case: Row) -> list[Medicine]:
    rows: dict[tuple[str, bool, str], list[Row]] = defaultdict(list)
    for drug in case["drugs"]:
        remark = {"DN": "not administered", "I": "interacting"}.get(drug["role"], "")
        rows[_name(drug), drug["role"] in SUSPECT_ROLES, remark].append(drug)
    indications, therapies = _by_drug(case["indications"]), _by_drug(case["therapies"])
    found = []
    for (name, suspect, remark), doses in rows.items():
        numbers = dict.fromkeys(dose["seq"] for dose in doses)
        courses = [course for seq in numbers for course in therapies[seq]]
        found.append(
            Medicine(
                name=name,
                suspect=suspect,
                remark=remark,
                dose=listed(map(_dose, doses)),
                route=_all(doses, "route"),
                form=_all(doses, "dose_form"),
                indication=_all((indication for seq in numbers for indication in indications[seq]), "term"),
                dates=listed(map(_dates, courses)),
                duration=listed(map(_duration, courses)),
                action=_all(doses, "action"),
                lot=_all(doses, "lot"),
                expiry=_all(doses, "expiry"),
                application=_all(doses, "application"),
                dechallenge=_answers(doses, "dechallenge"),
                rechallenge=_answers(doses, "rechallenge"),
            )
        )
    return found


def _name(drug: Row) -> str:
    ingredients = (drug["ingredients"] or "").replace(INGREDIENT_SEPARATOR, " / ")
    if drug["name"] and drug["ingredients"] and drug["name"] != drug["ingredients"]:
        return f"{drug['name']} ({ingredients})"
    return ingredients or drug["name"] or "Unnamed product"


def _by_drug(rows: Iterable[Row]) -> dict[int | None, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["drug_seq"]].append(row)
    return grouped


def _all(rows: Iterable[Row], field: str) -> str:
    return listed(_known(row[field]) for row in rows)


def _answers(rows: Iterable[Row], field: str) -> list[str]:
    return sorted({row[field] for row in rows} & {"Y", "N", "D"})


def _known(text: str | None) -> str:
    """A reporter's "unknown" must not hide a gap."""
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
    return f"{start} to {end}" if start and end else f"from {start}" if start else end and f"until {end}"
