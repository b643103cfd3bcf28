"""Wakes the threads, in this and other processes, that wait for a change in the store.

A signal is only a hint. Whoever waits for one also looks at the store now and then, so a lost signal costs time alone.
"""

import errno
import logging
import os
import secrets
import select
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path

from sqlalchemy import Engine

log = logging.getLogger(__name__)


class Topic(StrEnum):
    """Each is one letter, so several are passed on as one string."""

    JOBS = "j"  # there is work for our workers
    VERDICTS = "v"  # a verdict was stored, a reply fell due or a worker became ready
    LEASES = "l"  # a run was cancelled


class Signals(ABC):
    def __init__(self) -> None:
        self._name = secrets.token_hex(8)
        self._lock = threading.Lock()
        self._subscribers: list[tuple[Topic, Callable[[], object]]] = []
        self._listener: threading.Thread | None = None

    @contextmanager
    def subscribe(self, topic: Topic, wake: Callable[[], object]) -> Iterator[None]:
        """Calls `wake`, from any thread, after each change. It must return at once."""
        with self._lock:
            if self._listener is None:
                self._open()
                self._listener = threading.Thread(target=self._listen, name="signals", daemon=True)
                self._listener.start()
            self._subscribers = [*self._subscribers, (topic, wake)]
        try:
            yield
        finally:
            with self._lock:
                self._subscribers = [entry for entry in self._subscribers if entry[1] is not wake or entry[0] != topic]

    def statements(self, topics: str) -> list[str]:
        """The SQL that a transaction must run for other processes to be woken when it commits."""
        return []

    def after_commit(self, topics: str) -> None:
        self._wake(topics)

    def close(self) -> None:
        with self._lock:
            listener, self._listener = self._listener, None
        if listener is not None:
            os.write(self._stop_writer, b".")
            listener.join(1)
            os.close(self._stop_writer)

    def _wake(self, topics: str) -> None:
        for topic, wake in self._subscribers:
            if topic in topics:
                wake()

    def _open(self) -> None:
        self._stop_reader, self._stop_writer = os.pipe()

    def _readable(self, descriptor: int) -> bool:
        """Waits for data. False once the store is closing."""
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        poll.register(self._stop_reader, select.POLLIN)
        return self._stop_reader not in dict(poll.poll())

    @abstractmethod
    def _listen(self) -> None: ...


class PipeSignals(Signals):
    """For SQLite: each listening process keeps a named pipe beside the database.

    Pipes work between containers that share the folder and, unlike Unix sockets, at a path of any length.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        folder.mkdir(mode=0o700, exist_ok=True)

    def after_commit(self, topics: str) -> None:
        with suppress(OSError):
            for name in os.listdir(self._folder):  # noqa: PTH208 - this runs at each commit, and Paths cost more
                if name != self._name and not name.startswith("."):
                    self._poke(self._folder / name, topics)
        super().after_commit(topics)

    @staticmethod
    def _poke(path: Path, topics: str) -> None:
        with suppress(OSError):
            try:
                pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
            except OSError as error:
                if error.errno == errno.ENXIO:  # nobody reads it: its process was killed
                    path.unlink()
                raise
            try:
                os.write(pipe, topics.encode())
            finally:
                os.close(pipe)

    def _open(self) -> None:
        super()._open()
        # It stays hidden until it has a reader, or it would be taken for a dead one.
        hidden = self._folder / f".{self._name}"
        os.mkfifo(hidden)
        hidden.chmod(0o622)  # the folder keeps others out; a worker run as root must still hear the server
        self._pipe = os.open(hidden, os.O_RDWR)
        hidden.rename(self._folder / self._name)

    def _listen(self) -> None:
        while self._readable(self._pipe):
            self._wake(os.read(self._pipe, 4096).decode())
        (self._folder / self._name).unlink(missing_ok=True)
        os.close(self._pipe)
        os.close(self._stop_reader)


class PostgresSignals(Signals):
    CHANNEL = "grader"

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine

    def statements(self, topics: str) -> list[str]:
        return [f"NOTIFY {self.CHANNEL}, '{topics} {self._name}'"]

    def _listen(self) -> None:
        import psycopg

        arguments, options = self._engine.dialect.create_connect_args(self._engine.url)
        while self._listener is not None:
            try:
                with psycopg.connect(*arguments, **options, autocommit=True) as connection:
                    connection.execute(f"LISTEN {self.CHANNEL}")
                    self._wake("".join(Topic))  # for what was missed while nobody listened
                    while self._readable(connection.fileno()):
                        for notice in connection.notifies(timeout=0):
                            topics, _, sender = notice.payload.partition(" ")
                            if sender != self._name:
                                self._wake(topics)
            except psycopg.Error as error:
                log.debug("not listening for notifications: %s", error)
                time.sleep(0.5)
        os.close(self._stop_reader)
