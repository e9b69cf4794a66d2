"""A real SMTP server, and loopback stand-ins for Slack and Jira that misbehave on request as the real ones do."""

import json
import re
import socket
import threading
from base64 import b64decode
from datetime import timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

LEAD, VP, OPERATOR = "lead@example.org", "vp@example.org", "operator@example.org"
CLOUD_ID = "11111111-2222-3333-4444-555555555555"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Service:
    """`faults` are used up one a write: "500", "429", "hang" (accept, then never answer) or "drop" (accept, hang up).

    While `expired`, the token is refused.
    """

    def __init__(self):
        self.faults, self.expired, self.writes, self.requests = [], False, 0, 0
        self._closing = threading.Event()
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                service._handle(self)

            def do_POST(self):
                service._handle(self)

            def do_PUT(self):
                service._handle(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _handle(self, request):
        raw = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        body = json.loads(raw) if "json" in request.headers.get("Content-Type", "") and raw else parse_qs(raw.decode())
        self.requests += 1
        self.writes += request.command == "POST"
        fault = self.faults.pop(0) if self.faults and request.command == "POST" else None
        if fault == "500":
            status, answer, headers = 500, "<html>Server error</html>", {}
        elif fault == "429":
            status, answer, headers = 429, {"ok": False, "error": "ratelimited"}, {"Retry-After": "300"}
        else:
            status, answer, headers = self.answer(request, urlsplit(request.path), body)
        if fault == "hang":
            self._closing.wait(30)
        if fault in ("hang", "drop"):
            return
        data = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        request.send_response(status)
        kind = "text/plain" if isinstance(answer, str) else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(data)


class SlackService(Service):
    def __init__(self):
        super().__init__()
        self.posts, self.replies, self.socket_url = [], [], None

    @property
    def texts(self):
        return [post["text"] for post in self.posts]

    def answer(self, request, url, body):
        if url.path == "/respond":
            self.replies.append(body["text"])
            return 200, "ok", {}
        if not url.path.startswith("/api/"):
            if self.expired:
                return 404, "no_service", {}
            return (200, "ok", {}) if body and self._post(body) else (400, "invalid_payload", {})
        if self.expired or not request.headers.get("Authorization"):
            return 200, {"ok": False, "error": "token_expired"}, {}
        if url.path == "/api/auth.test":
            return 200, {"ok": True, "team": "Example", "user": "pharos"}, {}
        if url.path == "/api/apps.connections.open":
            return 200, {"ok": True, "url": self.socket_url}, {}
        if not self._post(body):
            return 200, {"ok": False, "error": "invalid_blocks"}, {}
        return 200, {"ok": True, "channel": "C1", "ts": f"1700000000.{len(self.posts):06d}"}, {}

    def _post(self, body):
        from slack_sdk.errors import SlackObjectFormationError
        from slack_sdk.models.blocks import Block

        try:
            for block in Block.parse_all(body["blocks"]):
                block.to_dict()
        except SlackObjectFormationError:
            return False
        if len(body["blocks"]) > 50 or len(json.dumps(body["blocks"], ensure_ascii=False)) > 13_000:
            return False
        self.posts.append(body)
        return True


class JiraService(Service):
    """Its search lags writes by five minutes of `clock`, and gives two tickets a page.

    A `scoped` token works only at the gateway's path. While `hidden`, the account may not see the project.
    """

    def __init__(self, clock, cloud=True):
        super().__init__()
        self.clock, self.cloud, self.issues = clock, cloud, {}
        self.made, self.read, self.scoped, self.hidden = 0, [], False, False

    def move(self, key, person, status, category, **author):
        issue = self.issues[key]
        issue["fields"]["status"] = {"name": status, "statusCategory": {"key": category}}
        created = f"{self.clock():%Y-%m-%dT%H:%M:%S}.000+0000"
        change = {"author": self._user(person) | author, "created": created, "items": [{"field": "status"}]}
        issue["changelog"]["histories"].append(change)

    def _user(self, name):
        return {"displayName": name, "accountId" if self.cloud else "key": name.lower()}

    def answer(self, request, url, body):
        (base, _, path), query = url.path.partition("/rest/api/2/"), parse_qs(url.query)
        if base == "/_edge/tenant_info":
            return 200, {"cloudId": CLOUD_ID}, {}
        signed_in = not self.expired and request.headers.get("Authorization", "").startswith(
            ("Bearer", "Basic")[self.cloud]
        )
        signed_in &= not self.scoped or base == f"/ex/jira/{CLOUD_ID}"
        if path == "serverInfo":
            return 200, {"versionNumbers": [10, 3, 0], "deploymentType": "Cloud" if self.cloud else "Server"}, {}
        if path == "field":
            return 200, [], {}
        if path.startswith("search") and self.cloud and not signed_in:
            return 200, {"issues": [], "isLast": True}, {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}
        if not signed_in:
            return 401, "Unauthorized", {}
        return self._signed_in(request, path, query, body)

    def _signed_in(self, request, path, query, body):
        if self.hidden and path.startswith(("issue/", "project/")):
            return 404, {"errorMessages": ["It does not exist, or you do not have permission to see it."]}, {}
        if path.startswith("search"):
            return self._search(query) if (path == "search/jql") == self.cloud else (410, {}, {})
        if path == "issue":
            return self._create(body["fields"])
        if path.startswith("issue/"):
            if self.cloud and path.endswith("/changelog"):
                changes, start = self.issues[path.split("/")[1]]["changelog"]["histories"], int(query["startAt"][0])
                return 200, {"values": changes[start : start + 100], "total": len(changes)}, {}
            return self._issue(request.command, body, *path.split("/")[1:])
        known = {
            "myself": self._user("PHAROS"),
            "project/PV": {"key": "PV", "issueTypes": [{"name": "Task"}, {"name": "Bug"}]},
            "priority": [{"name": name} for name in ("Highest", "High", "Low")],
        }
        return (200, known[path], {}) if path in known else (404, {"errorMessages": ["No such thing."]}, {})

    def _search(self, query):
        labels, indexed = set(re.findall(r'"([^"]+)"', query["jql"][0])), self.clock() - timedelta(minutes=5)
        found = [i for i in self.issues.values() if labels & set(i["fields"]["labels"]) and i["at"] <= indexed]
        start = int(query.get("nextPageToken" if self.cloud else "startAt", [0])[0])
        more = {"isLast": False, "nextPageToken": str(start + 2)} if found[start + 2 :] else {"isLast": True}
        issues = [self._shown(issue, most_changes=40) for issue in found[start : start + 2] if not self.hidden]
        return 200, {"issues": issues} | (more if self.cloud else {"startAt": start, "total": len(found)}), {}

    def _create(self, fields):
        if "\n" in fields["summary"] or len(fields["summary"]) > 255 or " " in "".join(fields["labels"]):
            return 400, {"errorMessages": [], "errors": {"summary": "invalid"}}, {}
        if fields.get("priority", {}).get("name") not in (None, "Highest", "High", "Low"):
            return 400, {"errorMessages": [], "errors": {"priority": "Specify a valid priority"}}, {}
        self.made += 1
        key = f"PV-{self.made}"
        identity = {"id": key[3:], "key": key, "self": f"{self.url}/rest/api/2/issue/{key}"}
        fields["status"] = {"name": "To Do", "statusCategory": {"key": "new"}}
        self.issues[key] = identity | {
            "fields": fields,
            "at": self.clock(),
            "changelog": {"histories": []},
            "comments": [],
        }
        return 201, identity, {}

    def _issue(self, method, body, key, part=None):
        self.read += [key] * (method == "GET")
        if not (issue := self.issues.get(key)):
            return 404, {"errorMessages": ["Issue does not exist."]}, {}
        if part == "comment":
            issue["comments"].append(body["body"])
            return 201, {"id": "1"}, {}
        if part == "transitions" and method == "GET":
            return 200, {"transitions": [{"id": "11", "to": {"statusCategory": {"key": "new"}}}]}, {}
        if part == "transitions":
            self.move(key, "PHAROS", "To Do", "new")
        issue["fields"] |= body.get("fields", {})
        return 200, self._shown(issue, most_changes=100), {}

    def _shown(self, issue, most_changes):
        """Cloud gives only the latest changes."""
        changes = issue["changelog"]["histories"]
        shown = changes[-most_changes:] if self.cloud else changes
        return issue | {"at": None, "changelog": {"histories": shown, "total": len(changes)}}


class MailService:
    """`refusing` maps an address to its answer. `faults` are as for `Service`, with "500" and "429" both a 451."""

    def __init__(self, **options):
        self.mails, self.refusing, self.faults, self.port = [], {}, [], free_port()
        self.logins = []
        self._controller = Controller(self, "127.0.0.1", self.port, ready_timeout=60, **options)
        self._controller.start()

    def close(self):
        self._controller.stop()

    @property
    def subjects(self):
        return sorted((mail["To"], mail["Subject"].removeprefix("[PHAROS] ")) for mail in self.mails)

    def text(self, to):
        """Of the last mail to this address."""
        return [mail for mail in self.mails if mail["To"] == to][-1].get_body(("plain",)).get_content()

    async def auth_XOAUTH2(self, server, arguments):  # noqa: N802
        return AuthResult(success=b64decode(arguments[1]).decode() in self.logins, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.refusing:
            return self.refusing[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        fault = self.faults.pop(0) if self.faults else None
        if fault in ("500", "429"):
            return "451 Try again later"
        mail = message_from_bytes(envelope.content, policy=policy.default)
        assert envelope.rcpt_tos == [mail["To"]]
        self.mails.append(mail)
        if fault:
            server.transport.abort()
        return "250 OK"


class Services:
    """All three, and the settings and secrets that lead to them."""

    def __init__(self, clock, cloud=True):
        self.slack, self.jira, self.mail = SlackService(), JiraService(clock, cloud), MailService()
        self.secrets = {"PHAROS_SLACK_BOT_TOKEN": "xoxb-secret", "PHAROS_JIRA_TOKEN": "jira-secret"}

    @property
    def settings(self):
        account = {"email": "pharos@example.org"} if self.jira.cloud else {}
        return {
            "people": {"safety_lead": [LEAD], "vp": [VP], "operator": [OPERATOR]},
            "email": {"host": "127.0.0.1", "port": self.mail.port, "security": "none", "sender": "pharos@example.org"},
            "slack": {"channel": "#safety", "api_url": f"{self.slack.url}/api"},
            "jira": {"url": self.jira.url, "priorities": {"P1": "Highest", "P2": "High"}, **account},
        }

    def forget(self):
        self.slack.posts.clear()
        self.mail.mails.clear()

    def close(self):
        for service in (self.slack, self.jira, self.mail):
            service.close()


def toml(settings):
    def value(each):
        if isinstance(each, dict):
            return "{" + ", ".join(f"{key} = {value(inner)}" for key, inner in each.items()) + "}"
        return f"[{', '.join(map(value, each))}]" if isinstance(each, list) else json.dumps(each)

    return "".join(f"{key} = {value(each)}\n" for key, each in settings.items())
