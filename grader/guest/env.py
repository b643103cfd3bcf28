"""The `env` that a solution sees, with old gym's interface or Gymnasium's."""

import functools
import sys
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from .client import JudgeClient, Remote
from .clock import Clock
from .messages import ENVIRONMENT, Act, Began, Finished, Get, Noted, Over, Render, Reset, Start
from .watching import DroppedObservations

BLANK_FRAME_SHAPE = (40, 60, 3)
"""Small, since a solution may keep one for every step."""


class EpisodeOver(BaseException):
    """Ends the student's code from outside. It is no `Exception`, so that `except Exception` lets it through."""


class GradedEnv(Remote):
    render_mode: str | None = None

    def __init__(self, judge: JudgeClient, start: Start, clock: Clock, dropped: DroppedObservations | None) -> None:
        super().__init__(judge, ENVIRONMENT, start.attributes, start.methods)
        vars(self).update(
            _old_gym=start.old_gym,
            _resets_go_on=True,  # to the next episode, as in a script; otherwise a reset ends the call of `solve`
            _clock=clock,
            _dropped=dropped,
            _latest=[None],  # the last answer; in a list, since assignments are slow here
            _max_episode_steps=start.spec["max_episode_steps"],
            spec=SimpleNamespace(**start.spec),
            metadata={"render_modes": ["human", "rgb_array"]},
        )

    @functools.cached_property
    def action_space(self) -> Any:
        space = self._judge.value(Get(ENVIRONMENT, "action_space"))
        sample = space.sample

        def sample_allowed(*args: Any, **kwargs: Any) -> Any:
            seen: Any = getattr(self._latest[0], "observation", None)
            masked = isinstance(seen, dict) and "action_mask" in seen and not args and not kwargs
            return sample(seen["action_mask"].astype("int8")) if masked else sample(*args, **kwargs)

        if type(space).__name__ == "Discrete":
            space.sample = sample_allowed
        return space

    @functools.cached_property
    def observation_space(self) -> Any:
        return self._judge.value(Get(ENVIRONMENT, "observation_space"))

    @property
    def unwrapped(self) -> Self:
        return self

    env = unwrapped

    def step(self, action: Any) -> tuple[Any, ...]:
        dropped = self._dropped
        answer = self._step(action, dropped is None or not dropped.by_caller(sys._getframe(1)))
        if self._old_gym:
            if answer.truncated:
                answer.info["TimeLimit.truncated"] = True
            return answer.observation, answer.reward, answer.terminated or answer.truncated, answer.info
        return answer.observation, answer.reward, answer.terminated, answer.truncated, answer.info

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        if type(self._latest[0]) is not Began and not self._resets_go_on:
            raise EpisodeOver
        began = self._begin(Reset())
        if began is None:
            raise EpisodeOver
        return began.observation if self._old_gym else (began.observation, began.info)

    def render(self, mode: Any = None, *args: Any, **kwargs: Any) -> Any:
        wanted = mode if isinstance(mode, str) else self.render_mode
        if wanted != "rgb_array":
            return None
        frame = self._judge.value(Render())
        return blank_frame(self._judge) if frame is None else frame

    def seed(self, *args: Any, **kwargs: Any) -> list[int]:
        return []

    def close(self) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        pass

    @property
    def _has_stepped(self) -> bool:
        return self._clock.steps > 0 or type(self._latest[0]) is Over

    def _step(self, action: Any, observes: bool, reads_info: bool = True) -> Any:
        answer = self._latest[0] = self._judge.ask(Act(action, observes, reads_info))
        if type(answer) is Over:
            raise EpisodeOver
        self._clock.steps += 1
        return answer

    def _begin(self, request: Reset | Finished) -> Began | None:
        answer = self._latest[0] = self._judge.ask(request)
        return answer if isinstance(answer, Began) else None


def blank_frame(judge: JudgeClient) -> Any:
    """For an environment that has no picture to give, so that code which saves a film still runs."""
    _note_blank_frames(judge)
    return np.zeros(BLANK_FRAME_SHAPE, np.uint8)


@functools.cache
def _note_blank_frames(judge: JudgeClient) -> None:
    judge.ask(Noted("This environment draws no picture here, so the frames from render() were blank."))
