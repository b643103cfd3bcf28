"""A run that the machine gives almost no CPU is not asleep."""

import itertools
from types import SimpleNamespace

import docker
import pytest

from grader.grading.grader import Grader
from grader.judge import meter, naps
from grader.judge.naps import Clocks, Naps, Reading
from grader.judge.seat import Cores, JudgeSeat
from grader.judge.stop import StudentError
from grader.sandbox.threads import ThreadTimes
from grader.settings import Settings
from grader.task.limits import Limits
from grader.verdict import Job
from tests.sandbox.test_lifecycle import sandboxes
from tests.solutions import balance, write_cartpole

THINKS = """
import threading, time
def think():
    end = time.monotonic() + 4
    while time.monotonic() < end: pass
thinker = threading.Thread(target=think)
thinker.start()
thinker.join()
"""


@pytest.mark.docker
def test_a_solution_that_waits_for_a_core(tmp_path):
    task, reports = write_cartpole(tmp_path, asleep_s=1.5), itertools.count()

    def starve(progress):
        if next(reports) == 1:
            hundredth = {"NanoCpus": 10**7}
            api = docker.from_env().api
            api.post(api._url("/containers/{}/update", sandboxes(tmp_path)[0]["Id"]), json=hundredth).raise_for_status()

    with Grader(Settings(data_dir=tmp_path, tasks_dir=tmp_path, sandbox="docker")) as grader:
        verdict = grader.grade(Job(task, {"solution.py": (THINKS + balance(20)).encode()}), progress=starve).verdict
    assert verdict.status == "accepted"


def naps_after(seconds, *threads, runnable=False, **shares):
    """The naps found in a run whose clocks, and whose threads' (running, waiting) times, go at the given rates."""

    def reading(now):
        clocks = Clocks(*(now * ({"wall": 1} | shares).get(name, 0) for name in Clocks._fields))
        return Reading(clocks, {n: ThreadTimes(now * ran, now * waited) for n, (ran, waited) in enumerate(threads)})

    found = Naps(SimpleNamespace(is_runnable=lambda: runnable), reading(0))
    for tenth in range(1, seconds * 10 + 1):
        found.add(reading(tenth / 10))
    return found.total_s


@pytest.mark.parametrize(
    ("threads", "shares", "expected"),
    [
        pytest.param([(0, 0)], {"judge_cpu": 0.01, "judge_waited": 0.99}, 0, id="the judge waits for a core"),
        pytest.param([(0.1, 0.9)], {"guest_cpu": 0.1}, 0, id="the solution waits for a core"),
        pytest.param([(0.05, 0.45)] * 2, {"guest_cpu": 0.1}, 0, id="two threads wait in turn"),
        pytest.param([(0.01, 0.09)], {"guest_cpu": 0.1}, 0, id="most threads end unseen"),
        pytest.param([(0.1, 0.9)], {"guest_cpu": 0.1, "core_idle": 0.9}, 0, id="a quota holds it back"),
        pytest.param([(0.1, 0)], {"guest_cpu": 0.1, "core_held_up": 0.9}, 0, id="the host holds it back"),
        pytest.param([(0, 0)], {"simulator": 1, "core_idle": 1}, 0, id="the simulator sleeps"),
        pytest.param(
            [(0.3, 0)],
            {"guest_cpu": 0.3, "judge_cpu": 1, "judge_spun": 0.6, "core_idle": 0.7},
            0,
            id="a judge on a spare core waits for the solution's to wake",
        ),
        pytest.param(
            [(0.3, 0)],
            {"guest_cpu": 0.3, "judge_cpu": 0.3, "judge_spun": 0.3, "core_idle": 0.7},
            7,
            id="the judge's spinning beside the solution pays for no nap",
        ),
        pytest.param([], {"judge_cpu": 0.04, "judge_spun": 0.02}, 9.6, id="no figures, and spinning is no work"),
        pytest.param([], {"guest_cpu": 0.1}, 0, id="no figures, and some work"),
        pytest.param([], {"runnable": True}, 0, id="no figures, and ready to run"),
        pytest.param([], {}, 10, id="no figures, and asleep"),
        pytest.param([(0.05, 0.15)], {"guest_cpu": 0.05}, 8, id="naps on a busy machine"),
        pytest.param([(0.001, 0.05)] * 50, {"guest_cpu": 0.05, "core_idle": 0.95}, 9, id="threads queue to hide naps"),
    ],
)
def test_only_time_that_nothing_explains_is_a_nap(threads, shares, expected):
    assert naps_after(10, *threads, **shares) == pytest.approx(expected, abs=0.01)


def test_a_solution_that_passes_its_naps_off_as_waits(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    for module in (meter, naps):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now, process_time=float))
    monkeypatch.setattr(naps, "thread_times", lambda folders: {})
    sandbox = SimpleNamespace(cpu_s=float, ran_out_of_memory=bool, is_runnable=lambda: True)
    sandbox.thread_times = lambda: {"1": ThreadTimes(0, clock.now)}
    watch = meter.Meter(sandbox, Limits(), JudgeSeat(Cores(), 0))
    for clock.now in (1, 609):
        watch.check()
    clock.now = 611
    with pytest.raises(StudentError, match="slept"):
        watch.check()


def test_the_judges_spinning_is_not_charged_to_the_solution(monkeypatch):
    used = SimpleNamespace(guest_s=0.0, judge_s=0.0)
    monkeypatch.setattr(meter, "time", SimpleNamespace(monotonic=float, process_time=lambda: used.judge_s))
    seat = JudgeSeat(Cores(), 10)
    watch = meter.Meter(SimpleNamespace(cpu_s=lambda: used.guest_s, ran_out_of_memory=bool), Limits(cpu_s=10), seat)
    used.guest_s = used.judge_s = seat.spun_s = 9.5
    watch.check()
    seat.spun_s = 0
    with pytest.raises(StudentError, match="that the grader spent"):
        watch.check()


def test_a_host_that_takes_the_spare_core_holds_the_run_up(monkeypatch):
    monkeypatch.setattr(naps, "_unused_s", {0: [9, 1, 2], 1: [50, 30, 4]}.get)
    assert naps._core_times(Cores(own=0, spare=1)) == (9 - 4, 1 + 2 + 4)
