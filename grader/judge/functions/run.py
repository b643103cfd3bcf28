"""Grades a solution to a function task, and judges a stored run again."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from msgspec.structs import replace

from grader.errors import DivergedError
from grader.guest.messages import Start
from grader.judge.functions.drawn import Draw
from grader.judge.functions.scoring import score_cases
from grader.judge.functions.session import FunctionSession
from grader.judge.recording import FORMAT, RecordedCall, Recording
from grader.judge.seat import Cores
from grader.judge.stop import StudentError
from grader.sandbox.backend import Sandbox
from grader.task.definition import Task
from grader.verdict import Grade, Verdict


def grade_functions(
    task: Task,
    draw: Draw,
    start: Start,
    open_sandbox: AbstractContextManager[Sandbox],
    cores: Cores,
    tick: Callable[[], None],
    *,
    show_hidden: bool,
) -> Grade:
    """The answers are compared once the sandbox is gone, so that the time this takes tells the solution nothing."""
    with open_sandbox as sandbox:
        session = FunctionSession(task, draw.cases, sandbox, cores, tick)
        stop = session.play(replace(start, functions=draw.functions))
        output, usage = session.traces(show_hidden=show_hidden)
    verdict = score_cases([each.case for each in draw.cases], session.calls, tick, show_hidden=show_hidden)
    if stop:
        verdict = _cut_short(verdict, stop)
        if not session.was_imported:
            verdict = replace(verdict, checks=[])
    verdict = replace(session.remarks.add_to(verdict), output=output, usage=usage, image=sandbox.image)
    recording = Recording(FORMAT, 0, [], calls=session.calls, cases_seed=f"{draw.seed:x}")
    return Grade(verdict, recording.to_bytes())


def judge_functions_again(
    draw: Draw, earlier: Verdict, stored: Sequence[RecordedCall], tick: Callable[[], None]
) -> Verdict:
    """Compares the stored answers with what is expected now. Raises DivergedError if a case was never asked."""
    by_question: defaultdict[bytes, deque[RecordedCall]] = defaultdict(deque)
    for call in stored:
        by_question[call.digest].append(call)
    calls = []
    for drawn in draw.cases:
        if not by_question[drawn.digest]:
            raise DivergedError(f"The case {drawn.case.name!r} was not asked in this run, or not as it is now.")
        calls.append(by_question[drawn.digest].popleft())
    scored = score_cases([each.case for each in draw.cases], calls, tick)
    if not all(call.was_answered for call in calls):
        return replace(earlier, score=scored.score, checks=scored.checks)
    return replace(
        earlier, status=scored.status, message=scored.message, score=scored.score, checks=scored.checks, traceback=""
    )


def _cut_short(scored: Verdict, stop: StudentError) -> Verdict:
    """The cases that had been passed keep their points."""
    return replace(scored, status=stop.status, message=stop.message, traceback=stop.traceback)
