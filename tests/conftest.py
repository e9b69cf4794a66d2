"""Fixtures for all tests. Those that need the sample data or a server skip without them; in CI a skip fails."""

import os
import uuid
from collections import Counter
from pathlib import Path

import pytest
import requests
from hypothesis import HealthCheck, settings

from pharos.home import Home
from pharos.settings import Settings
from tests.support.clock import FakeClock

SHARED = Path(os.environ.get("PHAROS_TEST_SHARED", Path(__file__).parents[2] / "shared"))
ELASTICSEARCH_URL = os.environ.get("PHAROS_ELASTICSEARCH_URL")

settings.register_profile(
    "pharos", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("pharos")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip is a failure in CI: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    """A line for each reason to skip, where pytest would print one for each test."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:,} skipped: {reason.removeprefix('Skipped: ')}", yellow=True)


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test sees the developer's home, cluster or secrets."""
    for name in [name for name in os.environ if name.startswith("PHAROS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PHAROS_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(f"needs the sample data and tools in {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def data(shared):
    return shared / "data"


@pytest.fixture
def elasticsearch():
    """The [elasticsearch] settings of indices that are this test's own."""
    if not ELASTICSEARCH_URL:
        pytest.skip("needs a node at PHAROS_ELASTICSEARCH_URL")
    prefix = f"test-{uuid.uuid4().hex[:12]}"
    yield {"url": ELASTICSEARCH_URL, "index_prefix": prefix}
    if indices := requests.get(f"{ELASTICSEARCH_URL}/{prefix}-*/_alias", timeout=60).json():
        requests.delete(f"{ELASTICSEARCH_URL}/{','.join(indices)}", timeout=60)


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def make_home(tmp_path, clock):
    """`make_home(products=[...])` opens this test's home with those settings. Embedded, unless `engine` is used."""
    path = tmp_path / "home"
    path.mkdir(exist_ok=True)

    def make(**values):
        values = {"elasticsearch": make.elasticsearch} | values
        return Home(path, Settings.model_validate(values, context={"home": path}), clock)

    make.elasticsearch = {}
    return make


@pytest.fixture(params=["embedded", "elasticsearch"])
def engine(request, make_home, monkeypatch):
    """Runs the test on each engine: through `make_home`, `home` and the command alike."""
    if request.param == "elasticsearch":
        make_home.elasticsearch = request.getfixturevalue("elasticsearch")
        for key, value in make_home.elasticsearch.items():
            monkeypatch.setenv(f"PHAROS_ELASTICSEARCH_{key.upper()}", value)
    return request.param


@pytest.fixture
def home(request, make_home):
    if "engine" in request.fixturenames:
        request.getfixturevalue("engine")
    return make_home()
