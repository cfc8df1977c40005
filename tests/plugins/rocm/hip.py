"""What a program does with the stand-in ROCm. Scripts of the tests have it as `hip`."""

import ctypes
import itertools
import os
import struct
from contextlib import contextmanager
from functools import cache
from pathlib import Path

CPU, GPU_0, GPU_1 = range(3)
_kernel_ids = itertools.count(1)
_kept = []


def library(name, mode=ctypes.RTLD_LOCAL):
    return ctypes.CDLL(str(Path(os.environ["ROCM_PATH"], "lib", name)), mode)


@cache
def runtime():
    return library("libamdhip64.so.7")


def register(name):
    runtime().runtime_register(name.encode())


@cache
def init():
    register("hip")
    register("hsa")


def address(data):
    _kept.append(ctypes.create_string_buffer(data))
    return ctypes.addressof(_kept[-1])


def payload(layout="", *values):
    packed = struct.pack("Q" + layout, 160, *values)
    return ctypes.create_string_buffer(packed, 160)


@contextmanager
def _inside(kind, name, data):
    runtime().runtime_enter(kind.encode(), name.encode(), data)
    yield data
    runtime().runtime_leave()


def inside(name, layout="", *values, kind="HIP_RUNTIME_API"):
    init()
    return _inside(kind, name, payload(layout, *values))


def call(name, *arguments, **options):
    with inside(name, *arguments, **options):
        pass


def load(name):
    """Gives the kernel's id. The text of its name does not last."""
    init()
    kernel, text = next(_kernel_ids), ctypes.create_string_buffer(name.encode() + b".kd")
    symbol = payload("QQQ7III", kernel, 1, ctypes.addressof(text), *[0] * 7, 24, 8)
    runtime().runtime_announce_symbol(symbol, 1)
    ctypes.memset(text, ord("x"), len(name))
    return kernel


def unload(kernel):
    runtime().runtime_announce_symbol(payload("Q", kernel), 2)


def _work(
    kernel=0,
    agent=GPU_1,
    to=0,
    queue=1,
    size=0,
    ns=2000,
    record=(0, 0),
    block=(256, 1, 1),
    items=(1024, 1, 1),
):
    return struct.pack("8Q6I", agent, queue, kernel, to, size, ns, *record, *block, *items)


def submit(kernel=0, **work):
    runtime().runtime_submit(_work(kernel, **work))


def launch(kernel, stream=0, count=1, name="hipLaunchKernel", **work):
    init()
    kernel = load(kernel) if isinstance(kernel, str) else kernel
    data = payload("Q6IQQQ", 1, 4, 1, 1, 256, 1, 1, 0, 512, stream)
    runtime().runtime_repeat(name.encode(), data, _work(kernel, **work), ctypes.c_uint64(count))


def copy(source, to, size, stream=0, name="hipMemcpyAsync", ns=2000):
    with inside(name, "QQQIQ", 0x2000, 0x1000, size, 4, stream):
        submit(agent=source, to=to, size=size, queue=9, ns=ns)


def synchronize():
    with inside("hipDeviceSynchronize"):
        runtime().runtime_synchronize()


def allocation(operation, agent, at, size):
    """The SDK's ids of agents count from the process's id."""
    init()
    clock = library("librocprofiler-sdk.so.1").rocprofiler_get_timestamp
    clock(ctypes.byref(now := ctypes.c_uint64()))
    values = now.value, now.value, os.getpid() + agent if size else 0, at, size
    call(f"MEMORY_ALLOCATION_{operation}", "5Q", *values, kind="MEMORY_ALLOCATION")


def rccl(name, *arguments):
    return inside(name, *arguments, kind="RCCL_API")


class NewRoctx:
    """It has the functions of the old library."""

    def __init__(self):
        register("roctx")
        self._ids = itertools.count(1)

    def __getattr__(self, name):
        def function(first=0, second=0):
            first = address(first) if isinstance(first, bytes) else first
            kind = "MARKER_NAME_API" if "Name" in name else "MARKER_CORE_API"
            with _inside(kind, name, payload("QQ", first, second)) as data:
                struct.pack_into("Q", data, 24, result := next(self._ids))
            return result

        return function


def roctx(age):
    if age == "new":
        return NewRoctx()
    old = library("libroctx64.so.4")
    register("hip_compiler")
    return old
