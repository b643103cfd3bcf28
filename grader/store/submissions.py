"""Taking a submission in. Every way in ends in `Submissions.submit`."""

import secrets
from enum import StrEnum

from msgspec import Struct
from sqlalchemy import Connection, Double, bindparam, case, func, insert, select, update

from grader.store import grades, outbox, people
from grader.store.columns import Now
from grader.store.database import Database
from grader.store.jobs import OURS, Priority, withdraw
from grader.store.outbox import Address, Channel
from grader.store.signals import Topic
from grader.store.tables import envelopes, files, jobs, submissions, verdicts
from grader.store.verdicts import State, VerdictKind, add_verdict
from grader.verdict import Grade, Verdict, new_seed

TURN_SPACING_S = 120.0
"""A student's submission queues as if it came this long after their previous one, if that is still unanswered. So a
flood waits behind everyone else, yet is never starved."""


class Origin(StrEnum):
    XQUEUE = "xqueue"  # an LMS submitted it to us
    PULLED = "pulled"  # we took it from an outside queue
    PUSH = "push"  # an outside queue pushed it to us
    WEB = "web"  # a page or the REST API


class NewSubmission(Struct, frozen=True, kw_only=True):
    origin: Origin
    task: str
    """The canonical name where the task is known, else as written."""
    files: dict[str, bytes]
    queue: str = ""
    account: str = ""
    student: str = ""
    """Their id at the LMS, or their account's name."""
    person_id: int | None = None
    """Given where it is known. Otherwise it follows from the origin, the account and `student`."""
    assignment_id: int | None = None
    is_limited: bool = True
    """False for staff, whom an assignment's limit on attempts does not hold."""
    points: float | None = None
    submitted_at: float | None = None
    reply_to: Address | None = None
    envelope: str | None = None
    """The `xqueue_body`, given only to leave the submission for an outside grader."""


class Stored(Struct, frozen=True):
    id: int
    receipt: str
    replay_token: str


_INSERT = (
    insert(submissions)
    .values(received_at=Now(), submitted_at=func.coalesce(bindparam("lms_time", type_=Double), Now()))
    .returning(submissions.c.id, submissions.c.submitted_at)
)
_NEXT_TURN = (
    select(func.max(jobs.c.turn) + TURN_SPACING_S)
    .where(jobs.c.person_id == bindparam("rival", type_=jobs.c.person_id.type), jobs.c.priority == Priority.LIVE)
    .scalar_subquery()
)
_ENQUEUE = insert(jobs).values(
    priority=Priority.LIVE,
    turn=case((Now() < _NEXT_TURN, _NEXT_TURN), else_=Now()),
    created_at=Now(),
    available_at=0,
    attempts=0,
)
_ORDERED_AT = func.coalesce(submissions.c.ordered_at, submissions.c.submitted_at)
_LATEST = select(func.max(_ORDERED_AT)).where(
    submissions.c.task == bindparam("of_task"), submissions.c.person_id == bindparam("person")
)
_ADD_FILE = insert(files)
_ADD_ENVELOPE = insert(envelopes)
_STORED = select(submissions.c.id, submissions.c.receipt, submissions.c.replay_token)


class Submissions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def submit(self, new: NewSubmission, verdict: Verdict | None = None) -> Stored:
        """Stores a submission and queues it or, given a `verdict`, answers it with that and grades nothing.

        A callback address that was seen before marks a resubmission, which replaces its forerunner if that still waits.
        A put_result address that was seen before marks a second offer, which is treated as in `Replies.offer_again`.
        Raises NoAttemptsError if it is for an assignment at which the person has no attempt left.
        """
        address = new.reply_to
        topics = [Topic.VERDICTS] if verdict else [Topic.JOBS] if new.envelope is None else []
        with self._database.write(*topics) as connection:
            earlier = outbox.find(self._database, connection, address) if address else None
            if not (address and earlier and address.channel is Channel.PUT_RESULT):
                if earlier:
                    withdraw(connection, earlier)
                    outbox.drop_identity(connection, earlier)
                return _insert(self._database, connection, new, verdict, resubmits=bool(earlier))
            outbox.readdress(connection, earlier, address)
            stored = Stored(*connection.execute(_STORED.where(submissions.c.id == earlier)).one())
        self._database.signals.after_commit(Topic.VERDICTS)
        return stored

    def verdict(self, submission_id: int) -> Verdict | None:
        """The current verdict."""
        current = submissions.join(verdicts, verdicts.c.id == submissions.c.verdict_id)
        with self._database.read() as connection:
            verdict: Verdict | None = connection.scalar(
                select(verdicts.c.verdict).select_from(current).where(submissions.c.id == submission_id)
            )
        return verdict


def _sender(database: Database, connection: Connection, new: NewSubmission) -> int | None:
    if new.person_id or not new.student:
        return new.person_id
    realm = people.SITE if new.origin == Origin.WEB else people.XQUEUE + new.account
    return people.ensure(database, connection, realm, new.student)


def _keep_order(connection: Connection, submission_id: int, submitted_at: float, task: str, person_id: int) -> None:
    """Keeps a submission after the person's earlier ones, though a clock that was set back says otherwise."""
    latest = connection.scalar(_LATEST, {"of_task": task, "person": person_id})
    if latest is not None and latest > submitted_at:
        connection.execute(update(submissions).where(submissions.c.id == submission_id).values(ordered_at=latest))


def _insert(
    database: Database, connection: Connection, new: NewSubmission, verdict: Verdict | None, *, resubmits: bool
) -> Stored:
    person_id = _sender(database, connection, new)
    if new.assignment_id and person_id:
        grades.begin(database, connection, new.assignment_id, [person_id])
        if new.is_limited:
            grades.require_attempt(connection, new.assignment_id, person_id)
    receipt, replay_token = secrets.token_hex(10), secrets.token_urlsafe(24)
    row = {
        "receipt": receipt,
        "replay_token": replay_token,
        "origin": new.origin,
        "queue": new.queue,
        "account": new.account,
        "person_id": person_id,
        "student": new.student,
        "task": new.task,
        "assignment_id": new.assignment_id,
        "points": new.points,
        "seed": new_seed(),
        "lms_time": new.submitted_at,
        "state": State.QUEUED,
    }
    submission_id, submitted_at = connection.execute(_INSERT, row).one()
    # An LMS's submissions can reach us out of order, so its times are believed unless one resubmits another.
    if person_id and (resubmits or new.submitted_at is None):
        _keep_order(connection, submission_id, submitted_at, new.task, person_id)
    if new.assignment_id and person_id:
        grades.recount(connection, new.assignment_id, [person_id])
    owned: dict[str, object] = {"submission_id": submission_id}
    if new.files:
        connection.execute(_ADD_FILE, [owned | {"name": name, "content": data} for name, data in new.files.items()])
    if new.reply_to:
        outbox.expect(connection, submission_id, new.reply_to)
    if verdict:
        verdict_id = add_verdict(connection, submission_id, Grade(verdict), VerdictKind.GRADED)
        outbox.fall_due(connection, submission_id, verdict_id)
    elif new.envelope is None:
        job = {"lane": OURS, "queue": new.queue, "person_id": person_id, "rival": person_id}
        connection.execute(_ENQUEUE, owned | job)
    else:
        connection.execute(_ADD_ENVELOPE, owned | {"body": new.envelope, "file_token": secrets.token_urlsafe(24)})
        # Outside graders are promised the oldest submission first.
        connection.execute(_ENQUEUE, owned | {"lane": new.queue, "queue": new.queue, "rival": None})
    return Stored(submission_id, receipt, replay_token)
