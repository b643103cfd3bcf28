"""Takes the bytes of deleted rows out of the database's files."""

import time

from sqlalchemy import Connection, text

from grader.errors import GraderError, OutageError
from grader.store.database import Database
from grader.store.tables import metadata

PATIENCE_S = 5
"""How long to wait for other users of PostgreSQL."""

_SMALL_TABLE = "alembic_version"
_HAS_PASSED = text(
    f"SELECT age(relfrozenxid) < age(CAST(:mark AS xid)) FROM pg_class WHERE oid = '{_SMALL_TABLE}'::regclass"
)


def compact(database: Database) -> None:
    """Rewrites the database's files without what has been deleted. Writers wait meanwhile."""
    rewrite = _rewrite_sqlite if database.is_sqlite else _rewrite_postgresql
    try:
        with database.write_turn(), database.read() as connection:
            rewrite(connection)
    except OutageError as error:
        advice = "Deleted rows may still be in the database's files; run `grader compact` later."
        raise GraderError(f"{advice} {error}") from error


def _rewrite_sqlite(connection: Connection) -> None:
    connection.exec_driver_sql("VACUUM")
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        raise OutageError("Something, perhaps a backup, is still reading it.")


def _rewrite_postgresql(connection: Connection) -> None:
    connection.exec_driver_sql(f"SET lock_timeout = '{PATIENCE_S}s'")  # waiting for a lock holds up everyone behind it
    connection.detach()
    _wait_for_older_transactions(connection)
    # ANALYZE replaces the statistics, which quote values.
    connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(metadata.tables)}")


def _wait_for_older_transactions(connection: Connection) -> None:
    """Returns once VACUUM will drop every row that has been deleted so far.

    VACUUM silently keeps a deleted row while a transaction that began before the deletion is open. That can be one in
    another database, or on a replica. Rewriting a table notes the oldest such transaction as its `relfrozenxid`, so we
    rewrite a small table until that is newer than a mark made now.
    """
    mark = connection.exec_driver_sql("SELECT pg_current_xact_id()::xid").scalar_one()
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        connection.exec_driver_sql(f"VACUUM FULL {_SMALL_TABLE}")
        if connection.scalar(_HAS_PASSED, {"mark": mark}):
            return
        time.sleep(0.2)
    raise OutageError(
        "PostgreSQL keeps them while an older transaction is open on this server or on a replica, "
        "and lets only the tables' owner remove them."
    )
