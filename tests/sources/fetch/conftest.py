import pytest

from pharos.common import http
from pharos.sources.fetch import openfda_api
from tests.support.fda import Fda


@pytest.fixture
def fda(monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE", 0)
    monkeypatch.setattr(openfda_api, "INTERVAL", 0)
    with Fda() as server:
        yield server
        server.shutdown()


@pytest.fixture
def home(home, make_home, fda):
    """Its settings, and those that the command reads, lead to the loopback server."""
    (home.path / "pharos.toml").write_text(f'[fetch]\nfaers_url = "{fda.url}"\nopenfda_url = "{fda.url}/"\n')
    return make_home(fetch={"faers_url": fda.url, "openfda_url": fda.url})
