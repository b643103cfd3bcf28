"""Taking messages out of the outbox to send them, and recording how far each delivery has come.

The messages about one grade go out one at a time and in order, so an older grade can never land on top of a newer one.
"""

import secrets
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Double, bindparam, exists, func, insert, select, true, update

from grader.store.columns import Now
from grader.store.database import Database
from grader.store.outbox import AFRESH, IS_UNDELIVERED, Address, Channel, ReplyState, find, readdress
from grader.store.signals import Topic
from grader.store.tables import assignments, deliveries, grade_addresses, people, replies, submissions, verdicts
from grader.verdict import Verdict

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 600.0
GIVE_UP_AFTER_S = 7 * 86_400.0
_RESTING = "resting"


class Reply(Struct, frozen=True):
    """A reply that this process has leased, to send now."""

    submission_id: int
    lease: str
    attempts: int
    """Earlier ones that failed."""
    age_s: float
    destination: str
    url: str
    header: str
    body: str | None
    """An outside grader's reply, to pass on untouched. Otherwise the sender builds one from the verdict."""
    verdict: Verdict
    queue: str
    points: float | None
    receipt: str
    replay_token: str
    id: int
    submitted_at: float
    score: float | None
    """For a grade's address: the grade from 0 to 1, after any late penalty."""
    new_attempt: bool
    """False if a message about the same submission has arrived before."""


class Undelivered(Struct, frozen=True):
    receipt: str
    destination: str
    state: ReplyState
    due_since: float
    attempts: int
    last_error: str | None
    student: str
    task: str


_OTHER = replies.alias("other")
_SAME_GRADE = _OTHER.c.address_id == replies.c.address_id
_HAS_NEWER = exists().where(_SAME_GRADE, _OTHER.c.id > replies.c.id).correlate(replies)
_MUST_WAIT = (
    exists().where(_SAME_GRADE, _OTHER.c.id < replies.c.id, _OTHER.c.state == ReplyState.DUE).correlate(replies)
)
_TOLD_BEFORE = (
    exists()
    .where(_OTHER.c.submission_id == replies.c.submission_id, _OTHER.c.id < replies.c.id)
    .where(_OTHER.c.state == ReplyState.DELIVERED)
    .correlate(replies)
)
_HELD = (replies.c.id == bindparam("reply")) & (replies.c.lease == bindparam("held"))
_IN_CHANNEL = (replies.c.channel == bindparam("via")) & replies.c.available_at.is_not(None)
_LAST_DESTINATION = select(func.max(replies.c.destination)).where(_IN_CHANNEL).correlate(None).scalar_subquery()
_NEXT_DESTINATION = (
    select(replies.c.destination, replies.c.available_at - Now(), _LAST_DESTINATION)
    .where(_IN_CHANNEL, replies.c.destination > bindparam("after"))
    .order_by(replies.c.destination, replies.c.available_at)
    .limit(1)
)
_DUE = (
    select(replies.c.id)
    .where(_IN_CHANNEL, replies.c.destination == bindparam("to"), replies.c.available_at <= Now(), ~_MUST_WAIT)
    .order_by(replies.c.available_at)
    .limit(bindparam("most"))
    .with_for_update(skip_locked=True)
    .correlate(None)
)
_TAKEN = select(
    exists().where(
        _IN_CHANNEL,
        replies.c.destination == bindparam("to"),
        replies.c.available_at > Now(),
        replies.c.lease.is_not(None),
    )
)
_CLAIM = (
    update(replies)
    .where(replies.c.id.in_(_DUE))
    .values(available_at=Now() + bindparam("lease_s", type_=Double))
    .returning(replies.c.id)
)
_LOAD = (
    select(
        *replies.c["submission_id", "lease", "attempts"],
        Now() - replies.c.due_since,
        *replies.c["destination", "url", "header", "body"],
        verdicts.c.verdict,
        *submissions.c["queue", "points", "receipt", "replay_token"],
        replies.c.id,
        submissions.c.submitted_at,
        replies.c.score,
        ~_TOLD_BEFORE,
    )
    .select_from(replies.join(submissions).join(verdicts, verdicts.c.id == replies.c.verdict_id))
    .where(replies.c.id == bindparam("reply"))
)
_SETTLE = update(replies).where(_HELD).values(available_at=Now() + bindparam("retry_s", type_=Double))
_LOG = insert(deliveries).values(tried_at=Now())


def _of_course(course_id: int | None) -> ColumnElement[bool]:
    if course_id is None:
        return true()
    addresses = select(grade_addresses.c.id).join(assignments).where(assignments.c.course_id == course_id)
    return replies.c.address_id.in_(addresses)


def retry_delay_s(failures: int) -> float:
    return min(FIRST_RETRY_S * 2.0 ** min(failures - 1, 30), LONGEST_RETRY_S)


class Replies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def offer_again(self, address: Address) -> bool:
        """False if no submission has this put_result address's identity.

        Otherwise its reply takes the new header and, if there is a verdict, falls due now, as the queue still waits.
        """
        with self._database.write(Topic.VERDICTS) as connection:
            submission_id = find(self._database, connection, address)
            if submission_id is not None:
                readdress(connection, submission_id, address)
        return submission_id is not None

    def schedule(self, channel: Channel) -> dict[str, float]:
        """For each destination with replies to send, the seconds until the first can be claimed.

        One index lookup for each, so the backlog of a dead host costs the others nothing.
        """
        found: dict[str, float] = {}
        after = ""
        with self._database.read() as connection:
            while row := connection.execute(_NEXT_DESTINATION, {"via": channel, "after": after}).first():
                destination, due_in_s, last = row
                found[destination] = due_in_s
                if destination == last:
                    break
                after = destination
        return found

    def claim(self, channel: Channel, destination: str, most: int, lease_s: float) -> list[Reply]:
        wanted = {"via": channel, "to": destination, "most": most, "lease_s": lease_s, "lease": secrets.token_hex(16)}
        # A grade's lease keeps a newer grade behind it, so that one must outlast a crash of the database.
        with self._database.write(durable=channel is Channel.SCORE) as connection:
            if channel is Channel.SCORE:
                # Canvas throttles requests that overlap, so all servers together send a destination one at a time.
                self._database.lock(connection, f"grades for {destination}")
                if connection.scalar(_TAKEN, wanted):
                    return []
                wanted["most"] = 1
            claimed = connection.scalars(_CLAIM, wanted).all()
            rows: list[Sequence[Any]] = [connection.execute(_LOAD, {"reply": each}).one() for each in claimed]
        return [Reply(*row) for row in rows]

    def renew(self, held: Collection[Reply], lease_s: float) -> None:
        with self._database.write() as connection:
            leases = [{"reply": reply.id, "held": reply.lease} for reply in held]
            connection.execute(update(replies).where(_HELD).values(available_at=Now() + lease_s), leases)

    def settle(self, reply: Reply, error: str | None = None, *, final: bool = False, wait_s: float = 0) -> ReplyState:
        """Records a send. After an `error` it is tried again later, unless that is `final` or a week has passed.

        A grade whose destination asks us to wait stays leased for `wait_s`, which holds back all grades for it.
        """
        state, retry_s = ReplyState.DELIVERED, None
        if error is not None and (final or reply.age_s > GIVE_UP_AFTER_S):
            state = ReplyState.ABANDONED
        elif error is not None:
            state, retry_s = ReplyState.DUE, retry_delay_s(reply.attempts + 1)
        is_grade = reply.score is not None
        topics = [Topic.VERDICTS] if is_grade else []  # a newer grade may be waiting for this one to end
        with self._database.write(*topics, durable=False) as connection:
            if (
                is_grade
                and error
                and connection.scalar(select(replies.c.id).where(replies.c.id == reply.id, _HAS_NEWER))
            ):
                state, retry_s = ReplyState.SUPERSEDED, None
            outcome = {"state": state, "retry_s": retry_s, "attempts": reply.attempts + 1, "last_error": error}
            outcome["lease"] = None
            if state is ReplyState.DUE and wait_s:
                outcome |= {"lease": _RESTING, "retry_s": wait_s}
            if connection.execute(_SETTLE, {"reply": reply.id, "held": reply.lease, **outcome}).rowcount:
                connection.execute(_LOG, {"submission_id": reply.submission_id, "error": error})
        return state

    def any_abandoned(self) -> bool:
        with self._database.read() as connection:
            return bool(connection.scalar(select(1).where(replies.c.state == ReplyState.ABANDONED).limit(1)))

    def undelivered(self, limit: int | None = None, *, course_id: int | None = None) -> list[Undelivered]:
        """Oldest first. With a course, only its grades."""
        columns = replies.c["destination", "state", "due_since", "attempts", "last_error"]
        student = func.coalesce(func.nullif(people.c.name, ""), people.c.label, "")
        query = (
            select(submissions.c.receipt, *columns, student, submissions.c.task)
            .select_from(submissions.join(replies).outerjoin(people, people.c.id == submissions.c.person_id))
            .where(IS_UNDELIVERED, _of_course(course_id))
        )
        with self._database.read() as connection:
            rows = connection.execute(query.order_by(replies.c.id).limit(limit))
            return [Undelivered(receipt, to, ReplyState(state), *rest) for receipt, to, state, *rest in rows]

    def resend(self, receipt: str | None = None, *, course_id: int | None = None) -> int:
        """Makes one submission's reply due now, delivered or not; or else every undelivered one. Returns how many."""
        chosen: ColumnElement[bool] = IS_UNDELIVERED
        if receipt is not None:
            owner = select(submissions.c.id).where(submissions.c.receipt == receipt).scalar_subquery()
            chosen = (replies.c.submission_id == owner) & replies.c.state.not_in(
                [ReplyState.EXPECTED, ReplyState.SUPERSEDED]
            )
        with self._database.write(Topic.VERDICTS) as connection:
            # A grade that is under way keeps its lease, or a newer one could overtake it.
            under_way = replies.c.address_id.is_not(None) & replies.c.lease.is_not(None)
            resend = update(replies).where(chosen, _of_course(course_id), ~_HAS_NEWER, ~under_way)
            return connection.execute(resend.values(AFRESH)).rowcount
