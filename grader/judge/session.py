"""A live run: answers a solution's requests, episode after episode, until the last one ends or a limit is reached.

Nothing here relies on the guest keeping to the protocol. Whatever it sends, episodes only move forward, and each is
judged on the steps that the simulator made.
"""

import reprlib
import time
from collections.abc import Callable

from msgspec.structs import replace

from grader.guest.messages import (
    Act,
    Answer,
    Call,
    Crashed,
    Finished,
    Get,
    Over,
    Remark,
    Render,
    Request,
    Reset,
    Start,
    Value,
)
from grader.judge.exposure import Exposure
from grader.judge.guest_run import GuestRun, LeftError
from grader.judge.recording import episode_seed
from grader.judge.remarks import Remarks
from grader.judge.seat import Cores
from grader.judge.simulation import Simulation
from grader.judge.start import start_for
from grader.judge.stop import StudentError
from grader.sandbox.backend import Sandbox
from grader.solution import Solution
from grader.task.blame import task_code
from grader.task.definition import Task
from grader.verdict import Ending, Status, Verdict

MAX_STEPS_AFTER_END = 1_000
"""Code that catches every exception never learns that its episode is over."""
MAX_CALL_BYTES = 16_000
EXCHANGE_S = 25e-6
"""About what the judge spends on a step's two messages. Like the step itself, that is not the solution's time."""
ASKED_FOR_MORE = (
    "Your script asked for more episodes than are graded, so its first {} counted. If those were training, define"
    " act(observation) after the training: gym.make is then practice, and only act is graded."
)


class Session:
    """Plays a task's episodes with one solution. `simulations` holds the first, and gains each later one."""

    def __init__(
        self,
        task: Task,
        seed: str,
        simulations: list[Simulation],
        sandbox: Sandbox,
        cores: Cores,
        tick: Callable[[int, int], None],
    ) -> None:
        self.simulations = simulations
        self.remarks = Remarks()
        self.steps = 0
        self.stop: StudentError | None = None
        """What cut the run short, if anything did."""
        self._sandbox = sandbox
        self._task = task
        self._seed = seed
        self._core = cores.own
        self._current = simulations[0]
        self._exposure = Exposure(self._current)
        self._run = GuestRun(task, sandbox, cores, lambda: tick(*self._progress()))
        self.meter = self._run.meter
        self._calls = self._steps_after_end = self._steps_before_call = 0
        self._looked_at: dict[str, int] = {}

    def play(self, solution: Solution) -> None:
        self._run.may_plot = "matplotlib" in solution.imports()
        try:
            self._run.check_room(solution.files)
            self._run.converse(lambda: self._serve(self._start(solution)))
            self._finish()
        except StudentError as error:
            self.stop = error
        self._usage, self._output = self.meter.usage(), self._sandbox.output.text()
        if self.stop is None or self.stop.status in (Status.RUNTIME_ERROR, Status.INVALID_ACTION):
            for plot in self._run.await_plots():
                self.remarks.hear(plot)

    def add_to(self, verdict: Verdict) -> Verdict:
        """The verdict with what the solution printed and used, and how it was run."""
        return replace(self.remarks.add_to(verdict), output=self._output, usage=self._usage, image=self._sandbox.image)

    @task_code()
    def _start(self, solution: Solution) -> Start:
        profile, spec = self._current.profile, self._current.env.spec
        attributes, methods = self._exposure.names()
        own_limit = spec and spec.max_episode_steps
        step_s = profile.seconds_per_step
        return replace(
            start_for(self._task, solution, self._core),
            old_gym=profile.old_gym,
            names=[*profile.names, *([spec.id.removesuffix(f"-v{spec.version}")] if spec else [])],
            spec={
                "id": spec and spec.id,
                "reward_threshold": spec and spec.reward_threshold,
                "max_episode_steps": min(own_limit or self._task.max_steps, self._task.max_steps),
            },
            learning=self._task.budget is not None,
            attributes=attributes,
            methods=methods,
            seconds_per_step=float(step_s(self._current.env)) if callable(step_s) else step_s,
            skips_observations=bool(profile.skip_observations and profile.resume_observations),
        )

    def _serve(self, start: Start) -> None:
        receive, send = self._run.connection.receive, self._run.connection.send
        meter, now, budget = self.meter, time.perf_counter, self._task.budget
        send(start)
        while True:
            request = receive()
            simulation = self._current
            if type(request) is not Act or simulation.ending is not None:
                send(self._answer(request))
                continue
            self.steps += 1
            began = now()
            if request.observes is not simulation.observes and start.skips_observations:
                simulation.observe(request.observes)
            reward = simulation.step(request.action)
            has_failed = simulation.episode.failure is not None
            answer: Answer = Over() if has_failed else self._exposure.stepped(reward, request.reads_info)
            meter.simulator_s += now() - began + EXCHANGE_S
            if simulation.ending is not None or self.steps == budget:
                answer = self._after_last_step(answer)
            send(answer)

    def _progress(self) -> tuple[int, int]:
        """The episode and the step."""
        return len(self.simulations), len(self._current.actions)

    def _after_last_step(self, answer: Answer) -> Answer:
        if len(self.simulations) == self._task.episodes:
            self._run.settle()
        return answer

    def _finish(self) -> None:
        self._current.end(Ending.STOPPED)

    def _count_call(self) -> None:
        self._calls += 1
        if self._calls > (limit := self._task.limits.calls):
            message = f"Your program used the environment more than its {limit:,} times, not counting steps."
            raise StudentError(Status.TIME_LIMIT, message)

    def _answer(self, request: Request) -> Answer:
        self._count_call()
        match request:
            case Get() | Call() | Render():
                return self._look(request)
            case Reset():
                return self._begin()
            case Finished():
                if self._run.is_settled or self.steps == self._steps_before_call:
                    raise LeftError
                self._steps_before_call = self.steps
                if self._current.actions and len(self.simulations) == self._task.episodes:
                    raise LeftError
                return self._begin()
            case Remark():
                return self.remarks.hear(request)
            case Crashed():
                raise self._run.error_for(request, has_played=self.steps > 0)
        self._steps_after_end += 1
        if self._steps_after_end > MAX_STEPS_AFTER_END:
            self.remarks.note(
                "Your code went on stepping after its episode had ended. A bare `except:` can cause that."
            )
            raise LeftError
        return Over()

    def _look(self, request: Get | Call | Render) -> Answer:
        """One look at each thing after each step is the simulator's time. More is the solution's, as are arguments."""
        if type(request) is Call and self._run.connection.last_request_bytes > MAX_CALL_BYTES:
            message = f"Your program called {reprlib.repr(request.name)} with more than {MAX_CALL_BYTES:,} bytes"
            raise StudentError(Status.INVALID_ACTION, f"{message} of arguments.")
        began = time.perf_counter()
        answer = self._exposure.frame() if isinstance(request, Render) else self._exposure.use(request)
        if type(answer) is Value and not (type(request) is Call and (request.args or request.kwargs)):
            name, step = getattr(request, "name", ""), len(self._current.actions)
            if self._looked_at.get(name) != step:
                self._looked_at[name] = step
                self.meter.simulator_s += time.perf_counter() - began
        return answer

    def _begin(self) -> Answer:
        if self._current.actions:
            began = time.perf_counter()
            self._current.end(Ending.STOPPED)
            number = len(self.simulations) + 1
            if number > self._task.episodes:
                if self._task.episodes > 1 and not self._steps_before_call:
                    self.remarks.misplayed = self.remarks.misplayed or ASKED_FOR_MORE.format(self._task.episodes)
                self._run.settle()
                return Over()
            self._current = self._exposure.simulation = Simulation(self._task, number, episode_seed(self._seed, number))
            self.simulations.append(self._current)
            self._steps_after_end = 0
            self.meter.simulator_s += time.perf_counter() - began
        return self._exposure.began()
