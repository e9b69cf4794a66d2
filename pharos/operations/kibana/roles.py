"""Least-privilege roles. Rights go by index, as those by field or document need a paid licence."""

from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.indices import AUDIT, CASES, REPLACED, REPORTS, SIGNALS, STATE

_READ = ["read", "view_index_metadata"]


def roles(prefix: str) -> dict[str, Json]:
    def rights(indices: list[str], privileges: list[str]) -> Json:
        return {"names": [f"{prefix}-{index}" for index in indices], "privileges": privileges}

    def kibana(privilege: str) -> list[Json]:
        return [{"application": "kibana-.kibana", "privileges": [privilege], "resources": ["*"]}]

    # `maintenance` allows a refresh.
    making = [*_READ, "create_index", "maintenance"]
    return {
        f"{prefix}-pipeline": {
            "cluster": ["monitor"],
            "indices": [
                rights([REPORTS], [*making, "index"]),
                # `auto_configure` lets an embedding model's first vector set the size of its field.
                rights([SIGNALS], [*making, "index", "auto_configure"]),
                rights([CASES, REPLACED, STATE], [*making, "index", "delete"]),
                # It can add to the log, but neither change nor remove an entry.
                rights([AUDIT], [*making, "create_doc"]),
            ],
        },
        # The watchdog runs as whoever installed it, and reads the times of the jobs from the state index.
        f"{prefix}-installer": {"indices": [rights([STATE], _READ)], "applications": kibana("all")},
        # That index also has password hashes and lists of cases, so no other role reads it.
        f"{prefix}-analyst": {
            "indices": [rights([CASES, SIGNALS, REPORTS, AUDIT], _READ)],
            "applications": kibana("read"),
        },
        f"{prefix}-viewer": {"indices": [rights([SIGNALS], _READ)], "applications": kibana("read")},
    }
