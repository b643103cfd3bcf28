"""Deletes submissions that have been finished with for a long time, and then what was kept only for their sake."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Connection, FromClause, Select, Table, bindparam, delete, exists, func, select

from grader.runtime.retries import ErrorGuard
from grader.store.columns import Now
from grader.store.database import Database
from grader.store.lti_tables import lti_sessions, lti_tickets, lti_visits
from grader.store.outbox import ReplyState
from grader.store.people import SITE
from grader.store.regrades import KEEP_PREVIEWS_S
from grader.store.snapshots import forget_unused_snapshots
from grader.store.tables import (
    assignments,
    deliveries,
    extensions,
    grade_addresses,
    grades,
    jobs,
    members,
    people,
    proposals,
    regrades,
    replies,
    submissions,
    verdicts,
)

log = logging.getLogger(__name__)

BATCH = 100
EVERY_S = 3600


def _is_finished(submission: FromClause, cutoff: ColumnElement[float]) -> ColumnElement[bool]:
    def has(table: Table, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
        return exists().where(table.c.submission_id == submission.c.id, *conditions).correlate(submission)

    previews = select(regrades.c.id).where(regrades.c.counts.is_(None), regrades.c.created_at > Now() - KEEP_PREVIEWS_S)
    return (
        (submission.c.received_at < cutoff)
        & ~has(jobs)
        & ~has(replies, replies.c.state.in_([ReplyState.DUE, ReplyState.ABANDONED]))
        & ~has(proposals, proposals.c.regrade_id.in_(previews))
        & ~has(verdicts, verdicts.c.created_at >= cutoff)
        & ~has(deliveries, deliveries.c.tried_at >= cutoff)
    )


def _running_courses(cutoff: ColumnElement[float]) -> Select[int]:
    """Those with a date after the cut-off: an opening, a due time or the end of an extension."""
    dated = assignments.alias("dated")
    extended = exists().where(extensions.c.assignment_id == dated.c.id, extensions.c.due_at >= cutoff)
    return select(dated.c.course_id).where((dated.c.opens_at >= cutoff) | (dated.c.due_at >= cutoff) | extended)


def _expired(days: int) -> ColumnElement[bool]:
    """A person's work in a course goes all at once, or pruning would lower a grade and hand back attempts."""
    cutoff = Now() - days * 86_400.0
    other, beside = submissions.alias("other"), assignments.alias("beside")
    unfinished = (
        select(1)
        .join_from(other, beside, beside.c.id == other.c.assignment_id)
        .where(other.c.person_id == submissions.c.person_id, beside.c.course_id == assignments.c.course_id)
        .where(~_is_finished(other, cutoff))
        .correlate(submissions, assignments)
    )
    in_use = exists().where(
        assignments.c.id == submissions.c.assignment_id,
        assignments.c.course_id.in_(_running_courses(cutoff)) | unfinished.exists(),
    )
    return _is_finished(submissions, cutoff) & ~in_use.correlate(submissions)


def count_expired(database: Database, days: int) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count(submissions.c.id)).where(_expired(days))).scalar_one()


def prune(database: Database, days: int, stop: threading.Event | None = None) -> int:
    """Returns how many submissions it deleted. It works in short transactions, so that grading goes on."""
    stop = stop or threading.Event()
    batch = select(submissions.c.id, submissions.c.person_id).where(_expired(days)).order_by(submissions.c.id)
    deleted = after = 0
    while not stop.wait(0.02):  # SQLite's other writers only get their turn in a pause
        with database.read() as connection:
            rows = connection.execute(batch.where(submissions.c.id > after).limit(BATCH)).all()
        if not rows:
            break
        chosen: ColumnElement[bool] = submissions.c.id.in_([row.id for row in rows])
        chosen |= submissions.c.person_id.in_({row.person_id for row in rows}) & submissions.c.assignment_id.is_not(
            None
        )
        with database.write() as connection:
            gone = delete(submissions).where(chosen, _expired(days))
            owners = connection.execute(gone.returning(submissions.c.assignment_id, submissions.c.person_id)).all()
            _forget_grades(connection, {(each, person_id) for each, person_id in owners if each})
        deleted += len(owners)
        after = rows[-1].id
    with database.write() as connection:
        _forget_people(connection, Now() - days * 86_400.0)
        forget_unused_snapshots(connection)
        for table in (lti_sessions, lti_tickets):
            connection.execute(delete(table).where(table.c.expires_at < Now()))
    return deleted


def _forget_grades(connection: Connection, owners: set[tuple[int, int]]) -> None:
    """Each owner is an assignment and a person. No message goes out: the LMS keeps the grade that it has."""
    rows = [{"assignment": assignment_id, "person": person_id} for assignment_id, person_id in sorted(owners)]
    for table in (grades, grade_addresses) if rows else ():
        theirs = (table.c.assignment_id == bindparam("assignment")) & (table.c.person_id == bindparam("person"))
        connection.execute(delete(table).where(theirs), rows)


def _forget_people(connection: Connection, cutoff: ColumnElement[float]) -> None:
    """Accounts stay, with their places in courses. Of anyone else, nothing outlasts their work."""
    has_account = (people.c.realm == SITE) & people.c.key.is_not(None)
    has_work = exists().where(submissions.c.person_id == people.c.id)
    has_visited = exists().where(lti_visits.c.person_id == people.c.id, lti_visits.c.expires_at >= cutoff)
    is_member = exists().where(
        members.c.person_id == people.c.id,
        (members.c.changed_at >= cutoff) | members.c.course_id.in_(_running_courses(cutoff)),
    )
    unused = ~has_account & ~has_work & ~has_visited & ~is_member
    # Locking first passes over one whose new submission is being stored just now, and would be deleted with them.
    lock = select(people.c.id).where(unused).with_for_update(skip_locked=True)
    locked = connection.scalars(lock).all()
    for start in range(0, len(locked), BATCH):
        connection.execute(delete(people).where(people.c.id.in_(locked[start : start + BATCH]), unused))
    ended = select(assignments.c.id).where(
        assignments.c.due_at < cutoff, assignments.c.course_id.not_in(_running_courses(cutoff))
    )
    has_grade = exists().where(
        grades.c.assignment_id == extensions.c.assignment_id, grades.c.person_id == extensions.c.person_id
    )
    personal = extensions.c.person_id.is_not(None) & extensions.c.assignment_id.in_(ended)
    connection.execute(delete(extensions).where(personal, ~has_grade))


@contextmanager
def pruning(database: Database, days: int) -> Iterator[None]:
    """Prunes now and every hour, in a thread of its own."""
    stop = threading.Event()

    def keep_pruning() -> None:
        guard = ErrorGuard("retention")
        while not stop.is_set():
            with guard.round():
                if deleted := prune(database, days, stop):
                    log.info("deleted old submissions", extra={"count": deleted, "retention_days": days})
            stop.wait(EVERY_S)

    thread = threading.Thread(target=keep_pruning, name="retention", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(1)
