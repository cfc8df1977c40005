"""Has one task write the tables of each process. Only names and warnings reach the driver."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow
from pyspark import TaskContext
from pyspark.sql import SparkSession

from .._library import Error
from .._load import LIBRARY_FOLDER, TraceWarning
from .._tables import parquet
from .._tables.job import Failure, Job
from .._tables.output import SKIPPED_FILE, replacing
from ._sources import find_sources

Warn = Callable[[str], None]


class Converted(NamedTuple):
    source: str
    folder: Path | None  # None if the source cannot be read.
    shards: list[str]
    warnings: list[str]


def _convert_source(scratch: Path, files: list[str]) -> Converted:
    """Runs on an executor. Each attempt has its own folder, so Spark may repeat it."""
    if not scratch.is_dir() or not os.path.exists(files[-1]):
        raise Error(f"each executor must see {files[-1]} and {scratch.parents[1]} at these paths")
    try:
        job = Job(LIBRARY_FOLDER, files, own_clocks=True)
    except Failure as failure:
        return Converted(files[0], None, [], [f"{failure}, so the file was skipped"])
    task = TaskContext.get()
    folder = scratch / str(task.taskAttemptId())
    folder.mkdir()
    parquet.write_shards(job, folder, task.cpus())
    return Converted(files[0], folder, job.shards, [f"{files[0]}: {w}" for w in job.warnings])


def _gather(results: list[Converted], folder: Path, warn: Warn) -> list[str]:
    """Moves the tasks' files into place. Gives why it skipped others."""
    sources: dict[str, str] = {}
    skipped = []
    for result in results:
        if result.folder is None:
            skipped += result.warnings
        elif first := next(filter(None, map(sources.get, result.shards)), None):
            skipped.append(f"{result.source}: skipped, as it holds the same process as {first}")
        else:
            sources.update(dict.fromkeys(result.shards, result.source))
            for file in result.folder.glob("*/*"):
                (folder / file.parent.name).mkdir(exist_ok=True)
                file.rename(folder / file.relative_to(result.folder))
            for warning in result.warnings:
                warn(warning)
    if not sources:
        raise Error("no input can be read: " + "; ".join(skipped[:3]))
    return skipped


def _account_for(skipped: list[str], schema: pyarrow.Schema, folder: Path) -> None:
    rows = [
        {"stage": "uncounted", "reason": reason.encode(errors="replace").decode()}
        for reason in skipped
    ]
    with parquet.open_writer(folder / "loss" / SKIPPED_FILE, schema) as writer:
        writer.write_table(pyarrow.Table.from_pylist(rows, schema))


@contextmanager
def converted(
    spark: SparkSession,
    inputs: Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    warn: Warn,
) -> Iterator[Path]:
    """Gives the folder of tables, which becomes `output` at the end."""
    sources, skipped = find_sources(inputs)
    if not sources:
        raise Error("there is no input to convert")
    try:
        with replacing(os.fsdecode(output)) as folder:
            scratch = folder.with_name("tasks")
            scratch.mkdir()
            tasks = spark.sparkContext.parallelize(sources, len(sources))
            skipped += _gather(tasks.map(partial(_convert_source, scratch)).collect(), folder, warn)
            for reason in skipped:
                warn(reason)
            blank = Job(LIBRARY_FOLDER, [], own_clocks=True)
            if skipped:
                _account_for(skipped, parquet.schema_of(blank, "loss"), folder)
            parquet.add_empty_tables(blank, folder)
            yield folder
    except Failure as failure:
        raise Error(str(failure)) from None


def convert(
    spark: SparkSession, inputs: Iterable[str | os.PathLike[str]], output: str | os.PathLike[str]
) -> None:
    """Writes what `tracebay export --own-clocks` does. Each executor must see these paths."""
    said: list[str] = []
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    with converted(spark, paths, output, said.append):
        pass
    for warning in said:
        warnings.warn(warning, TraceWarning, stacklevel=2)
