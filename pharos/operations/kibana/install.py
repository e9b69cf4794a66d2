"""Exporting dashboards, agents, roles and workflows to files, or installing them in Kibana."""

import json
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests
import yaml
from elasticsearch import Elasticsearch

from pharos.common.errors import PharosError, UsageError
from pharos.operations.kibana.agents import agents, tools
from pharos.operations.kibana.dashboards import saved_objects
from pharos.operations.kibana.roles import roles
from pharos.operations.kibana.workflows import WorkflowOptions, watchdog_query, workflows
from pharos.settings.elasticsearch import ElasticsearchSettings, without_password
from pharos.store.engines.elastic.cluster import Cluster, Json, Refused, credentials

_TIMEOUT = 60
_NOT_OFFERED = (402, 403, 404)


def export(prefix: str, plan: WorkflowOptions, folder: Path) -> list[Path]:
    """Write everything to files, and return their paths. Each JSON file is the body of one request."""
    bodies = {f"tools/{tool['id']}.json": tool for tool in tools(prefix)}
    bodies |= {f"agents/{agent['id']}.json": agent for agent in agents(prefix)}
    bodies |= {f"roles/{name}.json": role for name, role in roles(prefix).items()}
    texts = {"dashboards.ndjson": saved_objects(prefix)}
    texts |= {name: json.dumps(body, indent=2) + "\n" for name, body in bodies.items()}
    texts |= {f"workflows/{name}.yaml": text for name, text in workflows(prefix, plan).items()}
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return [folder / name for name in texts]


def install_roles(settings: ElasticsearchSettings) -> list[str]:
    if not settings.chosen:
        raise UsageError("Name the cluster, in PHAROS_ELASTICSEARCH_URL or in [elasticsearch].")
    cluster, wanted = Cluster(settings), roles(settings.index_prefix)
    for name, role in wanted.items():
        cluster.call(partial(_put_role, name, role))
    return list(wanted)


def _put_role(name: str, role: Json, es: Elasticsearch) -> Any:
    return es.security.put_role(name=name, **role)


class Kibana:
    """A client for Kibana, with the cluster's credentials. Each install replaces the last, and says what it did."""

    def __init__(self, url: str, space: str | None, settings: ElasticsearchSettings) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise UsageError("Begin Kibana's address with https:// or http://, as in http://localhost:5601.")
        self._url = url.rstrip("/") + (f"/s/{quote(space, safe='')}" if space else "")
        self._place = without_password(self._url)
        self._settings, self._prefix = settings, settings.index_prefix
        self._verify = str(settings.ca_file) if settings.ca_file else True
        self._session = requests.Session()
        # Kibana 9.3 hides its workflows from a request without the second.
        self._session.headers.update({"kbn-xsrf": "true", "x-elastic-internal-origin": "Kibana"})
        account = credentials()
        if "api_key" in account:
            self._session.headers["Authorization"] = f"ApiKey {account['api_key']}"
        elif account:
            self._session.auth = tuple(part.encode() for part in account["basic_auth"])

    def install_dashboards(self) -> str:
        file = ("dashboards.ndjson", saved_objects(self._prefix), "application/ndjson")
        reply = self._json(self._ask("POST", "saved_objects/_import?overwrite=true", files={"file": file}))
        if not reply.get("success"):
            causes = "; ".join(f"{each['id']}: {each['error']['type']}" for each in reply.get("errors", ()))
            raise PharosError(f"Kibana at {self._place} did not import everything ({causes}). It needs 8.19 or later.")
        return f"Installed {reply['successCount']} data views and dashboards: {self._place}/app/dashboards"

    def install_agents(self) -> str:
        if self._ask("GET", "agent_builder/tools").status_code in _NOT_OFFERED:
            return "Left out the agents: Agent Builder needs Kibana 9.2, an Enterprise subscription and rights to it."
        for current, older in zip(tools(self._prefix), tools(self._prefix, "keyword"), strict=True):
            response = self._put("tools", current)
            self._json(self._put("tools", older) if response.status_code == 400 else response)
        for agent in agents(self._prefix):
            self._json(self._put("agents", agent))
        return f"Installed {len(tools(self._prefix))} tools and {len(agents(self._prefix))} agents in Agent Builder."

    def install_workflows(self, plan: WorkflowOptions) -> str:
        """Install the workflows. A Kibana without them is an error, since nothing would start the jobs."""
        # Kibana checks neither of these, and a watchdog that cannot work would fail only when it is needed.
        self._check_connector(plan)
        self._check_watchdog_can_read(plan)
        wanted = workflows(self._prefix, plan)
        body = {"workflows": [{"id": name, "yaml": text} for name, text in wanted.items()]}
        response = self._ask("POST", "workflows?overwrite=true", json=body)
        if response.status_code in _NOT_OFFERED:
            raise PharosError(
                f"Kibana at {self._place} took no workflow. They need Kibana 9.3 with Workflows turned on, "
                "a subscription and rights to them."
            )
        if response.status_code == 400:
            saved = [self._put_workflow(text) for text in wanted.values()]
        else:
            reply = self._json(response)
            if failed := reply.get("failed"):
                causes = "; ".join(f"{each.get('id', '')} {each['error']}".strip() for each in failed)
                raise PharosError(f"Kibana at {self._place} refused a workflow: {causes[:500]}")
            saved = [*reply.get("created", ()), *reply.get("updated", ())]
        if sum(each.get("valid", True) for each in saved) != len(wanted):
            raise PharosError(f"Kibana did not accept every workflow as valid. See why at {self._place}/app/workflows")
        return f"Installed {len(wanted)} workflows, which start jobs at {plan.console_url}: {self._place}/app/workflows"

    def _check_connector(self, plan: WorkflowOptions) -> None:
        """Refuse a missing or unsuitable connector. A Slack step takes only the webhook kind, and not `.slack_api`."""
        listed = self._body(self._ask("GET", "actions/connectors"), list)
        connectors, kind = {each["id"]: each for each in listed}, f".{plan.channel}"
        if not (found := connectors.get(plan.connector)):
            fault = "does not exist, or this account may not see it"
        elif found["connector_type_id"] != kind:
            fault = f"is of the type {found['connector_type_id']}"
        elif found.get("is_missing_secrets"):
            fault = "lacks its secrets"
        else:
            return
        fitting = [f"{id} ({each['name']})" for id, each in connectors.items() if each["connector_type_id"] == kind]
        raise UsageError(
            f"No workflow was installed, since the watchdog's connector {plan.connector} {fault}. Give --connector the "
            "id of a Slack webhook connector, or of a mail connector together with --mail-to. "
            f"Of the type {kind}, Kibana has: {', '.join(fitting) or 'none'}."
        )

    def _check_watchdog_can_read(self, plan: WorkflowOptions) -> None:
        """Try the watchdog's query with this account, since a scheduled workflow runs as whoever installed it."""
        if not self._settings.chosen:
            return
        query = watchdog_query(self._prefix, plan.night)
        try:
            Cluster(self._settings).call(lambda es: es.esql.query(query=query))
        except Refused as refusal:
            if refusal.status not in (400, 403):
                raise
            raise PharosError(
                f"No workflow was installed, since this account cannot read {self._prefix}-state, and the watchdog "
                f"would run as it. Give it the role {self._prefix}-installer, which `pharos kibana roles` creates. "
                "If PHAROS has stored nothing in this cluster yet, run `pharos tick` first."
            ) from None

    def _put_workflow(self, text: str) -> Json:
        """Create or replace one workflow by its name. Kibana 9.3 has no bulk call, and chooses the ids itself."""
        name = yaml.safe_load(text)["name"]
        found = self._ask("POST", "workflows/search", json={"query": name, "limit": 100, "page": 1})
        for each in self._json(found).get("results", ()) if found.ok else ():
            if each["name"] == name:
                return self._json(self._ask("PUT", f"workflows/{quote(each['id'], safe='')}", json={"yaml": text}))
        return self._json(self._ask("POST", "workflows", json={"yaml": text}))

    def _put(self, collection: str, body: Json) -> requests.Response:
        path = f"agent_builder/{collection}"
        if self._ask("GET", f"{path}/{body['id']}").status_code == 404:
            return self._ask("POST", path, json=body)
        return self._ask("PUT", f"{path}/{body['id']}", json={k: v for k, v in body.items() if k not in ("id", "type")})

    def _ask(self, method: str, path: str, **options: Any) -> requests.Response:
        url = f"{self._url}/api/{path}"
        try:
            return self._session.request(
                method, url, timeout=_TIMEOUT, verify=self._verify, allow_redirects=False, **options
            )
        except requests.exceptions.SSLError:
            advice = "If it has a certificate authority of its own, name that file in [elasticsearch] ca_file."
            raise PharosError(f"Cannot make a trusted TLS connection to Kibana at {self._place}. {advice}") from None
        except requests.RequestException:
            raise PharosError(f"Cannot reach Kibana at {self._place}. Check the address, and that it runs.") from None

    def _json(self, response: requests.Response) -> Json:
        return dict(self._body(response, dict))

    def _body(self, response: requests.Response, expected: type[Any]) -> Any:
        status = response.status_code
        try:
            body: Any = response.json()
        except ValueError:
            body = None
        if not isinstance(body, expected if response.ok else dict):
            raise PharosError(f"The server at {self._place} answered {status}, but not as Kibana does.")
        if not response.ok:
            advice = " Set PHAROS_ELASTICSEARCH_API_KEY to a key that may manage Kibana." * (status in (401, 403))
            raise PharosError(f"Kibana at {self._place} answered {status}: {str(body.get('message'))[:300]}.{advice}")
        return body
