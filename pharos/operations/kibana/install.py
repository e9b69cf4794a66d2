"""Writing it all to files, or sending it to Kibana."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests
from elasticsearch import Elasticsearch

from pharos.common.errors import PharosError, UsageError
from pharos.operations.kibana.agents import agents, tools
from pharos.operations.kibana.dashboards import saved_objects
from pharos.operations.kibana.roles import roles
from pharos.settings.elasticsearch import ElasticsearchSettings, without_password
from pharos.store.engines.elastic.cluster import Cluster, Json, credentials

_TIMEOUT = 60


def export(prefix: str, folder: Path) -> list[Path]:
    """Each JSON file is the body of one request."""
    bodies = {f"tools/{tool['id']}.json": tool for tool in tools(prefix)}
    bodies |= {f"agents/{agent['id']}.json": agent for agent in agents(prefix)}
    bodies |= {f"roles/{name}.json": role for name, role in roles(prefix).items()}
    texts = {"dashboards.ndjson": saved_objects(prefix)}
    texts |= {name: json.dumps(body, indent=2) + "\n" for name, body in bodies.items()}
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
    """Kibana takes the same account as the cluster."""

    def __init__(self, url: str, space: str | None, settings: ElasticsearchSettings) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise UsageError("Begin Kibana's address with https:// or http://, as in http://localhost:5601.")
        self._url = url.rstrip("/") + (f"/s/{quote(space, safe='')}" if space else "")
        self._place = without_password(self._url)
        self._prefix = settings.index_prefix
        self._verify = str(settings.ca_file) if settings.ca_file else True
        self._session = requests.Session()
        self._session.headers["kbn-xsrf"] = "true"
        account = credentials()
        if "api_key" in account:
            self._session.headers["Authorization"] = f"ApiKey {account['api_key']}"
        elif account:
            self._session.auth = tuple(part.encode() for part in account["basic_auth"])

    def install(self) -> Iterator[str]:
        """Says what was done, step by step. What an earlier install left is replaced."""
        file = ("dashboards.ndjson", saved_objects(self._prefix), "application/ndjson")
        reply = self._json(self._ask("POST", "saved_objects/_import?overwrite=true", files={"file": file}))
        if not reply.get("success"):
            causes = "; ".join(f"{each['id']}: {each['error']['type']}" for each in reply.get("errors", ()))
            raise PharosError(f"Kibana at {self._place} did not import everything ({causes}). It needs 8.19 or later.")
        yield f"Installed {reply['successCount']} data views and dashboards: {self._place}/app/dashboards"
        if self._ask("GET", "agent_builder/tools").status_code in (402, 403, 404):
            yield "Left out the agents: Agent Builder needs Kibana 9.2, an Enterprise subscription and rights to it."
            return
        for current, older in zip(tools(self._prefix), tools(self._prefix, "keyword"), strict=True):
            response = self._put("tools", current)
            self._json(self._put("tools", older) if response.status_code == 400 else response)
        for agent in agents(self._prefix):
            self._json(self._put("agents", agent))
        yield f"Installed {len(tools(self._prefix))} tools and {len(agents(self._prefix))} agents in Agent Builder."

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
        status = response.status_code
        try:
            body = dict(response.json())
        except (ValueError, TypeError):
            raise PharosError(f"The server at {self._place} answered {status}, but not as Kibana does.") from None
        if not response.ok:
            advice = " Set PHAROS_ELASTICSEARCH_API_KEY to a key that may manage Kibana." * (status in (401, 403))
            raise PharosError(f"Kibana at {self._place} answered {status}: {str(body.get('message'))[:300]}.{advice}")
        return body
