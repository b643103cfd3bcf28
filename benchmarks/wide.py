"""Inputs that nothing was tuned on, small and ten times as large, through each interface."""

import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import psutil

from benchmarks.bench import Bench
from benchmarks.measure import in_turns, peak_mb, play, timed
from benchmarks.service import Site, installation
from benchmarks.table import Growth, Sample
from benchmarks.workloads import CREEP, Workload, cartpole, our_street, our_tetris, tabular_learner, write

BALANCE = "def act(observation):\n    return int(observation @ [0.1, 0.5, 10, 2] > 0)\n"
PRINT = BALANCE.replace("    return", "    print('Now at', observation, flush=True)\n    return")
STACK = """
def act(observation):
    costs = [8 * holes + bumps + height for _, holes, bumps, height in observation["features"].tolist()]
    return min((action for action in range(40) if observation["action_mask"][action]), key=costs.__getitem__)
"""
BAGS = [piece for seed in range(50) for piece in random.Random(seed).sample(range(7), 7)]
"""Fixed, so that no game is lost by bad luck."""
DEEP_WELL = our_tetris(f"height=40, randomizer=SequenceRandomizer({BAGS})")
LOOP = """
from dataclasses import replace
from grader import TrackingDuckietownEnv
from grader_envs.duckietown import load_map
def make():
    layout = replace(load_map("winding_loop"), start_pose=(1.4625, 1.02375, 0))
    return TrackingDuckietownEnv(map_name=layout, max_steps=10**6, camera=False)
"""
FOLLOW = """
for _ in range({steps}):
    lane = env.get_lane_pos2(env.cur_pos, env.cur_angle)
    env.step([0.35, 20 * lane.dist + 6 * lane.angle_rad])
"""
CASES_TASK = """
from grader import FunctionCase, Limits, Task
def cases(rng):
    for _ in range({episodes}):
        table = rng.normal(size=({steps}, 4))
        yield FunctionCase("greedy", [table], expected=table.max(axis=1).tolist())
task = Task(cases=cases, limits=Limits(cpu_s=120))
"""
GREEDY = "def greedy(table):\n    return [max(row) for row in table.tolist()]\n"


def _function(cases: int, rows: int) -> Workload:
    """Each case sends an array and gets a list of numbers back."""
    return Workload("", GREEDY, cases, rows, task_source=CASES_TASK)


def _with_files(count: int) -> Workload:
    uploads = {f"weights{number}.bin": random.Random(number).randbytes(4_000_000) for number in range(count)}
    return Workload(cartpole(500), BALANCE, 1, 500, uploads)


CASES: dict[str, tuple[str, Callable[[int], Workload]]] = {
    "long-cartpole": ("CartPole, 10 x 500 steps", lambda n: Workload(cartpole(500 * n), BALANCE, 10, 500 * n)),
    "printing": ("CartPole, 2 x 500 steps, printing at each", lambda n: Workload(cartpole(500 * n), PRINT, 2, 500 * n)),
    "long-tetris": ("Tetris, 40 rows, 2 x 500 placements", lambda n: Workload(DEEP_WELL, STACK, 2, 500 * n)),
    "long-laps": ("Laps by pose, 1,500 steps", lambda n: Workload(LOOP, FOLLOW.format(steps=1500 * n), 1, 1500 * n)),
    "long-camera": ("A street by camera, 200 frames", lambda n: Workload(our_street(), CREEP, 1, 200 * n)),
    "large-map": (
        "200 frames of a map of 100 tiles",
        lambda n: Workload(our_street(int(10 * n**0.5)), CREEP, 1, 200),
    ),
    "large-files": ("2 files of 4 MB", lambda n: _with_files(2 * n)),
    "many-cases": ("A function, 100 cases of 10 rows", lambda n: _function(100 * n, 10)),
    "large-cases": ("A function, 20 cases of 2,000 rows", lambda n: _function(20, 2000 * n)),
    "long-learning": ("A tabular learner, 5,000 steps", lambda n: tabular_learner(5000 * n)),
}
"""By name: the small input in words, and the input at n times its size."""


def _xqueue(site: Site, name: str, workload: Workload) -> None:
    site.lms.verdict_s(name, workload.solution, workload.uploads)


def _rest(site: Site, name: str, workload: Workload) -> None:
    files = [("files", item) for item in workload.files.items()]
    answer = site.rest.post(f"tasks/{name}/submissions", params={"wait": 60}, files=files).raise_for_status().json()
    if (answer["verdict"] or {}).get("status") != "accepted":
        raise RuntimeError(f"A right solution was not accepted: {str(answer)[:1500]}")


def _check(site: Site, name: str, workload: Workload) -> None:
    site.command("check", name, site.folder / name)


def _library(site: Site, name: str, workload: Workload) -> None:
    play(workload, [sys.executable])


INTERFACES = {"XQueue": _xqueue, "REST": _rest, "`grader check`": _check, "library": _library}


def case(bench: Bench, name: str) -> Iterator[Growth]:
    """Memory is that of all our processes together, outside the sandbox. A library's time is its whole process's."""
    words, make = CASES[name]
    workloads = {"small": make(1), "large": make(10)}
    for interface, send in INTERFACES.items():
        if send is _library and (workloads["small"].uploads or not workloads["small"].simulator):
            continue
        with installation() as site:  # a new one, since a server keeps much of the memory that it has once used
            for size, workload in workloads.items():
                write(site.tasks / size, workload.task)
                write(site.folder / size, workload.files)
            if send in (_xqueue, _rest):
                site.serve()
                processes = site.family
            else:
                processes = partial(_started_since, psutil.Process().children(recursive=True))
            sends = [partial(send, site, size, workload) for size, workload in workloads.items()]
            peaks = [peak_mb(each, processes) for each in sends]
            seconds = in_turns(bench.runs, *(partial(timed, each) for each in sends))
        yield Growth(words, interface, 10, *map(Sample, map(median, seconds), peaks))


def _started_since(earlier: list[psutil.Process]) -> list[psutil.Process]:
    return [process for process in psutil.Process().children(recursive=True) if process not in earlier]
