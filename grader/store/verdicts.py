"""The history of verdicts, which is only added to."""

from enum import StrEnum

from sqlalchemy import Connection, bindparam, insert, select, update

from grader.store.columns import Now
from grader.store.grades import recount
from grader.store.snapshots import keep_snapshot
from grader.store.tables import recordings, submissions, verdicts
from grader.verdict import Grade, Measurement


class VerdictKind(StrEnum):
    GRADED = "graded"
    REGRADED = "regraded"
    OVERRIDE = "override"


class State(StrEnum):
    """Of a submission."""

    QUEUED = "queued"  # waiting or running
    GRADED = "graded"
    REPLACED = "replaced"  # by a resubmission, and not graded yet


_ADD_RECORDING = insert(recordings).returning(recordings.c.id)
_ADD = insert(verdicts).values(created_at=Now()).returning(verdicts.c.id)
_MAKE_CURRENT = (
    update(submissions)
    .where(submissions.c.id == bindparam("submission"))
    .values(state=State.GRADED)
    .returning(submissions.c.assignment_id, submissions.c.person_id)
)


def _figure(measurement: Measurement | None) -> dict[str, float | None]:
    if measurement is None:
        return {"measure": None, "margin": None}
    sign = -1 if measurement.lower_is_better else 1
    return {"measure": sign * measurement.mean, "margin": measurement.margin}


def lock_current(connection: Connection, submission_id: int) -> int | None:
    """The id of the verdict that stands, if any. No other transaction can replace it until this one ends."""
    query = select(submissions.c.verdict_id).where(submissions.c.id == submission_id)
    verdict_id: int | None = connection.scalar(query.with_for_update(key_share=True))
    return verdict_id


def add_verdict(
    connection: Connection,
    submission_id: int,
    grade: Grade,
    kind: VerdictKind,
    *,
    author: str = "",
    reason: str = "",
    recording_id: int | None = None,
    current: bool = True,
) -> int:
    """Adds a verdict and returns its id. `recording_id` names a stored recording, for a grade that brings none."""
    verdict = grade.verdict
    keep_snapshot(connection, grade)
    if grade.recording is not None:
        recording_id = connection.scalar(_ADD_RECORDING, {"submission_id": submission_id, "data": grade.recording})
    summary = {
        "status": verdict.status,
        "score": verdict.score,
        "failed_check": next((check.name for check in verdict.checks if not check.passed), None),
    }
    details = {
        "submission_id": submission_id,
        "kind": kind,
        "points": verdict.points,
        "task_version": verdict.task_version,
        "image": verdict.image,
        "author": author,
        "reason": reason,
        "recording_id": recording_id,
        "verdict": verdict,
    }
    verdict_id: int = connection.execute(_ADD, summary | details).scalar_one()
    if current:
        made = connection.execute(
            _MAKE_CURRENT,
            summary | _figure(verdict.measurement) | {"submission": submission_id, "verdict_id": verdict_id},
        )
        assignment_id, person_id = made.one()
        if assignment_id is not None:
            recount(connection, assignment_id, [person_id])
    return verdict_id
