import ssl
import subprocess

import pytest
from aiosmtpd.smtp import AuthResult

from pharos.agents import herald
from pharos.records.audit import AuditEntry
from pharos.records.figures import Tier
from tests.support.findings import CRITICAL, page
from tests.support.services import LEAD, VP, MailService, Service


def test_a_repeated_mail_keeps_its_message_id(home, services):
    services.mail.faults = ["drop"]
    page(home, tier=Tier.HIGH)
    herald.deliver(home)
    herald.deliver(home, at_once=True)
    first, second = services.mail.mails
    assert first["Message-ID"] == second["Message-ID"]
    assert second["Subject"] == f"{first['Subject']} (repeat)"


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_checks_the_certificate_and_signs_in(make_home, tmp_path, monkeypatch, security):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    server = MailService(
        authenticator=lambda *given: AuthResult(success=given[-1].password == b"right", handled=False),
        auth_required=True,
        auth_require_tls=False,
        **{"tls_context" if security == "starttls" else "ssl_context": tls},
    )

    def failures(password, **trust):
        monkeypatch.setenv("PHAROS_EMAIL_PASSWORD", password)
        email = {"host": "localhost", "port": server.port, "security": security, "username": "pharos", **trust}
        home = make_home(email=email, people={"safety_lead": LEAD})
        herald.alert_operator(home, "key", "Hello.")
        return "".join(herald.deliver(home, at_once=True).failed)

    try:
        assert "certificate" in failures("right")
        assert "PHAROS_EMAIL_PASSWORD" in failures("wrong", ca_file=certificate)
        assert not failures("right", ca_file=certificate)
    finally:
        server.close()
    assert len(server.mails) == 1


def test_the_teams_template_is_used_and_a_broken_one_costs_no_page(home, services):
    folder = home.path / "templates" / "messages"
    folder.mkdir(parents=True)
    (folder / "mail.txt").write_text("Ours: {{ message.subject }}")
    (folder / "mail.html").write_text("{{ message.subjcet }}")
    page(home)
    herald.deliver(home)
    mail = services.mail.mails[0]
    assert mail.get_body(("plain",)).get_content().strip() == f"Ours: {CRITICAL}"
    assert "messages/mail.html failed" in mail.get_body(("html",)).get_content()


class Issuer(Service):
    """Issues tokens as Microsoft's identity platform does."""

    def answer(self, request, url, form):
        assert (form["grant_type"], form["client_id"]) == (["client_credentials"], ["app"])
        assert form["scope"] == ["https://outlook.office365.com/.default"]
        if form["client_secret"] != ["right-secret"]:
            return 401, {"error": "invalid_client", "error_codes": [7000222], "error_description": str(form)}, {}
        return 200, {"token_type": "Bearer", "expires_in": 3599, "access_token": "token-secret"}, {}


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
def test_mail_signs_in_with_oauth_and_says_which_step_failed(make_home, monkeypatch):
    issuer = Issuer()
    server = MailService(auth_required=True, auth_require_tls=False, auth_exclude_mechanism=["LOGIN", "PLAIN"])
    email = {"host": "127.0.0.1", "port": server.port, "security": "none", "sender": "pharos@example.org"}
    oauth = {"client_id": "app", "token_url": issuer.url}
    home = make_home(email=email | {"oauth": oauth}, people={"safety_lead": [LEAD, VP]})
    herald.alert_operator(home, "key", "Hello.")

    def failures(secret):
        monkeypatch.setenv("PHAROS_EMAIL_CLIENT_SECRET", secret)
        issuer.requests = 0
        return "".join(herald.deliver(home, at_once=True).failed)

    try:
        assert "invalid_client AADSTS7000222" in failures("old-secret")
        assert "SMTP.SendAsApp" in failures("right-secret")
        server.logins = ["user=pharos@example.org\x01auth=Bearer token-secret\x01\x01"]
        assert not failures("right-secret")
    finally:
        server.close()
        issuer.close()
    assert [to for to, subject in server.subjects if "Hello" in subject] == [LEAD, VP]
    assert issuer.requests == 1
    assert "-secret" not in "".join(map(str, home.records.scan(AuditEntry)))
