"""Holds a solution to its limits, by the kernel's counters and never by what the solution says or how it exits.

A run's wall time is the simulator's, the solution's CPU time, the judge's time in serving it, naps, the judge's
spinning, and waits for a core. The simulator's is bounded by the steps allowed, the next three here, and spinning by
`JudgeSeat`. So on an idle machine, and with the default `asleep_s`, a run is over within the simulator's time, three
times its CPU limit and 15 s.
"""

import time

from grader.judge import naps
from grader.judge.seat import JudgeSeat
from grader.judge.stop import StudentError
from grader.sandbox.backend import Sandbox
from grader.task.limits import Limits
from grader.verdict import Status, Usage

SHARED_FACTOR, SHARED_EXTRA_S = 1.5, 1
"""The solution, and the judge in serving it, may together use this many times the CPU limit, and this much more."""
UNREPORTED_WAIT_S = 2
"""A solution that is ready to run may be in a wait that the kernel has yet to report."""
STALL_FACTOR, MIN_STALL_S = 60, 600
"""On a busy machine a solution could pass naps off as waits, so wall time is capped at this many CPU limits."""


class Meter:
    """Measures one run from the moment that it is made. `check` raises StudentError once a limit has been passed."""

    def __init__(self, sandbox: Sandbox, limits: Limits, seat: JudgeSeat) -> None:
        self.simulator_s = 0.0
        """Whoever calls the task's code for something that the task allows adds the wall time that it took."""
        self._sandbox = sandbox
        self._limits = limits
        self._seat = seat
        self._started = self._window_start = time.monotonic()
        self._warm_up_s = sandbox.cpu_s()
        self._judge_before_s = time.process_time()
        self._cpu_s = 0.0
        self._naps: naps.Naps | None = None

    def check(self) -> None:
        limits = self._limits
        if self._sandbox.ran_out_of_memory():
            raise self.out_of_memory()
        self._cpu_s = self._sandbox.cpu_s() - self._warm_up_s
        if self._cpu_s > limits.cpu_s:
            raise StudentError(Status.TIME_LIMIT, f"Your program used more than its {limits.cpu_s:g} s of CPU time.")
        serving_s = time.process_time() - self._judge_before_s - self.simulator_s - self._seat.spun_s
        if self._cpu_s + serving_s > SHARED_FACTOR * limits.cpu_s + SHARED_EXTRA_S:
            message = f"Your program used more than its {limits.cpu_s:g} s of CPU time, counting the {serving_s:.0f} s"
            message += " that the grader spent on its output and its uses of the environment other than steps."
            raise StudentError(Status.TIME_LIMIT, message)
        if (now := time.monotonic()) - self._window_start >= naps.WINDOW_S:
            self._window_start = now
            self._check_naps()

    def _check_naps(self) -> None:
        limits = self._limits
        before_s = time.process_time()
        reading = naps.read(self._sandbox, self.simulator_s, self._seat)
        self._judge_before_s += time.process_time() - before_s  # looking is not serving
        if self._naps is None:  # most runs are over before this, and so pay for no reading
            self._naps = naps.Naps(self._sandbox, reading)
            return
        self._naps.add(reading)
        over_s = self._naps.total_s - limits.asleep_s
        slept = over_s > UNREPORTED_WAIT_S or (over_s > 0 and not self._sandbox.is_runnable())
        clocks = reading.clocks
        stalled_s = clocks.wall - self._started - clocks.judge_cpu - clocks.judge_waited - limits.asleep_s
        if slept or stalled_s > max(STALL_FACTOR * limits.cpu_s, MIN_STALL_S):
            message = f"Your program slept or waited for more than its {limits.asleep_s:g} s of wall time."
            raise StudentError(Status.TIME_LIMIT, f"{message} The grader needs no pauses: remove any sleep.")

    def out_of_memory(self, traceback: str = "") -> StudentError:
        message = f"Your program needed more than its {self._limits.memory_mb} MB of memory."
        return StudentError(Status.MEMORY_LIMIT, message, traceback)

    def usage(self) -> Usage:
        limits = self._limits
        wall_s = time.monotonic() - self._started
        return Usage(wall_s, self._cpu_s, limits.cpu_s, self._sandbox.peak_memory_mb(), limits.memory_mb)
