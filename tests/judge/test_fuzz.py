"""No bytes from a guest give a pass that its actions did not earn, a task's error or a crash.

The judge runs in this process and reads its requests from a file. FUZZ_EXAMPLES=5000 makes a long, random run.
"""

import functools
import os
import runpy
import tempfile
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest import mock

import gymnasium
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from msgspec import Raw
from msgspec.msgpack import Ext, encode

from grader.guest.messages import LENGTH
from grader.judge import runs
from grader.judge.connection import GuestConnection
from grader.judge.recording import episode_seed
from grader.judge.seat import Cores
from grader.sandbox.output import Output
from grader.task.catalog import Catalog
from grader.verdict import Job
from tests.solutions import write_cartpole, write_task

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzz = settings(
    max_examples=EXAMPLES or 25,
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=HealthCheck,
)


def framed(*messages):
    return b"".join(LENGTH.pack(len(data)) + data for data in map(encode, messages))


def nested(value, depth):
    return Raw(b"\x91" * depth + encode(value))


@functools.cache
def task_in(folder):
    return runpy.run_path(folder / "task.py")["task"]


def judge(folder, data):
    """The verdict on a guest that sends `data` and exits. A run that reached the checkers must replay to the same."""
    box = SimpleNamespace(image="", cpu_s=float, ran_out_of_memory=bool, peak_memory_mb=float, close=bool)
    box.exit_code, box.thread_times, box.is_runnable = lambda: None, dict, bool
    link = SimpleNamespace(open_sandbox=lambda spec: box, tick=lambda *_: None, allow=bool, if_hung=bool)

    def exit_cleanly(channel):
        box.exit_code = lambda: 0
        channel.tick()

    with (
        tempfile.TemporaryFile() as requests,
        open(os.devnull, "r+b", 0) as nothing,  # noqa: PTH123
        mock.patch.object(runs, "load_task", task_in),
        mock.patch.object(runs, "allow_memory"),
        mock.patch.object(runs, "TASK_MODULE", __name__),
        mock.patch("fcntl.fcntl"),  # files have no pipe size
        mock.patch.object(GuestConnection, "wait_for_exit", exit_cleanly),
    ):
        requests.write(framed(["Ready"]) + data)
        requests.seek(0)
        box.requests, box.answers, box.output = requests.fileno(), nothing.fileno(), Output(nothing.fileno())
        grade = runs.grade(link, folder, Job(folder.name, {"solution.py": b"env.step(0)"}, "seed"), Cores())
        verdict, again = grade.verdict, runs.judge_again(link, folder, grade.verdict, grade.recording)
    assert verdict.status.is_grade
    assert (again.status, again.score, again.episodes) == (verdict.status, verdict.score, verdict.episodes)
    return verdict


numbers = st.integers(-(2**63), 2**64 - 1) | st.integers(-1, 40) | st.floats() | st.floats(-2, 2) | st.booleans()
oddities = st.sampled_from([None, b"\0", "", "1", "1j", Ext(1, b"\xff"), datetime(2000, 1, 1, tzinfo=UTC)])
values = st.recursive(
    numbers | oddities | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.integers(0, 2) | st.text(max_size=1), inner, max_size=3)
        | st.builds(nested, inner, st.sampled_from([1, 40, 300, 600]) | st.integers(800, 2100))
    ),
    max_leaves=5,
)
arguments = values | numbers | st.lists(numbers, min_size=2, max_size=3) | st.lists(oddities, max_size=1)
METHODS = ["get_lane_pos2", "closest_curve_point", "get_grid_coords", "get_dir_vec", "get_right_vec", "get_agent_info"]
names = st.sampled_from(["objects", "pos", "is_green", "cur_pos", "action_space", "board_with_piece", "__class__"])
handles = st.just(0) | st.integers(-1, 3)


def looks(methods):
    """Requests that must leave the simulator as it is."""
    keywords = st.just({}) | st.dictionaries(st.sampled_from(["angle", "pos", "x", "self"]), arguments, max_size=1)
    called = st.sampled_from([*methods, "reset", "step"])
    return st.one_of(
        st.tuples(st.just("Call"), st.just(0), called, st.lists(arguments, min_size=1, max_size=2), keywords),
        st.tuples(st.just("Call"), handles, called | names, st.just([]), keywords),
        st.tuples(st.just("Get"), handles, names),
        st.tuples(st.just("Assigned"), st.text()),
    )


def moves(actions):
    steps = st.tuples(st.just("Act"), actions)
    return st.one_of(
        st.builds(lambda step, times: [step] * times, steps, st.integers(1, 25)),
        st.builds(lambda action: [("Act", action)], arguments | st.builds(nested, actions, st.integers(1, 2100))),
        st.sampled_from([[("Reset",)], [("Finished",)], [("Ready",)]]),
    )


wheels = st.lists(st.floats(-2, 2) | st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2)
TASKS = {
    "ride_1m": (wheels | st.just([1, 0]), METHODS),
    "traffic_light": (wheels, METHODS),
    "tetris_lines": (st.integers(0, 9).map(lambda x: [x, 0]), ["encode_action", "decode_action"]),
    "pendulum_swingup": (st.floats(allow_nan=False, allow_infinity=False), []),
}


@pytest.mark.parametrize("task", TASKS)
@fuzz
@given(data=st.data())
def test_only_moves_decide_a_verdict(task, data):
    folder, (actions, methods) = Catalog().find(task), TASKS[task]
    rounds = data.draw(st.lists(st.tuples(st.lists(looks(methods), max_size=4), moves(actions)), max_size=4))
    verdict = judge(folder, framed(*(message for looked, moved in rounds for message in looked + moved)))
    if verdict.status != "invalid_action":
        plain = judge(folder, framed(*(message for _, moved in rounds for message in moved)))
        assert (verdict.status, verdict.score, verdict.episodes) == (plain.status, plain.score, plain.episodes)


@pytest.mark.parametrize("task", ["ride_1m", "tetris_lines"])
@fuzz
@given(calls=st.lists(st.lists(arguments, min_size=1, max_size=2), min_size=10, max_size=10))
@example(calls=[[[Ext(1, b"")], []], [[datetime(2000, 1, 1, tzinfo=UTC)], []], [nested(0, 600), []]])
def test_no_argument_makes_a_method_the_tasks_fault(task, calls):
    data = framed(*(("Call", 0, method, call, {}) for call in calls for method in TASKS[task][1]))
    assert judge(Catalog().find(task), data).status in ("failed_check", "invalid_action")


@pytest.fixture(scope="module")
def cartpole(tasks_dir):
    return tasks_dir / write_cartpole(tasks_dir)


@functools.cache
def balancing():
    """Enough steps to pass, and no more."""
    env = gymnasium.make("CartPole-v1")
    observation, steps = env.reset(seed=episode_seed("seed", 1))[0], []
    for _ in range(20):
        steps.append(("Act", int(observation[2] + 0.5 * observation[3] > 0)))
        observation = env.step(steps[-1][1])[0]
    return steps


def test_the_harness_can_be_passed(cartpole):
    assert judge(cartpole, framed(*balancing())).passed


@fuzz
@given(edits=st.lists(st.tuples(st.integers(0, 250), st.integers(0, 4), st.binary(max_size=4)), max_size=3))
def test_no_mangling_passes_a_run_that_is_one_step_short(cartpole, edits):
    data = bytearray(framed(("Get", 0, "action_space"), *balancing()[:-1], ("Call", 0, "x", [1.5], {"a": None})))
    for start, length, replacement in edits:
        data[start : start + length] = replacement
    assert not judge(cartpole, bytes(data)).passed


@fuzz
@given(tag=st.sampled_from(["Act", "Call", "Get", "Crashed", "Render", "Start", "Over"]), fields=st.lists(values))
def test_a_message_with_any_fields_passes_nothing(cartpole, tag, fields):
    assert not judge(cartpole, framed((tag, *fields))).passed


switches = st.tuples(st.just("Switch"), st.integers(-1, 3) | st.just(64)).map(lambda switch: [switch])


@pytest.fixture(scope="module")
def learner(tasks_dir):
    source = "task = Task(generator=cartpole, budget=60, checkers=[BestWindowChecker(61, 1)])"
    return tasks_dir / write_task(tasks_dir, source)


@fuzz
@given(rounds=st.lists(moves(st.integers(0, 1)) | switches | looks([]).map(lambda look: [look]), max_size=20))
def test_no_order_of_messages_takes_a_learner_past_its_budget(learner, rounds):
    verdict = judge(learner, framed(*(message for messages in rounds for message in messages)))
    assert not verdict.passed
    assert verdict.learning.steps <= 60
