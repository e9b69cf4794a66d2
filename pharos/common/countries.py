"""Countries by ISO 3166 alpha-2 code, with XK for Kosovo and EU, which FAERS now gives for the Union's members."""

import csv
import re
import unicodedata
from functools import cache
from pathlib import Path

EU = "EU"
EU_MEMBERS = frozenset(
    "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK".split()  # noqa: SIM905
)

# Codes that ISO lacks, and names that it gives only in a long form.
_NAMES = {
    EU: "European Union",
    "XK": "Kosovo",
    "BN": "Brunei",
    "CD": "DR Congo",
    "FM": "Micronesia",
    "PS": "Palestine",
    "RU": "Russia",
    "VA": "Vatican City",
    "VG": "British Virgin Islands",
    "VI": "US Virgin Islands",
}
# Former and everyday names, which reports still use.
_OTHER_NAMES = {
    "BQ": ["Caribbean Netherlands"],
    "CD": ["Democratic Republic of the Congo"],
    "CI": ["Ivory Coast"],
    "CV": ["Cape Verde"],
    EU: ["European Economic Area"],
    "GB": ["UK", "Great Britain"],
    "KR": ["Korea", "Republic of Korea"],
    "LY": ["Libyan Arab Jamahiriya"],
    "MK": ["Macedonia"],
    "MO": ["Macau"],
    "PS": ["Palestinian Territory"],
    "SH": ["Saint Helena"],
    "SZ": ["Swaziland"],
    "TR": ["Turkey"],
}

CENTROIDS = {
    row["code"]: (float(row["latitude"]), float(row["longitude"]))
    for row in csv.DictReader(Path(__file__).with_name("centroids.csv").read_text("utf-8").splitlines())
}
"""Latitude and longitude, near enough for a mark on a world map."""


def fold_eu(code: str) -> str:
    """EU for a member of the Union, else the code. This makes years before and after FAERS's change comparable."""
    return EU if code in EU_MEMBERS else code


@cache
def country_names() -> dict[str, str]:
    """Each code's short English name."""
    import pycountry

    names = {each.alpha_2: getattr(each, "common_name", each.name).partition(" (")[0] for each in pycountry.countries}
    return names | _NAMES


def country_name(code: str) -> str:
    """The country's short English name, or the code itself if it is unknown."""
    return country_names().get(code.upper(), code)


def exact_country_code(text: str) -> str | None:
    """The alpha-2 code for a code of two or three letters, or for an English name."""
    if text.strip().upper() in ("N/A", "#N/A", "N.A.", "NAN"):
        return None
    # Most reports give a code, which needs no names loaded.
    return text if text in CENTROIDS else _codes().get(_letters(text))


def country_code(text: str) -> str | None:
    """As `exact_country_code`, but what follows a comma or a bracket may be anything: `IRAN (ISLAMIC REP.)`."""
    return exact_country_code(text) or exact_country_code(re.split(r"[,(]", text)[0])


@cache
def _codes() -> dict[str, str]:
    import pycountry

    names = [(code, each) for code, name in country_names().items() for each in (code, name)]
    names += [(code, each) for code, others in _OTHER_NAMES.items() for each in others]
    for country in pycountry.countries:
        names += [(country.alpha_2, getattr(country, form, "")) for form in ("alpha_3", "name", "official_name")]
    return {_letters(name): code for code, name in names if name}


def _letters(name: str) -> str:
    return re.sub(r"[^A-Z]", "", unicodedata.normalize("NFKD", name).upper())
