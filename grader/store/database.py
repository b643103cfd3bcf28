"""Connections, transactions and migrations, for SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, Table, Text, bindparam, create_engine, event, exc, func, make_url
from sqlalchemy.dialects import postgresql, sqlite

from grader.bundled import bundled
from grader.errors import GraderError, OutageError
from grader.settings import Settings
from grader.store.signals import PipeSignals, PostgresSignals, Signals, Topic
from grader.store.turns import TIMEOUT_S, WriteTurns

OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""

# Without these a connection to a host that has gone silent would hang for many minutes.
_POSTGRES_TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "20000",
}
_LOCK = func.pg_advisory_xact_lock(func.hashtextextended(bindparam("name", type_=Text), 0)).select()


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._begin = "BEGIN IMMEDIATE" if self.is_sqlite else "BEGIN"
        self.signals: Signals
        self._turns: WriteTurns | None = None
        try:
            if self.is_sqlite:
                path = Path(url.database or "").absolute()
                self.engine = _sqlite_engine(path)
                shared_folder = path.with_name(f"{path.name}-wake")
                self.signals = PipeSignals(shared_folder)
                self._turns = WriteTurns(shared_folder)
            else:
                self.engine = _postgres_engine(url)
                self.signals = PostgresSignals(self.engine)
        except OSError as error:
            raise GraderError(f"Cannot open the database: {error}") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection with no transaction. Trouble with the database, unlike a wrong statement, is an OutageError."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
            if _is_wrong_statement(error.orig):
                raise
            raise OutageError(f"The database is not available: {error.orig}") from error
        except exc.TimeoutError as error:
            raise OutageError("The database is too busy.") from error

    @contextmanager
    def write(self, *topics: Topic, durable: bool = True) -> Iterator[Connection]:
        """A transaction, on disk when the block ends. Those who wait for one of `topics` are then woken.

        One that is not `durable` does not wait for the disk, so a power cut can undo it until the next one that is.
        That suits a change whose loss only makes work be done again, such as a lease.
        """
        signal = "".join(topics)
        with self.write_turn(), self.read() as connection, self._transaction(connection, signal, durable):
            yield connection
        if signal:
            self.signals.after_commit(signal)

    @contextmanager
    def _transaction(self, connection: Connection, signal: str, durable: bool) -> Iterator[None]:
        with ExitStack() as afterwards:
            opening = [self._begin]  # sent together, since each trip to the database costs more than these do
            if signal:
                opening += self.signals.statements(signal)
            if not durable and self.is_sqlite:
                afterwards.callback(connection.exec_driver_sql, "PRAGMA synchronous = FULL")
                afterwards.callback(connection.rollback)  # that setting cannot change inside a transaction
                connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
            elif not durable:
                opening.append("SET LOCAL synchronous_commit = off")
            connection.exec_driver_sql("; ".join(opening))
            yield
            connection.commit()

    def write_turn(self) -> AbstractContextManager[None]:
        """Whatever changes the database other than through `write` holds this meanwhile."""
        return self._turns.take() if self._turns else nullcontext()

    def lock(self, connection: Connection, name: str) -> None:
        """Holds up other transactions that lock `name`. In SQLite every write already does."""
        if not self.is_sqlite:
            connection.execute(_LOCK, {"name": name})

    def let_others_write(self) -> None:
        """For between the transactions of a long job. SQLite's other writers only get their turn in a pause."""
        if self.is_sqlite:
            time.sleep(0.02)

    def upsert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that can take an ON CONFLICT clause."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def migrate(self, revision: str = "head") -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", str(bundled("alembic")).replace("%", "%%"))
        try:
            with self.write_turn(), self.read() as connection:
                if not self.is_sqlite:
                    _check_encoding(connection)
                else:
                    # Altering a table drops and remakes it, which would cascade to the rows that refer to it.
                    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
                connection.exec_driver_sql(self._begin)
                connection.detach()
                self.lock(connection, "migration")
                config.attributes["connection"] = connection
                with _migrating:
                    command.upgrade(config, revision)
                connection.commit()
        except CommandError as error:
            raise GraderError(f"The database belongs to a newer version of the grader. ({error})") from error
        except exc.DatabaseError as error:
            raise GraderError(f"Cannot open the database: {error.orig}") from error

    def close(self) -> None:
        self.signals.close()
        self.engine.dispose()


_migrating = threading.Lock()  # Alembic keeps its state in module globals


def _is_wrong_statement(error: BaseException | None) -> bool:
    """Drivers raise the same classes for some bugs of ours as for trouble that passes. Only the code tells which."""
    if isinstance(error, sqlite3.Error):
        primary_code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_MISUSE) & 0xFF
        return primary_code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_MISUSE, sqlite3.SQLITE_RANGE)
    # In PostgreSQL: a statement past one of its limits, and one sent in a transaction that has failed.
    return str(getattr(error, "sqlstate", "")).startswith(("54", "25P02"))


def _check_encoding(connection: Connection) -> None:
    encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
    if encoding != "UTF8":
        raise GraderError(
            f"The PostgreSQL database has the encoding {encoding}, which cannot hold all that students write. "
            "Make one with `createdb --encoding UTF8 --template template0 NAME`."
        )


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "grader.db"))
    advice = "GRADER_DATABASE_URL must look like postgresql://user:password@host/name or sqlite:////path/to/file.db"
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise GraderError(advice) from None
    backend = url.get_backend_name()
    if backend not in ("postgresql", "postgres") and (backend != "sqlite" or url.database in (None, "", ":memory:")):
        raise GraderError(advice)
    return url


def _sqlite_engine(path: Path) -> Engine:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise GraderError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or later is needed. "
            "Use a newer Python build, or set GRADER_DATABASE_URL to a PostgreSQL database."
        )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # SQLite gives its other files the mode of this one. Opening a file that exists would drop this process's locks.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": TIMEOUT_S, "isolation_level": None},
        pool_size=8,
        max_overflow=56,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # Two processes that switch a new database to WAL at once do not wait for each other: one is refused.
        for tries_left in reversed(range(50)):
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not tries_left:
                    raise
                time.sleep(0.02)
        for pragma in ("synchronous = FULL", "foreign_keys = ON", "journal_size_limit = 67108864"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    # A client that is cut off in the middle of a transaction must not keep its locks.
    options = {"options": "-c idle_in_transaction_session_timeout=60000", "client_encoding": "utf8"}
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_TIMEOUTS, **options, **url.query})
    try:
        return create_engine(
            url,
            pool_size=8,
            max_overflow=8,
            pool_timeout=8,
            pool_use_lifo=True,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )
    except ImportError as error:
        raise GraderError("PostgreSQL needs its driver: pip install 'simgrader[postgres]'") from error
