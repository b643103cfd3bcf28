"""Finds what would keep an installation from grading rightly, and says what to do about it."""

import shutil
import socket
import stat
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy.exc import DatabaseError

from grader.errors import GraderError
from grader.grading.grader import Grader
from grader.python_version import python_problem
from grader.settings import Settings
from grader.store import Store
from grader.store.outbox import ReplyState
from grader.store.overview import overview
from grader.task.catalog import TASK_FILE, Catalog
from grader.upkeep.probes import probes
from grader.verdict import Job
from grader.xqueue.pull import check_logins, load_config

MIN_FREE_MB = 500
"""A few of the largest submissions, each of which passes through the write-ahead log."""


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    message: str


def examine(
    settings: Settings, queues: Path | None, report: Callable[[str], None], *, sandbox: bool
) -> Iterator[Finding]:
    """One part's failure does not hide another's. `report` is told how an image's build is going."""
    if problem := python_problem():
        yield Finding("Python", False, problem)
    parts = {"data folder": _data_folder(settings.data_dir), "database": _database(settings)}
    parts |= {"tasks": _tasks(settings.tasks_dir)}
    parts |= {"sandbox": _sandbox(settings, report)} if sandbox else {}
    parts |= {"queues": _logins(queues)} if queues else {}
    for subject, findings in parts.items():
        try:
            yield from findings
        except (GraderError, OSError) as error:
            yield Finding(subject, False, str(error))


def _data_folder(folder: Path) -> Iterator[Finding]:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise GraderError(f"Cannot write in {folder}: {error.strerror}. Mend that, or set GRADER_DATA_DIR.") from error
    if (free_mb := shutil.disk_usage(folder).free >> 20) < MIN_FREE_MB:
        raise GraderError(f"{folder} has only {free_mb} MB free. Make room for at least {MIN_FREE_MB}.")
    yield Finding("data folder", True, f"{folder} has {free_mb:,} MB free")


def _database(settings: Settings) -> Iterator[Finding]:
    with Store(settings) as store:
        url = store.database.engine.url
        if store.database.is_sqlite:
            _check_file(store, Path(url.database or ""))
        with store.database.write() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = version_num")
        yield Finding("database", True, f"{url.get_backend_name()} {url.database} is up to date and can be written")
        for worker in store.workers.alive():
            yield Finding("worker", worker.problem is None, f"{worker.name}: {worker.problem or 'ready'}")
        if lost := overview(store.database).undelivered[ReplyState.ABANDONED]:
            advice = "See why with `grader reply list`, then run `grader reply resend --all`."
            yield Finding("replies", False, f"{lost:,} never arrived and are no longer tried. {advice}")


def _check_file(store: Store, path: Path) -> None:
    with store.database.read() as connection:
        try:
            problem = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
        except DatabaseError as error:
            problem = error.orig
    if problem != "ok":
        raise GraderError(f"{path} is damaged ({problem}). Move it away and run `grader restore`.")
    if path.stat().st_mode & stat.S_IROTH and path.parent.stat().st_mode & stat.S_IXOTH:
        raise GraderError(f"Every user of this machine can read {path}. Run `chmod o-rwx` on it.")


def _tasks(folder: Path | None) -> Iterator[Finding]:
    if folder and not any(folder.glob(f"*/{TASK_FILE}")):
        raise GraderError(f"GRADER_TASKS_DIR is {folder}, where no folder has a {TASK_FILE}. Name the tasks' parent.")
    yield Finding("tasks", True, f"{len(Catalog(folder).names())} found")


def _sandbox(settings: Settings, report: Callable[[str], None]) -> Iterator[Finding]:
    own_task = settings.model_copy(update={"tasks_dir": Path(__file__).with_name("tasks")})
    with Grader(own_task, report=report) as grader, socket.create_server(("127.0.0.1", 0)) as listener:
        grader.prove()
        yield Finding("sandbox", True, "a solution runs, with no root, capabilities or way to gain them")
        yield Finding("back end", True, grader.describe_sandboxes())
        for probe in probes(listener.getsockname()[1]):
            verdict = grader.grade(Job("doctor", {"solution.py": f"{probe.source}\nenv.step(0)".encode()})).verdict
            failure = (
                f"Not proved: the probe got {verdict.status} ({verdict.staff_message or verdict.message}). Look for "
                "warnings in `docker info`, and try without GRADER_DOCKER_RUNTIME. Grade nobody here until it passes."
            )
            yield Finding(probe.name, probe.held(verdict), probe.promise if probe.held(verdict) else failure)


def _logins(folder: Path) -> Iterator[Finding]:
    for login in check_logins(load_config(folder)):
        yield Finding("queue", login.ok, f"{login.queue}: {login.message}")
