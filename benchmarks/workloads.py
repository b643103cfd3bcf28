"""What is run: a simulator and a solution, as source, so that any interpreter or container can be given them."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from grader.bundled import bundled

TASK = """
from grader import Limits, OverallChecker, Task, TaskGenerator
class Generator(TaskGenerator):
    def generate_task(self):
        return {{"env": make()}}
class NothingLeftOut(OverallChecker):
    def check_all(self, episodes):
        return all(episode.steps == {steps} for episode in episodes)
task = Task(generator=Generator, checkers=[NothingLeftOut()], episodes={episodes}, max_steps={steps},
            limits=Limits(cpu_s=120))
"""


class Played(msgspec.Struct):
    """What play.py prints."""

    steps: int
    stepping_s: float
    peak_mb: float

    @property
    def rate(self) -> float:
        return self.steps / self.stepping_s


@dataclass(frozen=True)
class Workload:
    simulator: str
    """Defines `make()`."""
    solution: str
    episodes: int
    steps: int
    uploads: dict[str, bytes] = field(default_factory=dict)
    task_source: str = TASK
    """What follows `simulator` in task.py, with `{episodes}` and `{steps}` to fill in."""

    @property
    def files(self) -> dict[str, bytes]:
        """The student's."""
        return {"solution.py": self.solution.encode(), **self.uploads}

    @property
    def program(self) -> dict[str, bytes]:
        play = Path(__file__).with_name("play.py").read_bytes()
        return self.files | {"simulator.py": self.simulator.encode(), "play.py": play}

    @property
    def arguments(self) -> list[str]:
        return ["play.py", str(self.episodes), str(self.steps)]

    @property
    def task(self) -> dict[str, bytes]:
        """A task's folder that accepts the solution only if it takes every step."""
        source = self.simulator + self.task_source.format(episodes=self.episodes, steps=self.steps)
        return {"task.py": source.encode()}

    def played(self, output: bytes) -> Played:
        played = msgspec.json.decode(output.splitlines()[-1], type=Played)
        # A good agent still loses the odd game of Tetris.
        if played.steps < 0.8 * self.episodes * self.steps:
            raise RuntimeError(f"Only {played.steps} steps of {self.episodes} x {self.steps} were played.")
        return played


def write(folder: Path, files: dict[str, bytes]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def reference(task: str) -> str:
    return (bundled("tasks") / task / "solutions" / "reference.py").read_text()


def street(side: int) -> dict[str, object]:
    """A square of grass with a road across it, and two objects beside each tile of the road."""
    row = side // 2
    kinds = {"duckie": 0.08, "cone": 0.08, "tree": 0.3, "barrier": 0.08}
    objects = [
        # Daffy puts an object one row further south than its position says.
        {"kind": kind, "pos": [column + 0.5, row - 1 + offset], "rotate": 90, "height": height}
        for column, (kind, height) in zip(range(side), list(kinds.items()) * side, strict=False)
        for offset in (-0.3, 1.3)
    ]
    tiles = [["straight/E" if j == row else "grass"] * side for j in range(side)]
    return {"tile_size": 0.585, "tiles": tiles, "objects": objects}


def our_street(side: int = 9) -> str:
    return f"""
from dataclasses import replace
from grader_envs.duckietown import DuckietownEnv, load_map
def make():
    layout = replace(load_map({street(side)}, "daffy"), start_pose=(0.2925, {(side // 2 + 0.75) * 0.585}, 0))
    return DuckietownEnv(layout, max_steps=10**6, dynamics="daffy")
"""


def peer_duckietown(z: float, layout: dict[str, object] | None = None) -> str:
    return f"""
import logging
import numpy as np
logging.disable()
from gym_duckietown.envs import DuckietownEnv
class Env(DuckietownEnv):
    def _interpret_map(self, stock):
        super()._interpret_map(dict({layout} or stock, start_tile=[0, {int(z / 0.585)}],
                                    start_pose=[[0.2925, 0, {z % 0.585}], 0]))
    def reset(self, seed=None):
        return super().reset(), {{}}
def make():
    return Env(map_name="straight_road", domain_rand=False, max_steps=10**6)
"""


def cartpole(steps: int) -> str:
    return f"""
import gymnasium
def make():
    return gymnasium.make("CartPole-v1", max_episode_steps={steps}, disable_env_checker=True)
"""


def our_tetris(arguments: str) -> str:
    return f"""
from grader_envs.tetris import *
def make():
    return GroupedFeaturesObservation(GroupedWrapper(Tetris({arguments})))
"""


PEER_TETRIS = """
from rl_tetris.envs.tetris import Tetris
from rl_tetris.randomizer import BagRandomizer
from rl_tetris.wrapper.Grouped import GroupedWrapper
from rl_tetris.wrapper.Observation import GroupedFeaturesObservation
def make():
    env = Tetris(randomizer=BagRandomizer())
    return GroupedWrapper(env, observation_wrapper=GroupedFeaturesObservation(env))
"""
RIDE = "for _ in range(25):\n    env.step([1, 0])\n    env.render()\n"
CREEP = "def act(frame):\n    frame.shape\n    return [0.04, 0]\n"
"""It reads each frame, since one that a solution drops is not drawn."""

TORCH = "cartpole_balance with a torch policy"
NETWORK = """
import torch
network = torch.nn.Sequential(torch.nn.Linear(4, 32), torch.nn.Tanh(), torch.nn.Linear(32, 2)).requires_grad_(False)
network[0].weight[:] = torch.linspace(0.5, 1.5, 32)[:, None] * torch.tensor([0.1, 0.5, 10, 2])
network[2].weight[:] = torch.tensor([[-1.0], [1.0]])
network[0].bias[:] = network[2].bias[:] = 0
def act(observation):
    return int(network(torch.as_tensor(observation)).argmax())
"""
LAKE = """
import gymnasium
def make():
    return gymnasium.make("FrozenLake-v1", disable_env_checker=True)
"""
Q_LEARNING = """
import numpy as np
rng, values = np.random.default_rng(0), np.zeros((16, 4))
state, _ = env.reset()
for _ in range({steps}):
    action = int(rng.integers(4) if rng.random() < 0.2 else values[state].argmax())
    after, reward, terminated, truncated, _ = env.step(action)
    values[state, action] += 0.1 * (reward + 0.99 * values[after].max() - values[state, action])
    state = env.reset()[0] if terminated or truncated else after
"""
LEARNING_TASK = """
from grader import LearningChecker, Limits, Task, TaskGenerator
class Generator(TaskGenerator):
    def generate_task(self):
        return {{"env": make()}}
class NothingLeftOut(LearningChecker):
    def check_curve(self, curve):
        return curve.steps.sum() == {steps}
task = Task(generator=Generator, checkers=[NothingLeftOut()], budget={steps}, max_steps=100, limits=Limits(cpu_s=120))
"""


def tabular_learner(steps: int) -> Workload:
    return Workload(LAKE, Q_LEARNING.format(steps=steps), 1, steps, task_source=LEARNING_TASK)


LEARNER = tabular_learner(200_000)

PEER_WORKLOADS = {
    "ride_1m": Workload(peer_duckietown(0.2925), RIDE, 1, 25),
    "tetris_lines": Workload(PEER_TETRIS, reference("tetris_lines"), 10, 500),
    "cartpole_balance": Workload(cartpole(500), reference("cartpole_balance"), 10, 500),
    TORCH: Workload(cartpole(500), NETWORK, 10, 500),
}
"""By the bundled task that each stands for, which is the name's first word. We are sent the same solution."""
PLACEMENTS = replace(PEER_WORKLOADS["tetris_lines"], simulator=our_tetris("randomizer=BagRandomizer()"))
FRAMES = Workload(our_street(), CREEP, 1, 1000)
PEER_FRAMES = Workload(peer_duckietown(4.75 * 0.585, street(9)), CREEP, 1, 200)
