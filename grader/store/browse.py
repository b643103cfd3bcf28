"""Finding submissions, and reading all that is known of one."""

import re
from datetime import datetime

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Select, and_, case, exists, false, func, select, true

from grader.store.accounts import Role, User
from grader.store.columns import Now, moment
from grader.store.database import Database
from grader.store.jobs import Priority
from grader.store.outbox import ReplyState
from grader.store.roles import CourseRole
from grader.store.slots import IS_RUNNING
from grader.store.statistics import FAULTS
from grader.store.submissions import Origin
from grader.store.tables import (
    assignments,
    deliveries,
    files,
    jobs,
    members,
    people,
    recordings,
    replies,
    submissions,
    verdicts,
)
from grader.store.verdicts import State, VerdictKind
from grader.verdict import Grade, Status

PAGE_SIZE = 50
FEW = 1000
RUNNING = "running"


class Search(Struct, frozen=True):
    text: str = ""
    """The start of a receipt, or any part of a student's name."""
    student: str = ""
    task: str = ""
    status: str = ""
    """A verdict's status, the state of a submission that has none, or `RUNNING` for those that are being graded."""
    before: int | None = None
    assignment_id: int | None = None
    person_id: int | None = None


class Summary(Struct, frozen=True):
    id: int
    receipt: str
    task: str
    student: str
    origin: Origin
    queue: str
    state: State
    status: Status | None
    score: float | None
    failed_check: str | None
    submitted_at: datetime
    received_at: datetime
    person_id: int | None
    assignment_id: int | None
    name: str | None
    """The student's own name, where a roster or an LMS gave one."""


class Page(Struct, frozen=True):
    """Newest first. `next` is the `before` of the following page."""

    submissions: list[Summary]
    next: int | None


class File(Struct, frozen=True):
    id: int
    name: str
    size: int


class HistoryEntry(Struct, frozen=True):
    """One verdict in a submission's history."""

    current: bool
    kind: VerdictKind
    created_at: datetime
    status: Status
    score: float
    failed_check: str | None
    task_version: str
    author: str
    reason: str


class Delivery(Struct, frozen=True):
    tried_at: datetime
    error: str | None


class Record(Struct, frozen=True):
    """What only instructors see of a submission."""

    seed: str
    account: str
    points: float | None
    history: list[HistoryEntry]
    reply_state: ReplyState | None
    reply_destination: str | None
    deliveries: list[Delivery]
    """The latest tries, newest first."""


class Allowance(Struct, frozen=True):
    """What a person has used."""

    waiting: int
    today: int
    ever: int
    size: int


_SUMMARY = select(
    *submissions.c["id", "receipt", "task", "student", "origin", "queue", "state", "status", "score", "failed_check"],
    moment(submissions.c.submitted_at),
    moment(submissions.c.received_at),
    *submissions.c["person_id", "assignment_id"],
    select(people.c.name).where(people.c.id == submissions.c.person_id).scalar_subquery().label("name"),
)


def _visible_to(user: User) -> ColumnElement[bool]:
    """Their own, and what was handed in to a course by those whom they look after there."""
    if user.role is Role.INSTRUCTOR:
        return true()
    visible = submissions.c.person_id == user.person_id
    for course, place in user.places.items():
        if not (place.active and place.role.is_staff):
            continue
        theirs: ColumnElement[bool] = submissions.c.assignment_id.in_(
            select(assignments.c.id).where(assignments.c.course_id == course.id)
        )
        if place.role is CourseRole.ASSISTANT:
            helped = exists().where(members.c.course_id == course.id, members.c.person_id == submissions.c.person_id)
            helped = helped.where(members.c.role.in_([CourseRole.STUDENT, CourseRole.GUEST]))
            theirs &= helped.where(members.c.section == place.section) if place.section else helped
        visible |= theirs
    return visible


def _few(connection: Connection, query: Select[int]) -> list[int] | None:
    """None if there are too many to list in a query."""
    found = list(connection.scalars(query.limit(FEW + 1)))
    return found if len(found) <= FEW else None


def _people_in_reach(connection: Connection, user: User) -> list[int] | None:
    """Those of whom they can see any submission, if these are few."""
    if user.role is Role.INSTRUCTOR:
        return None
    reach = [user.person_id]
    for course, place in user.places.items():
        if place.active and place.role.is_staff:
            query = select(members.c.person_id).where(members.c.course_id == course.id)
            if place.role is CourseRole.ASSISTANT and place.section:
                query = query.where(members.c.section == place.section)
            found = _few(connection, query)
            if found is None or len(reach) > FEW:
                return None
            reach += found
    return reach


def _matching(connection: Connection, text: str) -> tuple[ColumnElement[bool], bool]:
    """The submissions that a search for `text` finds, and whether they are few. It asks the small tables first."""
    start = text.lower()
    has_receipt = submissions.c.receipt.between(start, start + "z") if re.fullmatch("[0-9a-f]+", start) else false()
    is_named = people.c.label.icontains(text, autoescape=True) | people.c.name.icontains(text, autoescape=True)
    ids = _few(connection, select(submissions.c.id).where(has_receipt))
    person_ids = _few(connection, select(people.c.id).where(is_named))
    if ids is None or person_ids is None:
        return has_receipt | exists().where(people.c.id == submissions.c.person_id, is_named), False
    theirs = submissions.c.person_id.in_(person_ids)
    return theirs | submissions.c.id.in_(ids) if ids else theirs, True


def _conditions(connection: Connection, viewer: User, search: Search, own: bool) -> list[ColumnElement[bool]]:
    """Only the narrowest condition is left for an index. Given them all, SQLite would sort a whole course's rows."""
    narrow: list[ColumnElement[bool]] = []
    broad: list[ColumnElement[bool]] = []
    rest = [_visible_to(viewer)]
    if text := search.text.strip():
        matching, is_few = _matching(connection, text)
        (narrow if is_few else rest).append(matching)
    if search.student:
        narrow.append(submissions.c.student == search.student)
    if search.person_id:
        narrow.append(submissions.c.person_id == search.person_id)
    if reach := [viewer.person_id] if own else _people_in_reach(connection, viewer):
        narrow.append(submissions.c.person_id.in_(reach))
    if search.status == RUNNING:
        narrow.append(submissions.c.id.in_(select(jobs.c.submission_id).where(IS_RUNNING)))
    elif search.status in list(State):
        broad.append(submissions.c.status.is_(None) & (submissions.c.state == search.status))
    elif search.status:
        broad.append(submissions.c.status == search.status)
    if search.task:
        broad.append(submissions.c.task == search.task)
    if search.assignment_id:
        task = select(assignments.c.task).where(assignments.c.id == search.assignment_id)
        broad.append(submissions.c.task == task.scalar_subquery())
        rest.append(submissions.c.assignment_id == search.assignment_id)
    if search.before is not None:
        broad.append(submissions.c.id < search.before)
    indexed, others = (narrow[:1], narrow[1:] + broad + rest) if narrow else (broad, rest)
    return [*indexed, case((and_(*others), 1)) == 1]


class Browse:
    def __init__(self, database: Database) -> None:
        self._database = database

    def search(self, viewer: User, search: Search, *, own: bool = False, size: int = PAGE_SIZE) -> Page:
        newest = submissions.c.id.desc()
        with self._database.read() as connection:
            query = select(submissions.c.id).where(*_conditions(connection, viewer, search, own))
            ids = connection.scalars(query.order_by(newest).limit(size + 1)).all()
            rows = connection.execute(_SUMMARY.where(submissions.c.id.in_(ids[:size])).order_by(newest))
            return Page([Summary(**row._asdict()) for row in rows], ids[size - 1] if len(ids) > size else None)

    def find(self, viewer: User, receipt: str) -> Summary | None:
        with self._database.read() as connection:
            row = connection.execute(_SUMMARY.where(submissions.c.receipt == receipt, _visible_to(viewer))).first()
        return None if row is None else Summary(**row._asdict())

    def replay_token(self, submission_id: int) -> str | None:
        """None unless the current verdict has a recording."""
        query = select(submissions.c.replay_token).join(verdicts, verdicts.c.id == submissions.c.verdict_id)
        with self._database.read() as connection:
            token: str | None = connection.scalar(
                query.where(submissions.c.id == submission_id, verdicts.c.recording_id.is_not(None))
            )
        return token

    def run(self, replay_token: str) -> Grade | None:
        query = (
            select(verdicts.c.verdict, recordings.c.data)
            .select_from(submissions.join(verdicts, verdicts.c.id == submissions.c.verdict_id))
            .outerjoin(recordings, recordings.c.id == verdicts.c.recording_id)
            .where(submissions.c.replay_token == replay_token)
        )
        with self._database.read() as connection:
            row = connection.execute(query).first()
        return None if row is None else Grade(*row)

    def ahead_of(self, submission_id: int) -> int | None:
        """How many submissions wait before this one. None once a worker has it."""
        with self._database.read() as connection:
            job = connection.execute(select(jobs).where(jobs.c.submission_id == submission_id, ~IS_RUNNING)).first()
            if job is None:
                return None
            earlier = (jobs.c.lane == job.lane) & (jobs.c.priority == Priority.LIVE) & (jobs.c.turn < job.turn)
            return connection.scalar(select(func.count()).where(earlier, jobs.c.available_at <= Now()))

    def files(self, submission_id: int) -> list[File]:
        query = select(files.c.id, files.c.name, func.length(files.c.content)).order_by(files.c.id)
        with self._database.read() as connection:
            return [File(*row) for row in connection.execute(query.where(files.c.submission_id == submission_id))]

    def contents(self, wanted: list[File]) -> dict[str, bytes]:
        query = select(files.c.name, files.c.content).where(files.c.id.in_([file.id for file in wanted]))
        with self._database.read() as connection:
            return dict(connection.execute(query.order_by(files.c.id)).all())

    def record(self, submission_id: int) -> Record | None:
        head = select(
            *submissions.c["seed", "account", "points", "verdict_id"], replies.c.state, replies.c.destination
        ).outerjoin(replies)
        history = select(
            verdicts.c.id,
            verdicts.c.kind,
            moment(verdicts.c.created_at),
            *verdicts.c["status", "score", "failed_check", "task_version", "author", "reason"],
        ).where(verdicts.c.submission_id == submission_id)
        tries = select(moment(deliveries.c.tried_at), deliveries.c.error).where(
            deliveries.c.submission_id == submission_id
        )
        with self._database.read() as connection:
            found = connection.execute(
                head.where(submissions.c.id == submission_id).order_by(replies.c.id.desc())
            ).first()
            if found is None:
                return None
            entries = connection.execute(history.order_by(verdicts.c.id.desc())).all()
            log = connection.execute(tries.order_by(deliveries.c.id.desc()).limit(PAGE_SIZE)).all()
        return Record(
            found.seed,
            found.account,
            found.points,
            [HistoryEntry(row.id == found.verdict_id, *row[1:]) for row in entries],
            found.state,
            found.destination,
            [Delivery(*row) for row in log],
        )

    def best(self, person_id: int) -> dict[str, tuple[float, bool]]:
        """For each task, a person's best score, and whether it has passed."""
        passed = func.count().filter(submissions.c.status == Status.ACCEPTED) > 0
        query = select(submissions.c.task, func.max(submissions.c.score), passed).group_by(submissions.c.task)
        with self._database.read() as connection:
            rows = connection.execute(
                query.where(submissions.c.person_id == person_id, submissions.c.status.not_in(FAULTS))
            )
            return {task: (score, passed) for task, score, passed in rows}

    def allowance(self, person_id: int) -> Allowance:
        theirs = submissions.c.person_id == person_id
        counts = select(
            func.count().filter(submissions.c.state == State.QUEUED),
            func.count().filter(submissions.c.received_at > Now() - 86_400),
            func.count(),
        )
        size = select(func.coalesce(func.sum(func.length(files.c.content)), 0)).join(submissions)
        with self._database.read() as connection:
            waiting, today, ever = connection.execute(counts.where(theirs)).one()
            return Allowance(waiting, today, ever, connection.execute(size.where(theirs)).scalar_one())
