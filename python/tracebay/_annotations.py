"""Ranges, instants, counters, steps and metadata. They go to whatever records in this process."""

import functools
import inspect
import sys
from asyncio import _get_running_loop
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

from . import _suspending
from ._arguments import begin, check, pack, warn
from ._library import (
    LEFT_TO_PYTHON,
    adopt_range,
    annotations,
    encode,
    enter_range,
    leave_range,
    recording,
)

Function = TypeVar("Function", bound=Callable[..., Any])


def _nothing(*_args: object, **_keywords: object) -> None:
    return None


def _compiled_away(function: Function) -> Function:
    """torch.compile traces the function that this attribute names instead, and so has no break."""
    vars(function)["_torchdynamo_inline"] = _nothing
    return function


def is_recording() -> bool:
    """Whether a profile or `tracebay record` is recording this process."""
    return recording.value != 0


class range:
    """A named span, as a context manager or a decorator. Work launched in it is linked to it.

    Integers, floats and booleans keep their type; any other argument is recorded as its `str`.
    """

    __module__ = "tracebay"
    __slots__ = ("_args", "_name")

    def __init__(self, name: str, /, **args: object) -> None:
        if not isinstance(name, str):
            raise TypeError('a range needs a name, as in @tracebay.range("load")')
        self._name = name
        self._args = args

    @_compiled_away
    def __enter__(self) -> None:
        if (
            _get_running_loop() is not None
            and recording.value
            and _suspending.enter(self, self._name, self._args, sys._getframe(1))
        ):
            return
        if outcome := enter_range(self, self._name, self._args):
            if outcome == LEFT_TO_PYTHON:
                adopt_range(self, begin(annotations.tracebay_range_open, self._name, self._args))
            check(outcome)

    @_compiled_away
    def __exit__(self, kind: object = None, value: object = None, traceback: object = None) -> None:
        if outcome := leave_range(self):
            if outcome == LEFT_TO_PYTHON and not _suspending.leave(self) and recording.value:
                warn(f"the range {self._name!r} must end on the thread that began it")
            check(outcome)

    def __call__(self, function: Function) -> Function:
        """Each call becomes a range. That of a coroutine or generator lasts until it finishes,
        and owns only what is launched while that runs.
        """
        if inspect.isasyncgenfunction(function):
            raise TypeError("use `with tracebay.range(...)` inside an asynchronous generator")

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            if not recording.value:
                return await function(*args, **kwargs)
            return await _suspending.drive(function(*args, **kwargs), self._name, self._args)

        def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            steps = function(*args, **kwargs)
            return (
                yield from (
                    _suspending.drive(steps, self._name, self._args) if recording.value else steps
                )
            )

        # Not `with`, which older releases of torch.compile can trace only for a new object.
        def plain(*args: Any, **kwargs: Any) -> Any:
            self.__enter__()
            try:
                return function(*args, **kwargs)
            finally:
                self.__exit__()

        wrapper: Callable[..., Any] = plain
        if inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isgeneratorfunction(function):
            wrapper = generator
        return cast(Function, functools.wraps(function)(wrapper))


@_compiled_away
def instant(name: str, /, **args: object) -> None:
    """Marks this moment. Arguments are as for `range`."""
    if recording.value:
        check(annotations.tracebay_instant(encode(name), pack(args), len(args)))


@_compiled_away
def counter(name: str, value: float) -> None:
    """Adds a point to the counter of this name."""
    if recording.value:
        check(annotations.tracebay_counter(encode(name), float(value)))


@_compiled_away
def step(number: int) -> None:
    """Ends this thread's current step, if any, and begins the range "ProfilerStep#<number>"."""
    if not 0 <= number < 2**64:
        raise ValueError(f"a step's number must be 0 or more and fit 64 bits, unlike {number}")
    if recording.value:
        check(annotations.tracebay_step(int(number)))


@_compiled_away
def add_metadata(key: str, value: object) -> None:
    """Sets a top-level key of the trace. The value is as an argument of `range`."""
    if recording.value:
        check(annotations.tracebay_add_metadata(pack({key: value})))
