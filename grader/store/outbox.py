"""Putting messages for an LMS into the outbox, which has a row for each. `grader.store.replies` takes them out.

Each function here works inside its caller's transaction, so a message is stored together with what it tells of.
"""

import hashlib
from enum import StrEnum
from urllib.parse import urlsplit

from msgspec import Struct
from sqlalchemy import Connection, Double, bindparam, case, insert, literal, select, update

from grader.store.columns import Now
from grader.store.counting import Mark
from grader.store.database import Database
from grader.store.tables import grade_addresses, replies, submissions, verdicts

HEAD_START_S = 86_400.0
"""A grade that a student is waiting for goes before those of a large regrade, as if it had waited this long."""


class Channel(StrEnum):
    CALLBACK = "callback"  # a POST to the LMS
    PUT_RESULT = "put_result"  # to the queue we pulled from, which needs a login that only some processes hold
    SCORE = "score"  # a grade for an LMS's gradebook, sent again whenever it changes


class ReplyState(StrEnum):
    EXPECTED = "expected"  # there is no verdict yet
    DUE = "due"
    DELIVERED = "delivered"
    ABANDONED = "abandoned"
    SUPERSEDED = "superseded"  # by a resubmission or a newer grade, before it was delivered


class Address(Struct, frozen=True, kw_only=True):
    channel: Channel
    destination: str
    """Replies to one destination share a limit on parallel sends. It is shown and logged, so it holds no secret."""
    identity: str
    """Equal for two submissions if the second resubmits the first (callback) or offers it again (put_result)."""
    header: str
    url: str = ""
    hold_s: float = 0
    """How long after the submission's arrival its reply may be sent at the earliest."""

    @classmethod
    def callback(cls, url: str, header: str, account: str, hold_s: float = 0) -> "Address":
        host = urlsplit(url).netloc.rpartition("@")[2].lower()
        return cls(
            channel=Channel.CALLBACK,
            destination=host,
            identity=f"{account} {url}",
            header=header,
            url=url,
            hold_s=hold_s,
        )

    @classmethod
    def put_result(cls, destination: str, identity: str, header: str, hold_s: float = 0) -> "Address":
        return cls(channel=Channel.PUT_RESULT, destination=destination, identity=identity, header=header, hold_s=hold_s)

    def digest(self) -> str:
        return hashlib.sha256(f"{self.channel} {self.identity}".encode(errors="surrogatepass")).hexdigest()


_THIS = replies.c.submission_id == bindparam("submission")
AFRESH = {"state": ReplyState.DUE, "due_since": Now(), "available_at": Now(), "attempts": 0, "lease": None}
# While a reply is expected, `due_since` is when its hold ends.
_HOLD_ENDS = Now() + bindparam("hold_s", type_=Double)
_AFTER_HOLD = case((replies.c.due_since > Now(), replies.c.due_since), else_=Now())
_EXPECT = insert(replies).values(state=ReplyState.EXPECTED, attempts=0, due_since=_HOLD_ENDS)
_FIND = select(replies.c.submission_id).where(replies.c.identity == bindparam("digest")).with_for_update()
_HOLD = select(replies.c.submission_id).where(_THIS).with_for_update()
_FALL_DUE = (
    update(replies).where(_THIS, replies.c.state == ReplyState.EXPECTED).values(AFRESH | {"available_at": _AFTER_HOLD})
)
_UPDATE = update(replies).where(_THIS)
IS_UNDELIVERED = replies.c.state.in_([ReplyState.DUE, ReplyState.ABANDONED])
_SUPERSEDE_GRADES = (
    update(replies)
    .where(replies.c.address_id == bindparam("address"), IS_UNDELIVERED, replies.c.lease.is_(None))
    .values(state=ReplyState.SUPERSEDED, available_at=None)
)
_JUST_GRADED = (verdicts.c.kind == "graded") & (verdicts.c.created_at > Now() - 60)
_GRADE = {
    "submission_id": submissions.c.id,
    "verdict_id": submissions.c.verdict_id,
    "address_id": grade_addresses.c.id,
    "score": bindparam("grade", type_=Double),
    "state": literal(ReplyState.DUE.value),
    "due_since": Now(),
    "available_at": Now() - case((_JUST_GRADED, HEAD_START_S), else_=0.0),
    "attempts": literal(0),
} | {name: grade_addresses.c[name] for name in ("channel", "destination", "url", "header")}
_QUEUE_GRADE = insert(replies).from_select(
    list(_GRADE),
    select(*_GRADE.values())
    .join_from(grade_addresses, submissions, submissions.c.id == bindparam("submission"))
    .join(verdicts, verdicts.c.id == submissions.c.verdict_id)
    .where(grade_addresses.c.id == bindparam("address")),
)


def expect(connection: Connection, submission_id: int, address: Address) -> None:
    row = {"channel": address.channel, "destination": address.destination, "url": address.url, "header": address.header}
    connection.execute(
        _EXPECT, {"submission_id": submission_id, "identity": address.digest(), "hold_s": address.hold_s, **row}
    )


def find(database: Database, connection: Connection, address: Address) -> int | None:
    """The latest submission with this address's identity. No other can take it until the transaction ends."""
    digest = address.digest()
    database.lock(connection, digest)
    submission_id: int | None = connection.scalar(_FIND, {"digest": digest})
    return submission_id


def hold(database: Database, connection: Connection, submission_id: int) -> None:
    """Transactions lock a submission's reply before its job, so that a verdict and a resubmission cannot deadlock."""
    if not database.is_sqlite:
        connection.execute(_HOLD, {"submission": submission_id})


def drop_identity(connection: Connection, submission_id: int) -> None:
    connection.execute(_UPDATE, {"submission": submission_id, "identity": None})


def fall_due(connection: Connection, submission_id: int, verdict_id: int, body: str | None = None) -> None:
    connection.execute(_FALL_DUE, {"submission": submission_id, "verdict_id": verdict_id, "body": body})


def supersede(connection: Connection, submission_id: int) -> None:
    """Calls off a reply that is not due yet."""
    connection.execute(_UPDATE, {"submission": submission_id, "state": ReplyState.SUPERSEDED})


def queue_grade(connection: Connection, address_id: int, mark: Mark) -> None:
    """Adds a message with a grade, in place of older ones that are not under way. No grade, no message."""
    if mark.counted_id is None:
        return
    connection.execute(_SUPERSEDE_GRADES, {"address": address_id})
    connection.execute(_QUEUE_GRADE, {"address": address_id, "submission": mark.counted_id, "grade": mark.score})


def has_latest_grade(connection: Connection, address_id: int) -> bool:
    """Whether the newest message for an address went, or is going, to where that address now points."""
    unmoved = (replies.c.url == grade_addresses.c.url) & (replies.c.header == grade_addresses.c.header)
    query = select(unmoved & (replies.c.state != ReplyState.ABANDONED)).join_from(replies, grade_addresses)
    newest = query.where(replies.c.address_id == address_id).order_by(replies.c.id.desc()).limit(1)
    return bool(connection.scalar(newest))


def readdress(connection: Connection, submission_id: int, address: Address) -> None:
    # A send under way with the same header is left to finish. One with the old header loses its lease.
    sending = replies.c.lease.is_not(None) & (replies.c.header == address.header)
    answered = replies.c.state != ReplyState.EXPECTED
    connection.execute(_UPDATE.where(answered, ~sending).values(AFRESH), {"submission": submission_id})
    connection.execute(_UPDATE, {"submission": submission_id, "header": address.header})
