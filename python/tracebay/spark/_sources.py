"""Sorts a job's inputs into what one task reads, by the files' names alone."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from .._library import Error
from .._load import absolute_path

CAPTURE_SUFFIX = ".tbcap"
_SEGMENT = re.compile(r"(\.seg\d+)?\.tbcap$")


def _is_json(path: Path) -> bool:
    return not path.name.startswith(".") and path.name.lower().endswith((".json", ".json.gz"))


def find_sources(inputs: Iterable[str | os.PathLike[str]]) -> tuple[list[list[str]], list[str]]:
    """The files of each process or JSON trace, the largest first; and why others are skipped."""
    files: list[Path] = []
    skipped = []
    for path in map(Path, map(absolute_path, inputs)):
        if not path.exists():
            raise Error(f"cannot read {path}: there is no such file or folder")
        if not path.is_dir():
            files.append(path)
            continue
        entries = sorted(entry for entry in path.iterdir() if not entry.is_dir())
        captures = [entry for entry in entries if entry.suffix == CAPTURE_SUFFIX]
        traces = list(filter(_is_json, entries))
        if not captures and not traces:
            raise Error(f"{path} holds no trace: no file in it ends in .tbcap, .json or .json.gz")
        files += captures or traces
        skipped += [
            f"{trace}: skipped, as it may be an export of the captures beside it"
            for trace in (traces if captures else [])
        ]

    # The segments of a ring are one process.
    groups: dict[str, list[str]] = {}
    for file in {file.resolve(): file for file in files}.values():
        groups.setdefault(_SEGMENT.sub(CAPTURE_SUFFIX, str(file)), []).append(str(file))
    return sorted(groups.values(), key=lambda group: -sum(map(os.path.getsize, group))), skipped
