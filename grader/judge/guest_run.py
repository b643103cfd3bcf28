"""The half of a live run that every kind of task shares: the guest's start, its limits and its end."""

import contextlib
import signal
import time
from collections.abc import Callable, Mapping

from grader.errors import OutageError, TaskError
from grader.guest.messages import MAX_PLOTS, Crashed, Over, Plotted
from grader.judge.connection import ClosedError, GuestConnection
from grader.judge.meter import Meter
from grader.judge.seat import Cores, JudgeSeat
from grader.judge.stop import StudentError
from grader.sandbox.backend import Sandbox
from grader.task.definition import Task
from grader.task.packages import split_pytorch
from grader.verdict import Status

LAST_OUTPUT_S = 0.25
"""How long the solution may go on printing once its grade is settled."""
PLOTTING_S = 4
"""In place of that for a solution that plots, and again for its figures to be drawn."""
START_TIMEOUT_S = 60
PAGE = 4096
MAX_TEXT = 20_000


class LeftError(Exception):
    """The solution will do no more, through no fault."""


class GuestRun:
    """A guest that is ready for its solution, with a meter on it.

    `tick` is called every few milliseconds while the judge waits for the guest, to show that the judge is not hung.
    """

    def __init__(self, task: Task, sandbox: Sandbox, cores: Cores, tick: Callable[[], None]) -> None:
        """Waits for the guest's first message. Until then no student code exists, so a failure is not theirs."""
        self._task = task
        self._sandbox = sandbox
        self._outer_tick = tick
        self._exited = False
        self.may_plot = False
        self._leave_at: float | None = None
        seat = JudgeSeat(cores, most_spin_s=task.limits.cpu_s)
        self.connection = self._await_guest(seat)
        self.meter = Meter(sandbox, task.limits, seat)  # only now: the guest's warm-up is not the student's time

    @property
    def is_settled(self) -> bool:
        return self._leave_at is not None

    def check_room(self, files: Mapping[str, bytes]) -> None:
        limits = self._task.limits
        room_mb = min(limits.scratch_mb, limits.memory_mb // 3)  # unpacking holds two copies
        if sum(len(content) + PAGE for content in files.values()) > room_mb << 20:
            raise StudentError(Status.INVALID_SUBMISSION, f"In this task your files may take up to {room_mb} MB.")

    def converse(self, talk: Callable[[], None]) -> None:
        """Runs `talk`, which uses `connection`, until it returns or raises LeftError, or the guest exits cleanly.

        Raises StudentError if the solution fails, or passes a limit, before its grade is settled.
        """
        try:
            with contextlib.suppress(LeftError):
                try:
                    talk()
                except ClosedError:
                    self._exited = True
                    self.connection.wait_for_exit()
            if not self.is_settled:
                self.meter.check()
        except StudentError:
            if not self.is_settled:
                raise

    def settle(self) -> None:
        """From here on, nothing that the solution does changes the verdict."""
        if not self.is_settled:
            self.meter.check()
            self._leave_at = time.monotonic() + (PLOTTING_S if self.may_plot else LAST_OUTPUT_S)

    def await_plots(self) -> list[Plotted]:
        """After `converse`: tells the guest that the run is over until it leaves, which it does with its figures."""
        plots: list[Plotted] = []
        now = time.monotonic()
        if not self.may_plot or self._exited or (self._leave_at is not None and self._leave_at < now):
            return plots
        self._leave_at = now + PLOTTING_S
        with contextlib.suppress(LeftError, ClosedError, StudentError):
            while len(plots) < MAX_PLOTS and time.monotonic() < self._leave_at:
                self.connection.send(Over())
                if isinstance(request := self.connection.receive(), Plotted):
                    plots.append(request)
        return plots

    def error_for(self, crash: Crashed, *, has_played: bool = False) -> StudentError:
        self.meter.check()
        if crash.refused and not has_played:
            return StudentError(Status.INVALID_SUBMISSION, crash.summary[:MAX_TEXT] or "It cannot be run.")
        traceback = crash.traceback[:MAX_TEXT]
        if crash.out_of_memory:
            return self.meter.out_of_memory(traceback)
        return StudentError(Status.RUNTIME_ERROR, crash.summary[:MAX_TEXT] or "An error", traceback)

    def _await_guest(self, seat: JudgeSeat) -> GuestConnection:
        deadline = time.monotonic() + START_TIMEOUT_S

        def tick() -> None:
            self._outer_tick()
            if time.monotonic() > deadline:
                raise ClosedError

        connection = GuestConnection(self._sandbox, seat, tick)
        try:
            connection.receive()
        except (ClosedError, StudentError):
            self._sandbox.exit_code()  # raises if the whole sandbox was stopped from outside
            _, own_packages = split_pytorch(self._task.packages)
            whose = TaskError if self._task.image or own_packages else OutageError
            raise whose(f"Python did not get ready in the sandbox.\n{self._sandbox.output.text()}".strip()) from None
        connection.tick = self._tick
        return connection

    def _tick(self) -> None:
        self._outer_tick()
        if self._leave_at is not None:
            if self._exited or time.monotonic() > self._leave_at:
                raise LeftError
            return
        try:
            code = self._sandbox.exit_code()
        finally:
            self.meter.check()  # last: a kill for memory is counted before the guest, or even the supervisor, dies
        if code == 0:
            raise LeftError
        if code is not None:
            how = f"exited with status {code}" if code > 0 else f"was ended by a signal: {signal.strsignal(-code)}"
            raise StudentError(Status.RUNTIME_ERROR, f"Your program {how}.")
