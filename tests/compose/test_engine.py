"""Finding the engine, and the way from a sandbox to a worker that is itself a container."""

import hashlib
import json

import psutil
import pytest

from grader.errors import OutageError
from grader.sandbox.engine import Engine
from grader.sandbox.socket_folder import SocketFolder


def test_a_remote_context_is_refused(tmp_path, monkeypatch):
    meta = tmp_path / "contexts/meta" / hashlib.sha256(b"far").hexdigest() / "meta.json"
    meta.parent.mkdir(parents=True)
    endpoint = {"Host": "tcp://127.0.0.1:9", "SkipTLSVerify": False}
    meta.write_text(json.dumps({"Name": "far", "Metadata": {}, "Endpoints": {"docker": endpoint}}))
    (tmp_path / "config.json").write_text('{"currentContext": "far"}')
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    monkeypatch.delenv("DOCKER_CONTEXT", raising=False)
    with pytest.raises(OutageError, match="must be local"):
        Engine().describe()


@pytest.mark.docker
def test_calls_about_many_containers_leave_no_connection_open():
    engine, before = Engine(), psutil.Process().num_fds()
    for number in range(25):
        with engine.api() as api:
            assert api.containers(filters={"name": f"simgrader-absent-{number}"}) == []
    assert psutil.Process().num_fds() - before < 10  # other threads may open a few meanwhile


def sandbox_mount(socket_dir, mounts):
    engine = Engine()
    engine.own_mounts = lambda: mounts
    mount = SocketFolder(engine, socket_dir).mount
    assert mount["ReadOnly"]
    return mount["Type"], mount["Source"]


def test_sandboxes_mount_what_the_worker_has_mounted(tmp_path):
    sockets = tmp_path / "data/sockets"
    volume = {"Type": "volume", "Name": "ours", "Source": "/volumes/ours"}
    bind = {"Type": "bind", "Source": "/srv/grader"}
    assert sandbox_mount(sockets, None) == ("bind", str(sockets))
    assert sandbox_mount(sockets, {str(tmp_path): bind, str(sockets): volume}) == ("volume", "ours")
    assert sandbox_mount(sockets, {str(tmp_path): bind}) == ("bind", "/srv/grader/data/sockets")
    # Never the whole volume, which holds the database too.
    assert sandbox_mount(sockets, {str(sockets.parent): volume}) == ("bind", "/volumes/ours/sockets")
    with pytest.raises(OutageError, match="GRADER_SOCKET_DIR"):
        sandbox_mount(sockets, {"/elsewhere": volume})
