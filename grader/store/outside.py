"""The queues that are left for outside graders, who pull from us as they would from xqueue."""

import hmac
from collections.abc import Callable
from enum import Enum, auto

from msgspec import Struct
from sqlalchemy import Connection, bindparam, delete, select, update

from grader.store import outbox
from grader.store.database import Database
from grader.store.jobs import lease_next
from grader.store.signals import Topic
from grader.store.tables import envelopes, files, jobs, submissions
from grader.store.verdicts import State, VerdictKind, add_verdict
from grader.verdict import Grade, Status, Verdict, fault

MAX_OFFERS = 10


class Offer(Struct, frozen=True):
    submission_id: int
    key: str
    body: str
    file_token: str
    file_ids: dict[str, int]


class OutsideAnswer(Enum):
    TAKEN = auto()
    NO_SUCH_SUBMISSION = auto()
    WRONG_KEY = auto()


_THIS = submissions.c.id == bindparam("submission")
_SET_KEY = update(submissions).where(_THIS)
_CONTENT = select(envelopes.c.body, envelopes.c.file_token).where(envelopes.c.submission_id == bindparam("submission"))
_FILES = select(files.c.name, files.c.id).where(files.c.submission_id == bindparam("submission")).order_by(files.c.id)
_STANDING = select(*submissions.c["queue", "pull_key", "state", "points"]).where(_THIS)
_RETIRE = delete(jobs).where(jobs.c.submission_id == bindparam("submission"))


class OutsideGraders:
    def __init__(self, database: Database) -> None:
        self._database = database

    def pull(self, queue: str, account: str, lease_s: float) -> Offer | None:
        """Leases the oldest submission. One that has been offered too often is answered with a failure instead."""
        while True:
            with self._database.write() as connection:
                leased = lease_next(connection, queue, account, lease_s)
                if leased is None:
                    return None
                submission_id, key, offers, _ = leased
                this = {"submission": submission_id}
                if offers <= MAX_OFFERS:
                    connection.execute(_SET_KEY, {**this, "pull_key": key})
                    body, file_token = connection.execute(_CONTENT, this).one()
                    file_ids = {row.name: row.id for row in connection.execute(_FILES, this)}
                    return Offer(submission_id, key, body, file_token, file_ids)
            verdict = fault(
                Status.GRADER_ERROR, f"The grader took your submission {MAX_OFFERS} times and never answered."
            )
            with self._database.write(Topic.VERDICTS) as connection:
                outbox.hold(self._database, connection, submission_id)
                _answer(connection, submission_id, verdict, None)

    def answer(
        self, submission_id: int, key: str, body: str, read: Callable[[float | None], Verdict], queues: list[str]
    ) -> OutsideAnswer:
        """Stores a grader's reply; a repeated one changes nothing.

        `read` gives its verdict from the problem's points. `queues` are those it may answer on, or empty for all.
        """
        with self._database.write(Topic.VERDICTS) as connection:
            outbox.hold(self._database, connection, submission_id)
            row = connection.execute(_STANDING, {"submission": submission_id}).first()
            if row is None or (queues and row.queue not in queues):
                return OutsideAnswer.NO_SUCH_SUBMISSION
            if not (row.pull_key and key.isascii() and hmac.compare_digest(row.pull_key, key)):
                return OutsideAnswer.WRONG_KEY
            _answer(connection, submission_id, read(row.points), body, row.state)
        return OutsideAnswer.TAKEN

    def file(self, file_token: str, file_id: int) -> bytes | None:
        owner = files.join(envelopes, envelopes.c.submission_id == files.c.submission_id)
        query = select(files.c.content).select_from(owner).where(files.c.id == file_id)
        with self._database.read() as connection:
            content: bytes | None = connection.scalar(query.where(envelopes.c.file_token == file_token))
        return content


def _answer(connection: Connection, submission_id: int, verdict: Verdict, body: str | None, state: str = "") -> None:
    retired = connection.execute(_RETIRE, {"submission": submission_id}).rowcount
    # A grader that was already at work on a replaced submission is still heard.
    if retired or state == State.REPLACED:
        verdict_id = add_verdict(connection, submission_id, Grade(verdict), VerdictKind.GRADED)
        outbox.fall_due(connection, submission_id, verdict_id, body)
