"""Plays the part of IBM's runtime in a traced program, by filling the stand-in libaiupti.

It needs only the standard library, and the variables that support.aiu.install gives.

    aiu = aiupti.StandIn()
    aiu.wait_until_attached()
    aiu.run("mm", duration_ns=50_000)
"""

import ctypes
import itertools
import os
import threading
import time

_NUMBERS = "start end correlation device stream context thread"
_NUMBERS += " bytes address data queued submitted from_device to_device"
_NUMBERS += " estimated power firmware_begin firmware_end block ts1 ts2 ts3 ts4 ts5"
_NUMBERS += " collective_bytes has_collective_id collective_id operator_id range_id calibration"
_TEXTS = "kind subject collective algorithm"


class _Request(ctypes.Structure):
    _fields_ = [(name, ctypes.c_char_p) for name in _TEXTS.split()] + [
        (name, ctypes.c_uint64) for name in _NUMBERS.split()
    ]


def sleep_until(unix_ns):
    while (left := unix_ns - time.time_ns()) > 0:
        time.sleep(left / 1e9)


class StandIn:
    def __init__(self):
        root = os.environ["LIBAIUPTI_INSTALL_DIR"]
        self._library = ctypes.CDLL(f"{root}/lib/libaiupti.so")
        self._correlations = itertools.count(1)

    def wait_until_attached(self):
        """Needed only if the session began before this library was mapped."""
        deadline = time.monotonic() + 60
        count = 0
        while count == 0 or count != self._library.stand_in_enabled_count():
            assert time.monotonic() < deadline, "no activity kind was enabled"
            count = self._library.stand_in_enabled_count()
            time.sleep(0.05)

    def add(self, kind, subject="", force=False, collective="", algorithm="", **numbers):
        """Adds a record if its kind is enabled, and says whether it did. Times are Unix ns.

        kind: CMPT, RUNTIME, MEMCPY, MEMCPY2, MEMSET, MEMORY, THREAD, DRIVER or SYNCHRONIZATION.
        Any other gives a corrupt record. subject: a name, a callback id such as LAUNCH_CB_CMPT,
        HTOD, DTOH, PTOP, ALLOCATION, RELEASE, or a number.
        """
        text = subject if isinstance(subject, bytes) else str(subject).encode()
        numbers.setdefault("thread", threading.get_native_id())
        request = _Request(kind.encode(), text, collective.encode(), algorithm.encode(), **numbers)
        return bool(self._library.stand_in_add(ctypes.byref(request), force))

    def run(self, name, duration_ns=50_000, device=0, stream=0):
        """Launches a kernel from this thread, and returns its correlation id once it has ended."""
        correlation = next(self._correlations)
        now = time.time_ns()
        start, end = now + 2000, now + 2000 + duration_ns
        self.add("RUNTIME", "LAUNCH_CB_CMPT", start=now, end=now + 1000, correlation=correlation)
        place = {"device": device, "stream": stream, "context": correlation}
        self.add("CMPT", name, start=start, end=end, correlation=correlation, **place)
        sleep_until(end)
        return correlation

    def transfer(self, kind, subject="", size=4096, duration_ns=10_000, device=0):
        """A copy ("MEMCPY", "HTOD"), a memset ("MEMSET") or a release ("MEMORY", "RELEASE")."""
        now = time.time_ns()
        self.add(kind, subject, start=now, end=now + duration_ns, bytes=size, device=device)
        sleep_until(now + duration_ns)

    def end_buffer(self, hold=False):
        """Delivers the current buffer, or holds it for a flush, which delivers the newest first."""
        self._library.stand_in_end_buffer(hold)

    def deliver(self, buffer, valid):
        """Completes any buffer, or the current one if it is None, with any size."""
        self._library.stand_in_deliver(buffer, ctypes.c_size_t(valid))

    def set(self, **options):
        """Changes how the library behaves.

        kernel_size: bytes in a kernel record. dropped: the dropped count. failing_enable: which
        enable from now on returns 5. paused: flushes deliver nothing. reading_resets_dropped and
        flushes_when_disabled: as they say.
        """
        for name, value in options.items():
            self._library.stand_in_set(name.encode(), ctypes.c_int64(value))

    def calls(self):
        """The calls so far, such as "register", "enable CMPT", "flush" and "disable CMPT"."""
        text = ctypes.create_string_buffer(1 << 16)
        self._library.stand_in_calls(text, ctypes.c_size_t(len(text) - 1))
        return text.value.decode().splitlines()
