"""The folder of an export: it appears whole or not at all, and replaces only another export."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .job import Failure

EMPTY_FILE = "empty.parquet"
SKIPPED_FILE = "skipped.parquet"
SUMMARY_FOLDER = "summary"

_TABLE = "(device_work|calls|ranges|operators|counters|other_events|processes|devices|loss)"
_OWN_FOLDER = re.compile(f"{_TABLE}|{SUMMARY_FOLDER}(/[a-z]+)?")
_OWN_FILE = re.compile(
    rf"{_TABLE}/((rank|pid)-?\d+-[0-9a-f]{{14}}\.parquet|{EMPTY_FILE}|{SKIPPED_FILE})"
    rf"|{SUMMARY_FOLDER}/[a-z]+/\.?(_SUCCESS|part-[-\w.]+\.parquet)(\.crc)?"
)


def check_replaceable(output: str) -> None:
    folder = Path(output)
    if not os.path.lexists(folder):
        return
    advice = "choose another name with -o, or remove it"
    if not folder.is_dir():
        raise Failure(f"{output} exists, and is no folder of tables; {advice}")
    for path in folder.rglob("*"):
        name = str(path.relative_to(folder))
        if not (_OWN_FOLDER if path.is_dir() else _OWN_FILE).fullmatch(name):
            raise Failure(f"{output} holds {name!r}, which no export wrote; {advice}")


@contextmanager
def replacing(output: str) -> Iterator[Path]:
    """Gives an empty folder, which becomes `output` unless an exception is raised."""
    check_replaceable(output)
    target = Path(output).resolve()
    scratch = target.with_name(f".tracebay-{os.urandom(6).hex()}")
    new, old = scratch / "new", scratch / "old"
    try:
        scratch.mkdir()
        new.mkdir()
        yield new
        check_replaceable(output)
        if target.exists():
            target.rename(old)
        new.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        if new.exists():
            new.rename(scratch / "unfinished")  # Threads that still write lose their way in.
        shutil.rmtree(scratch, ignore_errors=True)
