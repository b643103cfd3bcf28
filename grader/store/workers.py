"""Which workers are alive, and whether they can grade."""

from collections import Counter
from typing import Any

from msgspec import Struct
from sqlalchemy import bindparam, delete, select

from grader.store.columns import Now
from grader.store.database import Database
from grader.store.jobs import OURS, Priority
from grader.store.signals import Topic
from grader.store.slots import slots_and_share
from grader.store.tables import jobs, workers


class WorkerStatus(Struct, frozen=True):
    name: str
    slots: int
    problem: str | None
    """Why it takes no work. None once its canary has passed."""
    started_at: float
    seen_at: float
    phases: dict[str, Any]


_ALIVE = workers.c.expires_at > Now()
LOOK_AHEAD = 200
"""How many submissions may wait for their senders' own runs before no more are pulled."""
_NEED_A_SLOT = (
    select(jobs.c.person_id)
    .where(jobs.c.lane == OURS, jobs.c.priority == Priority.LIVE)
    .where(jobs.c.lease.is_not(None) | (jobs.c.available_at <= Now()))  # not those put off after an outage
    .limit(bindparam("most"))
)


class Workers:
    def __init__(self, database: Database) -> None:
        self._database = database

    def beat(self, name: str, slots: int, problem: str | None, lease_s: float, phases: dict[str, Any]) -> None:
        row = {"slots": slots, "problem": problem, "seen_at": Now(), "expires_at": Now() + lease_s, "phases": phases}
        insert = self._database.upsert(workers).values(name=name, started_at=Now(), **row)
        with self._database.write(Topic.VERDICTS) as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=row))

    def leave(self, name: str) -> None:
        """Forgets this worker, and any that died long ago."""
        with self._database.write() as connection:
            connection.execute(
                delete(workers).where((workers.c.name == name) | (workers.c.expires_at < Now() - 86_400))
            )

    def alive(self) -> list[WorkerStatus]:
        columns = workers.c["name", "slots", "problem", "started_at", "seen_at", "phases"]
        query = select(*columns).where(_ALIVE).order_by(workers.c.name)
        with self._database.read() as connection:
            return [WorkerStatus(*row) for row in connection.execute(query)]

    def free_slots(self) -> int:
        """The slots of all ready workers, less the live submissions that run or could. Reruns give way."""
        with self._database.read() as connection:
            slots, share = slots_and_share(connection)
            senders = connection.scalars(_NEED_A_SLOT, {"most": slots + LOOK_AHEAD}).all()
        if len(senders) == slots + LOOK_AHEAD:
            return 0
        wanted = Counter(senders)
        unnamed = wanted.pop(None, 0)
        taken = unnamed + sum(min(count, share) for count in wanted.values())
        return max(slots - taken, 0)
