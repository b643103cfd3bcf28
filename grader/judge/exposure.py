"""The allow-list: everything that a solution learns about an episode passes through here.

Values are rebuilt from known types, never pickled, so nothing travels by being attached to something else.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from msgspec import Raw
from msgspec.msgpack import Ext, encode

from grader.guest.messages import ENVIRONMENT, Began, Call, Get, Raised, Stepped, Value, ValueKind
from grader.judge.simulation import Simulation
from grader.task.blame import FAILURES, TaskCodeError, task_code
from grader.verdict import Ending
from grader_envs.small_frames import small_frame

SPACES = frozenset({"action_space", "observation_space"})
PLAIN = frozenset({type(None), bool, int, float, str, bytes})
MAX_ARGUMENT_DEPTH = 16
_ARRAY = int(ValueKind.ARRAY)


class Exposure:
    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self._objects: list[Any] = [None]
        self._handles: dict[int, int] = {}

    def names(self) -> tuple[list[str], list[str]]:
        """The environment's attributes and methods. The visible parts of the task are attributes too."""
        profile = self.simulation.profile
        return sorted(profile.attributes | SPACES | self._task().keys()), sorted(profile.methods)

    def began(self) -> Began:
        profile = self.simulation.profile
        try:
            task = {key: self._pack(value) for key, value in self._task().items()} if profile.task_keys else {}
            return Began(self._pack(self.simulation.observation), self._info() if profile.info_keys else {}, task)
        except FAILURES as error:
            raise TaskCodeError(error) from error

    def stepped(self, reward: float, with_info: bool = True) -> Stepped:
        simulation = self.simulation
        ending = simulation.ending
        observation = simulation.observation if simulation.observes else None
        try:
            if type(observation) is not int:
                observation = self._pack(observation)
            info = self._info() if with_info and simulation.profile.info_keys else {}
        except FAILURES as error:
            raise TaskCodeError(error) from error
        return Stepped(
            observation,
            reward if simulation.profile.show_reward else 0.0,
            ending is not None and ending is Ending.TERMINATED,
            ending is not None and ending is Ending.TRUNCATED,
            info,
        )

    @task_code()
    def frame(self) -> Value:
        env, draw = self.simulation.env, self.simulation.profile.frame
        return Value(self._pack(draw(env) if draw else small_frame(env, self.simulation.observation)))

    @task_code()
    def use(self, request: Get | Call) -> Value | Raised:
        if request.handle == ENVIRONMENT:
            attributes, methods = self.names()
            look_up: Callable[[str], Any] = self._from_environment
        elif 0 < request.handle < len(self._objects):
            attributes, methods = self._members(self._objects[request.handle])
            look_up = functools.partial(getattr, self._objects[request.handle])
        else:
            attributes = methods = []
        if request.name not in (methods if isinstance(request, Call) else attributes):
            return Raised("builtins", "AttributeError", "that name is not available in this task")
        if isinstance(request, Call) and not _is_plain([*request.args, *request.kwargs.values()], MAX_ARGUMENT_DEPTH):
            return Raised("builtins", "TypeError", f"arguments are plain data, at most {MAX_ARGUMENT_DEPTH} deep")
        try:
            value = look_up(request.name)
            if isinstance(request, Call):
                value = value(*request.args, **request.kwargs)
        except Exception as error:
            if _is_slip(error):
                raise
            return Raised(type(error).__module__, type(error).__name__, str(error))
        try:
            return Value(Raw(encode(self._pack(value))))
        except OverflowError as error:  # from the solution's arguments, so not the task's fault
            return Raised("builtins", "OverflowError", str(error))

    def _from_environment(self, name: str) -> Any:
        task = self._task()
        return task[name] if name in task else self.simulation.env.get_wrapper_attr(name)

    def _task(self) -> dict[str, Any]:
        generated = self.simulation.episode.generated_task
        return {key: generated[key] for key in self.simulation.profile.task_keys if key in generated}

    def _info(self) -> dict[str, Any]:
        allowed, pack = self.simulation.profile.info_keys, self._pack
        return {
            key: value if type(value) in PLAIN else pack(value)
            for key, value in self.simulation.episode.info.items()
            if key in allowed
        }

    def _members(self, thing: Any) -> tuple[list[str], list[str]]:
        listed = self.simulation.profile.members.items()
        names = {name for base, own in listed if isinstance(thing, base) for name in own if hasattr(thing, name)}
        methods = {name for name in names if callable(getattr(thing, name))}
        return sorted(names - methods), sorted(methods)

    def _pack(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray:
            return Ext(_ARRAY, _header(value.dtype, value.shape) + value.tobytes())
        if kind in PLAIN:
            return value
        if kind is dict or (isinstance(value, Mapping) and not isinstance(value, spaces.Space)):
            return {key: self._pack(item) for key, item in value.items()}
        if isinstance(value, np.generic):
            return Ext(int(ValueKind.SCALAR), _header(value.dtype, ()) + value.tobytes())
        if isinstance(value, tuple(self.simulation.profile.members)):
            if id(value) not in self._handles:
                self._handles[id(value)] = len(self._objects)
                self._objects.append(value)
            return _ext(
                ValueKind.OBJECT, self._handles[id(value)], kind.__module__, kind.__name__, *self._members(value)
            )
        if isinstance(value, list):
            return [self._pack(item) for item in value]
        if isinstance(value, tuple):
            items = [self._pack(item) for item in value]
            fields = getattr(value, "_fields", None)
            return _ext(ValueKind.RECORD, kind.__name__, fields, items) if fields else _ext(ValueKind.TUPLE, *items)
        if isinstance(value, spaces.Space):
            name, arguments = _constructor(value)
            return _ext(ValueKind.SPACE, name, self._pack(arguments))
        if isinstance(value, int | float | str):  # an enum, say
            return value
        raise TypeError(f"a {kind.__name__} cannot be sent to a solution: list it in the profile's members")


def _is_slip(error: Exception) -> bool:
    """Whether no argument can have caused it. Other errors are how a method refuses, and go to the solution."""
    if isinstance(error, AttributeError):
        return type(error.obj) not in (*PLAIN, list, dict)
    return isinstance(error, NameError | ImportError)


def _is_plain(value: Any, depth: int) -> bool:
    """A method may return its arguments, and a result that cannot be sent would count as the task's fault."""
    if type(value) not in (list, tuple, dict):
        return type(value) in PLAIN
    items = [*value, *value.values()] if type(value) is dict else value
    return depth >= 0 and all(_is_plain(item, depth - 1) for item in items)


def _ext(kind: ValueKind, *items: Any) -> Ext:
    return Ext(int(kind), encode(items))


@functools.lru_cache(maxsize=1024)
def _header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    if dtype.kind not in "biufcSU":
        raise TypeError(f"an array of {dtype} cannot be sent to a solution")
    header = encode((dtype.str, shape))
    return bytes([len(header)]) + header


def _constructor(space: Any) -> tuple[str, dict[str, Any]]:
    """Enough to build the same space, without its random generator."""
    match space:
        case spaces.Box():
            return "Box", {"low": space.low, "high": space.high, "dtype": str(space.dtype)}
        case spaces.Discrete():
            return "Discrete", {"n": int(space.n), "start": int(space.start), "dtype": str(space.dtype)}
        case spaces.MultiDiscrete():
            return "MultiDiscrete", {"nvec": space.nvec, "start": space.start, "dtype": str(space.dtype)}
        case spaces.MultiBinary():
            return "MultiBinary", {"n": space.n}
        case spaces.Text():
            lengths = {"min_length": space.min_length, "max_length": space.max_length}
            return "Text", {**lengths, "charset": space.characters}
        case spaces.Tuple():
            return "Tuple", {"spaces": space.spaces}
        case spaces.Dict():
            return "Dict", {"spaces": list(space.spaces.items())}
    raise TypeError(f"a {type(space).__name__} space cannot be sent to a solution")
