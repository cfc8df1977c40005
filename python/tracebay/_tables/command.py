"""The rest of `tracebay export -o x.parquet`, once cli/parquet.cpp has started Python."""

import argparse
import itertools
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

from .job import Failure, Job
from .messages import say
from .output import check_replaceable, replacing

ENDING_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
EXIT_FAILURE, EXIT_USAGE = 1, 2


class Interrupted(BaseException):
    pass


def _interrupt(number: int, frame: object) -> NoReturn:
    raise Interrupted(number)


def _show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{text}\x1b[K", end="", file=sys.stderr, flush=True)


def _say(text: str) -> None:
    _show_progress("")
    say(text)


def _export(library_folder: Path, output: str, inputs: list[str], **options: Any) -> None:
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    check_replaceable(output)
    _show_progress("Reading")
    # Meanwhile this thread imports pyarrow, and heeds signals.
    opening = ThreadPoolExecutor(1).submit(Job, library_folder, inputs, **options)
    # pyarrow does without it, and then starts in half the time.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    from . import parquet

    job = opening.result()
    if job.clocks:
        _say(f"{job.clocks} (--own-clocks leaves them)")
    for warning in job.warnings:
        _say(f"warning: {warning}")

    done, files = itertools.count(1), len(job.shards) * len(job.tables)
    with replacing(output) as folder:
        parquet.write_shards(
            job,
            folder,
            len(os.sched_getaffinity(0)),
            lambda: _show_progress(f"Writing {100 * next(done) // files}%"),
        )
        parquet.add_empty_tables(job, folder)


def main() -> NoReturn:
    parser = argparse.ArgumentParser()
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--output")
    parser.add_argument("--from", dest="start")
    parser.add_argument("--to", dest="end")
    parser.add_argument("--steps")
    parser.add_argument("--own-clocks", action="store_true")
    options = parser.parse_args(sys.argv[2:])
    status = 0
    try:
        _export(Path(sys.argv[1]), **vars(options))
    except Failure as failure:
        _say(f"error: {failure}")
        status = EXIT_USAGE if failure.is_misuse else EXIT_FAILURE
    except (OSError, MemoryError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "out of memory"
        _say(f"error: cannot write {options.output}: {cause}")
        status = EXIT_FAILURE
    except Interrupted as interruption:
        _show_progress("")
        signal.signal(interruption.args[0], signal.SIG_DFL)
        signal.raise_signal(interruption.args[0])
    _show_progress("")
    # After a failure, threads may still be reading, or writing files that are gone.
    os._exit(status)
