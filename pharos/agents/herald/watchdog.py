"""Being heard when PHAROS itself is in trouble."""

from collections.abc import Iterator
from contextlib import contextmanager

from pharos.agents.herald.bulletins import alert_directly
from pharos.common.errors import EngineError, InputError
from pharos.home import Home
from pharos.settings.base import secret


@contextmanager
def last_resort(home: Home, command: str) -> Iterator[None]:
    """The outbox needs the store and the workflows. If either fails, the operator is told without it."""
    try:
        yield
    except (EngineError, InputError) as error:
        alert_directly(home, f"`pharos {command}` cannot work, so pages may not be going out. {error}")
        raise


def heartbeat(home: Home, name: str) -> list[str]:
    """Call the URL in PHAROS_<name>, if there is one. Returns what went wrong."""
    if not (url := secret(name)):
        return []
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url.get_secret_value(), timeout=home.settings.alerts.timeout_seconds):
            return []
    except (OSError, HTTPException, ValueError) as error:
        return [f"The heartbeat at PHAROS_{name} was not taken ({getattr(error, 'code', type(error).__name__)})."]
