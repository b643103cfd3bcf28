"""The one way that anything is graded: by `grader check`, by a task's self-test and by a worker."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from grader.errors import OutageError, RunLostError, TaskError
from grader.grading.cores import CorePool
from grader.grading.judges import Judges
from grader.grading.processes import LiveRun
from grader.judge.requester import RunProgress
from grader.sandbox.backend import Backend
from grader.sandbox.canary import CANARY
from grader.sandbox.plain import PlainBackend
from grader.sandbox.spec import SandboxSpec
from grader.task.catalog import Catalog
from grader.task.versions import take_snapshot
from grader.verdict import Grade, Job, Status, Verdict, fault

if TYPE_CHECKING:
    from grader.settings import Settings


class Grader:
    """Grades submissions: finds the task, has a judge run the solution in a sandbox, and returns the verdict."""

    def __init__(
        self,
        settings: "Settings",
        *,
        sandboxed: bool = True,
        warm: int = 0,
        report: Callable[[str], None] = lambda line: None,
        judges: Judges | None = None,
        waits_for_packages: bool = True,
    ) -> None:
        """`warm` sandboxes are kept started, and `report` is told how an image's build is going.

        Without `sandboxed`, solutions run as plain processes with all of the user's rights. Without
        `waits_for_packages`, they are installed in the background, and `grade` raises PartialOutageError meanwhile.
        """
        self.judges = judges or Judges(preload=warm > 0)
        self.catalog = Catalog(settings.tasks_dir)
        self._backend: Backend = PlainBackend()
        if sandboxed:
            from grader.sandbox.choice import confining_backend

            self._backend = confining_backend(settings, warm, report, waits_for_packages=waits_for_packages)
        self._cores = CorePool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self.judges.close()
        self._backend.close()

    def expect_job(self) -> None:
        """Starts a standard sandbox now, for a command that is about to need one."""
        self._backend.prepare(SandboxSpec())

    def describe_sandboxes(self) -> str:
        """The back end that is in use, with the reason if it is not the one that the settings ask for."""
        return self._backend.describe()

    def prove(self) -> None:
        """Runs a canary the whole way. Raises OutageError unless solutions would be both confined and graded."""
        self.catalog.verify()
        source = CANARY.encode() if self._backend.confines else b"env.step(0)"
        folder = Catalog().find("cartpole_balance")
        assert folder is not None
        try:
            verdict = self._run(folder, Job(folder.name, {"solution.py": source})).verdict
        except (TaskError, RunLostError) as error:
            raise OutageError(f"The canary could not be judged: {error}") from error
        if verdict.status is not Status.FAILED_CHECK or verdict.episodes[0].steps != 1:
            raise OutageError(f"The canary failed in its sandbox: {verdict.message}\n{verdict.output}".strip())

    def grade(
        self, job: Job, cancel: threading.Event | None = None, progress: Callable[[RunProgress], None] | None = None
    ) -> Grade:
        """Safe to call from several threads. Raises OutageError or RunLostError where there is no verdict to give."""
        self.catalog.verify()
        folder = self.catalog.find(job.task)
        if folder is None:
            return Grade(fault(Status.TASK_ERROR, self.catalog.describe_missing(job.task)))
        snapshot = take_snapshot(folder)  # before the run, since an edit may come during it
        try:
            return replace(self._run(folder, job, cancel, progress), snapshot=snapshot)
        except TaskError as error:
            return Grade(replace(fault(Status.TASK_ERROR, "The task itself failed.", str(error)), task=folder.name))

    def judge_again(self, earlier: Verdict, recording: bytes) -> Verdict:
        """Replays a run under the task as it is now. Raises DivergedError or TaskError where that cannot be done."""
        if (folder := self.catalog.find(earlier.task)) is None:
            raise TaskError(self.catalog.describe_missing(earlier.task))
        return self.judges.judge_again(folder, earlier, recording)

    def _run(
        self,
        folder: Path,
        job: Job,
        cancel: threading.Event | None = None,
        progress: Callable[[RunProgress], None] | None = None,
    ) -> Grade:
        with self._cores.for_one_run() as cores:
            return self.judges.grade(folder, job, cores, LiveRun(self._backend, cancel, progress))
