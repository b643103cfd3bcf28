"""A judge uses a spare core only where that makes the run faster, and a worker offers only a core that is free."""

import os
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from grader.grading.cores import CorePool
from grader.judge import seat
from grader.judge.seat import LAP_REQUESTS, Cores, JudgeSeat
from grader.verdict import Job
from tests.solutions import write_task

OWN, SPARE = 3, 5


class Machine:
    """Has a clock, and remembers where the judge is."""

    def __init__(self, monkeypatch, cores=(OWN, SPARE)):
        self.now, self.core, self.allowed = 0.0, None, {OWN, SPARE}
        monkeypatch.setattr(seat, "time", SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr(seat, "os", SimpleNamespace(sched_setaffinity=self.pin))
        self.seat = JudgeSeat(Cores(*cores), most_spin_s=0.01)

    def pin(self, pid, cores):
        if not cores <= self.allowed:
            raise OSError("Invalid argument")
        (self.core,) = cores

    def laps_apart(self, laps, *, together_us, apart_us):
        apart = 0
        for _ in range(laps * LAP_REQUESTS):
            apart += self.core == SPARE
            self.now += (apart_us if self.core == SPARE else together_us) / 1e6
            self.seat.count_request()
        return apart // LAP_REQUESTS


@pytest.mark.parametrize(("apart_us", "expected"), [(35, 94), (68, 4), (150, 4)])
def test_the_spare_core_is_used_where_it_is_clearly_faster(monkeypatch, apart_us, expected):
    assert Machine(monkeypatch).laps_apart(100, together_us=70, apart_us=apart_us) == expected


def test_a_spare_core_that_gets_busy_is_left_and_later_used_again(monkeypatch):
    machine = Machine(monkeypatch)
    machine.laps_apart(10, together_us=70, apart_us=35)
    assert machine.laps_apart(20, together_us=70, apart_us=90) == 2
    assert machine.laps_apart(100, together_us=70, apart_us=35) > 80


def test_slow_imports_do_not_make_the_spare_core_look_faster(monkeypatch):
    machine = Machine(monkeypatch)
    machine.now += 2
    assert machine.laps_apart(20, together_us=25, apart_us=60) == 1


def test_a_judge_with_no_spare_core_stays_with_the_solution(monkeypatch):
    machine = Machine(monkeypatch, cores=(OWN, None))
    assert (machine.laps_apart(30, together_us=70, apart_us=35), machine.core) == (0, OWN)


def test_a_spare_core_that_was_taken_away_costs_no_run(monkeypatch):
    machine = Machine(monkeypatch)
    machine.allowed.remove(SPARE)
    assert (machine.laps_apart(30, together_us=70, apart_us=35), machine.seat.is_apart) == (0, False)


def test_the_spare_core_is_given_up_once_the_spinning_passes_its_limit(monkeypatch):
    machine = Machine(monkeypatch)
    machine.laps_apart(10, together_us=70, apart_us=35)

    def silence(timeout):
        machine.now += 1e-6
        return []

    while machine.seat.is_apart:
        assert machine.seat.spin(SimpleNamespace(poll=silence)) == []
    assert machine.seat.spun_s == pytest.approx(0.01, abs=seat.SPIN_S * 1.1)
    assert machine.laps_apart(60, together_us=70, apart_us=35) == 0


def test_runs_get_cores_of_their_own_before_any_is_shared(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {1000, 1001, 1002})
    pool = CorePool()
    for _ in range(2):  # all are given back
        with ExitStack() as runs:
            given = [runs.enter_context(pool.for_one_run()) for _ in range(4)]
        assert given == [(1000, 1001), (1002, None), (1001, None), (1000, None)]


NOTES_ITS_CORES = """
import os, gymnasium
from grader import OverallChecker, Task, TaskGenerator
seen = set()
class Noting(gymnasium.Wrapper):
    def step(self, action):
        seen.update(os.sched_getaffinity(0))
        return super().step(action)
class Generator(TaskGenerator):
    def generate_task(self):
        return {"env": Noting(gymnasium.make("Pendulum-v1", max_episode_steps=500))}
class OnTwoCores(OverallChecker):
    def check_all(self, episodes):
        return len(seen) == 2 and episodes[0].steps == 500
task = Task(generator=Generator, checkers=[OnTwoCores()], max_steps=500)
"""
PRINTS_ITS_CORES = """
import os
seen = set()
for _ in range(499):
    env.step([0.0])
    seen.update(os.sched_getaffinity(0))
print(len(seen), flush=True)
env.step([0.0])
"""


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_real_judge_tries_the_spare_core_and_the_solution_keeps_to_one(grader, tasks_dir):
    verdict = grader.grade(Job(write_task(tasks_dir, NOTES_ITS_CORES), {"a.py": PRINTS_ITS_CORES.encode()})).verdict
    assert (verdict.status, verdict.output) == ("accepted", "1\n"), verdict.staff_message
