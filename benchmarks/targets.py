"""The rows that have a target, apart from the queue's, and the time to a verdict for every bundled task."""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from benchmarks.bench import Bench
from benchmarks.measure import cost, in_turns, middle, peak_mb, play, timed
from benchmarks.service import accepted, installation
from benchmarks.table import Figure
from benchmarks.workloads import (
    FRAMES,
    LEARNER,
    PEER_FRAMES,
    PEER_WORKLOADS,
    PLACEMENTS,
    reference,
    write,
)
from grader.bundled import bundled
from grader.solution.paths import read_path
from grader.task.catalog import Catalog

BURST = 300
IDLE_S = 10


def verdict(bench: Bench, task: str, times: float, repeat: int = 1) -> Iterator[Figure]:
    """The peer has no queue to go through. Ride1M's target is set against a peer with no container either."""
    workload = PEER_WORKLOADS[task]
    ours = partial(bench.site.lms.verdict_s, task, workload.solution)
    boxed, boxed_name = bench.peer(task, in_epicbox=True)
    bare, bare_name = bench.peer(task, in_epicbox=False) if task == "ride_1m" else (None, "")
    ours()
    our_s, boxed_s, bare_s = in_turns(
        bench.runs * repeat,
        ours,
        boxed and partial(timed, partial(boxed.play_in_epicbox, workload)),
        bare and partial(timed, partial(bare.play, workload)),
    )
    figure = partial(Figure, f"{task}: time to verdict, idle", "ms", _ms(our_s), times=times)
    if bare_name:
        yield figure(_ms(bare_s), f"{bare_name}, no container")
    yield figure(_ms(boxed_s), boxed_name)


def burst(bench: Bench, task: str, times: float, peer_rounds: int) -> Iterator[Figure]:
    """The peer runs one container a core, as we do, for `peer_rounds` rounds."""
    workload, lms, cores = PEER_WORKLOADS[task], bench.site.lms, len(psutil.Process().cpu_affinity())
    peer, name = bench.peer(task, in_epicbox=True)
    count, bundled_task = peer_rounds * cores, task.split()[0]

    def ours() -> None:
        for future in [lms.submit(bundled_task, workload.solution) for _ in range(BURST)]:
            accepted(future)

    def theirs() -> None:
        assert peer
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(peer.play_in_epicbox, [workload] * count))

    lms.verdict_s(bundled_task, workload.solution)
    our_costs, peer_costs = in_turns(bench.burst_runs, partial(cost, ours), peer and partial(cost, theirs))
    sides = (BURST, our_costs), (count, peer_costs)
    our_rate, peer_rate = (middle(size / each.wall_s for each in costs) for size, costs in sides)
    our_cpu, peer_cpu = (_ms([each.cpu_s / size for each in costs]) for size, costs in sides)
    yield Figure(f"{task}: verdicts in a burst of {BURST}", "/s", our_rate, peer_rate, f"{name}, {count} runs", times)
    yield Figure(f"{task}: the machine's CPU for each", "ms", our_cpu, peer_cpu, name, times)


def learner(bench: Bench) -> Iterator[Figure]:
    """In epicbox the learner and its environment share a process, so a step costs it no round trip."""
    write(bench.site.tasks / "learner", LEARNER.task)
    peer, name = bench.peer("cartpole_balance", in_epicbox=True)
    our_s, peer_s = in_turns(
        bench.runs,
        partial(bench.site.lms.verdict_s, "learner", LEARNER.solution),
        peer and partial(timed, partial(peer.play_in_epicbox, LEARNER)),
    )
    measure = f"A tabular learner of {LEARNER.steps:,} steps"
    yield Figure(f"{measure}: time to verdict", "ms", _ms(our_s), _ms(peer_s), name)
    extra_us = middle(1e6 * (ours - theirs) / LEARNER.steps for ours, theirs in zip(our_s, peer_s, strict=False))
    yield Figure(f"{measure}: our extra time for a step", "µs", extra_us, under=10)


def frames(bench: Bench) -> Iterator[Figure]:
    """In process only `step` is timed. From the sandbox all is, from the submission to its callback."""
    peer, name = bench.peer("ride_1m", in_epicbox=False)
    _send_frames(bench)
    in_process, sandboxed, theirs = in_turns(
        bench.runs,
        lambda: play(FRAMES, [sys.executable]).rate,
        lambda: FRAMES.steps / _send_frames(bench),
        peer and (lambda: peer.play(PEER_FRAMES).rate),
    )
    measure = "Duckietown steps with a 640x480 frame and objects"
    yield Figure(f"{measure}, in process", "/s", middle(in_process), middle(theirs), name, 15)
    yield Figure(f"{measure}, from the sandbox", "/s", middle(sandboxed), middle(theirs), name, 10)


def placements(bench: Bench) -> Iterator[Figure]:
    peer, name = bench.peer("tetris_lines", in_epicbox=False)
    ours, theirs = in_turns(
        bench.runs,
        lambda: play(PLACEMENTS, [sys.executable]).rate,
        peer and (lambda: peer.play(PEER_WORKLOADS["tetris_lines"]).rate),
    )
    yield Figure("Tetris placements with features, in process", "/s", middle(ours), middle(theirs), name, 25)


def check(bench: Bench) -> Iterator[Figure]:
    solution = bundled("tasks") / "ride_1m" / "solutions" / "reference.py"
    yield _command(bench, "grader check ride_1m", 1000, "check", "ride_1m", str(solution))


def usage(bench: Bench) -> Iterator[Figure]:
    yield _command(bench, "grader --help", 150, "--help")


def memory(bench: Bench) -> Iterator[Figure]:
    peer, name = bench.peer("ride_1m", in_epicbox=False)
    ours = peak_mb(partial(_send_frames, bench), bench.site.judges)
    theirs = peer.play(PEER_WORKLOADS["ride_1m"]).peak_mb if peer else None
    yield Figure("A judge's peak resident memory, drawing frames", "MB", ours, theirs, name, under=150)
    yield Figure("The server's resident memory", "MB", bench.site.server.memory_info().rss / 2**20)


def idle(bench: Bench) -> Iterator[Figure]:
    def cpu_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in bench.site.family())

    bench.site.lms.verdict_s("ride_1m", reference("ride_1m"))
    time.sleep(1)
    before = cpu_s()
    time.sleep(IDLE_S)
    yield Figure("The idle service's CPU", "% of a core", 100 * (cpu_s() - before) / IDLE_S, under=1)


def tasks(bench: Bench) -> Iterator[Figure]:
    for task in Catalog().names():
        (path,) = (bundled("tasks") / task / "solutions").glob("reference*")
        (waits,) = in_turns(bench.runs, partial(bench.site.lms.verdict_s, task, "", read_path(path)))
        yield Figure(f"{task}: time to verdict, reference solution", "ms", _ms(waits))


def _send_frames(bench: Bench) -> float:
    write(bench.site.tasks / "frames", FRAMES.task)
    return bench.site.lms.verdict_s("frames", FRAMES.solution)


def _command(bench: Bench, name: str, under_ms: float, *arguments: str) -> Figure:
    with installation() as site:
        command = partial(site.command, *arguments)
        command()
        (seconds,) = in_turns(bench.runs * 2 - 1, partial(timed, command))
    return Figure(f"`{name}`, the whole process", "ms", _ms(seconds), under=under_ms)


def _ms(seconds: list[float]) -> float | None:
    return middle(1000 * each for each in seconds)
