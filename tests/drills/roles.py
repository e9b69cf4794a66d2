"""On a node with security: the pipeline's role is enough for its work, and no role allows more than it should.

python -m tests.drills.roles WORLD
"""

import sys
from pathlib import Path

import requests

from tests.drills import Shell, cluster

PASSWORD = "only-for-the-drill"
ROLES = ("pipeline", "installer", "analyst", "viewer")
# Each request, and the roles that may make it.
RIGHTS = {
    ("GET", "pharos-signals/_search"): {"pipeline", "analyst", "viewer"},
    ("GET", "pharos-adverse-events/_search"): {"pipeline", "analyst"},
    ("GET", "pharos-regulatory-reports/_search"): {"pipeline", "analyst"},
    ("GET", "pharos-audit-log/_search"): {"pipeline", "analyst"},
    ("GET", "pharos-state/_search"): {"pipeline", "installer"},
    ("PUT", "pharos-signals/_doc/drill"): {"pipeline"},
    ("PUT", "pharos-audit-log/_doc/000000000001"): set(),
    ("DELETE", "pharos-audit-log/_doc/000000000001"): set(),
    ("DELETE", "pharos-signals/_doc/drill"): set(),
    ("DELETE", "pharos-adverse-events"): set(),
    ("PUT", "another-index"): set(),
}


def main(world):
    with cluster("roles", "--password", PASSWORD) as ((url,), folder):

        def ask(user, method, path, body=None):
            return requests.request(method, f"{url}/{path}", json=body, auth=(user, PASSWORD), timeout=60)

        print(Shell(folder / "admin", world, url=url, password=PASSWORD)("kibana", "roles").strip())
        for role in ROLES:
            account = {"password": PASSWORD, "roles": [f"pharos-{role}"]}
            ask("elastic", "PUT", f"_security/user/{role}", account).raise_for_status()
        rights = ask("elastic", "GET", "_security/role/pharos-pipeline").json()
        key = ask("elastic", "POST", "_security/api_key", {"name": "pipeline", "role_descriptors": rights}).json()

        pipeline = Shell(folder / "pipeline", world, url=url, api_key=key["encoded"])
        for words in (["ingest", *sorted(world.glob("*.zip"))], ["run"], ["tick"], ["doctor"], ["audit", "verify"]):
            pipeline(*words)
        pipeline("backup", folder)
        print(f"The pipeline's key ingests, runs and backs up; {pipeline.check_counts():,} rows are exact.")
        for (method, path), allowed in RIGHTS.items():
            for role in ROLES:
                status = ask(role, method, path, {} if method == "PUT" else None).status_code
                assert status in ((200, 201) if role in allowed else (403,)), (role, method, path, status)
        print(f"Each role was allowed or refused {len(RIGHTS)} requests as intended.")
        print(
            Shell(folder / "viewer", world, url=url.replace("//", f"//viewer:{PASSWORD}@"))("status", expect=1), end=""
        )
        print(Shell(folder / "stranger", world, url=url, password="wrong")("status", expect=1), end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
