"""What the guest and the judge say to each other.

A message is a 4-byte length and MessagePack. The guest asks, and the judge answers each request once. Requests hold
plain data only; answers may also hold the extension types in `ValueKind`.
"""

import struct
from enum import IntEnum
from typing import Any

from msgspec import Struct
from msgspec.msgpack import Encoder

LENGTH = struct.Struct("<I")
MAX_REQUEST_BYTES = 1 << 20
PUBLIC = "public"
"""The task's folder of files for students. It has the same name in the sandbox."""
SCRIPT = "script"
ENTRIES = ("TaskSolution", "solve", "act", "Agent", SCRIPT)
"""The forms that a solution can have, in their usual order of precedence."""
MAX_COPIES = 64
"""Of a learning task's world, at once."""
MAX_PLOTS = 3
MAX_PLOT_SIZE = (680, 480)
"""In pixels, so that a plot fits in one request."""
ENVIRONMENT = 0
"""The handle of the environment. Objects that it returns get the next ones."""


def framed(encoder: Encoder, message: object, buffer: bytearray) -> bytearray:
    encoder.encode_into(message, buffer, LENGTH.size)
    LENGTH.pack_into(buffer, 0, len(buffer) - LENGTH.size)
    return buffer


class ValueKind(IntEnum):
    ARRAY = 1  # the length of a header, the header (dtype and shape), the bytes
    SCALAR = 2  # a numpy scalar, laid out like an array
    TUPLE = 3  # the items
    RECORD = 4  # a named tuple: its name, its fields, the items
    SPACE = 5  # a class in gymnasium.spaces, its arguments
    OBJECT = 6  # a handle, the class's module and name, the attributes and the methods allowed


class Message(Struct, array_like=True, tag=True, gc=False):
    pass


class Ready(Message):
    """The first request, sent before any student code has arrived. The answer is `Start`."""


class Act(Message):
    action: Any
    observes: bool = True
    """False if the solution will drop the observation. The answer then has None in its place."""
    reads_info: bool = True
    """False if the solution is not shown `info`. The answer then has an empty one."""


class Reset(Message):
    """Asks for the start of an episode: this one if no step has been made in it, else the next."""


class Finished(Message):
    """The script, or the call of `solve`, has ended. The answer is as for `Reset`."""


class Switch(Message):
    """In a learning task: later requests are about this copy of the world, which is made if it is new."""

    copy: int


class Get(Message):
    handle: int
    name: str


class Call(Message):
    handle: int
    name: str
    args: list[Any]
    kwargs: dict[str, Any]


class Render(Message):
    """Asks for the picture that `render("rgb_array")` returns."""


class Remark(Message):
    """Something for the feedback to say. It changes no grade."""


class Assigned(Remark):
    """The solution set an attribute of the environment, which the feedback will say has no effect."""

    name: str


class Running(Remark):
    """What is about to run, such as "act(obs) in solution.py"."""

    entry: str


class Misplayed(Remark):
    """Why the task cannot grade what the solution did, and what to change. It heads a failing verdict."""

    reason: str


class Noted(Remark):
    text: str
    only_if_failed: bool = False


class Plotted(Remark):
    """One of the solution's figures, as rows of red, green and blue bytes."""

    width: int
    height: int
    pixels: bytes


class Crashed(Message):
    summary: str
    traceback: str
    out_of_memory: bool
    refused: bool = False
    """The submission cannot be run as it is: a file does not compile, or one that a driver needs is missing."""


class Imported(Message):
    """In a function task: the solution has been imported. The answer to this and the next two is `Invoke` or `Over`."""


class Returned(Message):
    answer: bytes
    """As `values.pack` writes it."""


class NotReturned(Message):
    """The function is missing, raised an exception, or returned what cannot be sent."""

    problem: str
    traceback: str = ""


AnyRemark = Assigned | Running | Misplayed | Noted | Plotted
AboutEnv = Act | Reset | Finished | Switch | Get | Call | Render
Request = Ready | AboutEnv | AnyRemark | Crashed | Imported | Returned | NotReturned


class SimulatorPackage(Struct, forbid_unknown_fields=True):
    """How solutions reach a simulator in `grader_envs`, as its `package.toml` declares."""

    package: str
    id_prefix: str
    """Importing the package registers the environment ids that start so."""
    aliases: dict[str, str] = {}
    """Modules that course code imports, and ours that answer for them."""
    graded_classes: list[str] = []
    """In a script, calling one of these gives the graded environment."""
    old_gym_classes: list[str] = []
    """For practice, these have old gym's interface if the solution does."""
    warm_up: str = ""
    """A function of the package that fills its caches, for a service to call once."""


class Start(Message, kw_only=True):
    """The solution, as in `grader.solution.Solution`, and then the environment, if the task has one."""

    files: dict[str, bytes]
    mains: dict[str, list[str]]
    sent_as: dict[str, str]
    unreadable: dict[str, str]
    driver: str | None
    entries: list[str]
    """Those of `ENTRIES` that the task accepts, in order of precedence."""
    simulators: list[SimulatorPackage]
    core: int | None
    on_request: list[str] = []
    """Modules that the task offers, and that are in the sandbox only if the solution was seen to import them."""
    functions: list[str] = []
    """In a function task, those that will be called. There is then no environment."""
    old_gym: bool = False
    """The interface for a solution that does not show which it expects."""
    names: list[str] = []
    spec: dict[str, Any] = {}
    attributes: list[str] = []
    methods: list[str] = []
    seconds_per_step: float | None = None
    learning: bool = False
    skips_observations: bool = False
    """Whether the environment saves time where `Act.observes` is false."""


class Began(Message):
    observation: Any
    info: dict[str, Any]
    task: dict[str, Any]


class Stepped(Message):
    observation: Any
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class Value(Message):
    value: Any


class Raised(Message):
    module: str
    name: str
    text: str


class Over(Message):
    """To `Act`: the episode has ended. To `Reset` and `Finished`: so has the last one."""


class Invoke(Message):
    function: str
    arguments: bytes
    """The positional and the keyword ones, as `values.pack` writes them."""


Answer = Start | Began | Stepped | Value | Raised | Over | Invoke
