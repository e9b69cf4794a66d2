"""A demo that cannot be served, or that would take the place of a running one, erases nothing."""

import socket

import pytest

from tests.support.command import pharos


@pytest.mark.parametrize(("serving", "options"), [(False, "--serve --port {}"), (True, "--serve --port 0"), (True, "")])
def test_the_port_is_found_taken_before_anything_is_erased(tmp_path, serving, options):
    (folder := tmp_path / "demo").mkdir()
    (folder / "pharos.toml").write_text("# The home of `pharos demo`, which empties it each time.")
    (work := folder / "work").touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        if serving:
            (folder / "serving").write_text(str(port))
        assert f"port {port}" in pharos("demo", "--folder", folder, *options.format(port).split(), expect=1).err
    assert work.exists()
