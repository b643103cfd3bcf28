"""Verdicts that an instructor sets."""

from msgspec.structs import replace
from sqlalchemy import select

from grader.errors import GraderError
from grader.store.database import Database
from grader.store.signals import Topic
from grader.store.tables import verdicts
from grader.store.verdicts import VerdictKind, add_verdict, lock_current
from grader.verdict import Grade, Status


class Overrides:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, submission_id: int, score: float, passed: bool, author: str, reason: str) -> None:
        """The student sees that the grade was set by hand, beside what the run showed. The reason is for staff."""
        with self._database.write(Topic.VERDICTS) as connection:
            current = lock_current(connection, submission_id)
            if current is None:
                raise GraderError("This submission has no verdict to override.")
            query = select(verdicts.c.verdict, verdicts.c.recording_id).where(verdicts.c.id == current)
            earlier, recording_id = connection.execute(query).one()
            verdict = replace(
                earlier,
                status=Status.ACCEPTED if passed else Status.FAILED_CHECK,
                score=score,
                message="Your instructor set this grade.",
                staff_message="",
            )
            details = {"author": author, "reason": reason, "recording_id": recording_id}
            add_verdict(connection, submission_id, Grade(verdict), VerdictKind.OVERRIDE, **details)
