"""A live learning run: any number of episodes, until the solution stops, its steps run out or the rule is met."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from grader.guest.messages import MAX_COPIES, Act, Answer, Finished, Over, Request, Reset, Stepped, Switch, Value
from grader.judge.guest_run import LeftError
from grader.judge.learning.judging import is_met_for_good
from grader.judge.learning.training import Training
from grader.judge.seat import Cores
from grader.judge.session import Session
from grader.judge.stop import StudentError
from grader.sandbox.backend import Sandbox
from grader.task.definition import Task
from grader.verdict import Ending, Status

MIN_STEPS_BETWEEN_CHECKS = 1_000
SHARE_BETWEEN_CHECKS = 0.01
"""A check reads the whole curve, so a long run is checked less and less often."""


class LearningSession(Session):
    """Serves one copy of the world at a time. `training` has begun an episode in copy 0."""

    def __init__(
        self, task: Task, training: Training, sandbox: Sandbox, cores: Cores, tick: Callable[[int, int], None]
    ) -> None:
        self._training = training
        self._copy = self._played_before_call = 0
        self._next_check = MIN_STEPS_BETWEEN_CHECKS
        super().__init__(task, training.seed, [training.copies[0]], sandbox, cores, tick)

    def _progress(self) -> tuple[int, int]:
        return self._training.episodes, self.steps

    def _answer(self, request: Request) -> Answer:
        if self._run.is_settled:
            if type(request) in (Act, Reset):
                return Over()
        elif type(request) is Reset and self._current.actions:
            return self._begin()  # no call against the limit, since the budget bounds these
        match request:
            case Switch(copy):
                return self._switch(copy)
            case Finished():
                return self._call_again()
            case Act():
                # Code that overlooks `truncated` steps on. It is told that the episode has ended, and trains on.
                self._count_call()
                return self._as_last(self._exposure.stepped(0.0))
        return super()._answer(request)

    def _after_last_step(self, answer: Answer) -> Answer:
        began = time.perf_counter()
        if self._current.ending is not None:
            self._training.log(self._copy)
        is_over = self.steps == self._task.budget
        if self.steps >= self._next_check:
            self._next_check = self.steps + max(MIN_STEPS_BETWEEN_CHECKS, int(SHARE_BETWEEN_CHECKS * self.steps))
            is_over = is_over or is_met_for_good(self._task, self._training)
        self.meter.simulator_s += time.perf_counter() - began
        if is_over:
            for simulation in self._training.copies.values():
                simulation.end(Ending.INTERRUPTED)
            self._run.settle()
        if (failure := self._current.episode.failure) is not None:
            self.remarks.note(f"An episode ended early: {failure}")
            return self._as_last(self._exposure.stepped(0.0))
        return answer

    def _begin(self) -> Answer:
        if self._current.actions:
            began = time.perf_counter()
            self._training.begin(self._copy)
            self.meter.simulator_s += time.perf_counter() - began
        return self._exposure.began()

    def _switch(self, copy: int) -> Value:
        if not 0 <= copy < MAX_COPIES:
            raise StudentError(Status.INVALID_ACTION, f"A solution can have up to {MAX_COPIES} environments at once.")
        if copy not in self._training.copies:
            if self._run.is_settled:
                return Value(None)
            began = time.perf_counter()
            self._training.begin(copy)
            self.meter.simulator_s += time.perf_counter() - began
        self._copy = copy
        self._current = self._exposure.simulation = self._training.copies[copy]
        return Value(None)

    def _call_again(self) -> Answer:
        """A call that played one episode is followed by another. One that played more was the whole training."""
        played = self._training.played()
        if self._run.is_settled or played != self._played_before_call + 1:
            raise LeftError
        self._played_before_call = played
        return self._begin()

    def _finish(self) -> None:
        """Episodes that are still going on stay unfinished, and count for nothing."""

    @staticmethod
    def _as_last(answer: Stepped) -> Stepped:
        return replace(answer, terminated=True)
