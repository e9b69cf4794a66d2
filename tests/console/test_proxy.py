"""Single sign-on through a real nginx, set up as docs/security.md says."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2 as httpx
import pytest

from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.records.signal import Signal
from tests.support.browser import served
from tests.support.findings import page
from tests.support.forms import send

MANUAL = Path(__file__).parents[2] / "docs" / "security.md"
SCRATCH = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))


@contextmanager
def nginx(folder, upstream):
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin") or pytest.skip("needs nginx")
    location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    location = location.replace("http://127.0.0.1:8000", upstream).replace("/etc/nginx", str(folder))
    (folder / "pharos.htpasswd").write_text("lead@example.org:{PLAIN}open\nstranger:{PLAIN}open\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {SCRATCH} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            # It writes this file once it listens.
            while process.poll() is None and not (folder / "nginx.pid").exists():
                time.sleep(0.02)
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_the_proxy_says_who_is_there(make_home, monkeypatch, tmp_path):
    monkeypatch.setenv("PHAROS_PROXY_SECRET", "A LONG RANDOM VALUE")
    home = make_home(console={"proxy_header": "X-Forwarded-User"})
    signal = page(home)
    for name, role in (("lead@example.org", Role.REVIEWER), ("admin", Role.ADMIN)):
        create_account(home, name, role, None, actor="test")
    claim = {"X-Forwarded-User": "admin"}
    with (
        served(home) as direct,
        nginx(tmp_path, direct) as address,
        httpx.Client(base_url=address, auth=("lead@example.org", "open"), trust_env=False, timeout=10) as lead,
    ):
        assert lead.get("/api/v1/me", headers=claim).json()["name"] == "lead@example.org"
        assert lead.get("/").status_code == 200
        reply = send(lead, f"/signals/{signal}", f"/signals/{signal}/comments", text="Through the proxy.")
        assert reply.status_code == 303
        assert "has no account" in lead.get("/", auth=("stranger", "open")).text
        assert lead.get("/", auth=None, headers=claim).status_code == 401
        assert lead.get(f"{direct}/api/v1/me", headers=claim).status_code == 401
    assert [each.actor for each in home.records.require(Signal, signal).comments] == ["lead@example.org"]
