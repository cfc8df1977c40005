"""The profile context manager and its schedule."""

import enum
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from . import _annotations
from ._library import Error
from ._rows import Activity, Counts
from ._session import Backends, Config, PathLike, Session, selection, session_options

Self = TypeVar("Self", bound="profile")


class _Phase(enum.Enum):
    WAIT = enum.auto()
    WARMUP = enum.auto()
    ACTIVE = enum.auto()


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Cycles of steps: `wait` untraced, `warmup` traced and thrown away, `active` traced and kept.

    The first cycle follows `skip_first` steps. There are `repeat` cycles; 0 means no end.
    """

    active: int
    wait: int = 0
    warmup: int = 0
    repeat: int = 1
    skip_first: int = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 1 if name == "active" else 0
            if not isinstance(value, int) or value < least:
                raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}")

    def _stage(self, step: int) -> tuple[int, _Phase]:
        """The cycle that a step is in, and its phase."""
        cycle, place = divmod(step - self.skip_first, self.wait + self.warmup + self.active)
        if cycle < 0 or 0 < self.repeat <= cycle or place < self.wait:
            return cycle, _Phase.WAIT
        return cycle, _Phase.WARMUP if place < self.wait + self.warmup else _Phase.ACTIVE


class profile:
    """Records this process, as a context manager or between `start` and `stop`.

    Import tracebay before the vendor's runtime starts: some backends cannot attach later.
    Stopping waits for the work that was launched, for at most the setting `stop_wait_ms`.

    Args:
        backends: Names, or a text like "all,-cuda". By default TRACEBAY_BACKENDS, or all.
        config: Settings as a mapping, a JSON text or a JSON file. By default TRACEBAY_CONFIG.
        output: A capture folder to keep. By default a temporary one lasts as long as the profile.
        schedule: The steps to record; call `step` at the end of each. By default, everything.
        on_trace_ready: Called with this profile after each cycle, or once without a schedule.
    """

    __module__ = "tracebay"

    def __init__(
        self,
        *,
        backends: Backends = None,
        config: Config = None,
        output: PathLike | None = None,
        schedule: Schedule | None = None,
        on_trace_ready: Callable[["profile"], object] | None = None,
    ) -> None:
        if schedule is not None and not isinstance(schedule, Schedule):
            raise TypeError(f"schedule must be a tracebay.Schedule, not {type(schedule).__name__}")
        if schedule and schedule.repeat != 1 and on_trace_ready is None and output is None:
            raise ValueError(
                "a profile holds only its latest cycle, so a schedule that repeats needs "
                "on_trace_ready or output"
            )
        backends = selection(backends)
        self._options = session_options(backends, config, output)
        self._warmup_options = session_options(backends, config, None)
        self._schedule = schedule
        self._on_trace_ready = on_trace_ready
        self._step_number = 0
        self._process: int | None = None  # Set from start to stop.
        self._stage = (0, _Phase.WAIT)
        self._running: Session | None = None
        self._finished: Session | None = None
        # Creating a session checks the settings, and sets the hooks that must precede a runtime.
        self._prepared: Session | None = Session(self._options)

    def __enter__(self: Self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def step_number(self) -> int:
        """How often `step` was called since the start."""
        return self._step_number

    def start(self) -> None:
        if self._process is not None:
            raise Error("this profile has already started")
        self._step_number = 0
        self._finished = None
        self._begin_stage()
        self._process = os.getpid()
        if self._schedule:
            _annotations.step(0)

    def step(self) -> None:
        """Ends a step of the program, and begins the range "ProfilerStep#<step_number>"."""
        if not self._runs_here():
            return
        self._step_number += 1
        if self._stage != self._scheduled_stage():
            self._end_stage()
            self._begin_stage()
        _annotations.step(self._step_number)

    def stop(self) -> None:
        if not self._runs_here():
            return
        self._process = None
        self._end_stage()
        if self._finished is None:
            warnings.warn(
                f"tracebay: nothing was recorded: the profile stopped in step {self._step_number}, "
                "before its schedule's first active step",
                RuntimeWarning,
                stacklevel=2,
            )

    def export(self, path: PathLike) -> None:
        """Writes the trace to a file that ends in .json, .json.gz or .pftrace."""
        self._result().export(path)

    def activities(self) -> list[Activity]:
        """The trace in time order, as rows for `pandas.DataFrame`."""
        return self._result().activities()

    def counts(self) -> list[Counts]:
        """How each backend fared, and how many of its records were lost."""
        return self._result().counts()

    def _runs_here(self) -> bool:
        """False in a forked child, which may leave the `with` block that its parent entered."""
        if self._process is None:
            raise Error("this profile is not running")
        return self._process == os.getpid()

    def _scheduled_stage(self) -> tuple[int, _Phase]:
        return self._schedule._stage(self._step_number) if self._schedule else (0, _Phase.ACTIVE)

    def _begin_stage(self) -> None:
        stage = self._scheduled_stage()
        session = None
        if stage[1] is _Phase.WARMUP:
            session = Session(self._warmup_options)
        elif stage[1] is _Phase.ACTIVE:
            prepared, self._prepared = self._prepared, None
            session = prepared if prepared and prepared.alive else Session(self._options)
        if session:
            session.start()
        self._stage, self._running = stage, session

    def _end_stage(self) -> None:
        session, self._running = self._running, None
        if session is None:
            return
        if self._stage[1] is _Phase.WARMUP:
            session.destroy()
            return
        self._finished = session
        if not session.alive:
            return
        session.stop()
        if self._on_trace_ready:
            self._on_trace_ready(self)

    def _result(self) -> Session:
        if self._finished is None:
            raise Error("this profile has no trace yet: it must stop, or finish its active steps")
        if not self._finished.alive:
            raise Error("this profile's trace was discarded by tracebay.shutdown")
        return self._finished
