"""A loopback relay in front of a cluster, which counts the bytes that the cluster sends."""

import select
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from benchmarks.table import Unmeasured


class Relay(ThreadingTCPServer):
    def __init__(self, url: str) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        node = urlsplit(url)
        account, at, _ = node.netloc.rpartition("@")
        self.url = node._replace(netloc=f"{account}{at}127.0.0.1:{self.server_address[1]}").geturl()
        self.node, self.sizes = (node.hostname, node.port or 80), list[int]()

    @property
    def received(self) -> int:
        """Headers included."""
        return sum(self.sizes)


class _Connection(BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        with socket.create_connection(self.server.node) as node, suppress(ConnectionError):
            others = {self.request: node, node: self.request}
            while True:
                for end in select.select(list(others), [], [])[0]:
                    if not (data := end.recv(1 << 16)):
                        return
                    if end is node:
                        self.server.sizes.append(len(data))
                    others[end].sendall(data)


@contextmanager
def relaying(url: str) -> Iterator[Relay]:
    if not url.startswith("http://") or "," in url:
        raise Unmeasured("needs one node, over plain HTTP")
    with Relay(url) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield relay
        finally:
            relay.shutdown()
