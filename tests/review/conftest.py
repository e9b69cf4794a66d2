import pytest

import pharos.api
from pharos.records.audit import AuditEntry

PRODUCTS = [
    {"name": "Cardivex", "synonyms": "CVX-101", "review_every": "3 months", "targeted": "Gout"},
    {"name": "Neurozan"},
]


@pytest.fixture
def home(request, make_home, monkeypatch):
    """The command line and Python open the same home, on the same clock."""
    if "engine" in request.fixturenames:
        request.getfixturevalue("engine")
    home = make_home(products=PRODUCTS)
    monkeypatch.setattr("pharos.cli.common.Home", lambda: home)
    monkeypatch.setattr(pharos.api, "Home", lambda _: home)
    monkeypatch.setenv("PHAROS_USER", "assessor")
    return home


@pytest.fixture
def logged(home):
    return lambda subject: [entry.action for entry in home.records.scan(AuditEntry, subject=subject)]
