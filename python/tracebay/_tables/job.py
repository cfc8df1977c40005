"""Declares python/native/tables.cpp to ctypes."""

import ctypes
import json
import os
import weakref
from collections.abc import Sequence
from ctypes import POINTER, c_bool, c_char_p, c_size_t, c_void_p, py_object
from pathlib import Path


class Failure(Exception):
    """Its text is for users."""

    def __init__(self, text: str, is_misuse: bool = False) -> None:
        super().__init__(text)
        self.is_misuse = is_misuse


class Stream:
    """Rows that can be read once."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


def _load(path: Path) -> tuple[ctypes.CDLL, ctypes.PyDLL]:
    try:
        library, with_gil = ctypes.CDLL(str(path)), ctypes.PyDLL(str(path))
    except OSError as error:
        raise Failure(f"cannot load the library of tables; reinstall Tracebay: {error}") from None
    for function, result, parameters in (
        (
            library.tracebay_tables_open,
            c_void_p,
            (POINTER(c_char_p), c_size_t, c_char_p, c_char_p, c_char_p, c_bool),
        ),
        (library.tracebay_tables_describe, c_char_p, (c_void_p,)),
        (library.tracebay_tables_close, None, (c_void_p,)),
        (with_gil.tracebay_tables_stream, py_object, (c_void_p, c_size_t)),
        (with_gil.tracebay_tables_stream_shard, py_object, (c_void_p, c_size_t)),
    ):
        function.restype, function.argtypes = result, parameters
    return library, with_gil


class Job:
    """Opened inputs. A shard is one rank of one input, and becomes rows without the others."""

    def __init__(
        self,
        library_folder: Path,
        paths: Sequence[str],
        *,
        own_clocks: bool,
        start: str | None = None,
        end: str | None = None,
        steps: str | None = None,
    ) -> None:
        library, self._with_gil = _load(library_folder / "tables.so")
        self._handle = library.tracebay_tables_open(
            (c_char_p * len(paths))(*map(os.fsencode, paths)),
            len(paths),
            None if start is None else os.fsencode(start),
            None if end is None else os.fsencode(end),
            None if steps is None else os.fsencode(steps),
            own_clocks,
        )
        if not self._handle:
            raise MemoryError
        weakref.finalize(self, library.tracebay_tables_close, self._handle).atexit = False
        description = json.loads(library.tracebay_tables_describe(self._handle))
        if "error" in description:
            raise Failure(description["error"], description["is_misuse"])
        self.tables: list[str] = description["tables"]
        self.shards: list[str] = description["shards"]
        self.warnings: list[str] = description["warnings"]
        self.clocks: str = description["clocks"]

    def stream(self, table: str) -> Stream:
        return Stream(self._with_gil.tracebay_tables_stream(self._handle, self.tables.index(table)))

    def stream_shard(self, shard: int) -> dict[str, Stream]:
        capsules = self._with_gil.tracebay_tables_stream_shard(self._handle, shard)
        return dict(zip(self.tables, map(Stream, capsules), strict=True))
