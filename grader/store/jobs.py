"""The queue of work for our own workers.

A claim counts as an attempt from the start, since a worker that is killed cannot say so afterwards. Only the holder of
the newest lease can finish a job, so a submission gets one verdict however many workers have tried it.
"""

import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from enum import IntEnum
from typing import Any

from msgspec import Struct
from sqlalchemy import Connection, Double, Row, bindparam, delete, func, insert, select, update

from grader.errors import OutageError
from grader.store import outbox
from grader.store.columns import Now
from grader.store.database import Database
from grader.store.proposals import rerun_terms, settle_rerun
from grader.store.queues import Queue
from grader.store.signals import Topic
from grader.store.slots import IS_RUNNING, IS_WITHIN_SHARE
from grader.store.tables import files, jobs, submissions
from grader.store.verdicts import State, VerdictKind, add_verdict
from grader.verdict import Grade, Job, Verdict

OURS = ""
"""The lane that our workers serve."""
MAX_ATTEMPTS = 5
"""A retry goes to the head of the queue, so a few crashes in quick succession tend to meet the same submission."""


class Priority(IntEnum):
    LIVE = 0
    RERUN = 1
    REPLACED = 2  # by a resubmission. It may be the last that was in time, so it is graded, but not answered.


class Claim(Struct, frozen=True):
    submission_id: int
    lease: str
    attempt: int
    """Counts from 1. Past MAX_ATTEMPTS the submission is to be answered, not run."""
    waited_s: float
    receipt: str
    job: Job


_NEXT = (
    select(jobs.c.submission_id)
    .where(jobs.c.lane == bindparam("from_lane", type_=jobs.c.lane.type), jobs.c.available_at <= Now())
    .where(jobs.c.attempts <= bindparam("max_attempts"), IS_WITHIN_SHARE)
    .order_by(jobs.c.priority, jobs.c.turn, jobs.c.submission_id)
    .limit(1)
)
_LEASE_END = Now() + bindparam("lease_s", type_=Double)
_CLAIM = (
    update(jobs)
    .where(jobs.c.submission_id == _NEXT.with_for_update(skip_locked=True).correlate(None).scalar_subquery())
    .values(available_at=_LEASE_END, attempts=jobs.c.attempts + 1)
    .returning(jobs.c.submission_id, jobs.c.lease, jobs.c.attempts, Now() - jobs.c.created_at)
)
_THIS = jobs.c.submission_id == bindparam("submission")
_HELD = _THIS & (jobs.c.lease == bindparam("held"))
_FINISH = delete(jobs).where(_HELD).returning(jobs)
_CANCEL = delete(jobs).where(_THIS).returning(jobs)
_CONTENT = (
    select(submissions.c.receipt, submissions.c.task, submissions.c.seed, files.c.name, files.c.content)
    .add_columns(submissions.c.verdict_id)
    .select_from(submissions.outerjoin(files))
    .where(submissions.c.id == bindparam("submission"))
    .order_by(files.c.id)
)
_COUNT = select(func.count()).where(
    jobs.c.queue == bindparam("from_queue"), jobs.c.priority == Priority.LIVE, jobs.c.available_at <= Now()
)
_PUT_LAST = (
    update(jobs)
    .where(_THIS, jobs.c.lane == OURS, jobs.c.priority == Priority.LIVE, ~IS_RUNNING)
    .values(priority=Priority.REPLACED)
)
_WITHDRAW = delete(jobs).where(_THIS, jobs.c.lane != OURS)


def lease_next(
    connection: Connection, lane: str, worker: str, lease_s: float, max_attempts: int = 2**30
) -> tuple[int, str, int, float] | None:
    """Leases the next job of a lane: its submission, the lease, the attempt and how long it has waited."""
    wanted = {"from_lane": lane, "max_attempts": max_attempts}
    row = connection.execute(
        _CLAIM, wanted | {"worker": worker, "lease": secrets.token_hex(16), "lease_s": lease_s}
    ).first()
    return None if row is None else (row[0], row[1], row[2], row[3])


def withdraw(connection: Connection, submission_id: int) -> None:
    """Makes way for a submission's successor, unless it is answered or one of our workers is on it.

    Our workers grade it when nothing else waits. An outside grader is no longer offered it, as with xqueue.
    """
    this = {"submission": submission_id}
    if connection.execute(_PUT_LAST, this).rowcount:
        outbox.supersede(connection, submission_id)
    elif not connection.execute(_WITHDRAW, this).rowcount:
        return
    connection.execute(update(submissions).where(submissions.c.id == submission_id).values(state=State.REPLACED))


def _answer(
    connection: Connection, job: Row[*tuple[Any, ...]], grade: Grade, seed: str | None, author: str = ""
) -> None:
    """`job` has just been deleted. `seed` is what it ran with, or None if it did not run."""
    submission_id = job.submission_id
    if job.priority == Priority.RERUN:
        if settle_rerun(connection, submission_id, grade, seed):
            afresh = {"lease": None, "worker": None, "attempts": 0, "available_at": 0}
            connection.execute(insert(jobs), job._asdict() | afresh)
    else:
        verdict_id = add_verdict(connection, submission_id, grade, VerdictKind.GRADED, author=author)
        outbox.fall_due(connection, submission_id, verdict_id)


class Jobs:
    """What a worker does with the queue: claim a job, keep its lease, and finish it or hand it back."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lengths: dict[str, tuple[float, int]] = {}

    def claim(self, worker: str, lease_s: float, *, retries: bool = True) -> Claim | None:
        """Leases the next job. With `retries` false, passes over those that have already lost a run."""
        max_attempts = 2**30 if retries else 0
        with self._database.read() as connection:
            # Looking costs less than the write lock, and most workers that a signal wakes will find nothing.
            if connection.scalar(_NEXT, {"from_lane": OURS, "max_attempts": max_attempts}) is None:
                return None
        with self._database.write(durable=False) as connection:
            self._database.lock(connection, "claim")  # or two workers could each give a person their last slot
            leased = lease_next(connection, OURS, worker, lease_s, max_attempts)
            if leased is None:
                return None
        with self._database.read() as connection:  # apart, so that a large upload holds up no other claim
            rows = connection.execute(_CONTENT, {"submission": leased[0]}).all()
            if not rows:  # its sender has just been erased
                return None
            terms = rerun_terms(connection, leased[0]) if rows[0].verdict_id else None
        seed, episodes = terms or (rows[0].seed, None)
        uploads = {row.name: row.content for row in rows if row.name is not None}
        return Claim(*leased, rows[0].receipt, Job(rows[0].task, uploads, seed, episodes=episodes))

    def renew(self, claims: Collection[Claim], lease_s: float) -> set[str]:
        """Extends leases, and returns those that were still held."""
        held = jobs.c.submission_id.in_([claim.submission_id for claim in claims])
        leases = jobs.c.lease.in_([claim.lease for claim in claims])
        with self._database.write() as connection:
            statement = update(jobs).where(held, leases).values(available_at=Now() + lease_s).returning(jobs.c.lease)
            return set(connection.scalars(statement))

    def release(self, claim: Claim, *, counts: bool, delay_s: float = 0) -> None:
        """Hands a job back. Unless the attempt `counts` it is refunded, even if the lease has passed to another."""
        this = {"submission": claim.submission_id}
        with self._database.write(Topic.JOBS) as connection:
            if not counts:
                refund = update(jobs).where(_THIS, jobs.c.attempts > 0).values(attempts=jobs.c.attempts - 1)
                connection.execute(refund, this)
            free = (
                update(jobs)
                .where(_HELD)
                .values(lease=None, worker=None, available_at=Now() + delay_s if delay_s else 0)
            )
            connection.execute(free, this | {"held": claim.lease})

    def finish(self, claim: Claim, grade: Grade) -> bool:
        """Stores the verdict and recording and makes the reply due. Does nothing if the lease is lost."""
        submission_id = claim.submission_id
        with self._database.write(Topic.VERDICTS) as connection:
            outbox.hold(self._database, connection, submission_id)
            job = connection.execute(_FINISH, {"submission": submission_id, "held": claim.lease}).first()
            if job is None:
                return False
            _answer(connection, job, grade, claim.job.seed)
        return True

    def cancel(self, submission_id: int, verdict: Verdict, author: str) -> bool:
        """Ends a job with this verdict, whether it waits or runs. False if the submission has no job.

        A worker that is on it has lost its lease, and is woken to find that out.
        """
        with self._database.write(Topic.VERDICTS, Topic.LEASES) as connection:
            outbox.hold(self._database, connection, submission_id)
            job = connection.execute(_CANCEL, {"submission": submission_id}).first()
            if job is None:
                return False
            _answer(connection, job, Grade(verdict), None, author)
        return True

    def waiting(self, queue: Queue) -> int:
        """How many of a queue's live submissions could be claimed now."""
        with self._database.read() as connection:
            return connection.scalar(_COUNT, {"from_queue": queue.name}) or 0

    def roughly_waiting(self, queue: Queue) -> int:
        """`waiting` for the answer to a submit, so at least 1, and never an error: that submission is stored.

        A long queue is counted once a second, or filling it would take time that grows with the square of its length.
        """
        counted_at, length = self._lengths.get(queue.name, (0, 0))
        if length > 1000 and time.monotonic() < counted_at + 1:
            length += 1
        else:
            with suppress(OutageError):
                counted_at, length = time.monotonic(), self.waiting(queue)
        self._lengths[queue.name] = (counted_at, length)
        return max(length, 1)
