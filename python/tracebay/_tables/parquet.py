"""Writes tables with pyarrow: TABLE/SHARD.parquet for each shard that has rows in it."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from .job import Failure, Job, Stream
from .output import EMPTY_FILE

try:
    import pyarrow
    import pyarrow.parquet

    if int(pyarrow.__version__.partition(".")[0]) < 18:
        raise ImportError(f"this is {pyarrow.__version__}")
except ImportError as error:
    raise Failure(
        f"writing Parquet needs pyarrow 18 or later ({error}); install it with: "
        f"{sys.executable} -m pip install --upgrade pyarrow"
    ) from None

ROW_GROUP_BYTES = 16 << 20  # In memory.
MAX_THREADS = 8  # Each holds a row group.

# These mostly rise from row to row. Durations do not, and the other columns take few values.
RISING = {"start_ns", "time_ns", "correlation", "sequence", "id"}
RISING |= {"launch_id", "operator_id", "range_id", "parent_id"}

Item = TypeVar("Item")


def _options_for(schema: pyarrow.Schema) -> dict[str, object]:
    encodings, repeating = {}, []
    for field in schema:
        if field.name in RISING:
            encodings[field.name] = "DELTA_BINARY_PACKED"
        elif not field.name.endswith("_ns"):
            is_list = pyarrow.types.is_list(field.type)
            repeating.append(f"{field.name}.list.element" if is_list else field.name)
    return {
        "compression": "zstd",
        "column_encoding": encodings,
        "use_dictionary": repeating,
        "write_statistics": [f.name for f in schema if pyarrow.types.is_primitive(f.type)],
        "store_schema": False,
    }


@contextmanager
def open_writer(path: Path, schema: pyarrow.Schema) -> Iterator[pyarrow.parquet.ParquetWriter]:
    path.parent.mkdir(exist_ok=True)
    # Given a text, pyarrow would refuse a path that is not UTF-8.
    with (
        pyarrow.OSFile(os.fsencode(path), "wb") as file,
        pyarrow.parquet.ParquetWriter(file, schema, **_options_for(schema)) as writer,
    ):
        yield writer


def _row_groups(reader: pyarrow.RecordBatchReader) -> Iterator[pyarrow.Table]:
    batches, size = [], 0
    for batch in reader:
        batches.append(batch)
        size += batch.get_total_buffer_size()
        if size >= ROW_GROUP_BYTES:
            yield pyarrow.Table.from_batches(batches)
            batches, size = [], 0
    if batches:
        yield pyarrow.Table.from_batches(batches)


def _write_stream(stream: Stream, path: Path) -> None:
    writer = None
    with pyarrow.RecordBatchReader.from_stream(stream) as reader, ExitStack() as opened:
        for group in _row_groups(reader):
            writer = writer or opened.enter_context(open_writer(path, reader.schema))
            writer.write_table(group)
            del group  # Or it would be held while the next is read.


def _each_in_parallel(action: Callable[[Item], None], items: Iterable[Item], threads: int) -> None:
    pool = ThreadPoolExecutor(threads)
    try:
        list(pool.map(action, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def write_shards(
    job: Job, folder: Path, threads: int, after_file: Callable[[], None] = lambda: None
) -> None:
    threads = min(threads, MAX_THREADS)
    at_once = max(min(threads, len(job.shards)), 1)

    def write_shard(shard: int) -> None:
        streams = job.stream_shard(shard)

        def write_table(table: str) -> None:
            _write_stream(streams.pop(table), folder / table / f"{job.shards[shard]}.parquet")
            after_file()

        _each_in_parallel(write_table, job.tables, threads // at_once)

    _each_in_parallel(write_shard, range(len(job.shards)), at_once)


def schema_of(job: Job, table: str) -> pyarrow.Schema:
    with pyarrow.RecordBatchReader.from_stream(job.stream(table)) as reader:
        return reader.schema


def add_empty_tables(job: Job, folder: Path) -> None:
    """Engines take a table's columns from a file, so each table needs one."""
    for table in job.tables:
        if not (folder / table).exists():
            with open_writer(folder / table / EMPTY_FILE, schema_of(job, table)):
                pass
