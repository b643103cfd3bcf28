"""Shares the grading slots out. While there are several, one person's runs never hold them all."""

from sqlalchemy import Connection, case, func, or_, select

from grader.store.columns import Now
from grader.store.tables import jobs, workers

IS_RUNNING = jobs.c.lease.is_not(None) & (jobs.c.available_at > Now())
"""True of a job whose lease has yet to end."""
_READY = (workers.c.expires_at > Now()) & workers.c.problem.is_(None)
_SLOTS = func.coalesce(func.sum(workers.c.slots), 0)
_SHARE = case((_SLOTS > 1, _SLOTS - 1))
"""How many slots one person may hold. It is NULL, which limits nobody, unless there are several."""
_RUNS = select(jobs.c.person_id).where(IS_RUNNING).correlate(None).cte("runs", nesting=True).prefix_with("MATERIALIZED")
"""Worked out apart, so that the few running jobs are found by their own index however long the queue is."""
_AT_SHARE = (
    select(_RUNS.c.person_id)
    .where(_RUNS.c.person_id.is_not(None))
    .group_by(_RUNS.c.person_id)
    .having(func.count() >= select(_SHARE).where(_READY).scalar_subquery())
)

IS_WITHIN_SHARE = or_(jobs.c.person_id.is_(None), jobs.c.person_id.not_in(_AT_SHARE))
"""True of a job whose sender may start another run. One that names nobody is held to no share."""


def slots_and_share(connection: Connection) -> tuple[int, int]:
    """The slots of all the workers that can grade, and how many of them one person may hold."""
    slots, share = connection.execute(select(_SLOTS, func.coalesce(_SHARE, _SLOTS)).where(_READY)).one()
    return slots, share
