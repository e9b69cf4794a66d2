"""Three nodes and one replica; a node is killed during an ingest, another during a run, and then two at once.

python -m tests.drills.node_loss WORLD
"""

import json
import sys
import time
from pathlib import Path

import requests

from tests.drills import Shell, cluster, node

NAME = "node-loss"


def ask(url, path):
    return requests.get(f"{url}/{path}", timeout=300).json()


def on_node(action, number):
    node(action, number, "--name", NAME)


def survive(shell, words, ready, victim, url):
    """The command ends well, or else says why not and ends well when repeated."""
    process = shell.start(*words)
    while not ready():
        time.sleep(0.05)
    assert process.poll() is None, "the command ended before the node could be killed"
    on_node("kill", victim)
    _, said = process.communicate()
    print(f"{words[0]}, node {victim} killed: exit {process.returncode}", said.strip(), flush=True)
    if process.returncode:
        assert said.startswith("pharos: ")
        shell(*words)
    print(f"  {shell.check_counts():,} rows exact on two nodes", flush=True)
    on_node("revive", victim)
    assert ask(url, "_cluster/health?wait_for_status=green&wait_for_nodes=3&timeout=240s")["status"] == "green"


def signals(shell):
    listed = json.loads(shell("signals", "list", "--json"))
    return sorted((each["id"], each["tier"], each["cases"], each["prr"], each["paged"]) for each in listed)


def main(world):
    quarters = sorted(world.glob("*.zip"))
    with cluster(NAME, "--nodes", 3) as (urls, folder):
        shell, embedded = Shell(folder / "cluster", world, url=",".join(urls)), Shell(folder / "embedded", world)
        with (shell.home / "pharos.toml").open("a") as settings:
            settings.write("\n[elasticsearch]\nshards = 3\n")

        def work(kind, counter):
            stats = ask(urls[0], f"pharos-adverse-events/_stats/{kind}")
            return stats.get("_all", {}).get("primaries", {}).get(kind, {}).get(counter, 0)

        survive(shell, ["ingest", *quarters], lambda: work("indexing", "index_total") > 30_000, 1, urls[0])
        master = int(ask(urls[0], "_cat/master?format=json")[0]["node"].removeprefix("node-"))
        other = urls[(master + 1) % 3]
        survive(shell, ["run"], lambda: ask(other, "_tasks?actions=*esql*")["nodes"], master, other)
        embedded("ingest", *quarters)
        embedded("run")
        assert signals(shell) == signals(embedded)
        print(f"  {len(signals(shell))} signals equal to the embedded engine's;", shell("audit", "verify").strip())

        for victim in (0, 1):
            on_node("kill", victim)
        print("screen, two nodes killed:", shell("screen", "--min-cases", 1, expect=1).strip())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
