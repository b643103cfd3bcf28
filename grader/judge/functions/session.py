"""A live run of a function task: has the guest call each case's function, and keeps what comes back.

Nothing here relies on the guest keeping to the protocol. Whatever it sends, each case is asked once and answered once.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from grader.guest.messages import Crashed, Imported, Invoke, NotReturned, Over, Remark, Returned, Start, Value
from grader.judge.functions.drawn import MAX_ALL_ANSWERS_BYTES, DrawnCase
from grader.judge.guest_run import GuestRun
from grader.judge.recording import RecordedCall
from grader.judge.remarks import Remarks
from grader.judge.seat import Cores
from grader.judge.stop import StudentError
from grader.sandbox.backend import Sandbox
from grader.task.definition import Task
from grader.verdict import Status, Usage

MAX_PROBLEM_CHARS = 1_500
MAX_TRACEBACK_CHARS = 3_000


class Traces(NamedTuple):
    """What a run shows of itself besides its answers. A solution could spell out its arguments in either."""

    output: str
    usage: Usage


class FunctionSession:
    """Asks one solution for the answers to `cases`, of which the hidden ones come last."""

    def __init__(
        self, task: Task, cases: Sequence[DrawnCase], sandbox: Sandbox, cores: Cores, tick: Callable[[], None]
    ) -> None:
        self.calls: list[RecordedCall] = []
        """One for each case, once `play` has returned."""
        self.remarks = Remarks()
        self.was_imported = False
        """Whether the solution got as far as its first case."""
        self._cases = cases
        self._sandbox = sandbox
        self._run = GuestRun(task, sandbox, cores, tick)
        self._before_hidden: Traces | None = None
        self._room = MAX_ALL_ANSWERS_BYTES

    def play(self, start: Start) -> StudentError | None:
        """Returns what cut the run short, if anything did."""
        stop = None
        try:
            self._run.check_room(start.files)
            self._run.converse(lambda: self._ask_all(start))
            if len(self.calls) < len(self._cases):
                raise StudentError(Status.RUNTIME_ERROR, "Your program exited before it had answered every case.")
        except StudentError as error:
            stop = _without_details(error) if self._before_hidden else error
        unanswered = self._cases[len(self.calls) :]
        self.calls += [RecordedCall(drawn.digest) for drawn in unanswered]
        return stop if unanswered else None

    def traces(self, *, show_hidden: bool) -> Traces:
        """As they were before the first hidden case, unless that may be shown."""
        if self._before_hidden and not show_hidden:
            return self._before_hidden
        return Traces(self._sandbox.output.text(), self._run.meter.usage())

    def _ask_all(self, start: Start) -> None:
        send = self._run.connection.send
        send(start)
        self._receive(Imported)
        self.was_imported = True
        for drawn in self._cases:
            if drawn.case.hidden and self._before_hidden is None:
                self._run.meter.check()
                self._before_hidden = self.traces(show_hidden=False)
            send(Invoke(drawn.case.function, drawn.arguments))
            call = self._recorded(drawn, self._receive(Returned, NotReturned))
            self._run.meter.check()  # an answer counts only if it came within the limits
            self.calls.append(call)
        self._run.settle()
        send(Over())

    def _receive(self, *wanted: type) -> object:
        while True:
            request = self._run.connection.receive()
            if isinstance(request, wanted):
                return request
            if isinstance(request, Crashed):
                raise self._run.error_for(request, has_played=self.was_imported)
            if not isinstance(request, Remark):
                raise StudentError(
                    Status.RUNTIME_ERROR, "Your program sent a message that a function task has no use for."
                )
            self._run.connection.send(Value(None) if self._before_hidden else self.remarks.hear(request))

    def _recorded(self, drawn: DrawnCase, outcome: object) -> RecordedCall:
        if isinstance(outcome, NotReturned):
            problem = outcome.problem[:MAX_PROBLEM_CHARS] or "An error"
            return RecordedCall(drawn.digest, problem=problem, traceback=outcome.traceback[-MAX_TRACEBACK_CHARS:])
        assert isinstance(outcome, Returned)
        if len(outcome.answer) > self._room:
            return RecordedCall(drawn.digest, problem=f"Your answers take over {MAX_ALL_ANSWERS_BYTES:,} bytes in all.")
        self._room -= len(outcome.answer)
        return RecordedCall(drawn.digest, outcome.answer)


def _without_details(stop: StudentError) -> StudentError:
    """An exception's text, an exit status or a time could each tell of a hidden case's arguments."""
    reasons = {Status.TIME_LIMIT: "ran out of time", Status.MEMORY_LIMIT: "ran out of memory"}
    status = stop.status if stop.status in reasons else Status.RUNTIME_ERROR
    return StudentError(status, f"Your program {reasons.get(status, 'stopped')} in a hidden case.")
