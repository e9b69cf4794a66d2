"""Countries by ISO 3166 alpha-2 code, with XK for Kosovo and EU, which FAERS gives for some European cases."""

import csv
import re
import unicodedata
from functools import cache
from pathlib import Path

_ROWS = list(csv.DictReader(Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()))
COUNTRIES = {row["code"]: row["name"] for row in _ROWS}
_OTHER_NAMES = {
    "BN": ["Brunei Darussalam"],
    "CD": ["Congo, The Democratic Republic of the", "Democratic Republic of the Congo"],
    "CI": ["Ivory Coast"],
    "CV": ["Cape Verde"],
    "CZ": ["Czech Republic"],
    "EU": ["European Economic Area"],
    "GB": ["UK", "Great Britain"],
    "KP": ["Korea, Democratic People's Republic of"],
    "KR": ["Korea", "Republic of Korea"],
    "LA": ["Lao People's Democratic Republic"],
    "LY": ["Libyan Arab Jamahiriya"],
    "MK": ["Macedonia"],
    "MO": ["Macau"],
    "PS": ["Palestinian Territory"],
    "RU": ["Russian Federation"],
    "SY": ["Syrian Arab Republic"],
    "SZ": ["Swaziland"],
    "TR": ["Turkey"],
    "US": ["USA", "United States of America"],
}

CENTROIDS = {row["code"]: (float(row["latitude"]), float(row["longitude"])) for row in _ROWS}
"""Latitude and longitude, near enough for a mark on a world map."""


def country_name(code: str) -> str:
    """The code itself where it is unknown."""
    return COUNTRIES.get(code.upper(), code)


def country_code(text: str) -> str | None:
    """From a code or an English name, also in ISO's long form: `TAIWAN, PROVINCE OF CHINA`."""
    if text.strip().upper() in ("N/A", "#N/A", "N.A."):
        return None
    return _codes().get(_letters(text)) or _codes().get(_letters(re.split(r"[,(]", text)[0]))


@cache
def _codes() -> dict[str, str]:
    return {
        _letters(each): code for code, name in COUNTRIES.items() for each in (code, name, *_OTHER_NAMES.get(code, ()))
    }


def _letters(name: str) -> str:
    return re.sub(r"[^A-Z]", "", unicodedata.normalize("NFKD", name).upper())
