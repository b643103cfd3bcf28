"""Regrades, from the first proposal to the verdicts that they add."""

from collections.abc import Collection, Iterable
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Row, case, delete, func, insert, literal, null, select, true, update

from grader.errors import GraderError
from grader.store import outbox
from grader.store.columns import Now, moment
from grader.store.database import Database
from grader.store.grades import MANY_GRADES
from grader.store.jobs import OURS, Priority
from grader.store.people import known_as
from grader.store.proposals import PENDING, Outcome, settle
from grader.store.signals import Topic
from grader.store.snapshots import forget_unused_snapshots
from grader.store.statistics import FAULTS
from grader.store.tables import (
    assignments,
    envelopes,
    files,
    grades,
    jobs,
    proposals,
    recordings,
    regrades,
    submissions,
    verdicts,
)
from grader.store.verdicts import State, VerdictKind, add_verdict, lock_current
from grader.verdict import Grade, Status, TaskSnapshot, Verdict

BATCH = 200
LISTED = 10
KEEP_PREVIEWS_S = 14 * 86_400


class Rerun(StrEnum):
    """Whose code a regrade runs again."""

    NONE = "none"
    NEEDED = "needed"  # those that cannot be judged from a recording
    ALL = "all"


class Regrade(Struct, frozen=True):
    """`counts` has the number of submissions with each outcome."""

    id: int
    task: str
    rerun: Rerun
    author: str
    created_at: datetime
    applied_by: str | None
    applied_at: datetime | None
    allow_lower: bool
    state: Literal["working", "ready", "applied"]
    counts: dict[Outcome, int]
    assignment_id: int | None
    is_final: bool
    """A final round runs each student's counting submission on one fresh seed, with `episodes` if that is set."""
    episodes: int | None


class Proposal(Struct, frozen=True):
    id: int
    receipt: str
    student: str
    outcome: Outcome
    old_status: Status
    old_score: float
    status: Status | None
    score: float | None
    note: str


class StoredRun(Struct, frozen=True):
    submission_id: int
    verdict: Verdict
    recording: bytes | None


Judged = tuple[int, Outcome, Verdict | None, str]
"""A submission's id, its outcome, the verdict to propose if any, and a note."""

UNTOUCHABLE: dict[str, ColumnElement[bool]] = {
    "An instructor set this grade.": verdicts.c.kind == VerdictKind.OVERRIDE,
    "An outside grader graded it.": select(1).where(envelopes.c.submission_id == submissions.c.id).exists(),
}
"""Submissions that no regrade changes, by what its preview says of them."""
_BEFORE = proposals.join(verdicts, verdicts.c.id == proposals.c.before_id)
_TO_APPLY = proposals.c.verdict.is_not(None)


class Regrades:
    def __init__(self, database: Database) -> None:
        self._database = database

    def start(
        self,
        task: str,
        spellings: Collection[str],
        rerun: Rerun,
        author: str,
        student: str,
        receipt: str,
        assignment_id: int | None = None,
    ) -> int:
        """Opens a proposal for each graded submission that was stored under one of the task's `spellings`."""
        chosen: list[ColumnElement[bool]] = [submissions.c.task.in_(spellings)]
        chosen += [submissions.c.student == student] if student else []
        chosen += [submissions.c.receipt == receipt] if receipt else []
        chosen += [submissions.c.assignment_id == assignment_id] if assignment_id else []
        outcome = case(
            *((condition, Outcome.LEFT_ALONE.value) for condition in UNTOUCHABLE.values()),
            (true() if rerun is Rerun.ALL else verdicts.c.status.in_(FAULTS), Outcome.NEEDS_RERUN.value),
            (verdicts.c.status.in_([Status.ACCEPTED, Status.FAILED_CHECK]), Outcome.JUDGING.value),
            else_=Outcome.SAME.value,
        )
        note = case(
            *((condition, text) for text, condition in UNTOUCHABLE.items()),
            (verdicts.c.status.in_(FAULTS), "A fault left it without a grade."),
            else_="",
        )
        head = insert(regrades).values(
            task=task, rerun=rerun, author=author, created_at=Now(), allow_lower=False, assignment_id=assignment_id
        )
        with self._database.write(Topic.JOBS) as connection:
            forgotten = regrades.c.applied_at.is_(None) & (regrades.c.created_at < Now() - KEEP_PREVIEWS_S)
            connection.execute(delete(regrades).where(forgotten))
            regrade_id: int = connection.execute(head.returning(regrades.c.id)).scalar_one()
            rows = select(literal(regrade_id), submissions.c.id, verdicts.c.id, outcome, note).where(*chosen)
            columns = ["regrade_id", "submission_id", "before_id", "outcome", "note"]
            rows = rows.join(verdicts, verdicts.c.id == submissions.c.verdict_id)
            connection.execute(insert(proposals).from_select(columns, rows))
            if not connection.scalar(select(1).where(proposals.c.regrade_id == regrade_id).limit(1)):
                raise GraderError(f"No graded submission of '{task}' matches, so there is nothing to regrade.")
            queue_reruns(self._database, connection, regrade_id)
            if rerun is not Rerun.NONE:
                self._queue_replaced(connection, chosen)
        return regrade_id

    def to_judge(self, regrade_id: int, most: int) -> list[StoredRun]:
        query = (
            select(proposals.c.submission_id, verdicts.c.verdict, recordings.c.data)
            .select_from(_BEFORE.outerjoin(recordings, recordings.c.id == verdicts.c.recording_id))
            .where(proposals.c.regrade_id == regrade_id, proposals.c.outcome == Outcome.JUDGING)
        )
        with self._database.read() as connection:
            return [StoredRun(*row) for row in connection.execute(query.limit(most))]

    def propose(self, regrade_id: int, results: Iterable[Judged], snapshot: TaskSnapshot | None = None) -> None:
        """`snapshot` is the task that judged them."""
        with self._database.write(Topic.JOBS) as connection:
            for submission_id, outcome, verdict, note in results:
                grade = Grade(verdict, snapshot=snapshot) if verdict else None
                settle(connection, regrade_id, submission_id, Outcome.JUDGING, outcome, grade, note)
            queue_reruns(self._database, connection, regrade_id)

    def rerun_needed(self, regrade_id: int) -> None:
        """Has a preview run those that it could not judge from their recordings."""
        open_one = (regrades.c.id == regrade_id) & regrades.c.applied_at.is_(None) & (regrades.c.rerun == Rerun.NONE)
        with self._database.write(Topic.JOBS) as connection:
            connection.execute(update(regrades).where(open_one).values(rerun=Rerun.NEEDED))
            queue_reruns(self._database, connection, regrade_id)

    def get(self, regrade_id: int) -> Regrade | None:
        return next(iter(self._find(regrades.c.id == regrade_id)), None)

    def latest(self, before: int | None = None, course_ids: Collection[int] | None = None) -> list[Regrade]:
        """With `course_ids`, only those of these courses' assignments."""
        chosen = true() if before is None else regrades.c.id < before
        if course_ids is not None:
            chosen &= regrades.c.assignment_id.in_(
                select(assignments.c.id).where(assignments.c.course_id.in_(course_ids))
            )
        return self._find(chosen)

    def _find(self, condition: ColumnElement[bool]) -> list[Regrade]:
        query = select(
            *regrades.c["id", "task", "rerun", "author"],
            moment(regrades.c.created_at),
            regrades.c.applied_by,
            moment(regrades.c.applied_at),
            regrades.c.allow_lower,
            *regrades.c["counts", "assignment_id", "episodes"],
            regrades.c.seed.is_not(None).label("is_final"),
        ).where(condition)
        found = []
        with self._database.read() as connection:
            for row in connection.execute(query.order_by(regrades.c.id.desc()).limit(LISTED)).all():
                counts = row.counts or _count(connection, row.id)
                state = "applied" if row.counts else "working" if any(counts[each] for each in PENDING) else "ready"
                fields: dict[str, Any] = row._asdict() | {"state": state, "counts": counts}
                found.append(Regrade(**fields))
        return found

    def proposals(self, regrade_id: int, outcome: Outcome, after: int = 0, most: int = BATCH) -> list[Proposal]:
        query = (
            select(
                *submissions.c["id", "receipt"],
                known_as(submissions.c.person_id, submissions.c.student).label("student"),
                proposals.c.outcome,
                verdicts.c.status.label("old_status"),
                verdicts.c.score.label("old_score"),
                *proposals.c["status", "score", "note"],
            )
            .select_from(_BEFORE.join(submissions, submissions.c.id == proposals.c.submission_id))
            .where(proposals.c.regrade_id == regrade_id, proposals.c.outcome == outcome)
            .where(proposals.c.submission_id > after)
        )
        with self._database.read() as connection:
            return [
                Proposal(**row._asdict())
                for row in connection.execute(query.order_by(proposals.c.submission_id).limit(most))
            ]

    def apply(self, regrade_id: int, author: str, *, allow_lower: bool) -> None:
        """Adds the proposed verdicts to the history. A lower one stands only with `allow_lower`, or in a final round.

        It works in short transactions, so that grading goes on meanwhile. If it is cut off, a second call finishes it.
        """
        this = regrades.c.id == regrade_id
        batch = (
            select(proposals, verdicts.c.recording_id, *regrades.c["seed", "episodes", "created_at", "allow_lower"])
            .select_from(_BEFORE.join(regrades, regrades.c.id == proposals.c.regrade_id))
            .where(proposals.c.regrade_id == regrade_id, _TO_APPLY)
            .order_by(proposals.c.submission_id)
            .limit(BATCH)
        )
        lowers = true() if allow_lower else regrades.c.seed.is_not(None)
        after = 0
        while True:
            with self._database.write(Topic.VERDICTS) as connection:
                self._database.lock(connection, MANY_GRADES)
                begun = {"applied_at": Now(), "applied_by": author, "allow_lower": lowers}
                if not connection.execute(
                    update(regrades).where(this, regrades.c.counts.is_(None)).values(begun)
                ).rowcount:
                    return
                rows = connection.execute(batch.where(proposals.c.submission_id > after)).all()
                for row in rows:
                    _apply(connection, row, author)
                if len(rows) < BATCH:
                    connection.execute(update(regrades).where(this).values(counts=_count(connection, regrade_id)))
                    return
                after = rows[-1].submission_id

    def discard(self, regrade_id: int) -> None:
        awaited = select(1).where(
            proposals.c.submission_id == jobs.c.submission_id, proposals.c.outcome == Outcome.RERUNNING
        )
        with self._database.write() as connection:
            preview = (regrades.c.id == regrade_id) & regrades.c.applied_at.is_(None)
            if not connection.execute(delete(regrades).where(preview)).rowcount:
                raise GraderError("A regrade that has been applied stays on record.")
            connection.execute(delete(jobs).where(jobs.c.priority == Priority.RERUN, ~awaited.exists()))
            forget_unused_snapshots(connection)

    def _queue_replaced(self, connection: Connection, chosen: list[ColumnElement[bool]]) -> None:
        """Has our workers grade what a resubmission once took off the queue. No reply is sent for it."""
        dropped = select(submissions.c.id).where(
            *chosen, submissions.c.status.is_(None), submissions.c.state == State.REPLACED
        )
        dropped = dropped.where(~select(1).where(envelopes.c.submission_id == submissions.c.id).exists())
        for submission_id in connection.scalars(dropped).all():
            outbox.supersede(connection, submission_id)
        values = _job_values(Priority.REPLACED)
        enqueue = self._database.upsert(jobs).from_select(list(values), dropped.with_only_columns(*values.values()))
        connection.execute(enqueue.on_conflict_do_nothing())


def queue_reruns(database: Database, connection: Connection, regrade_id: int) -> None:
    """Queues them behind all live work, if the regrade allows reruns."""
    allowed = (regrades.c.id == regrade_id) & (regrades.c.rerun != Rerun.NONE)
    if not connection.scalar(select(1).where(allowed)):
        return
    needy = (proposals.c.regrade_id == regrade_id) & (proposals.c.outcome == Outcome.NEEDS_RERUN)
    gone = ~select(1).where(files.c.submission_id == proposals.c.submission_id).exists()
    left = {"outcome": Outcome.LEFT_ALONE, "note": "Its files are not stored, so it cannot be run again."}
    connection.execute(update(proposals).where(needy, gone).values(left))
    values = _job_values(Priority.RERUN)
    rows = select(*values.values()).join(proposals).where(needy)
    # Updating a job that exists holds it until we commit, so that it cannot finish without seeing our proposal.
    enqueue = database.upsert(jobs).from_select(list(values), rows)
    connection.execute(enqueue.on_conflict_do_update(index_elements=["submission_id"], set_={"lane": OURS}))
    connection.execute(update(proposals).where(needy).values(outcome=Outcome.RERUNNING))


def _job_values(priority: Priority) -> dict[str, ColumnElement[Any]]:
    """A job's columns, for selecting from the submissions that are to be queued."""
    return {
        "submission_id": submissions.c.id,
        "lane": literal(OURS),
        "priority": literal(int(priority)),
        "turn": Now(),
        "queue": submissions.c.queue,
        "person_id": submissions.c.person_id,
        "created_at": Now(),
        "available_at": literal(0.0),
        "attempts": literal(0),
    }


def _count(connection: Connection, regrade_id: int) -> dict[str, int]:
    query = select(proposals.c.outcome, func.count()).where(proposals.c.regrade_id == regrade_id)
    return dict.fromkeys(Outcome, 0) | dict(connection.execute(query.group_by(proposals.c.outcome)).all())


def _still_counts(connection: Connection, submission_id: int) -> bool:
    theirs = (grades.c.assignment_id == submissions.c.assignment_id) & (grades.c.person_id == submissions.c.person_id)
    query = select(grades.c.counted_id).join(submissions, theirs).where(submissions.c.id == submission_id)
    counted_id: int | None = connection.scalar(query)
    return counted_id == submission_id


def _make_final(connection: Connection, proposal: Row[*tuple[Any, ...]]) -> str:
    """Gives the submission the round's seed, so that no later rerun goes back to its own. Returns that one."""
    this = submissions.c.id == proposal.submission_id
    earlier: str = connection.execute(select(submissions.c.seed).where(this)).scalar_one()
    final = {"seed": proposal.seed, "episodes": proposal.episodes, "final_at": proposal.created_at}
    connection.execute(update(submissions).where(this).values(final))
    return earlier


def _apply(connection: Connection, proposal: Row[*tuple[Any, ...]], author: str) -> None:
    submission_id, verdict = proposal.submission_id, proposal.verdict
    values: dict[str, object] = {"verdict": null(), "recording": None, "task_version": None}
    if lock_current(connection, submission_id) != proposal.before_id:
        values |= {"outcome": Outcome.LEFT_ALONE, "note": "Its grade changed after the preview."}
    elif proposal.seed and not _still_counts(connection, submission_id):
        values |= {"outcome": Outcome.LEFT_ALONE, "note": "Another of their submissions counts now."}
    else:
        stands = proposal.allow_lower or proposal.outcome != Outcome.DOWN
        reason = f"Regrade {proposal.regrade_id}{'' if stands else ', held back because it is lower'}"
        if proposal.seed:
            reason += f", a final round. The seed was {_make_final(connection, proposal)}."
        verdict_id = add_verdict(
            connection,
            submission_id,
            Grade(verdict, proposal.recording),
            VerdictKind.REGRADED,
            author=author,
            reason=reason,
            recording_id=proposal.recording_id if verdict.episodes or verdict.checks else None,
            current=stands,
        )
        values["applied_id"] = verdict_id if stands else None
        if stands and verdict.task:
            # One that came before its task existed was stored under the name as it was written.
            misspelt = (submissions.c.id == submission_id) & (submissions.c.task != verdict.task)
            connection.execute(update(submissions).where(misspelt).values(task=verdict.task))
    this = (proposals.c.regrade_id == proposal.regrade_id) & (proposals.c.submission_id == submission_id)
    connection.execute(update(proposals).where(this).values(values))
