"""An access token for the mail server, by OAuth's client-credentials grant, as Microsoft 365 wants."""

from datetime import timedelta
from typing import NamedTuple

from pharos.agents.herald.channels.base import DeliveryRefused, Undelivered
from pharos.settings.alerts import MailOAuth
from pharos.settings.base import secret

_CHECK = "Check `tenant` and `client_id` under [email.oauth], and whether PHAROS_EMAIL_CLIENT_SECRET has expired."


class Token(NamedTuple):
    value: str
    life: timedelta


def request_token(oauth: MailOAuth, timeout: float) -> Token:
    import requests

    if not (client_secret := secret("EMAIL_CLIENT_SECRET")):
        raise DeliveryRefused("PHAROS_EMAIL_CLIENT_SECRET is not in this process's environment.", outage=True)
    form = {
        "grant_type": "client_credentials",
        "client_id": oauth.client_id,
        "client_secret": client_secret.get_secret_value(),
        "scope": oauth.scope,
    }
    try:
        # A redirect would take the secret to an address that the settings do not name.
        response = requests.post(oauth.endpoint, form, timeout=timeout, allow_redirects=False)
        answer = response.json()
        if response.status_code == 200:
            return Token(answer["access_token"], timedelta(seconds=int(answer.get("expires_in", 0))))
        # Only the codes are quoted: the description can repeat what was sent.
        codes = " ".join([str(answer["error"]), *(f"AADSTS{code}" for code in answer.get("error_codes", ()))])
    except (requests.RequestException, LookupError, TypeError, ValueError) as error:
        raise Undelivered(f"No proper answer from {oauth.endpoint} ({type(error).__name__}).", outage=True) from None
    cause = f"No token for mail: {oauth.endpoint} answered {response.status_code} {codes}."
    if response.status_code in (400, 401, 403):
        raise DeliveryRefused(f"{cause} {_CHECK}", outage=True)
    raise Undelivered(cause, outage=True)
