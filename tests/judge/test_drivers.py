"""A task's driver plays what the student sent, and nothing that happens to it earns a grade."""

import io
import re
from pathlib import Path

import numpy as np
import pytest

from grader.verdict import Job
from tests.solution.samples import encoded, notebook, zipped
from tests.solutions import BALANCE, write_task

TABLE = """
import numpy as np
import grader_submission

weights = np.load(grader_submission.file("*.npy"))

def act(observation):
    return int(observation @ weights > 0)
"""
KAGGLE = """
import grader_submission

agent = grader_submission.find("agent", "my_agent")

def act(observation):
    return agent(observation, {"actions": 2})
"""
RL_GLUE = """
import grader_submission

agent = grader_submission.find("PoleAgent")()
agent.agent_init({})

def solve(env):
    observation, info = env.reset()
    action = agent.agent_start(observation)
    while True:
        observation, reward, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            return agent.agent_end(reward)
        action = agent.agent_step(reward, observation)
"""
AGENT = f"def my_agent(obs, config): return {BALANCE}"
BASE_AGENT = "class BaseAgent:\n def agent_init(self, info): pass\n def agent_end(self, reward): pass\n"
POLE_AGENT = f"""
from agent import BaseAgent
assert open("public/gain.txt").read() == "0.5"
class PoleAgent(BaseAgent):
    def agent_start(self, obs): return {BALANCE}
    def agent_step(self, reward, obs): return {BALANCE}
if __name__ == "__main__":
    1 / 0
"""


def saved(weights):
    file = io.BytesIO()
    np.save(file, weights)
    return file.getvalue()


GOOD = saved([0, 0, 1, 0.5])


def driven_task(tasks_dir, driver):
    options = "checkers=[MeanReturnChecker(40)], episodes=2, max_steps=40, driver='driver.py'"
    folder = tasks_dir / write_task(tasks_dir, f"task = Task(generator=cartpole, {options})")
    (folder / "public").mkdir()
    for name, text in {"driver.py": driver, "public/agent.py": BASE_AGENT, "public/gain.txt": "0.5"}.items():
        (folder / name).write_text(text)
    (folder / "answers.txt").write_text("for the task alone")
    return folder.name


def verdict_on(grader, tasks_dir, driver, files):
    return grader.grade(Job(driven_task(tasks_dir, driver), encoded(files), "0")).verdict


RIGHT = {
    "a table": (TABLE, {"Q (1).NPY": GOOD}),
    "a zipped table": (TABLE, {"lab.zip": zipped({"lab/q.npy": GOOD, "__MACOSX/lab/._q.npy": "1"})}),
    "a table beside its training": (TABLE, {"q.npy": GOOD, "a.py": "print 1", "numpy.py": "1 / 0"}),
    "a model that is a zip": (
        TABLE.replace('file("*.npy"))', 'file("*.zip"))["w"]'),
        {"ppo.zip": zipped({"w.npy": GOOD, "data": "{}"})},
    ),
    "Kaggle": (KAGGLE, {"submission.py": AGENT}),
    "a script as the driver, and code that practises": (
        KAGGLE.partition("def act")[0] + "obs = env.reset()[0]\nwhile True: obs = env.step(agent(obs, {}))[0]",
        {"a.py": f"import gym\nown = gym.make('CartPole-v1')\nown.reset(), own.step(0), own.reset()\n{AGENT}"},
    ),
    "RL-Glue": (RL_GLUE, {"lab.ipynb": notebook(POLE_AGENT)}),
    "RL-Glue with the handout": (
        RL_GLUE,
        {"src/mine.py": POLE_AGENT, "src/agent.py": BASE_AGENT, "src/main.py": "import mine\n1 / 0", "notes.md": ""},
    ),
}


@pytest.mark.parametrize(("driver", "files"), RIGHT.values(), ids=RIGHT)
def test_a_driver_plays_what_was_sent(plain_grader, tasks_dir, driver, files):
    verdict = verdict_on(plain_grader, tasks_dir, driver, files)
    assert verdict.passed, (verdict.message, verdict.traceback)
    assert "the task's driver.py" in verdict.entry


@pytest.mark.parametrize(
    ("driver", "files", "status", "words"),
    [
        (TABLE, {"q.pkl": "1"}, "invalid_submission", "This task needs a file named like *.npy. You sent q.pkl."),
        (TABLE, {"a.npy": GOOD, "b.npy": GOOD}, "invalid_submission", "a.npy, b.npy. Send only the one"),
        (TABLE, {"q.npy": "version https://git-lfs.github.com/spec/v1\n"}, "invalid_submission", "Git LFS"),
        (KAGGLE, {"a.py": "def play(): pass"}, "invalid_submission", "code that defines agent or my_agent"),
        (KAGGLE, {"a.py": "def agent(obs, config):\n  1 / 0"}, "runtime_error", "(a.py, line 2)"),
        (KAGGLE, {"a.py": "def agent(obs, config:"}, "invalid_submission", "a.py, line 1"),
        ("def act(:", {"q.npy": GOOD}, "task_error", "not your fault"),
    ],
)
def test_what_is_missing_or_wrong_is_named(plain_grader, tasks_dir, driver, files, status, words):
    verdict = verdict_on(plain_grader, tasks_dir, driver, files)
    assert (verdict.status, words in verdict.message) == (status, True), verdict.message


def test_what_was_printed_before_a_refusal_is_shown(plain_grader, tasks_dir):
    verdict = verdict_on(plain_grader, tasks_dir, KAGGLE, {"a.py": "print('No weights, so no agent.')"})
    assert (verdict.status, verdict.episodes) == ("invalid_submission", [])
    assert verdict.output == "No weights, so no agent.\n"


def test_reading_or_patching_the_driver_gains_nothing(grader, tasks_dir):
    source = """
import inspect, os
print(sorted(name for _, _, names in os.walk(".") for name in names))
driver = next(each.frame for each in inspect.stack() if each.filename.endswith("driver.py"))
assert "grader_submission" in open(driver.f_code.co_filename).read()
env = driver.f_globals["env"]
real = env._step
def step(*arguments):
    answer = real(*arguments)
    answer.reward, answer.terminated = 1000.0, False
    return answer
env._step = step
def agent(obs, config): return 0
"""
    verdict = verdict_on(grader, tasks_dir, KAGGLE, {"a.py": source})
    assert verdict.output == "['a.py', 'agent.py', 'driver.py', 'gain.txt']\n"
    assert (verdict.status, verdict.score) == ("failed_check", 0)
    assert all(episode.total_reward == episode.steps < 15 for episode in verdict.episodes)


def test_the_first_solution_in_the_students_manual_passes(plain_grader):
    manual = (Path(__file__).parents[2] / "docs" / "students.md").read_text()
    source = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    assert plain_grader.grade(Job("cartpole_balance", {"solution.py": source.encode()})).verdict.passed
