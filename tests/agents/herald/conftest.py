import pytest

from tests.support.services import Services


@pytest.fixture
def services(clock, monkeypatch):
    services = Services(clock)
    for name, value in services.secrets.items():
        monkeypatch.setenv(name, value)
    yield services
    services.close()


@pytest.fixture
def team(make_home, services):
    """`team(jira={...})` opens a home with every channel set up, and these changes to its settings."""

    def make(**changes):
        settings = services.settings
        return make_home(**settings | {k: settings[k] | v if k in settings else v for k, v in changes.items()})

    return make


@pytest.fixture
def home(request, team):
    if "engine" in request.fixturenames:
        request.getfixturevalue("engine")
    return team()


@pytest.fixture
def webhook(services, monkeypatch):
    monkeypatch.delenv("PHAROS_SLACK_BOT_TOKEN")
    monkeypatch.setenv("PHAROS_SLACK_WEBHOOK_URL", f"{services.slack.url}/services/hook-secret")


@pytest.fixture
def workflow(tmp_path):
    def write(name, text):
        path = tmp_path / "home" / "workflows" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    return write
