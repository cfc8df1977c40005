"""planted.py LIBRARY CAUSE...: steps of OpenCL work, with one planted cause of lost time.

Prints the idle time of a step in microseconds, as the work itself saw it.
"""

import ctypes
import gc
import sys
import time

STEPS = 30
MS = 1000

device = ctypes.CDLL(sys.argv[1])
device.work.restype = None


def healthy(_number):
    device.sleep_in_range(b"load batch", 5 * MS)
    device.work(40 * MS)
    device.sleep_in_range(b"log", 15 * MS)


def input_stall(_number):
    device.sleep_in_range(b"load batch", 50 * MS)
    device.work(20 * MS)


def host_work(_number):
    device.sleep_in_range(b"log", 50 * MS)
    device.work(20 * MS)


def blocking_sync(_number):
    device.work(40 * MS)
    device.finish()
    device.sleep_in_range(b"log", 20 * MS)


def launch_bound(_number):
    for _ in range(100):
        device.work(0)
        until = time.perf_counter() + 300e-6
        while time.perf_counter() < until:
            pass


heap = []


def gc_pauses(_number):
    if not heap:
        heap.extend([] for _ in range(1_000_000))
    gc.collect()
    device.work(2 * MS)


def slow_steps(number):
    device.work((520 if number == 12 else 20) * MS)


def main(step):
    device.open_device()
    for number in range(STEPS):
        device.step(number)
        step(number)
        if number == 0:
            before = device.finish()
    print((device.finish() - before) / (STEPS - 1))


def operators(extra_ms):
    """Steps of 100 ms in two PyTorch operators, of which one may take longer."""
    import torch

    library = torch.library.Library("demo", "FRAGMENT")
    for name, ms in ("encode", 60), ("decode", 40 + int(extra_ms)):
        library.define(f"{name}(Tensor tensor) -> ()")
        library.impl(name, lambda _tensor, ms=ms: device.work(ms * MS), "CPU")
    device.open_device()
    for number in range(16):
        device.step(number)
        torch.ops.demo.encode(torch.ones(1))
        torch.ops.demo.decode(torch.ones(1))
    device.finish()


if sys.argv[2] == "operators":
    operators(sys.argv[3])
else:
    main(globals()[sys.argv[2]])
