"""Mail, as text and HTML, one message to each recipient."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path

from pharos.agents.herald.channels.base import Channel, DeliveryRefused, Envelope, InDoubt, Undelivered
from pharos.agents.herald.channels.mail.oauth import request_token
from pharos.common.clock import Clock
from pharos.common.wording import shortened
from pharos.records.figures import Tier
from pharos.records.message import Message
from pharos.settings import Settings
from pharos.settings.base import secret

_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_PASSWORD = "Check `username` under [email], and PHAROS_EMAIL_PASSWORD. Microsoft 365 needs [email.oauth] instead."
_MAILBOX_RIGHTS = "The app under [email.oauth] needs SMTP.SendAsApp, and Exchange must give it the sender's mailbox."


class Mail(Channel):
    suffix = "eml"
    setting_up = "set `host` and `sender` under [email], and `safety_lead` under [people]"

    def __init__(self, settings: Settings, home: Path, clock: Clock) -> None:
        super().__init__(settings, home, clock)
        # An OAuth token, and when to ask for the next.
        self._token: tuple[str, datetime] | None = None
        self._charts: dict[str, bytes] = {}

    @property
    def set_up(self) -> bool:
        return bool(self.settings.email.host)

    def render(self, envelope: Envelope) -> bytes:
        return self._compose(envelope).as_bytes()

    def send(self, envelope: Envelope) -> None:
        if not envelope.recipient:
            raise DeliveryRefused("Nobody is named to get this mail. Set `safety_lead` under [people].")
        mail = self._compose(envelope)
        with self._connection() as server:
            try:
                server.send_message(mail, to_addrs=[envelope.recipient])
            except smtplib.SMTPRecipientsRefused as error:
                raise _answer(*error.recipients[envelope.recipient], "Check the address.") from None
            except smtplib.SMTPResponseException as error:
                raise _answer(error.smtp_code, error.smtp_error, "Check `sender` under [email].") from None
            except smtplib.SMTPNotSupportedError as error:
                raise DeliveryRefused(str(error)) from None
            except OSError as error:
                raise InDoubt(f"The mail server stopped answering: {error}", outage=True) from None

    def check(self) -> str:
        settings = self.settings
        people = {*settings.people.safety_lead, *settings.people.vp, *settings.people.operator}
        people.update(settings.people.addresses.values())
        people.update(address for product in settings.products for address in (*product.safety_lead, *product.vp))
        if not people:
            raise DeliveryRefused("Nobody is named to get mail. Set `safety_lead` under [people].")
        with self._connection() as server:
            code, text = server.mail(settings.email.sender)
            if code >= 400:
                raise _answer(code, text, "Check `sender` under [email].")
            for address in sorted(people):
                code, text = server.rcpt(address)
                if code >= 400:
                    raise _answer(code, text, f"Check the address {address}.")
        return f"{settings.email.host} takes mail for {', '.join(sorted(people))}"

    def _compose(self, envelope: Envelope) -> EmailMessage:
        message, sender = envelope.marked, self.settings.email.sender
        domain = sender.partition("@")[2]
        mail = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
        # Python decodes an RFC 2047 word in a header that it is given, and with it any line break hidden inside.
        mail["Subject"] = shortened(f"[PHAROS] {message.subject}".replace("=?", "= ?"), 250)
        mail["From"] = f"PHAROS <{sender}>"
        mail["To"] = envelope.recipient or "undisclosed-recipients:;"
        mail["Date"] = format_datetime(self.clock())
        mail["Message-ID"] = f"<{envelope.id}@{domain}>"
        mail["Auto-Submitted"] = "auto-generated"
        if message.signal:
            mail["References"] = f"<{message.signal}@{domain}>"
        if message.page and message.tier is Tier.CRITICAL:
            mail["Importance"] = "high"
        mail.set_content(self.fill("mail.txt", message))
        png, chart = self._chart(message), f"weekly.{envelope.id}@{domain}"
        mail.add_alternative(self.fill("mail.html", message, chart=png and chart), subtype="html")
        if png and isinstance(html := mail.get_body(("html",)), EmailMessage):
            html.add_related(png, "image", "png", cid=f"<{chart}>", filename="weekly.png", disposition="inline")
        return mail

    def _chart(self, message: Message) -> bytes | None:
        """The weekly chart, drawn once for all recipients. If drawing fails, the page goes without it."""
        if message.signal and message.weekly and message.signal not in self._charts:
            # Most runs and ticks send no page, and start sooner without it.
            from pharos import charts

            with suppress(Exception):
                self._charts[message.signal] = charts.weekly(message.weekly).png()
        return self._charts.get(message.signal or "")

    @contextmanager
    def _connection(self) -> Iterator[smtplib.SMTP]:
        email = self.settings.email
        if not email.host:
            raise DeliveryRefused("Mail is no longer set up. Set `host` under [email].", outage=True)
        port = email.port or _PORTS[email.security]
        place = f"the mail server {email.host}:{port}"
        try:
            # Without a context of ours, smtplib would accept any certificate.
            tls = None if email.security == "none" else ssl.create_default_context(cafile=email.ca_file)
            if email.security == "tls":
                server: smtplib.SMTP = smtplib.SMTP_SSL(email.host, port, timeout=self.timeout, context=tls)
            else:
                server = smtplib.SMTP(email.host, port, timeout=self.timeout)
            with closing(server):
                if email.security == "starttls":
                    server.starttls(context=tls)
                server.ehlo_or_helo_if_needed()
                self._sign_in(server)
                yield server
                with suppress(OSError):
                    server.quit()
        except smtplib.SMTPResponseException as error:
            advice = _MAILBOX_RIGHTS if email.oauth else _PASSWORD
            raise _answer(error.smtp_code, error.smtp_error, advice, outage=True) from None
        except (smtplib.SMTPNotSupportedError, ssl.SSLError, FileNotFoundError) as error:
            advice = "Check `security`, `port` and `ca_file` under [email]."
            raise DeliveryRefused(f"No secure connection to {place}: {error} {advice}", outage=True) from None
        except OSError as error:
            raise Undelivered(f"Cannot reach {place}: {error}. Check `host` and `port`.", outage=True) from None

    def _sign_in(self, server: smtplib.SMTP) -> None:
        email = self.settings.email
        if email.oauth:
            if not self._token or self._token[1] <= self.clock():
                token = request_token(email.oauth, self.timeout)
                self._token = token.value, self.clock() + token.life / 2
            login = f"user={email.username or email.sender}\x01auth=Bearer {self._token[0]}\x01\x01"
            # The server sends a challenge only to explain a refusal, and expects an empty line in answer.
            server.auth("XOAUTH2", lambda challenge=None: "" if challenge else login)
        elif email.username:
            password = secret("EMAIL_PASSWORD")
            server.login(email.username, password.get_secret_value() if password else "")


def _answer(code: int, text: bytes | str, advice: str, outage: bool = False) -> Undelivered:
    cause = f"The mail server answered {code} {text.decode(errors='replace') if isinstance(text, bytes) else text}."
    return DeliveryRefused(f"{cause} {advice}", outage=outage) if code >= 500 else Undelivered(cause, outage=outage)
