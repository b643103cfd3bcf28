"""Chooses the core that a judge works on during a run.

The solution is kept on one core, and the judge takes turns with it there. On some processors two interpreters slow
each other down badly that way, and on others it costs more to wake a second core at every step. So a judge that was
offered a spare core times a lap of requests on each, again and again, and sits where the run goes faster.
"""

import contextlib
import os
import select
import time
from typing import NamedTuple

LAP_REQUESTS = 100
LAPS_BETWEEN_TRIALS = 25
TRIAL_LAP = 2
"""Counted from the start, whose first lap includes the solution's imports, or from a change of mind."""
WORTH_A_CORE = 0.9
"""The spare core is used while a lap there takes less than this share of the time."""
SPIN_S = 200e-6
"""How long a judge on the spare core stays awake for the next request. Waking up would take longer than a step."""


class Cores(NamedTuple):
    """Both are None where processes cannot be kept on a core."""

    own: int | None = None
    """The solution's."""
    spare: int | None = None
    """One that none of the worker's runs was using when this one began."""


class JudgeSeat:
    """Moves the calling thread, which starts on the solution's core."""

    def __init__(self, cores: Cores, most_spin_s: float) -> None:
        """Spinning can hide a solution's naps, so after `most_spin_s` of it the spare core is given up."""
        self.cores = cores
        self._most_spin_s = most_spin_s
        self.is_apart = False
        self.spun_s = 0.0
        """The CPU time that went on staying awake. It is no work of the judge's, and none that the solution caused."""
        self._may_move = cores.spare is not None
        self._prefers_apart = False
        self._lap_s = {False: 0.0, True: float("inf")}
        """The latest lap's time, by `is_apart`."""
        self._laps = self._requests = 0
        self._lap_began = time.monotonic()
        self._move(apart=False)

    def count_request(self) -> None:
        self._requests += 1
        if self._requests == LAP_REQUESTS and self._may_move:
            self._end_lap()

    def spin(self, poll: "select.poll") -> list[tuple[int, int]]:
        """Polls without sleeping, for `SPIN_S` at most. Returns the events, if any came."""
        began = now = time.monotonic()
        while not (events := poll.poll(0)) and now - began < SPIN_S:
            now = time.monotonic()
        self.spun_s += now - began
        if self.spun_s > self._most_spin_s:
            self._may_move = False
            self._move(apart=False)
        return events

    def _end_lap(self) -> None:
        self._lap_s[self.is_apart] = time.monotonic() - self._lap_began
        self._laps += 1
        prefers_apart = self._lap_s[True] < WORTH_A_CORE * self._lap_s[False]
        if prefers_apart != self._prefers_apart:
            self._prefers_apart = prefers_apart
            self._laps = 0  # one lap can mislead, so the other seat is soon tried again
        is_trial = self._laps % LAPS_BETWEEN_TRIALS == TRIAL_LAP
        apart = not prefers_apart if is_trial else prefers_apart
        if apart != self.is_apart:
            self._move(apart=apart)
        self._requests = 0
        self._lap_began = time.monotonic()

    def _move(self, *, apart: bool) -> None:
        core = self.cores.spare if apart else self.cores.own
        self.is_apart = False
        if core is not None:
            with contextlib.suppress(OSError):  # a container's cores can be taken away while it runs
                os.sched_setaffinity(0, {core})
                self.is_apart = apart
