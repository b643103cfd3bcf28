"""Finds what to call in an imported module."""

import inspect
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from .env import GradedEnv
from .messages import Began
from .program import UnrunnableError

SHAPES = {
    "TaskSolution": "a subclass of TaskSolution",
    "solve": "solve(env)",
    "act": "act(observation)",
    "Agent": "a class Agent with act(observation)",
}
"""Each kind of entry, as a student is told to write it."""

PlayEpisode = Callable[[Began], object]


class Entry(NamedTuple):
    """Something in a module that could play, and how."""

    kind: str
    title: str
    """How the student wrote it, such as "act(obs)"."""
    target: Any
    problem: str = ""
    """Why the grader cannot call it, if it cannot."""

    def player(self, module: ModuleType, env: GradedEnv) -> PlayEpisode:
        target = self.target
        match self.kind:
            case "TaskSolution":
                return lambda began: target({**began.task, "env": env}).solve()
            case "solve":
                return lambda began: target(env)
            case "Agent":
                made = {id(value): value for value in vars(module).values() if type(value) is target}
                agent = made.popitem()[1] if len(made) == 1 else target()  # the one that the top level has trained
                return _actor(env, agent.act, getattr(agent, "reset", None))
        return _actor(env, target, None)


def find_entries(module: ModuleType, kinds: Sequence[str], is_own: Callable[[Any], bool]) -> list[Entry]:
    """Those that the module has, in the order of `kinds`. `is_own` tells the student's functions from a library's."""
    entries = []
    for kind in kinds:
        target = vars(module).get(kind)
        if kind == "TaskSolution":
            entries += _task_solutions(module)
        elif kind == "Agent" and inspect.isclass(target):
            entries.append(Entry(kind, "the class Agent", target, _agent_problem(target)))
        elif kind in ("solve", "act") and callable(target) and is_own(target):
            title = f"{kind}({', '.join(_parameters(target))})"
            entries.append(Entry(kind, title, target, _call_problem(target, 1, may_ask_for_info=kind == "act")))
    return entries


def _task_solutions(module: ModuleType) -> list[Entry]:
    # By name, because students who lack the package define a stand-in.
    classes = {
        value: name
        for name, value in list(vars(module).items())
        if issubclass(type(value), type) and any(base.__name__ == "TaskSolution" for base in value.__mro__[1:])
    }
    leaves = [cls for cls in classes if not any(cls in other.__mro__[1:] for other in classes)]
    leaves = [cls for cls in leaves if hasattr(cls, "solve")] or leaves
    leaves = [cls for cls in leaves if cls.__module__ == module.__name__] or leaves
    leaves = [cls for cls in leaves if classes[cls].endswith("TaskSolution")] or leaves
    if len(leaves) > 1:
        names = ", ".join(sorted(classes[cls] for cls in leaves))
        raise UnrunnableError(f"There are several TaskSolution classes: {names}. Keep only the one to be graded.")
    return [
        Entry("TaskSolution", f"{classes[cls]}.solve()", cls, "" if hasattr(cls, "solve") else "is not defined")
        for cls in leaves
    ]


def _agent_problem(agent: Any) -> str:
    if not callable(getattr(agent, "act", None)):
        return "has no method act(observation)"
    if problem := _call_problem(agent, 0):
        return f"cannot be made: it {problem}"
    takes_self = inspect.isfunction(inspect.getattr_static(agent, "act"))
    problem = _call_problem(agent.act, 2 if takes_self else 1, may_ask_for_info=True)
    return problem and f"has an act() that {problem}"


def _call_problem(function: Any, count: int, *, may_ask_for_info: bool = False) -> str:
    """Why it cannot be called with `count` arguments."""
    if inspect.iscoroutinefunction(function):
        return "is async, and the grader calls plain functions"
    try:
        signature = inspect.signature(function)
    except ValueError:  # written in C
        return ""
    try:
        given = {*signature.bind_partial(*range(count)).arguments, *(["info"] if may_ask_for_info else [])}
    except TypeError:
        return "has no parameter for what the grader passes"
    missing = [
        name
        for name, parameter in signature.parameters.items()
        if name not in given and parameter.default is parameter.empty
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    if not missing:
        return ""
    return f"needs {', '.join(missing)}, which the grader does not pass; give a default value, or do without"


def _parameters(function: Any) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except ValueError:
        return []


def _actor(env: GradedEnv, act: Callable[..., Any], reset: Callable[[], object] | None) -> PlayEpisode:
    wants_info = "info" in _parameters(act)[1:]
    observes = env._dropped is None or not env._dropped.by_policy(act)

    def play_episode(began: Began) -> None:
        if reset is not None:
            reset()
        state: Any = began
        step = env._step
        while True:
            action = act(state.observation, info=state.info) if wants_info else act(state.observation)
            state = step(action, observes, wants_info)
            if state.terminated or state.truncated:
                return

    return play_episode
