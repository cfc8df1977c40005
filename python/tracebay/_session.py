"""The sessions of the C API, as objects."""

import contextlib
import ctypes
import json
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

from . import _rows
from ._library import Error, SessionOptions, Visitor, check, encode, library

Row = TypeVar("Row")
PathLike = str | os.PathLike[str]
Backends = str | Iterable[str] | None
Config = Mapping[str, Any] | PathLike | None

_sessions: "weakref.WeakSet[Session]" = weakref.WeakSet()


def _collect(visit_all: Callable[..., int], row_at: Callable[[int], Row]) -> list[Row]:
    rows: list[Row] = []
    failures: list[BaseException] = []

    # ctypes would print an exception, Ctrl-C included, and carry on with a row missing.
    def visit(_context: object, address: int) -> int:
        try:
            rows.append(row_at(address))
        except BaseException as failure:
            failures.append(failure)
        return len(failures)

    status = visit_all(Visitor(visit), None)
    if failures:
        raise failures[0]
    check(status)
    return rows


def backends() -> list[_rows.Backend]:
    """Every installed backend, and whether it can run here."""
    return _collect(library.tracebay_list_backends, _rows.backend_at)


def shutdown() -> None:
    """Stops whatever records, `tracebay record` included, and discards the results of profiles.

    Call it before tearing a vendor's runtime down by hand. New profiles may follow.
    """
    for session in list(_sessions):
        session.destroy()
    check(library.tracebay_shutdown())


def selection(names: Backends) -> str | None:
    """Backends in the form of TRACEBAY_BACKENDS."""
    if names is None or isinstance(names, str):
        return names
    return ",".join(names) or "none"


def encode_path(path: PathLike) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{path!r} holds a NUL character")
    return encoded


def session_options(names: Backends, config: Config, output: PathLike | None) -> SessionOptions:
    options = SessionOptions(size=ctypes.sizeof(SessionOptions))
    if (selected := selection(names)) is not None:
        options.backends = encode(selected)
    if isinstance(config, Mapping):
        options.config = json.dumps(dict(config), default=os.fspath, allow_nan=False).encode()
    elif config is not None:
        options.config = encode_path(config)
    if output is not None:
        # Later cycles of a schedule go to the same folder, even if the program changes its own.
        options.output = encode_path(os.path.abspath(output))
    return options


class Session:
    """Destroyed, with its temporary capture, once nothing refers to it or the program ends."""

    def __init__(self, options: SessionOptions) -> None:
        number = ctypes.c_uint64()
        check(library.tracebay_session_create(options, number))
        self._number = number.value
        self.destroy = weakref.finalize(self, library.tracebay_session_destroy, self._number)
        _sessions.add(self)

    @property
    def alive(self) -> bool:
        return self.destroy.alive

    def start(self) -> None:
        check(library.tracebay_session_start(self._number))

    def stop(self) -> None:
        check(library.tracebay_session_stop(self._number))

    def export(self, path: PathLike) -> None:
        check(library.tracebay_session_export(self._number, encode_path(path)))

    def activities(self) -> list[_rows.Activity]:
        rows = _collect(partial(library.tracebay_session_read, self._number), _rows.activity_at)
        rows.sort(key=lambda row: (row.start_ns, -row.end_ns))
        return rows

    def counts(self) -> list[_rows.Counts]:
        read = partial(library.tracebay_session_read_counts, self._number)
        return _collect(read, _rows.counts_at)


def put_hooks_in_place() -> None:
    """Some backends must be there before their vendor's runtime, which a profile is often not.

    PyTorch's can come at any time. What is wrong with the settings is left for a profile to say.
    """
    with contextlib.suppress(Error):
        Session(session_options("-pytorch", None, None)).destroy()
