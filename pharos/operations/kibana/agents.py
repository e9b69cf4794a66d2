"""The queries in `esql/` as Agent Builder tools, and the agents that use them."""

from itertools import takewhile
from typing import Any

import yaml

from pharos.common.resources import resource
from pharos.store.engines.elastic.cluster import Json
from pharos.store.queries import PARAMETER, query_text


def tools(prefix: str, string_type: str = "string") -> list[Json]:
    """The definition of each tool. For Kibana 9.2 and 9.3, `string_type` must be `keyword`."""
    names = {name for agent in _definitions()["agents"].values() for name in agent["tools"]}
    return [_tool(prefix, name, string_type) for name in sorted(names)]


def agents(prefix: str) -> list[Json]:
    definitions = _definitions()
    return [
        {
            "id": f"{prefix}-{name}",
            "name": f"{prefix} {name}".upper(),
            "description": agent["description"],
            "labels": [prefix],
            "configuration": {
                "instructions": f"{definitions['shared']}\n{agent['instructions']}",
                "tools": [{"tool_ids": [f"{prefix}.{tool}" for tool in agent["tools"]]}],
            },
        }
        for name, agent in definitions["agents"].items()
    ]


def _tool(prefix: str, name: str, string_type: str) -> Json:
    """One query as a tool. Its description and parameters come from the comment at the top of its file."""
    lines = query_text(name, prefix).splitlines()
    heading = list(takewhile(lambda line: line.startswith("//"), lines))
    parameters = {
        found[1]: {"type": string_type if found[2] == "string" else found[2], "description": found[3]}
        for found in filter(None, map(PARAMETER.fullmatch, heading))
    }
    return {
        "id": f"{prefix}.{name}",
        "type": "esql",
        "description": " ".join(line.removeprefix("// ") for line in heading if not PARAMETER.fullmatch(line)),
        "tags": [prefix],
        "configuration": {"query": "\n".join(x for x in lines if not x.startswith("//")), "params": parameters},
    }


def _definitions() -> Any:
    return yaml.safe_load(resource("templates", "kibana", "agents.yaml").read_bytes())
