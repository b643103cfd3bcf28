"""Totals over the whole store."""

from msgspec import Struct
from sqlalchemy import case, func, select

from grader.store.columns import Now
from grader.store.database import Database
from grader.store.outbox import ReplyState
from grader.store.slots import IS_RUNNING
from grader.store.tables import jobs, queues, replies, submissions


class Backlog(Struct, frozen=True):
    waiting: int = 0
    running: int = 0
    oldest_s: float = 0.0


class Overview(Struct, frozen=True):
    queues: dict[str, Backlog]
    undelivered: dict[str, int]
    """Replies by state."""


def overview(database: Database) -> Overview:
    running = func.sum(case((IS_RUNNING, 1), else_=0))
    backlogs = select(jobs.c.queue, func.count() - running, running, Now() - func.min(jobs.c.created_at))
    undelivered: dict[str, int] = dict.fromkeys([ReplyState.DUE, ReplyState.ABANDONED], 0)
    states = select(replies.c.state, func.count()).where(replies.c.state.in_(undelivered))
    with database.read() as connection:
        return Overview(
            dict.fromkeys(connection.scalars(select(queues.c.name)), Backlog())
            | {row[0]: Backlog(*row[1:]) for row in connection.execute(backlogs.group_by(jobs.c.queue))},
            {**undelivered, **dict(connection.execute(states.group_by(replies.c.state)).all())},
        )


def verdict_counts(database: Database) -> dict[str, int]:
    """Submissions by the status of their current verdict."""
    statuses = select(submissions.c.status, func.count()).where(submissions.c.status.is_not(None))
    with database.read() as connection:
        return dict(connection.execute(statuses.group_by(submissions.c.status)).all())
