"""What a judge is asked to do. Each function here runs in a process of its own; see `grader.grading.judges`."""

import contextlib
import dataclasses
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.errors import DivergedError
from grader.judge.checking import check_run, summaries
from grader.judge.functions.drawn import draw_cases
from grader.judge.functions.run import grade_functions, judge_functions_again
from grader.judge.learning.judging import check_training, described, is_met_for_good, judge_training_again
from grader.judge.learning.session import LearningSession
from grader.judge.learning.training import Training
from grader.judge.memory import UNPACKING_MB, allow_memory
from grader.judge.picture import picture_of
from grader.judge.recording import FORMAT, RecordedTraining, Recording, episode_seed
from grader.judge.remarks import with_headline
from grader.judge.replay import record, replay_episode
from grader.judge.requester import Requester
from grader.judge.seat import Cores
from grader.judge.session import Session
from grader.judge.simulation import Simulation, closing_all
from grader.judge.software import graded_with
from grader.judge.start import solution_for, start_for
from grader.judge.stop import StudentError
from grader.judge.trail import Trail
from grader.sandbox.backend import Sandbox
from grader.sandbox.spec import SandboxSpec, libraries_to_preload
from grader.solution import InvalidSubmissionError, Solution
from grader.task.blame import describe_failure
from grader.task.definition import Task
from grader.task.limits import Limits
from grader.task.loading import TASK_MODULE, load_task
from grader.task.packages import needed_packages
from grader.task.versions import task_version
from grader.verdict import Grade, Job, Status, Verdict

PICTURE_S = 2
"""A picture that takes longer is left out."""
Signature = dict[str, Any]
"""The fields of a verdict that say which task gave it."""


class _Prepared(NamedTuple):
    """A run of episodes that is ready to start."""

    folder: Path
    seed: str
    solution: Solution
    opening: contextlib.AbstractContextManager[Sandbox]
    cores: Cores
    signature: Signature


def grade(requester: Requester, folder: Path, job: Job, cores: Cores) -> Grade:
    task = load(requester, folder).with_episodes(job.episodes)
    signature = _signature(task, folder) | {"chosen_episodes": job.episodes}
    draw = draw_cases(task, folder, episode_seed(job.seed, 1), requester.tick) if task.cases else None
    requester.if_hung(_invalid("Your files take too long to unpack.", signature))
    allow_memory(UNPACKING_MB)
    try:
        solution = solution_for(task, folder, job.files, draw.functions if draw and not task.driver else ())
        imports = solution.imports() | ({"torch"} if draw and draw.has_tensors else set())
    except InvalidSubmissionError as error:
        return _invalid(str(error), signature)
    except MemoryError:
        return _invalid(f"Your files take more than {UNPACKING_MB} MB of memory to unpack.", signature)
    allow_memory(task.limits.task_mb)
    requester.if_hung(None)
    imports |= {"grader_guest.functions"} if draw else set()
    preload = libraries_to_preload(imports, solution.files, task.limits.memory_mb)
    opening = open_sandbox(requester, task, needed_packages(task.packages, imports), preload)
    if draw:
        start = start_for(task, solution, cores.own)
        graded = grade_functions(task, draw, start, opening, cores, requester.tick, show_hidden=job.show_hidden)
        return Grade(replace(graded.verdict, **signature), graded.recording)
    grade_episodes = _grade_policy if task.budget is None else _grade_learning
    return grade_episodes(requester, task, _Prepared(folder, job.seed, solution, opening, cores, signature))


def _grade_policy(requester: Requester, task: Task, run: _Prepared) -> Grade:
    task = dataclasses.replace(task, trackers=[*task.trackers, functools.partial(Trail, task)])

    def tick(episode: int, step: int) -> None:
        requester.tick(episode, task.episodes, step)

    with closing_all([Simulation(task, 1, episode_seed(run.seed, 1))]) as simulations:
        with run.opening as sandbox:
            session = Session(task, run.seed, simulations, sandbox, run.cores, tick)
            session.play(run.solution)
        if refusal := _refusal(session, run.signature):
            return refusal

        requester.tick()
        trails: list[Any] = [each.episode.trackers.pop() for each in simulations]  # not the checkers' business
        recording = Recording(FORMAT, task.episodes, list(map(record, simulations))).to_bytes()
        if session.stop:
            verdict = replace(stopped_by(session.stop, run.folder), episodes=summaries(task, simulations))
        else:
            verdict = check_run(task, simulations)
        verdict = replace(session.add_to(verdict), **run.signature)
        requester.if_hung(Grade(verdict, recording))
        return Grade(_illustrated(requester, verdict, simulations, trails), recording)


def _grade_learning(requester: Requester, task: Task, run: _Prepared) -> Grade:
    def tick(episode: int, step: int) -> None:
        requester.tick(episode, 0, step)

    with contextlib.closing(Training(task, run.seed)) as training:
        training.begin(copy=0)
        with run.opening as sandbox:
            session = LearningSession(task, training, sandbox, run.cores, tick)
            session.play(run.solution)
        if refusal := _refusal(session, run.signature):
            return refusal

        requester.tick()
        training.finish()
        is_met = is_met_for_good(task, training)
        if session.stop and not is_met:
            verdict = described(stopped_by(session.stop, run.folder), task, training)
        else:
            verdict = check_training(task, training)
            if session.stop:
                session.remarks.note(f"After it had met the rule, your program was stopped: {session.stop.message}")
        recorded = RecordedTraining(run.seed, training.parts, cut_short=is_met or session.steps == task.budget)
        recording = Recording(FORMAT, 0, [each.recorded for each in training.shown()], training=recorded)
        return Grade(replace(session.add_to(verdict), **run.signature), recording.to_bytes())


@contextlib.contextmanager
def open_sandbox(
    requester: Requester, task: Task, packages: tuple[str, ...], preload: tuple[str, ...]
) -> Iterator[Sandbox]:
    limits = task.limits
    spec = SandboxSpec(limits.memory_mb, limits.scratch_mb, limits.processes, task.image, packages, preload)
    allow_memory(None)  # a plain guest would inherit the ceiling
    with contextlib.closing(requester.open_sandbox(spec)) as sandbox:
        allow_memory(limits.task_mb)
        yield sandbox


def stopped_by(stop: StudentError, folder: Path) -> Verdict:
    staff_message = describe_failure(stop.cause, folder) if stop.cause else ""
    return Verdict(status=stop.status, message=stop.message, traceback=stop.traceback, staff_message=staff_message)


def judge_again(requester: Requester, folder: Path, earlier: Verdict, recording: bytes) -> Verdict:
    """The verdict of the current checkers on a stored run, or DivergedError."""
    return _judge_again(requester, folder, earlier, recording, requester.if_hung)


def judge_batch(requester: Requester, folder: Path, runs: list[tuple[Verdict, bytes]]) -> list[Verdict | DivergedError]:
    """Starting a judge costs more than a short run does. The task's files are still loaded afresh for each run."""
    outcomes: list[Verdict | DivergedError] = []
    before = set(sys.modules)
    for earlier, recording in runs:
        try:
            outcomes.append(_judge_again(requester, folder, earlier, recording, lambda verdict: None))
        except DivergedError as error:
            outcomes.append(DivergedError(str(error)))  # without the traceback, which holds the environment
        for name in sys.modules.keys() - before:
            if Path(getattr(sys.modules[name], "__file__", None) or "").is_relative_to(folder):
                del sys.modules[name]
            else:
                before.add(name)
    return outcomes


def _judge_again(
    requester: Requester, folder: Path, earlier: Verdict, recording: bytes, before_drawing: Callable[[Verdict], None]
) -> Verdict:
    had_cases = bool(earlier.checks) and not earlier.episodes  # those that were passed count, however the run ended
    if earlier.status not in (Status.ACCEPTED, Status.FAILED_CHECK) and not had_cases:
        return earlier
    requester.allow(Limits().task_s)
    task = load(requester, folder).with_episodes(earlier.chosen_episodes)
    stored = Recording.from_bytes(recording)
    if bool(task.cases) != bool(stored.cases_seed) or bool(task.budget) != bool(stored.training):
        raise DivergedError("The task is now of another kind.")
    if task.cases:
        draw = draw_cases(task, folder, int(stored.cases_seed, 16), requester.tick)
        return replace(judge_functions_again(draw, earlier, stored.calls, requester.tick), **_signature(task, folder))
    if stored.training:
        verdict = judge_training_again(task, stored.training, stored.episodes, requester.tick)
        return _in_place_of(earlier, verdict, task, folder)
    if stored.planned != task.episodes:
        raise DivergedError(f"The task now has {task.episodes} episodes, not {stored.planned}.")
    trails = [Trail(task) for _ in stored.episodes]

    def watch(simulation: Simulation) -> None:
        trails[simulation.episode.number - 1].track(simulation.env)
        requester.tick()

    with closing_all([]) as simulations:
        for number, recorded in enumerate(stored.episodes, 1):
            simulations.append(replay_episode(task, number, recorded, watch))
        verdict = _in_place_of(earlier, check_run(task, simulations), task, folder)
        before_drawing(verdict)
        return _illustrated(requester, verdict, simulations, trails)


def _in_place_of(earlier: Verdict, verdict: Verdict, task: Task, folder: Path) -> Verdict:
    """With all that only the live run could tell."""
    live = ("output", "notes", "usage", "image", "entry", "misplayed", "plots", "chosen_episodes")
    kept = {name: getattr(earlier, name) for name in live}
    return with_headline(replace(verdict, **kept, **_signature(task, folder)))


def _illustrated(requester: Requester, verdict: Verdict, simulations: list[Simulation], trails: list[Trail]) -> Verdict:
    requester.allow(PICTURE_S)
    return replace(verdict, picture=picture_of(verdict, simulations, trails))


def load(requester: Requester, folder: Path) -> Task:
    task = load_task(folder)
    requester.allow(task.limits.task_s)
    allow_memory(task.limits.task_mb)
    return task


def _signature(task: Task, folder: Path) -> Signature:
    return {
        "task": folder.name,
        "task_version": task_version(folder),
        "graded_with": graded_with(sys.modules[TASK_MODULE]),
        "points": float(task.points),
    }


def _invalid(message: str, signature: Signature) -> Grade:
    return Grade(Verdict(status=Status.INVALID_SUBMISSION, message=message, **signature))


def _refusal(session: Session, signature: Signature) -> Grade | None:
    """Files that the sandbox refused never played, so there is no episode to list, draw or replay."""
    if session.stop is None or session.stop.status is not Status.INVALID_SUBMISSION:
        return None
    return Grade(session.add_to(_invalid(session.stop.message, signature).verdict))
