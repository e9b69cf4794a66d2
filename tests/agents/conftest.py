import pytest


@pytest.fixture
def no_drafts(monkeypatch):
    """What follows the pages takes most of a small run's time."""
    monkeypatch.setattr("pharos.agents.after_pages.after_pages", lambda *_: [])
