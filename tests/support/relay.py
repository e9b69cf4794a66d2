"""Stands between PHAROS and the real node, to record its requests and to change or lose the answers."""

import json
from dataclasses import dataclass, field

import requests

HEADERS = {"Content-Type": "application/json", "X-Elastic-Product": "Elasticsearch"}


def reply(status, body):
    return status, HEADERS, json.dumps(body).encode()


@dataclass
class Relay:
    """For `serving`."""

    node: str
    faults: list = field(default_factory=list)
    requests: list = field(default_factory=list)

    def fail(self, part, fault, times=1):
        """`fault(forward)` answers the next requests whose path or body holds `part`."""
        self.faults += [(part.encode(), fault)] * times

    def __call__(self, request):
        def forward():
            url, headers = self.node + request.path, dict(request.headers)
            real = requests.request(request.method, url, headers=headers, data=request.body, timeout=60)
            return real.status_code, {name: real.headers[name] for name in HEADERS}, real.content

        self.requests.append(request)
        for n, (part, fault) in enumerate(self.faults):
            if part in request.path.encode() + request.body:
                del self.faults[n]
                return fault(forward)
        return forward()
