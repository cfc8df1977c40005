"""Ranges in code that is suspended and resumed, while other code runs on its thread.

Such a range is recorded once as a whole, which owns no launches, and once for each stretch in which
its code runs. The stretches own the launches.
"""

import asyncio
import contextvars
import functools
import inspect
import threading
import types
from collections.abc import Generator, Mapping
from typing import Any

from ._arguments import begin, check
from ._library import annotations

_SUSPENDABLE = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR | inspect.CO_GENERATOR


class _Whole:
    def __init__(self, owner: object, name: str, args: Mapping[str, object]) -> None:
        self.owner = owner
        self.name = name
        self.number = begin(annotations.tracebay_range_start, name, args)
        self.is_open = True

    def finish(self) -> None:
        self.is_open = False
        if self.number:
            check(annotations.tracebay_range_finish(self.number))


class _Thread(threading.local):
    def __init__(self) -> None:
        self.stretches: list[tuple[_Whole, int]] = []


# A task inherits the ranges around its creation.
_around: contextvars.ContextVar[tuple[_Whole, ...]] = contextvars.ContextVar("ranges", default=())
_thread = _Thread()


def _run_within(ranges: tuple[_Whole, ...]) -> None:
    wanted = [whole for whole in ranges if whole.is_open]
    running = _thread.stretches
    while [whole for whole, _ in running] != wanted[: len(running)]:
        check(annotations.tracebay_range_close(running.pop()[1]))
    for whole in wanted[len(running) :]:
        number = begin(annotations.tracebay_range_open, whole.name, {"stretch": True})
        running.append((whole, number))


def _move_to(ranges: tuple[_Whole, ...]) -> None:
    _around.set(ranges)
    _run_within(ranges)


@types.coroutine
def drive(steps: Any, name: str, args: Mapping[str, object]) -> Generator[Any, Any, Any]:
    """Runs a coroutine or a generator in a range, as `await` or `yield from` would."""
    whole = _Whole(steps, name, args)
    own: tuple[_Whole, ...] = (whole,)
    resume, value = steps.send, None
    try:
        while True:
            outer = _around.get()
            _move_to(outer + own)
            try:
                value = resume(value)
            except StopIteration as stop:
                return stop.value
            finally:
                own = tuple(each for each in _around.get() if each not in outer)
                _move_to(outer)
            try:
                resume, value = steps.send, (yield value)
            except GeneratorExit:
                steps.close()
                raise
            except BaseException as error:
                resume, value = steps.throw, error
    finally:
        whole.finish()


@functools.cache
def _follow_asyncio() -> None:
    """Nothing tells a `with` block of an `await`, so this wraps what runs each step of a task."""
    run = asyncio.Handle._run

    def run_within_ranges(handle: Any) -> None:
        ranges = handle._context.get(_around, ())
        if not ranges and not _thread.stretches:
            return run(handle)
        _run_within(ranges)
        try:
            return run(handle)
        finally:
            _run_within(())

    asyncio.Handle._run = run_within_ranges  # type: ignore[method-assign,assignment]


def enter(owner: object, name: str, args: Mapping[str, object], frame: types.FrameType) -> bool:
    """False if the frame cannot be suspended, or its event loop cannot be followed."""
    if not frame.f_code.co_flags & _SUSPENDABLE:
        return False
    if isinstance(asyncio.get_running_loop(), asyncio.BaseEventLoop):
        _follow_asyncio()
    elif not _around.get():
        return False
    _move_to((*_around.get(), _Whole(owner, name, args)))
    return True


def leave(owner: object) -> bool:
    """False if it was not entered here."""
    ranges = _around.get()
    for whole in reversed(ranges):
        if whole.owner is owner and whole.is_open:
            _move_to(tuple(each for each in ranges if each is not whole))
            whole.finish()
            return True
    return False
