"""Hands Python's values to the C API."""

import ctypes
import numbers
import warnings
from collections.abc import Callable, Mapping

from . import _library
from ._library import Arg, encode


def warn(text: str, stacklevel: int = 3) -> None:
    """An annotation that fails must not end the program it describes."""
    warnings.warn(f"tracebay: {text}", RuntimeWarning, stacklevel=stacklevel)


def check(status: int, stacklevel: int = 4) -> None:
    if status < 0:
        warn(_library.last_error(), stacklevel)


def _set_value(arg: Arg, value: object) -> None:
    if isinstance(value, bool):
        arg.type, arg.value.u = _library.TYPE_BOOL, value
    elif isinstance(value, int | numbers.Integral):
        whole = int(value)
        if -(2**63) <= whole < 2**63:
            arg.type, arg.value.i = _library.TYPE_INT, whole
        elif 0 <= whole < 2**64:
            arg.type, arg.value.u = _library.TYPE_UINT, whole
        else:
            arg.type, arg.value.text = _library.TYPE_STRING, encode(whole)
    elif isinstance(value, float | numbers.Real):
        arg.type, arg.value.d = _library.TYPE_DOUBLE, float(value)
    else:
        arg.type, arg.value.text = _library.TYPE_STRING, encode(value)


def pack(values: Mapping[str, object]) -> "ctypes.Array[Arg] | None":
    if not values:
        return None
    packed = (Arg * len(values))()
    for arg, (key, value) in zip(packed, values.items(), strict=True):
        arg.key = encode(key)
        _set_value(arg, value)
    return packed


def begin(function: Callable[..., int], name: str, args: Mapping[str, object]) -> int:
    """Gives the range that a function of the C API has begun, or 0."""
    result = ctypes.c_uint64()
    check(function(encode(name), pack(args), len(args), result), stacklevel=5)
    return result.value
