"""`pharos kibana`, against a loopback server that follows Kibana's published API."""

import json
import re

import pytest
import yaml

from tests.support.answering import serving
from tests.support.command import pharos


class Kibana:
    def __init__(self, string_type="string", imported=None, workflows="9.4"):
        self.workflows_version = workflows
        self.workflows = {}
        self.string_type = string_type
        self.imported = imported or {"success": True, "successCount": 8}
        self.stored = {}
        self.connectors = {"pharos-watchdog": ".slack", "unknown": ".slack", "bot": ".slack_api", "smtp": ".email"}

    def __call__(self, request):
        status, body = self.answer(request, request.path.removeprefix("/s/safety/api/"))
        return status, {"Content-Type": "application/json"}, json.dumps(body).encode()

    def answer(self, request, path):
        if request.headers["Authorization"] != "ApiKey a2V5" or not request.headers["kbn-xsrf"]:
            return 401, {"message": "Unauthorized"}
        if (
            path == "saved_objects/_import?overwrite=true"
            and b'name="file"; filename="dashboards.ndjson"' in request.body
        ):
            return 200, self.imported
        if path == "actions/connectors":
            return 200, [{"id": id, "name": id, "connector_type_id": kind} for id, kind in self.connectors.items()]
        if path.startswith("workflows") and self.workflows_version and request.headers["x-elastic-internal-origin"]:
            return self.workflow(request.method, path, json.loads(request.body))
        if not (self.string_type and path.startswith("agent_builder/")):
            return 404, {"message": "Not Found"}
        if request.method == "GET":
            return (200 if path in self.stored or path == "agent_builder/tools" else 404), {}
        body = json.loads(request.body)
        path += f"/{body['id']}" if request.method == "POST" else ""
        configuration = body["configuration"]
        types = {parameter["type"] for parameter in configuration.get("params", {}).values()}
        used = {f"agent_builder/tools/{id}" for group in configuration.get("tools", ()) for id in group["tool_ids"]}
        if (
            types - {self.string_type, "date", "integer"}
            or set(re.findall(r"\?(\w+)", configuration.get("query", ""))) != set(configuration.get("params", ()))
            or used - set(self.stored)
            or (path in self.stored) != (request.method == "PUT")
            or (request.method == "PUT" and "id" in body)
        ):
            return 400, {"message": "Bad Request"}
        self.stored[path] = body
        return 200, body

    def workflow(self, method, path, body):
        def save(id, text):
            self.workflows[id] = yaml.safe_load(text)
            return {"id": id, "valid": "unknown" not in text}

        if self.workflows_version == "9.4":
            if not all(re.fullmatch(r"[a-z0-9]([a-z0-9-]*[a-z0-9])?", each["id"]) for each in body["workflows"]):
                return 400, {"message": "Bad Request"}
            if any("taken" in each["yaml"] for each in body["workflows"]):
                return 200, {"created": [], "failed": [{"id": "pharos-tick", "error": "It belongs to another."}]}
            return 200, {"created": [save(each["id"], each["yaml"]) for each in body["workflows"]]}
        if path == "workflows/search":
            return 200, {"results": [{"id": id, "name": each["name"]} for id, each in self.workflows.items()]}
        if "yaml" not in body:
            return 400, {"message": "Bad Request"}
        return 200, save(path.partition("/")[2] if method == "PUT" else f"workflow-{len(self.workflows)}", body["yaml"])


@pytest.fixture(autouse=True)
def api_key(own_environment, monkeypatch):
    monkeypatch.setenv("PHAROS_ELASTICSEARCH_API_KEY", "a2V5")


def install(kibana, *options, expect=0):
    with serving(kibana) as url:
        return pharos("kibana", "install", "--url", url, "--space", "safety", *options, expect=expect)


@pytest.mark.parametrize("string_type", ["string", "keyword"])
def test_install_can_be_repeated_on_either_generation_of_agent_builder(string_type):
    kibana = Kibana(string_type)
    for _ in range(2):
        assert "7 tools and 4 agents" in install(kibana).out
    assert len(kibana.stored) == 11


def test_without_agent_builder_the_dashboards_are_still_installed():
    said = install(Kibana(None)).out
    assert "Installed 8" in said
    assert "Left out the agents" in said


@pytest.mark.parametrize("version", ["9.3", "9.4"])
def test_with_a_token_the_workflows_are_installed_once_however_often(monkeypatch, version):
    kibana = Kibana(workflows=version)
    assert "Left out the workflows" in install(kibana).out
    assert not kibana.workflows
    for token in ("pharos_old", "pharos_new"):
        monkeypatch.setenv("PHAROS_SCHEDULER_TOKEN", token)
        said = install(kibana, "--console-url", "https://pharos.example.org/").out
        assert "Installed 3 workflows" in said and token not in said
    nightly, tick, _ = kibana.workflows.values()
    assert nightly["consts"] == tick["consts"] == {"console_url": "https://pharos.example.org", "token": "pharos_new"}
    assert "as valid" in install(kibana, "--connector", "unknown", expect=1).err
    assert "took no workflow" in install(Kibana(workflows=None), expect=1).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--connector", "gone"], "gone does not exist"),
        (["--connector", "bot"], "is of the type .slack_api"),
        (["--connector", "smtp"], "is of the type .email"),
        (["--mail-to", "it@example.org"], "Kibana has: smtp (smtp)"),
    ],
)
def test_a_watchdog_that_could_not_alert_is_not_installed(monkeypatch, options, cause):
    monkeypatch.setenv("PHAROS_SCHEDULER_TOKEN", "pharos_token")
    kibana = Kibana()
    assert cause in install(kibana, *options, expect=2).err
    assert not kibana.workflows


def test_a_watchdog_that_could_not_read_is_not_installed(monkeypatch, elasticsearch):
    """The cluster answers alike for an index that is forbidden and one that is missing."""
    monkeypatch.setenv("PHAROS_SCHEDULER_TOKEN", "pharos_token")
    for key, value in elasticsearch.items():
        monkeypatch.setenv(f"PHAROS_ELASTICSEARCH_{key.upper()}", value)
    options = ["--connector", "smtp", "--mail-to", "it@example.org"]
    assert "-installer, which `pharos kibana roles` creates" in install(Kibana(), *options, expect=1).err
    pharos("tick")
    assert "Installed 3 workflows" in install(Kibana(), *options).out


def test_an_underscore_in_the_prefix_is_kept_out_of_ids_and_a_refusal_gives_its_cause(monkeypatch):
    monkeypatch.setenv("PHAROS_SCHEDULER_TOKEN", "pharos_token")
    monkeypatch.setenv("PHAROS_ELASTICSEARCH_INDEX_PREFIX", "drug_safety")
    kibana = Kibana()
    install(kibana, "--connector", "pharos-watchdog")
    assert "FROM drug_safety-state" in kibana.workflows["drug--safety-watchdog"]["steps"][0]["with"]["query"]
    refused = install(kibana, "--connector", "pharos-watchdog", "--console-url", "https://taken.example", expect=1)
    assert "pharos-tick It belongs to another." in refused.err


def test_a_failed_import_a_wrong_key_and_a_wrong_server_are_errors(monkeypatch):
    failed = {"success": False, "errors": [{"id": "pharos-health", "error": {"type": "missing_references"}}]}
    assert "pharos-health: missing_references" in install(Kibana(imported=failed), expect=1).err
    assert "not as Kibana does" in install(lambda _: (200, {}, b"<p>Log in"), expect=1).err
    assert "Cannot reach" in install(lambda _: None, expect=1).err
    monkeypatch.setenv("PHAROS_ELASTICSEARCH_API_KEY", "b3RoZXI=")
    assert "401" in install(Kibana(), expect=1).err


def test_export_names_only_the_homes_own_indices(tmp_path, monkeypatch):
    monkeypatch.setenv("PHAROS_ELASTICSEARCH_INDEX_PREFIX", "trial")
    monkeypatch.setenv("PHAROS_SCHEDULER_TOKEN", "pharos-secret")
    files = pharos("kibana", "export", "--out", tmp_path / "out", "--json").json
    texts = [path.read_text() for path in (tmp_path / "out").rglob("*.*")]
    assert len(texts) == len(files) == 19
    assert all("trial" in text and "pharos-" not in text for text in texts)
