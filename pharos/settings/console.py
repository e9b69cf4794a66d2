"""[console]: sessions, and the reverse proxy in front of `pharos serve`."""

from pydantic import PositiveInt

from pharos.settings.base import ConfigSection, Many


class ConsoleSettings(ConfigSection):
    # A session ends this many hours after the login.
    session_hours: PositiveInt = 12
    # A session ends this many minutes after its last request.
    idle_minutes: PositiveInt = 60
    # The header in which a reverse proxy names the person that it has authenticated. Needs PHAROS_PROXY_SECRET.
    proxy_header: str | None = None
    # The addresses or networks whose X-Forwarded-For and X-Forwarded-Proto are believed.
    trusted_proxies: Many[str] = ("127.0.0.1", "::1")
