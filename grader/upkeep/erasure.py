"""Erases one student."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection, delete, exists, func, select, update

from grader.errors import GraderError
from grader.store import Role
from grader.store.database import Database
from grader.store.launches import name_ending
from grader.store.outbox import ReplyState
from grader.store.people import LTI, SITE, XQUEUE
from grader.store.snapshots import forget_unused_snapshots
from grader.store.tables import (
    extensions,
    jobs,
    members,
    people,
    regrades,
    replies,
    submissions,
    users,
    verdicts,
)
from grader.store.verdicts import State

_AUTHORS = (verdicts.c.author, extensions.c.author, regrades.c.author, regrades.c.applied_by)


@dataclass(frozen=True)
class Holdings:
    """What is stored of one student."""

    student: str
    realm: str
    person_ids: list[int]
    """Several where an account was removed, and another was given its name."""
    submissions: int
    unanswered: int
    courses: int
    has_account: bool


def find(database: Database, student: str, source: str | None) -> list[Holdings]:
    """One id can mean different people in different realms. `source` is "account", "lms" or a realm's own name."""
    if not student:
        raise GraderError("Name the student. An empty name would match everyone whose LMS gave none.")
    realms = defaultdict(list)
    with database.read() as connection:
        for person_id, realm in connection.execute(
            select(people.c.id, people.c.realm).where(people.c.label == student)
        ):
            if source in (None, realm, "account" if realm == SITE else "lms"):
                realms[realm].append(person_id)
        found = [_holdings(connection, student, realm, person_ids) for realm, person_ids in sorted(realms.items())]
    if not found:
        raise GraderError(f"Nothing is stored of {student!r}. Write it exactly as the console shows it.")
    # One LMS can reach us by several XQueue routes, and its anonymous ids are too long to meet another's by chance.
    if len(found) > 1 and not all(each.realm.startswith(XQUEUE) for each in found):
        choices = " or ".join(f"--source {'account' if each.realm == SITE else repr(each.realm)}" for each in found)
        raise GraderError(f"{student!r} is the id of {len(found)} different people. Add {choices}.")
    return found


def erase(database: Database, holdings: Holdings) -> None:
    """Deletes the rows. Their bytes stay in the database's files until it is compacted."""
    theirs = select(submissions.c.id).where(submissions.c.person_id.in_(holdings.person_ids))
    with database.write() as connection:
        if holdings.has_account:
            connection.execute(delete(users).where(users.c.name == holdings.student))
        for column in _AUTHORS:  # what they did as a course's staff stays, without their name
            if holdings.has_account:
                connection.execute(update(column.table).where(column == holdings.student).values({column: "erased"}))
            elif holdings.realm.startswith(LTI):
                signed = column.endswith(name_ending(holdings.person_ids[0]))
                connection.execute(update(column.table).where(signed).values({column: "erased"}))
        for table in (replies, jobs):  # in the order in which a worker locks them
            connection.execute(delete(table).where(table.c.submission_id.in_(theirs)))
        connection.execute(delete(submissions).where(submissions.c.id.in_(theirs)))
        is_administrator = exists().where(people.c.realm == SITE, users.c.name == people.c.key)
        connection.execute(delete(people).where(people.c.id.in_(holdings.person_ids), ~is_administrator))
        forget_unused_snapshots(connection)


def _holdings(connection: Connection, student: str, realm: str, person_ids: list[int]) -> Holdings:
    undelivered = replies.c.state.in_([ReplyState.DUE, ReplyState.ABANDONED])
    unanswered = (submissions.c.state == State.QUEUED) | exists().where(
        replies.c.submission_id == submissions.c.id, undelivered
    )
    counts = select(func.count(), func.count().filter(unanswered)).where(submissions.c.person_id.in_(person_ids))
    total, waiting = connection.execute(counts).one()
    courses = connection.execute(select(func.count()).where(members.c.person_id.in_(person_ids))).scalar_one()
    account = select(users.c.name).where(users.c.name == student, users.c.role == Role.STUDENT)
    has_account = realm == SITE and bool(connection.scalar(account))
    return Holdings(student, realm, person_ids, total, waiting, courses, has_account)
