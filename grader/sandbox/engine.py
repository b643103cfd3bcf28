"""The connection to Docker."""

import contextlib
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docker
import docker.errors
from docker.context import ContextAPI

from grader.errors import OutageError

TIMEOUT_S = 300
"""Importing an image on a slow disk is the longest call."""


class Engine:
    def __init__(self) -> None:
        self._local = threading.local()

    @contextlib.contextmanager
    def api(self) -> Iterator[Any]:
        """This thread's client. Whatever goes wrong with the engine, or with our files for it, is an outage."""
        try:
            if not hasattr(self._local, "client"):
                # Rootless Docker is set up as a context, and so is many a remote engine.
                host = os.environ.get("DOCKER_HOST") or ContextAPI.kwargs_from_context().get("base_url")
                if host and not host.startswith(("unix:", "http+unix:")):
                    raise OutageError(
                        f"DOCKER_HOST or Docker's context names {host}, but the engine must be local, on a Unix socket."
                    )
                self._local.client = docker.from_env(timeout=TIMEOUT_S).api
                self._local.client.trust_env = False  # no proxy applies, and looking for one is half of a call's cost
            # The SDK would keep an idle connection for each URL, so for each container. A closed client reconnects.
            with contextlib.closing(self._local.client) as client:
                yield client
        except docker.errors.APIError as error:
            raise OutageError(f"The Docker engine refused a request: {error.explanation}") from error
        except (docker.errors.DockerException, OSError) as error:
            cause: BaseException = error
            while cause.__context__:  # the SDK wraps "No such file" in three layers
                cause = cause.__context__
            raise OutageError(
                f"The Docker engine cannot be used ({cause}). Check that `docker info` works for this user."
            ) from error

    def describe(self) -> dict[str, Any]:
        with self.api() as api:
            info: dict[str, Any] = api.info()
        if info["KernelVersion"] != os.uname().release:
            raise OutageError(
                "The Docker engine runs on another kernel, so it cannot share sockets with this process. "
                "With Docker Desktop, run the service with `docker compose up`."
            )
        return info

    def own_mounts(self) -> dict[str, Any] | None:
        """By destination, if this process is in one of this engine's containers.

        A container's host name can be anything, but the file that holds it is in a folder named by the container's id.
        """
        with self.api() as api, contextlib.suppress(docker.errors.NotFound):
            table = Path("/proc/self/mountinfo").read_bytes()
            if found := re.search(rb"/([0-9a-f]{64})/hostname /etc/hostname ", table):
                return {mount["Destination"]: mount for mount in api.inspect_container(found[1].decode())["Mounts"]}
        return None


def no_new_privileges(info: dict[str, Any]) -> list[str]:
    """That security option, unless the engine that `info` describes is Ubuntu's snap, which starts no program with it.

    A sandbox's supervisor sets the same flag by itself.
    """
    return [] if info.get("DockerRootDir", "").startswith("/var/snap/") else ["no-new-privileges"]
