"""What the tests' programs use inside the traced process. Libraries load at their first use."""

import contextlib
import ctypes
import functools
import json
import os
import struct
import threading
import time

_paths = {}

NO_QUEUE = 0xFFFFFFFFFFFFFFFE
GPU = [bytes([0xA0 + index]) * 16 for index in range(2)]


def locate(workload, library):
    _paths.update(workload=workload, library=library)


@functools.cache
def gpu():
    """The functions of workload.h."""
    return ctypes.CDLL(_paths["workload"])


def driver_count(name):
    """One of the driver's counts, such as of how often PTI has asked it for an event's times."""
    return ctypes.c_int.in_dll(ctypes.CDLL("libze_intel_gpu.so.1"), f"stand_in_{name}").value


def protections(library):
    """The offset and permissions of each mapping of the files whose names start so."""
    with open("/proc/self/maps") as maps:
        return [line.split()[1:3] for line in maps if f"/{library}" in line]


def in_child(work):
    """Runs `work` in a forked child that leaves through exit(), and returns its status."""
    if (child := os.fork()) == 0:
        ctypes.CDLL(None).alarm(60)
        work()
        ctypes.CDLL(None).exit(0)
    return os.waitpid(child, 0)[1]


# ---- Tracebay's framework API ----


@functools.cache
def _library():
    library = ctypes.CDLL(_paths["library"])
    library.tracebay_last_error.restype = ctypes.c_char_p
    return library


def call(name, *arguments):
    status = getattr(_library(), f"tracebay_{name}")(*arguments)
    assert status == 0, _library().tracebay_last_error()


def recording():
    return ctypes.c_uint32.in_dll(_library(), "tracebay_recording").value != 0


@contextlib.contextmanager
def session(trace, **settings):
    """Records the XPU backend, and exports to the file `trace`."""
    backends = ctypes.create_string_buffer(b"xpu")
    config = ctypes.create_string_buffer(json.dumps({"xpu": settings}).encode())
    handle = ctypes.c_uint64()
    options = struct.pack("IIQQQ", 32, 0, ctypes.addressof(backends), ctypes.addressof(config), 0)
    call("session_create", options, ctypes.byref(handle))
    call("session_start", handle)
    yield
    call("session_stop", handle)
    call("session_export", handle, trace.encode())
    call("session_destroy", handle)


@contextlib.contextmanager
def annotate(name):
    handle = ctypes.c_uint64()
    call("range_open", name.encode(), None, ctypes.c_size_t(0), ctypes.byref(handle))
    yield handle.value
    call("range_close", handle)


@contextlib.contextmanager
def operator(number):
    call("correlation_push", ctypes.c_uint64(number))
    yield
    call("correlation_pop")


# ---- Other users of PTI ----


@functools.cache
def pti():
    return ctypes.CDLL("libpti_view.so.1")


class Rival:
    """Another profiler. It counts the buffers that it is given but never lent."""

    def __init__(self):
        self.buffers = []
        self.foreign = self.bytes = 0
        size = ctypes.c_size_t
        self._callbacks = (
            ctypes.CFUNCTYPE(None, ctypes.POINTER(size), ctypes.POINTER(size))(self._request),
            ctypes.CFUNCTYPE(None, size, size, size)(self._complete),
        )
        pti().ptiViewSetCallbacks(*self._callbacks)
        pti().ptiViewEnable(1)

    def _request(self, buffer, size):
        self.buffers.append(ctypes.create_string_buffer(4096))
        buffer[0], size[0] = ctypes.addressof(self.buffers[-1]), 4096

    def _complete(self, buffer, _size, used):
        self.foreign += buffer not in map(ctypes.addressof, self.buffers)
        self.bytes += used

    def stop(self):
        pti().ptiViewDisable(1)
        pti().ptiFlushAllViews()


# ---- Records for the mock, by byte offset, independent of the plugin's declarations ----


@functools.cache
def _pointer(text):
    """A copy that outlives the interpreter, as PTI's names do."""
    duplicate = ctypes.CDLL(None).strdup
    duplicate.restype = ctypes.c_void_p
    return duplicate(text.encode())


def _version():
    return tuple(int(part) for part in os.environ["MOCK_PTI_VERSION"].split("."))


def record(kind, size, words=None, halves=None):
    """`words` maps offsets to 64-bit numbers, texts and UUIDs; `halves` to 32-bit numbers."""
    data = bytearray(size)
    for offset, value in {0: kind, **(halves or {})}.items():
        struct.pack_into("I", data, offset, value)
    for offset, value in (words or {}).items():
        if isinstance(value, bytes):
            data[offset : offset + len(value)] = value
        else:
            number = _pointer(value) if isinstance(value, str) else value
            struct.pack_into("Q", data, offset, number)
    return bytes(data)


def write(*records, declare=True):
    """Hands records to the mock, and returns how much of its buffer is used."""
    for data in records:
        if declare:
            pti().mock_pti_declare(struct.unpack_from("I", data)[0], ctypes.c_size_t(len(data)))
        used = pti().mock_pti_write(data, ctypes.c_size_t(len(data)))
    return used


def mock_calls():
    pti().mock_pti_calls.restype = ctypes.c_char_p
    return pti().mock_pti_calls().decode()


def span(offset, duration=1000):
    """A start and an end, which are over when this returns."""
    start = time.time_ns()
    while time.time_ns() < start + duration:
        pass
    return {offset: start, offset + 8: start + duration}


def _on_device(kind, size, devices, times_at, duration, words, halves):
    times = span(times_at + 8, duration)
    start = times[times_at + 8]
    words = {times_at: start - 300, times_at + 24: start - 200, **times, **words}
    if _version() >= (1, 0):
        size += 8 * devices + 8
        halves = {**halves, size - 8: 2, size - 4: 3}
    return record(kind, size, words, halves)


def kernel(name="k", correlation=7, device=GPU[0], queue=0x10, sycl_queue=NO_QUEUE, more=None):
    words = {8: queue, 16: 99, 24: name, 32: "", 48: 5, 80: device, 152: sycl_queue, **(more or {})}
    return _on_device(1, 168, 1, 96, 5000, words, {56: correlation})


def copy(correlation=8, device=GPU[0], queue=0x10, duration=2000, types=(1, 2)):
    words = {16: queue, 32: "append", 56: device, 120: 4096, 128: NO_QUEUE}
    halves = {4: 4 * types[0] + types[1], 8: types[0], 12: types[1], 80: correlation}
    return _on_device(8, 136, 1, 88, duration, words, halves)


def peer_copy(correlation=9):
    words = {16: 0x10, 32: "append", 72: GPU[0], 88: GPU[1], 152: 4096, 160: NO_QUEUE}
    return _on_device(10, 168, 2, 120, 2000, words, {4: 10, 8: 2, 12: 2, 112: correlation})


def fill(queue=0x10, sycl_queue=NO_QUEUE):
    words = {8: queue, 24: "append", 48: GPU[0], 112: 4096, 128: sycl_queue}
    return _on_device(9, 136, 1, 80, 1000, words, {4: 2, 72: 10})


def barrier(queue=0x10):
    return record(11, 72, {16: queue, **span(32)}, {4: 1, 48: os.getpid(), 52: 3, 64: 39, 68: 1})


def api_call(kind=6, group=3, api=17, correlation=7):
    thread = threading.get_native_id()
    if _version() < (0, 11):
        words = {8: "urEnqueueKernelLaunch", **span(16)}
        return record(kind, 48, words, {32: os.getpid(), 36: thread, 40: correlation})
    halves = {24: group, 28: api, 32: os.getpid(), 36: thread, 40: correlation}
    return record(kind, 48, span(8), halves)


def external_id(kind, number, correlation=7):
    return record(7, 24, {8: number}, {4: correlation, 16: kind})
