"""The judge's end of the channel. What arrives is hostile: it is capped, decoded into fixed types and never waited for
without watching the solution's limits.
"""

import contextlib
import fcntl
import os
import select
import sys
import time
from collections.abc import Callable

import msgspec

from grader.guest.messages import LENGTH, MAX_REQUEST_BYTES, Answer, Request, framed
from grader.judge.seat import JudgeSeat
from grader.judge.stop import StudentError
from grader.sandbox.backend import Sandbox
from grader.task.blame import TaskCodeError
from grader.verdict import Status

TICK_MS = 20
PIPE_BYTES = 1 << 20
"""Holds a camera frame."""
_HEAD, _read_length = LENGTH.size, LENGTH.unpack_from
_decode = msgspec.msgpack.Decoder(Request).decode  # made in the zygote, since that takes milliseconds


class ClosedError(Exception):
    """The guest has closed its end."""


class GuestConnection:
    def __init__(self, sandbox: Sandbox, seat: JudgeSeat, tick: Callable[[], None]) -> None:
        """`tick` is called every `TICK_MS`, however busy or quiet the guest is, and raises to end the wait."""
        self._requests, self._answers, self._output = sandbox.requests, sandbox.answers, sandbox.output
        os.set_blocking(self._requests, False)
        os.set_blocking(self._answers, False)
        if sys.platform == "linux":
            with contextlib.suppress(PermissionError):
                fcntl.fcntl(self._answers, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._seat = seat
        self.tick = tick
        self.last_request_bytes = 0
        self._next_tick = 0.0
        self._received = b""
        self._sending = bytearray()
        self._encoder = msgspec.msgpack.Encoder()
        self._for_request, self._for_room, self._for_nothing = self._polls = [select.poll() for _ in range(3)]
        for poll in self._polls:
            poll.register(self._output.descriptor, select.POLLIN)
        self._for_request.register(self._requests, select.POLLIN)
        self._for_room.register(self._answers, select.POLLOUT)

    def receive(self) -> Request:
        received = self._received
        if received:  # sent without waiting for our answer, so `_wait` might be skipped
            self.tick()
        while len(received) < _HEAD:
            received += self._read_more()
        length = _read_length(received)[0]
        if length > MAX_REQUEST_BYTES:
            message = f"Your program sent a message of more than {MAX_REQUEST_BYTES:,} bytes."
            raise StudentError(Status.INVALID_ACTION, message)
        end = self.last_request_bytes = _HEAD + length
        while len(received) < end:
            received += self._read_more()
        self._received = received[end:]
        self._seat.count_request()
        try:
            request: Request = _decode(received[_HEAD:end])
        except (msgspec.DecodeError, RecursionError, ValueError, TypeError, OverflowError):
            raise StudentError(Status.INVALID_ACTION, "Your program sent a message that cannot be read.") from None
        return request

    def send(self, answer: Answer) -> None:
        try:
            unsent: bytearray | memoryview = framed(self._encoder, answer, self._sending)
        except (TypeError, OverflowError) as error:  # only the task's values can be of a type or size that has no form
            raise TaskCodeError(error) from error
        while True:
            try:
                sent = os.write(self._answers, unsent)
            except BlockingIOError:
                sent = 0
            except BrokenPipeError:
                raise ClosedError from None
            if sent == len(unsent):
                return
            unsent = memoryview(unsent)[sent:]
            self._sending = bytearray()  # a traceback can keep that view, and a buffer in view cannot be resized
            self._wait(self._for_room)

    def wait_for_exit(self) -> None:
        """After `ClosedError`: goes on ticking until a tick raises."""
        while True:
            self._wait(self._for_nothing)

    def _read_more(self) -> bytes:
        """Empty if nothing came within one tick."""
        if not self._wait(self._for_request):
            return b""
        try:
            data = os.read(self._requests, 1 << 16)
        except BlockingIOError:  # the guest can read its own pipe
            return b""
        if not data:
            raise ClosedError
        return data

    def _wait(self, poll: "select.poll") -> bool:
        ready = False
        events = self._seat.spin(poll) if self._seat.is_apart else None
        for descriptor, _ in events or poll.poll(TICK_MS):
            if descriptor != self._output.descriptor:
                ready = True
            elif not self._output.read():
                for each in self._polls:
                    each.unregister(descriptor)
        if (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + TICK_MS / 1000
            self.tick()
        return ready
