import tomllib
from datetime import UTC, datetime

import pytest

PRODUCTS = """[[products]]
name = "Humira"
exposure = [{ start = 2026-01-01, end = 2026-12-31, amount = 1000, unit = "patient-years" }]
"""


@pytest.fixture
def watching(make_home, clock):
    """A home that watches Humira, for Python and the command alike, just after the company's export ends."""
    clock.now = datetime(2027, 1, 2, 6, tzinfo=UTC)
    home = make_home(**tomllib.loads(PRODUCTS))
    (home.path / "pharos.toml").write_text(PRODUCTS)
    return home
