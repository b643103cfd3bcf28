"""Each way of writing a solution is graded as its author meant."""

import pytest

from tests.solutions import BALANCE, verdict_of

CARTPOLE = {
    "act": f"def act(obs): return {BALANCE}",
    "act with info": f"def act(obs, info): assert info == {{}}; return {BALANCE}",
    "numpy bool": "def act(obs): return obs[2] + 0.5 * obs[3] > 0",
    "one-element array": f"import numpy as np\ndef act(obs): return np.array([{BALANCE}], np.uint64)",
    "agent with state": f"""
        class Agent:
            def __init__(self): self.episodes = 0
            def reset(self): self.episodes += 1; self.steps = 0
            def act(self, obs):
                self.steps += 1
                assert self.steps <= 500 and self.episodes <= 10
                return {BALANCE}
        """,
    "agent trained at the top level": f"""
        class Agent:
            trained = False
            def act(self, obs): return {BALANCE} if self.trained else 0
        agent = best = Agent()
        agent.trained = True
        """,
    "act that reads env": f"def act(obs): assert env.unwrapped.x_threshold == 2.4; return {BALANCE}",
    "act beside an Agent": f"""
        class Agent:
            def act(self, obs): return 0
        def act(obs): return {BALANCE}
        """,
    "recorded for a notebook": f"""
        import gym
        from IPython.display import clear_output
        env = gym.wrappers.Monitor(gym.make("CartPole-v1"), "videos", force=True)
        obs = env.reset()
        while True:
            obs, reward, done, info = env.step({BALANCE})
            clear_output(wait=True)
        """,
    "act, then exit": f"def act(obs): return {BALANCE}\nexit()",
    "solve": f"""
        def solve(env):
            obs, info = env.reset(seed=1)
            while True:
                obs, reward, terminated, truncated, info = env.step({BALANCE})
        if __name__ == "__main__":
            raise RuntimeError
        """,
    "script for one episode": f"""
        obs, info = env.reset()
        done = False
        while not done:
            obs, reward, terminated, truncated, info = env.step({BALANCE})
            done = terminated or truncated
        env.reset()
        """,
    "old gym script": f"""
        import gym, cv2
        env = gym.make("CartPole-v0")
        env.seed(0)
        for episode in range(100):
            obs, done = env.reset(), False
            while not done:
                env.render(mode="human")
                cv2.imshow("pole", obs); cv2.waitKey(1)
                obs, reward, done, info = env.step({BALANCE})
        env.close()
        """,
    "gymnasium script with a wrapper": f"""
        import gymnasium as gym
        env = gym.wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1", render_mode="human"))
        assert env.action_space == gym.spaces.Discrete(2) and env.spec.max_episode_steps == 500
        obs, info = env.reset()
        while True:
            obs, reward, terminated, truncated, info = env.step({BALANCE})
            if terminated or truncated:
                assert info["episode"]["l"] == 500
                obs, info = env.reset()
        """,
    "old gym wrapper": f"""
        import gym
        from gym.spaces import Box
        class Doubled(gym.ObservationWrapper):
            def observation(self, obs): return 2 * obs
        env = Doubled(gym.make("CartPole-v1"))
        assert isinstance(env.observation_space, Box)
        obs, done = env.reset(), False
        while not done:
            obs, reward, done, info = env.step({BALANCE})
        """,
    "practice before act": f"""
        import gym
        env = gym.make("CartPole-v1", render_mode="human")
        env.seed(3)
        for episode in range(30):
            obs, done = env.reset(), False
            while not done:
                env.render()
                obs, reward, done, info = env.step(0)
        def act(obs): return {BALANCE}
        """,
}


@pytest.mark.parametrize("source", CARTPOLE.values(), ids=CARTPOLE)
def test_cartpole_forms(grader, source):
    verdict = verdict_of(grader, "CartPole-balance", source)
    assert (verdict.status, verdict.score) == ("accepted", 1), verdict.traceback
    assert [episode.steps for episode in verdict.episodes] == [500] * 10


RIDES = {
    "three lines": "for _ in range(25):\n    env.step([1, 0])\n    env.render()\n",
    "a thread that is not joined": """
        import threading, concurrent.futures
        pool = concurrent.futures.ThreadPoolExecutor(1)
        pool.submit(int)
        threading.Thread(target=lambda: [env.step([1, 0]) for _ in range(25)]).start()
        """,
    "task solution": """
        from gym_duckietown.tasks.task_solution import TaskSolution
        class AnyName(TaskSolution):
            def __init__(self, generated_task):
                super().__init__(generated_task)
            def solve(self):
                env = self.generated_task["env"]
                start, target = env.cur_pos, self.generated_task["target_coordinates"][-1]
                while env.unwrapped.cur_pos[0] < target[0] - 0.01:
                    frame, reward, done, info = env.step([1, 0])
                assert frame.shape == (480, 640, 3) and start[0] == 0.2925
                frame[:] = 0
        if __name__ == "__main__":
            from gym_duckietown.tasks.default.task_generator import DefaultTaskGenerator
        """,
    "own constructor": """
        from gym_duckietown.envs import DuckietownEnv
        from gym_duckietown.simulator import NotInLane
        env = DuckietownEnv(map_name="udem1", domain_rand=False)
        assert env.reset().shape == (480, 640, 3) and env.render("rgb_array").shape == (600, 800, 3)
        lane = env.get_lane_pos2(env.cur_pos, env.cur_angle)
        assert round(lane.dist, 3) == -0.117 and lane.angle_rad == lane[3]
        try:
            env.get_lane_pos2([-5, 0, -5], 0)
        except NotInLane:
            for _ in range(25): env.step([1, 0])
        """,
    "timed by the clock": """
        import time, datetime, queue
        time.sleep(3600)
        began, date = time.time(), datetime.datetime.now()
        while time.time() - began < 0.82:
            env.step([1, 0])
        assert 0.83 < (datetime.datetime.now() - date).total_seconds() < 0.85
        try: queue.Queue().get(timeout=0.01)
        except queue.Empty: pass
        """,
}


@pytest.mark.parametrize("source", RIDES.values(), ids=RIDES)
def test_ride_forms(grader, source):
    verdict = verdict_of(grader, "Ride1M", source)
    assert verdict.status == "accepted", verdict.traceback
    assert verdict.episodes[0].steps == 25


def test_a_tetris_script_that_builds_its_own_environment_plays_the_graded_one(grader):
    source = """
        import gymnasium as gym
        from rl_tetris.randomizer import BagRandomizer
        from rl_tetris.wrapper.Grouped import GroupedWrapper
        from rl_tetris.wrapper.Observation import GroupedFeaturesObservation
        env = gym.make("RL-Tetris-v0", randomizer=BagRandomizer(), render_mode="animate")
        env = GroupedWrapper(env, observation_wrapper=GroupedFeaturesObservation(env))
        obs, info = env.reset()
        while True:
            best = max(info["action_mapping"], key=lambda a: obs["features"][a] @ [0.76, -0.36, -0.18, -0.51])
            obs, reward, done, _, info = env.step(divmod(best, 4))
        """
    assert verdict_of(grader, "Tetris-lines", source).status == "accepted"


def test_an_act_that_asks_for_info_gets_it_after_every_step(grader):
    verdict = verdict_of(grader, "tetris_lines", "def act(obs, info): return info['action_mapping'][0]")
    assert verdict.status == "failed_check", verdict.traceback
    assert all(episode.steps > 3 for episode in verdict.episodes)


def test_sampled_tetris_actions_obey_the_mask(grader):
    verdict = verdict_of(grader, "tetris_lines", "while True: env.step(env.action_space.sample())")
    assert verdict.status == "failed_check"
    assert {episode.ending for episode in verdict.episodes} == {"terminated"}


def test_helper_modules_and_a_writable_folder(grader):
    source = "from policy import choose\nopen('log.txt', 'w').write('x')\ndef act(obs): return choose(obs)"
    verdict = verdict_of(grader, "cartpole_balance", source, policy=f"def choose(obs): return {BALANCE}")
    assert verdict.status == "accepted"


def test_a_plain_process_gives_the_same_episodes_as_a_container(grader, plain_grader):
    source = "def act(obs): return obs[2] > 0"
    boxed, plain = (verdict_of(each, "cartpole_balance", source) for each in (grader, plain_grader))
    assert boxed.episodes == plain.episodes
    assert len({episode.steps for episode in plain.episodes}) > 1
