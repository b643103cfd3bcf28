"""Shares a process's cores out among the runs that it has under way."""

import contextlib
import os
import threading
from collections import Counter
from collections.abc import Iterator

import psutil

from grader.judge.seat import Cores

RUN_LOAD, SPARE_LOAD = 2, 1
"""A core that is only some run's spare counts for less, since a judge leaves it once it is busy."""


class CorePool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._load: Counter[int] = Counter()

    @contextlib.contextmanager
    def for_one_run(self) -> Iterator[Cores]:
        """Gives the least loaded core and, if another has no load at all, that one as a spare."""
        if not hasattr(os, "sched_getaffinity"):
            yield Cores()
            return
        here = psutil.Process(threading.get_native_id()).cpu_num()
        with self._lock:
            # Ties go to the core that we are on, and then to the next ones, which spreads separate workers.
            own, *others = sorted(os.sched_getaffinity(0), key=lambda core: (self._load[core], core < here, core))
            spare = others[0] if others and not self._load[others[0]] else None
            added = {own: RUN_LOAD} if spare is None else {own: RUN_LOAD, spare: SPARE_LOAD}
            self._load.update(added)
        try:
            yield Cores(own, spare)
        finally:
            with self._lock:
                self._load.subtract(added)
