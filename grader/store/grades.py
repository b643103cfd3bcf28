"""Each person's grade for each assignment, kept up to date.

Whatever can change a grade ends in `recount`: a submission, a verdict, a regrade, an override, an extension, a change
of section, an edited assignment. It stores what `counting.count` says and, where an LMS takes the grade, queues a
message in the same transaction.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import ColumnElement, Connection, Row, bindparam, or_, select, update

from grader.errors import GraderError
from grader.store import outbox
from grader.store.counting import Attempt, Mark, Progress, Rule, Terms, count
from grader.store.database import Database
from grader.store.lti_tables import lti_contexts
from grader.store.outbox import Channel
from grader.store.roles import CourseRole
from grader.store.signals import Topic
from grader.store.tables import assignments, courses, extensions, grade_addresses, grades, members, submissions

BATCH = 500
MANY_GRADES = "many grades"
"""A transaction that changes several people's grades takes this lock first, or two could deadlock."""

TERMS = assignments.c["points", "opens_at", "due_at", "late_per_day", "attempts", "rule"]
MARK = grades.c["counted_id", "score", "late_days", "attempts", "progress", "measure", "is_final"]
_THIS = (grades.c.assignment_id == bindparam("assignment")) & (grades.c.person_id == bindparam("person"))


class NoAttemptsError(GraderError):
    """The student has used all the attempts that an assignment gives. The message is for them."""


class GradeAddress(Struct, frozen=True, kw_only=True):
    """Where one person's grade for one assignment is sent, each time that it changes."""

    channel: Channel
    destination: str
    url: str
    header: str


def read_terms(row: Row[*tuple[Any, ...]]) -> Terms:
    """From a row that has the columns `TERMS`."""
    return Terms(
        points=row.points,
        opens_at=row.opens_at,
        due_at=row.due_at,
        late_per_day=row.late_per_day,
        attempts=row.attempts,
        rule=Rule(row.rule),
    )


def read_mark(row: Row[*tuple[Any, ...]]) -> Mark:
    """From a row that has the columns `MARK`."""
    return Mark(
        counted_id=row.counted_id,
        score=row.score,
        late_days=row.late_days,
        attempts=row.attempts,
        progress=Progress(row.progress),
        measure=row.measure,
        is_final=row.is_final,
    )


def personal_terms(connection: Connection, assignment_id: int, person_ids: Collection[int]) -> dict[int, Terms]:
    """An assignment's terms for each person, with their own extension and their section's."""
    terms = read_terms(connection.execute(select(*TERMS).where(assignments.c.id == assignment_id)).one())
    theirs = or_(extensions.c.person_id == members.c.person_id, extensions.c.section == members.c.section)
    query = (
        select(members.c.person_id, extensions.c.due_at, extensions.c.more_attempts)
        .select_from(assignments)
        .join(members, members.c.course_id == assignments.c.course_id)
        .join(extensions, (extensions.c.assignment_id == assignments.c.id) & theirs)
        .where(assignments.c.id == assignment_id, members.c.person_id.in_(person_ids))
    )
    found = dict.fromkeys(person_ids, terms)
    for person_id, due_at, more_attempts in connection.execute(query):
        found[person_id] = found[person_id].extended([(due_at, more_attempts)])
    return found


def begin(database: Database, connection: Connection, assignment_id: int, person_ids: Collection[int]) -> None:
    """Gives each person a row, which is what `recount` locks and fills."""
    rows = [asdict(Mark()) | {"assignment_id": assignment_id, "person_id": each} for each in person_ids]
    connection.execute(database.upsert(grades).on_conflict_do_nothing(), rows)


def require_attempt(connection: Connection, assignment_id: int, person_id: int) -> None:
    """Raises NoAttemptsError unless one is left. The person's other submissions wait until this transaction ends."""
    used = select(grades.c.attempts).where(_THIS).with_for_update()
    attempts = connection.execute(used, {"assignment": assignment_id, "person": person_id}).scalar_one()
    limit = personal_terms(connection, assignment_id, [person_id])[person_id].attempts
    if limit is not None and attempts >= limit:
        raise NoAttemptsError(f"You have no attempts left: this assignment gives you {limit}.")


def recount(connection: Connection, assignment_id: int, person_ids: Collection[int]) -> None:
    """Works these people's grades out afresh, and queues a message for each that changed and has an address."""
    stored = select(grades.c.person_id, grades.c.section, *MARK).where(
        grades.c.assignment_id == assignment_id, grades.c.person_id.in_(person_ids)
    )
    # The lock comes first, so that what is read below is no older than what another transaction stored.
    before = {row.person_id: row for row in connection.execute(stored.order_by(grades.c.person_id).with_for_update())}
    if not before:
        return
    terms = personal_terms(connection, assignment_id, list(before))
    attempts = _attempts(connection, assignment_id, list(before))
    sections = _sections(connection, assignment_id, list(before))
    updates, to_send = [], {}
    for person_id, row in before.items():
        mark, section = count(attempts[person_id], terms[person_id]), sections.get(person_id)
        if (mark, section) != (read_mark(row), row.section):
            updates.append(asdict(mark) | {"section": section, "assignment": assignment_id, "person": person_id})
        if (mark.counted_id, mark.score) != (row.counted_id, row.score):
            to_send[person_id] = mark
    if updates:
        connection.execute(update(grades).where(_THIS), updates)
    if to_send:
        addressed = select(grade_addresses.c.id, grade_addresses.c.person_id).where(
            grade_addresses.c.assignment_id == assignment_id, grade_addresses.c.person_id.in_(to_send)
        )
        for address_id, person_id in connection.execute(addressed).all():
            outbox.queue_grade(connection, address_id, to_send[person_id])


def recount_everyone(database: Database) -> None:
    """Catches up with each assignment whose terms have changed.

    It works in short transactions, so that grading goes on. If it is cut off, the next call finishes the work.
    """
    behind = select(assignments.c.id, assignments.c.edition).where(
        assignments.c.counted_edition < assignments.c.edition
    )
    with database.read() as connection:
        pending = connection.execute(behind).all()
    for assignment_id, edition in pending:
        people = select(grades.c.person_id).where(grades.c.assignment_id == assignment_id)
        after: int | None = 0
        while after is not None:
            with database.write(Topic.VERDICTS) as connection:
                database.lock(connection, MANY_GRADES)
                batch = people.where(grades.c.person_id > after).order_by(grades.c.person_id).limit(BATCH)
                person_ids = connection.scalars(batch).all()
                recount(connection, assignment_id, person_ids)
                after = person_ids[-1] if len(person_ids) == BATCH else None
                if after is None:
                    done = update(assignments).where(assignments.c.id == assignment_id)
                    connection.execute(done.values(counted_edition=edition))
            if after is not None:
                database.let_others_write()


def adopt(database: Database, connection: Connection, course_id: int, *conditions: ColumnElement[bool]) -> None:
    """Counts what members sent here for a task before it was their assignment, unless that was before it opened.

    A course from an LMS starts empty, or a copy of it would take up the work of last term's, once that is removed.
    """
    newer_lms_course = (
        select(1)
        .join_from(lti_contexts, courses)
        .where(courses.c.id == course_id, courses.c.created_at > submissions.c.received_at)
    )
    query = (
        select(assignments.c.id.label("assignment_id"), submissions.c.id, submissions.c.person_id)
        .select_from(assignments)
        .join(members, members.c.course_id == assignments.c.course_id)
        .join(
            submissions, (submissions.c.person_id == members.c.person_id) & (submissions.c.task == assignments.c.task)
        )
        .where(assignments.c.course_id == course_id, submissions.c.assignment_id.is_(None), *conditions)
        .where(members.c.role == CourseRole.STUDENT)
        .where(~newer_lms_course.exists())
        .where(assignments.c.opens_at.is_(None) | (submissions.c.submitted_at >= assignments.c.opens_at))
        .order_by(assignments.c.id)
        .limit(BATCH)
    )
    while rows := connection.execute(query).all():
        assignment_id = rows[0].assignment_id
        taken = [row for row in rows if row.assignment_id == assignment_id]
        chosen = submissions.c.id.in_([row.id for row in taken])
        connection.execute(update(submissions).where(chosen).values(assignment_id=assignment_id))
        person_ids = {row.person_id for row in taken}
        begin(database, connection, assignment_id, person_ids)
        recount(connection, assignment_id, person_ids)


def _attempts(connection: Connection, assignment_id: int, person_ids: Sequence[int]) -> dict[int, list[Attempt]]:
    """In the order of their arrival, which no clock can change."""
    query = select(*submissions.c["person_id", "id", "submitted_at", "status", "score", "measure", "final_at"]).where(
        submissions.c.assignment_id == assignment_id, submissions.c.person_id.in_(person_ids)
    )
    found: dict[int, list[Attempt]] = defaultdict(list)
    for person_id, *fields in connection.execute(query.order_by(submissions.c.person_id, submissions.c.id)):
        found[person_id].append(Attempt(*fields))
    return found


def _sections(connection: Connection, assignment_id: int, person_ids: Sequence[int]) -> dict[int, str]:
    """Of those who are students of the course now."""
    query = (
        select(members.c.person_id, members.c.section)
        .join(assignments, assignments.c.course_id == members.c.course_id)
        .where(assignments.c.id == assignment_id, members.c.person_id.in_(person_ids))
        .where(members.c.role == CourseRole.STUDENT, members.c.active)
    )
    return dict(connection.execute(query).all())


class Grades:
    """Reads one person's grade, and arranges for it to be sent."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def mark(self, assignment_id: int, person_id: int) -> Mark:
        with self._database.read() as connection:
            return _mark(connection, assignment_id, person_id)

    def terms(self, assignment_id: int, person_id: int) -> Terms:
        """With the person's extensions."""
        with self._database.read() as connection:
            return personal_terms(connection, assignment_id, [person_id])[person_id]

    def send_to(self, assignment_id: int, person_id: int, address: GradeAddress) -> None:
        """From now on each change of this grade goes to `address`. So does the present one, unless it has arrived."""
        owner = {"assignment_id": assignment_id, "person_id": person_id}
        statement = self._database.upsert(grade_addresses).values(owner | asdict(address))
        statement = statement.on_conflict_do_update(index_elements=list(owner), set_=asdict(address))
        with self._database.write(Topic.VERDICTS) as connection:
            begin(self._database, connection, assignment_id, [person_id])
            recount(connection, assignment_id, [person_id])  # which also locks the grade
            address_id = connection.execute(statement.returning(grade_addresses.c.id)).scalar_one()
            if not outbox.has_latest_grade(connection, address_id):
                outbox.queue_grade(connection, address_id, _mark(connection, assignment_id, person_id))


def _mark(connection: Connection, assignment_id: int, person_id: int) -> Mark:
    row = connection.execute(select(*MARK).where(_THIS), {"assignment": assignment_id, "person": person_id}).first()
    return Mark() if row is None else read_mark(row)
