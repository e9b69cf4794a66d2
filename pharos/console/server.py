"""Running the console."""

import gc
import ipaddress
import socket
import sys

import uvicorn

from pharos.common.errors import PharosError, UsageError
from pharos.console.app import create_app
from pharos.home import Home
from pharos.records.account import Account
from pharos.settings.base import secret

# A request releases the GIL at each read. With the default of 5 ms, it waits that long each time if a chart is drawing.
_TURN_SECONDS = 0.0005


def serve(home: Home, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve until interrupted."""
    if home.settings.console.proxy_header and not secret("PROXY_SECRET"):
        raise UsageError("With `console.proxy_header`, set PHAROS_PROXY_SECRET too, and have the proxy send it.")
    with _listen(host, port) as listener:
        server = create_server(home)
        address, port = listener.getsockname()[:2]
        print(f"The console is at http://{f'[{host}]' if ':' in host else host}:{port}/ (Ctrl+C stops it).", flush=True)
        if not any(home.records.scan(Account)):
            print("Nobody can log in yet. Run `pharos users add NAME --role admin`.", file=sys.stderr)
        if not ipaddress.ip_address(address).is_loopback:
            print("Other hosts can reach this address: put a proxy with TLS in front of it.", file=sys.stderr)
        sys.setswitchinterval(_TURN_SECONDS)
        # Otherwise each full collection stops all requests, to go through the libraries' objects again.
        gc.freeze()
        server.run([listener])


def create_server(home: Home) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(home),
        # A URL can hold a case id, or the words of a search in narratives.
        access_log=False,
        log_level="warning",
        server_header=False,
        forwarded_allow_ips=list(home.settings.console.trusted_proxies),
    )
    return uvicorn.Server(config)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise PharosError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from error
    # Connections inherit this. Without it, a small body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
