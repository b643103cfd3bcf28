"""Finds the time in which a run did nothing although it could have run.

A busy machine must not count against a solution, so that is the wall time left over once the kernel has accounted for
the rest: the CPU time of the judge and the solution, and the time that either waited for a core.
"""

import os
import time
from pathlib import Path
from typing import NamedTuple

from grader.judge.seat import Cores, JudgeSeat
from grader.sandbox.backend import Sandbox
from grader.sandbox.threads import ThreadTimes, thread_times

WINDOW_S = 0.2
QUIET_SHARE = 0.03
"""Where the kernel does not report waits, a window is a nap only if the run used less of it than this."""
_NEW_THREAD = ThreadTimes(0.0, 0.0)


class Clocks(NamedTuple):
    """Running totals, in seconds."""

    wall: float
    judge_cpu: float
    judge_spun: float
    """The part of `judge_cpu` in which it only stayed awake, on a core of its own."""
    judge_waited: float
    simulator: float
    """Wall time in the task's simulator, which may itself sleep."""
    guest_cpu: float
    core_idle: float
    core_held_up: float
    """By a disk, or by the machine's own host."""


class Reading(NamedTuple):
    clocks: Clocks
    threads: dict[str, ThreadTimes]
    """The solution's."""


def read(sandbox: Sandbox, simulator_s: float, seat: JudgeSeat) -> Reading:
    waited_s = sum(own.waited_s for own in thread_times([Path("/proc/thread-self")]).values())
    judge = time.process_time(), seat.spun_s, waited_s
    clocks = Clocks(time.monotonic(), *judge, simulator_s, sandbox.cpu_s(), *_core_times(seat.cores))
    return Reading(clocks, sandbox.thread_times())


class Naps:
    """Adds up the naps between readings.

    Threads that queue behind each other can report any amount of waiting. So a second sum is kept, of the time that the
    solution's core stood idle, which no solution can hide. It sees nothing on a busy machine, and the first sum does.
    """

    def __init__(self, sandbox: Sandbox, first: Reading) -> None:
        self._sandbox = sandbox
        self._last = first
        self._unexplained_s = self._idle_s = 0.0

    @property
    def total_s(self) -> float:
        return max(self._unexplained_s, self._idle_s)

    def add(self, reading: Reading) -> None:
        last, self._last = self._last, reading
        spent = Clocks(*(now - before for now, before in zip(reading.clocks, last.clocks, strict=True)))
        pairs = [(now, last.threads.get(name, _NEW_THREAD)) for name, now in reading.threads.items()]
        waits = [max(now.waited_s - before.waited_s, 0) for now, before in pairs]
        ran_s = sum(max(now.ran_s - before.ran_s, 0) for now, before in pairs)

        # Time in which both ran counts once. The rest of the spinning is the wait for the solution's core to wake.
        judge_s = spent.judge_cpu - min(spent.judge_spun, spent.guest_cpu)
        not_running_s = spent.wall - spent.guest_cpu - max(judge_s, spent.simulator)
        unexplained_s = spent.wall - spent.guest_cpu - max(judge_s + spent.judge_waited, spent.simulator)
        worked_s = spent.guest_cpu + spent.judge_cpu - spent.judge_spun
        if reading.threads:
            # Threads that have ended took their figures with them. They will have waited much as the others did.
            unexplained_s -= sum(waits) * max(spent.guest_cpu / max(ran_s, 1e-6), 1) + spent.core_held_up
        elif worked_s > QUIET_SHARE * spent.wall or self._sandbox.is_runnable():
            unexplained_s = 0
        # A thread can wait beside an idle core, if a CPU quota holds it back.
        idle_s = min(spent.core_idle, not_running_s) - max([spent.judge_waited, *waits])

        # A long wait is reported late, and is then paid back. A long window means that the machine was paused.
        self._unexplained_s = max(self._unexplained_s + min(unexplained_s, 2 * WINDOW_S), 0)
        self._idle_s = max(self._idle_s + min(idle_s, 2 * WINDOW_S), 0)


def _core_times(cores: Cores) -> tuple[float, float]:
    """How long the solution's core has been idle, and held up. A host that takes the judge's core holds up both."""
    idle_s, disk_s, stolen_s = _unused_s(cores.own)
    _, _, judge_stolen_s = _unused_s(cores.spare)
    return idle_s - judge_stolen_s, disk_s + stolen_s + judge_stolen_s


def _unused_s(core: int | None) -> list[float]:
    """How long a core has been idle, waiting for a disk, and taken by the host. Zeros if there is no such core."""
    if core is not None:
        with Path("/proc/stat").open() as lines:
            for fields in map(str.split, lines):
                if fields[0] == f"cpu{core}":
                    return [int(fields[index]) / os.sysconf("SC_CLK_TCK") for index in (4, 5, 8)]
    return [0.0, 0.0, 0.0]
