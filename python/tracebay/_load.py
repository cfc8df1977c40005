"""Opens captures and Kineto files for analysis. It costs a traced program nothing until called."""

import os
import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ._library import PACKAGE, Error

if TYPE_CHECKING:
    from ._tables.job import Job

LIBRARY_FOLDER = PACKAGE / "lib/tracebay"


class TraceWarning(UserWarning):
    """Records were lost, an input is damaged, or a figure is unsure for another reason."""

    __module__ = "tracebay"


class Table:
    """Rows for pandas, Polars, DuckDB or pyarrow. Each reading starts at the first."""

    __module__ = "tracebay"

    def __init__(self, job: "Job", name: str) -> None:
        self._job = job
        self._name = name

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._job.stream(self._name).__arrow_c_stream__()

    def __repr__(self) -> str:
        return f"<tracebay.Table {self._name}>"


class Trace:
    """What `tracebay.load` gives. docs/tables.md describes the tables."""

    __module__ = "tracebay"

    def __init__(self, job: "Job", arguments: list[str]) -> None:
        self._arguments = arguments
        self.warnings = list(job.warnings)
        self.tables = {name: Table(job, name) for name in job.tables}
        self.device_work = self.tables["device_work"]
        self.calls = self.tables["calls"]
        self.ranges = self.tables["ranges"]
        self.operators = self.tables["operators"]
        self.counters = self.tables["counters"]
        self.other_events = self.tables["other_events"]
        self.processes = self.tables["processes"]
        self.devices = self.tables["devices"]
        self.loss = self.tables["loss"]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `tracebay summary --format json` prints. The first use runs that command."""
        import json
        import subprocess

        command = [str(PACKAGE / "bin/tracebay"), "summary", "--format", "json", *self._arguments]
        try:
            result = subprocess.run(command, capture_output=True, check=False)
        except OSError as error:
            raise Error(f"cannot run {command[0]}: {error.strerror}") from None
        if result.returncode != 0:
            cause = result.stderr.decode(errors="replace").rpartition("tracebay: error: ")[2]
            raise Error(cause.strip() or f"tracebay summary ended with {result.returncode}")
        summary: dict[str, Any] = json.loads(result.stdout)
        return summary


def load(*inputs: str | os.PathLike[str], own_clocks: bool = False) -> Trace:
    """Opens capture folders or files, Kineto JSON files, or folders of those.

    The hosts' clocks are aligned, unless `own_clocks` is true.
    """
    from ._tables.job import Failure, Job

    if not inputs:
        raise TypeError("load() needs at least one input")
    paths = [absolute_path(path) for path in inputs]
    try:
        job = Job(LIBRARY_FOLDER, paths, own_clocks=own_clocks)
    except Failure as failure:
        raise Error(str(failure)) from None
    for warning in job.warnings:
        warnings.warn(warning, TraceWarning, stacklevel=2)
    return Trace(job, ["--own-clocks", *paths] if own_clocks else paths)


def absolute_path(path: str | os.PathLike[str]) -> str:
    """Inputs are read again later, when the working directory may be another."""
    text = os.fsdecode(path)
    if not text or "\0" in text:
        raise ValueError(f"{text!r} is no path")
    return os.path.join(os.getcwd(), text) if not os.path.isabs(text) else text
