"""Loads libtracebay.so and declares tracebay/tracebay.h to ctypes."""

import ctypes
import os
from ctypes import (
    POINTER,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path

PACKAGE = Path(__file__).parent
SONAME = "libtracebay.so.0"

TYPE_INT, TYPE_UINT, TYPE_DOUBLE, TYPE_BOOL, TYPE_STRING, TYPE_JSON = range(6)


class Error(RuntimeError):
    """Tracebay could not do what was asked. The text says why."""

    __module__ = "tracebay"


class Value(ctypes.Union):
    _fields_ = (("u", c_uint64), ("i", c_int64), ("d", c_double), ("text", c_char_p))


class Arg(ctypes.Structure):
    _fields_ = (("key", c_char_p), ("type", c_uint32), ("reserved", c_uint32), ("value", Value))


class BackendInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("available", c_uint32),
        ("name", c_char_p),
        ("version", c_char_p),
        ("path", c_char_p),
        ("library", c_char_p),
        ("reason", c_char_p),
    )


class SessionOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("reserved", c_uint32),
        ("backends", c_char_p),
        ("config", c_char_p),
        ("output", c_char_p),
    )


class ActivityInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("kind", c_uint32),
        ("shape", c_uint32),
        ("flow", c_uint32),
        ("backend", c_char_p),
        ("category", c_char_p),
        ("name", c_char_p),
        ("start_ns", c_int64),
        ("end_ns", c_int64),
        ("device", c_int64),
        ("stream", c_int64),
        ("thread", c_int64),
        ("correlation", c_uint64),
        ("operator_id", c_uint64),
        ("range_id", c_uint64),
        ("args", POINTER(Arg)),
        ("arg_count", c_size_t),
    )


class CountsInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("state", c_int32),
        ("backend", c_char_p),
        ("message", c_char_p),
        ("emitted", c_uint64),
        ("written", c_uint64),
        ("dropped", c_uint64),
        ("left_out", c_uint64),
    )


Visitor = ctypes.CFUNCTYPE(c_int32, c_void_p, c_void_p)


def _load() -> ctypes.CDLL:
    try:
        # `tracebay record` has loaded its own copy, and a second one would not see its recording.
        return ctypes.CDLL(SONAME, os.RTLD_NOLOAD)
    except OSError:
        pass
    try:
        return ctypes.CDLL(str(PACKAGE / "lib" / SONAME))
    except OSError as error:
        raise ImportError(f"cannot load Tracebay's library; reinstall it: {error}") from None


def _declare(handle: ctypes.CDLL, **functions: tuple[type, ...]) -> None:
    for name, parameters in functions.items():
        getattr(handle, name).argtypes = parameters


library = _load()
library.tracebay_version.restype = library.tracebay_last_error.restype = c_char_p
_declare(
    library,
    tracebay_list_backends=(Visitor, c_void_p),
    tracebay_session_create=(POINTER(SessionOptions), POINTER(c_uint64)),
    tracebay_session_start=(c_uint64,),
    tracebay_session_stop=(c_uint64,),
    tracebay_session_destroy=(c_uint64,),
    tracebay_session_export=(c_uint64, c_char_p),
    tracebay_snapshot=(c_char_p,),
    tracebay_session_read=(c_uint64, Visitor, c_void_p),
    tracebay_session_read_counts=(c_uint64, Visitor, c_void_p),
)

# These calls keep the GIL: giving it up in each range would reschedule the program's threads.
annotations = ctypes.PyDLL(SONAME, handle=library._handle)
_declare(
    annotations,
    tracebay_range_open=(c_char_p, POINTER(Arg), c_size_t, POINTER(c_uint64)),
    tracebay_range_close=(c_uint64,),
    tracebay_range_start=(c_char_p, POINTER(Arg), c_size_t, POINTER(c_uint64)),
    tracebay_range_finish=(c_uint64,),
    tracebay_instant=(c_char_p, POINTER(Arg), c_size_t),
    tracebay_counter=(c_char_p, c_double),
    tracebay_step=(c_uint64,),
    tracebay_add_metadata=(POINTER(Arg),),
)

recording = c_uint32.in_dll(library, "tracebay_recording")

# python/native/ranges.cpp describes them.
_make_functions = ctypes.PyDLL(
    str(PACKAGE / "lib/tracebay/python_ranges.so")
).tracebay_python_ranges
_make_functions.restype = ctypes.py_object
enter_range, adopt_range, leave_range = _make_functions(
    library.tracebay_range_open, library.tracebay_range_close, ctypes.byref(recording)
)
LEFT_TO_PYTHON = 1


def decode(text: bytes | None) -> str:
    return text.decode(errors="replace") if text else ""


def encode(text: object) -> bytes:
    """A C string ends at NUL and holds no lone surrogates, so those two are spelled out."""
    return str(text).encode(errors="backslashreplace").replace(b"\0", b"\\x00")


def last_error() -> str:
    return decode(library.tracebay_last_error())


def check(status: int) -> None:
    if status < 0:
        raise Error(last_error())
